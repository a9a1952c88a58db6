"""Finds the folders that a Python environment imports from in place."""

import ast
import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

_SETUPTOOLS_PACKAGES = re.compile(r"^MAPPING\b[^=]*= (\{.*\})$", re.MULTILINE)


def editable_folders(environment: str) -> list[str]:
    """As they would be written in `PYTHONPATH`."""
    found: list[str] = []
    for site in Path(environment).glob("lib/python*/site-packages"):
        for file in sorted([*site.glob("*.pth"), *site.glob("__editable__*_finder.py")]):
            with contextlib.suppress(OSError, ValueError, SyntaxError, TypeError, AttributeError):
                found += _named_in(file)
    return list(dict.fromkeys(found))


def _named_in(file: Path) -> Iterator[str]:
    text = file.read_text("utf-8")
    if file.suffix == ".pth":
        yield from (line.rstrip() for line in text.splitlines() if line.startswith("/"))
    elif packages := _SETUPTOOLS_PACKAGES.search(text):
        for name, place in ast.literal_eval(packages[1]).items():
            if Path(place).name == name:  # A package under another name cannot be found by a path.
                yield str(Path(place).parent)
