"""The outside programs that some tests drive."""

import os
import shutil
from pathlib import Path

import pytest

MODULES = Path(__file__).parents[2] / ".tools" / "node_modules"
BIN = MODULES / ".bin"
CONDA = MODULES.parent / "conda" / "bin"
SEARCHED = f"{BIN}:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/opt/homebrew/bin:{CONDA}"


def program(name):
    """The path of a pinned or system program. Without it the test skips, or in CI fails."""
    return shutil.which(name, path=SEARCHED) or _missing(name)


def package(name):
    """The folder of a pinned npm package."""
    return MODULES / name if (MODULES / name).exists() else _missing(name)


def _missing(name):
    reason = f"{name} is not installed; see `make tools` and .ci/run"
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
