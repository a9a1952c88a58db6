"""A copy of a home, taken while its hub runs."""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from zero_hub.client.home import Home

# Secrets, and what is large and can be had again. A worktree's work is in its repository.
_LEFT_OUT = (
    "run",
    "worktrees",
    "bin",
    "packages",
    "tokens.json",
    "computers.json",
    "*.pem",
    "hub.log*",
)
_SQLITE_SIDE_FILES = ("*.db-wal", "*.db-shm")


def back_up(home: Home, target: Path) -> None:
    """Write a folder that is itself a home. It appears whole or not at all."""
    with tempfile.TemporaryDirectory(prefix=".zero-backup-", dir=target.parent) as scratch:
        draft = Path(scratch, "home")
        ignore = shutil.ignore_patterns(*_LEFT_OUT, *_SQLITE_SIDE_FILES)
        shutil.copytree(home.root, draft, symlinks=True, ignore=ignore, copy_function=_copy)
        draft.chmod(0o700)
        draft.rename(target)


def _copy(source: str, target: str) -> None:
    if source.endswith(".db"):
        with closing(sqlite3.connect(source)) as database:
            database.execute("VACUUM INTO ?", [target])
    elif Path(source).is_file():  # not a socket, and not gone since it was listed
        shutil.copy2(source, target)
