"""Tells when a SQLite file is damaged, and names the backup to restore."""

import shlex
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from zero_hub.api import ZeroError, one_line
from zero_hub.relay.home import Home

_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def databases(home: Home) -> list[Path]:
    return [Path(home.store), *sorted(Path(home.data).glob("plugins/*/plugin.db"))]


def read_only(path: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True))


def is_emptied(path: Path) -> bool:
    """SQLite would take such a file for a new database, and delete the log beside it."""
    return path.exists() and path.stat().st_size == 0


@contextmanager
def naming_damage(home: Home) -> Iterator[None]:
    """Turn SQLite's word of damage to the hub's store into an error that has the remedy."""
    try:
        yield
    except (sqlite3.DatabaseError, ZeroError) as error:
        cause = error if isinstance(error, sqlite3.DatabaseError) else error.__cause__
        if getattr(cause, "sqlite_errorcode", 0) & 0xFF in _DAMAGE:
            raise damaged(home, home.store, cause) from None
        raise


def find_damage(path: Path) -> str:
    """What is wrong with a database, or nothing. This reads all of it, so run it on a thread."""
    if is_emptied(path):
        return "it is empty"
    try:
        with read_only(path) as reader:
            (verdict,) = reader.execute("PRAGMA quick_check(1)").fetchone()
    except sqlite3.DatabaseError as error:
        return str(error)
    return "" if verdict == "ok" else one_line(verdict.rpartition("\n")[2], 100)


def backups(home: Home, kind: str = "*") -> list[Path]:
    """Those in the home, oldest first. Each is named for its time, and then its kind.

    What a restore replaced is not among them: it may be the damaged store.
    """
    found = Path(home.backups).glob(f"[0-9]*-{kind}/data/hub.db")
    return sorted(store.parents[1] for store in found if not store.match("*-replaced/data/*"))


def damaged(home: Home, path: Path | str, cause: object) -> ZeroError:
    usable = backups(home)
    remedy = (
        f"Restore the newest backup with `zero hub restore {shlex.quote(str(usable[-1]))}`."
        if usable
        else "Restore a backup with `zero hub restore FOLDER`, or move the file away to start anew."
    )
    return ZeroError(f"The store {path} is damaged: {cause}.", remedy, code="store_unusable")
