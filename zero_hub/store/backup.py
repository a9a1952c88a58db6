"""A copy of a home, taken while its hub runs."""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from fnmatch import fnmatch
from pathlib import Path

from zero_hub.relay.home import Home

# Secrets, and what is large and can be had again. A worktree's work is in its repository.
_NOT_FROM_ROOT = ("run", "worktrees", "data")
_NOT_FROM_DATA = ("bin", "packages", "tokens.json", "computers.json", "hub.log*")
_FROM_NOWHERE = ("*.pem", "*.db-wal", "*.db-shm")


def back_up(home: Home, target: Path) -> None:
    """Write a folder that is itself a home. It appears whole or not at all."""
    with tempfile.TemporaryDirectory(prefix=".zero-backup-", dir=target.parent) as scratch:
        draft = Path(scratch, "home")
        # The person's links, as into dotfiles, are followed. A task's may lead to a secret.
        _copy_tree(home.root, draft, _NOT_FROM_ROOT, keep_links=False)
        _copy_tree(home.data, draft / "data", _NOT_FROM_DATA, keep_links=True)
        draft.chmod(0o700)
        draft.rename(target)


def _copy_tree(root: str, target: Path, left_out: tuple[str, ...], *, keep_links: bool) -> None:
    def ignore(folder: str, names: list[str]) -> list[str]:
        patterns = (*left_out, *_FROM_NOWHERE) if folder == root else _FROM_NOWHERE
        return [name for name in names if any(fnmatch(name, each) for each in patterns)]

    shutil.copytree(root, target, symlinks=keep_links, ignore=ignore, copy_function=_copy)


def _copy(source: str, target: str) -> None:
    if not Path(source).is_file():  # a socket, a link to nothing, or gone since it was listed
        return
    if source.endswith(".db"):
        with closing(sqlite3.connect(source)) as database:
            database.execute("VACUUM INTO ?", [target])
    else:
        shutil.copy2(source, target)
