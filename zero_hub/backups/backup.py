"""A copy of a home, taken while its hub runs."""

import os
import shutil
import sqlite3
import tempfile
import time
from fnmatch import fnmatch
from pathlib import Path

from zero_hub.api import InvalidInput, ZeroError, one_line
from zero_hub.config.secret_settings import without_secrets
from zero_hub.relay.home import Home
from zero_hub.store import health
from zero_hub.store.ownership import IDENTITY_FILE, HomeIdentity, write_identity

_DAY = 86400
KEPT = 3
"""Of each kind that the hub makes by itself."""
# What belongs to a running hub, what is large and can be had again, and what may hold secrets.
# A worktree's work is in its repository.
_NOT_FROM_ROOT = ("run", "worktrees", "backups", "data", "env", "config.yaml*", ".*", "#*")
_NOT_FROM_DATA = ("bin", "packages", "hub.pid", IDENTITY_FILE, "tokens.json*", "computers.json*")
_FROM_NOWHERE = ("*.db-wal", "*.db-shm", "*.pem", "*.key", "*.env", ".*.new")
_LOGS = ("*.log", "*.log.[0-9]")  # a command's output can hold anything


def _stamp(when: float) -> str:
    return time.strftime("%Y%m%d-%H%M%S", time.gmtime(when))


def new_folder(home: Home, kind: str, now: float) -> Path:
    """A free name in the home's backups, which sorts by time."""
    os.makedirs(home.backups, 0o700, exist_ok=True)
    while True:
        stamp = _stamp(now)
        if not any(Path(home.backups).glob(f"{stamp}-*")):
            return Path(home.backups, f"{stamp}-{kind}")
        now += 1


def back_up(home: Home, target: Path) -> list[str]:
    """Write a backup, whole or not at all. Gives the names of the settings that it left out."""
    try:
        with tempfile.TemporaryDirectory(prefix=".zero-backup-", dir=target.parent) as scratch:
            draft = Home(f"{scratch}/home")
            copy_home(home, draft)
            left_out = _copy_settings(Path(home.config), Path(draft.config))
            write_identity(draft, HomeIdentity(backup=True, left_out=tuple(left_out)))
            os.rename(draft.root, target)
    except (OSError, sqlite3.Error) as error:
        raise ZeroError(f"Cannot write {target}: {one_line(str(error))}.") from None
    return left_out


def back_up_daily(home: Home, now: float) -> None:
    """One from the future, made while the clock was wrong, does not count as today's."""
    start, end = _stamp(now - _DAY), _stamp(now + _DAY)
    if not any(start < each.name < end for each in health.backups(home, "daily")):
        back_up_and_rotate(home, "daily", now)


def back_up_and_rotate(home: Home, kind: str, now: float) -> None:
    """The oldest go only once a sound new one is there, so damage never replaces a good one."""
    if shutil.disk_usage(home.data).free < 2 * os.path.getsize(home.store):
        raise ZeroError("The disk has too little room for a backup.")
    target = new_folder(home, kind, now)
    for draft in target.parent.glob(".zero-backup-*"):  # a hub was killed while it wrote these
        if draft.stat().st_mtime < time.time() - 3600:
            shutil.rmtree(draft, ignore_errors=True)
    back_up(home, target)
    for old in [each for each in health.backups(home, kind) if each != target][: 1 - KEPT]:
        shutil.rmtree(old, ignore_errors=True)


def copy_home(home: Home, target: Home) -> None:
    """Copy all that a backup has, except the settings. A damaged database is refused."""
    for path in health.databases(home):
        if damage := health.find_damage(path):
            raise health.damaged(home, path, damage)
    # The person's links, as into dotfiles, are followed. A task's may lead to a secret.
    _copy_tree(home.root, target.root, _NOT_FROM_ROOT, _FROM_NOWHERE, keep_links=False)
    _copy_tree(home.data, target.data, _NOT_FROM_DATA, _FROM_NOWHERE + _LOGS, keep_links=True)
    os.chmod(target.root, 0o700)


def _copy_settings(source: Path, target: Path) -> list[str]:
    if not source.exists():
        return []
    try:
        text, left_out = without_secrets(source)
    except InvalidInput:  # in a file that cannot be parsed, the secrets cannot be found
        return [source.name]
    target.write_bytes(text)
    return left_out


def _copy_tree(
    root: str, target: str, at_top: tuple[str, ...], anywhere: tuple[str, ...], *, keep_links: bool
) -> None:
    def ignore(folder: str, names: list[str]) -> list[str]:
        patterns = (*at_top, *anywhere) if folder == root else anywhere
        return [name for name in names if any(fnmatch(name, each) for each in patterns)]

    shutil.copytree(root, target, symlinks=keep_links, ignore=ignore, copy_function=_copy)


def _copy(source: str, target: str) -> None:
    if not Path(source).is_file():  # a socket, a link to nothing, or gone since it was listed
        return
    if source.endswith(".db"):
        with health.read_only(Path(source)) as database:
            database.execute("VACUUM INTO ?", [target])
    else:
        shutil.copy2(source, target)
