"""Replacing a file so that a crash leaves it whole, and telling when one has been replaced."""

import os
from pathlib import Path


def replace_file(path: Path, content: bytes, mode: int = 0o600) -> None:
    target = path.resolve()  # a link into someone's dotfiles stays a link
    draft = target.with_name(f".{target.name}.new")
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(target)


def inode(file: str | int) -> tuple[int, int] | None:
    """What tells a file, by path or descriptor, from a copy or a later one of the same name."""
    try:
        status = os.stat(file)
    except OSError:
        return None
    return status.st_dev, status.st_ino
