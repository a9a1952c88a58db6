"""Puts a backup's files into a home, and keeps those that they replace."""

import contextlib
import filecmp
import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from zero_hub.api import InvalidInput, ZeroError
from zero_hub.backups.backup import copy_home, new_folder
from zero_hub.config.secret_settings import with_secrets
from zero_hub.relay.home import Home
from zero_hub.store import health
from zero_hub.store.database import migrations
from zero_hub.store.ownership import HomeIdentity, new_identity, read_identity, write_identity
from zero_hub.store.sqlite_file import is_behind


@contextlib.contextmanager
def staged(source: Home, home: Home) -> Iterator[Home]:
    """A checked copy of the backup, made before the hub is stopped or anything is replaced."""
    if not os.path.isfile(source.store):
        raise InvalidInput(
            f"{source.root} is not a backup: it has no data/hub.db.",
            f"The hub keeps its own in {home.backups}.",
        )
    os.makedirs(home.backups, 0o700, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".zero-backup-", dir=home.backups) as scratch:
        draft = Home(f"{scratch}/home")
        try:
            copy_home(source, draft)
        except ZeroError as error:
            raise InvalidInput(error.message, "Nothing was changed. Try another backup.") from None
        is_behind(Path(draft.store), migrations())
        if os.path.isfile(source.config):
            shutil.copy(source.config, draft.config)
            os.chmod(draft.config, 0o600)
        yield draft


def restore(source: Home, draft: Home, home: Home) -> tuple[Path, list[str]]:
    """Gives the folder of what it replaced, and the secret settings that are still missing.

    The caller holds the home's lock.
    """
    missing = set(read_identity(source).left_out)
    with contextlib.suppress(OSError, InvalidInput):  # either file may be missing or broken
        text, found = with_secrets(Path(draft.config), Path(home.config))
        Path(draft.config).write_bytes(text)
        missing -= set(found)
    _carry_over_runs(draft, home, in_place=os.path.samefile(source.data, home.data))
    kept = Home(str(new_folder(home, "replaced", time.time())))
    os.makedirs(kept.data, 0o700)
    os.chmod(kept.root, 0o700)
    # If this is cut short, no hub starts on the mixture, and restoring again finishes the job.
    for each in (kept, home):
        write_identity(each, HomeIdentity(backup=True))
    for file in [each for each in Path(draft.root).rglob("*") if _is_leaf(each)]:
        name = file.relative_to(draft.root)
        _replace(file, Path(home.root, name), Path(kept.root, name))
    write_identity(home, new_identity(home))
    return Path(kept.root), sorted(missing)


def _carry_over_runs(draft: Home, home: Home, *, in_place: bool) -> None:
    """The next hub must end what this home's last hub left running, and nothing of another's."""
    runs = []
    if not (in_place or read_identity(home).backup or health.is_emptied(Path(home.store))):
        with contextlib.suppress(sqlite3.Error), health.read_only(Path(home.store)) as present:
            runs = present.execute("SELECT id, json_set(data, '$.task', NULL) FROM runs").fetchall()
    with closing(sqlite3.connect(draft.store)) as store, store:
        store.execute("DELETE FROM runs")
        store.executemany("INSERT INTO runs VALUES (?, ?)", runs)


def _is_leaf(path: Path) -> bool:
    return path.is_symlink() or not path.is_dir()


def _replace(new: Path, present: Path, kept: Path) -> None:
    # A database's log belongs to the old file, and would corrupt the new one.
    suffixes = ("", "-wal", "-shm") if new.suffix == ".db" else ("",)
    same = new.is_file() and present.is_file() and filecmp.cmp(new, present, shallow=False)
    if same and new.suffix != ".db":
        return
    for suffix in suffixes:
        if os.path.lexists(f"{present}{suffix}"):
            kept.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(f"{present}{suffix}", f"{kept}{suffix}")
    present.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(new, present)
