"""Opens a SQLite file, and brings it up to date."""

import json
import sqlite3
import subprocess
import sys
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from zero_hub.api import ZeroError


def open_database(path: Path, scripts: Mapping[str, str]) -> sqlite3.Connection:
    """Run those of the named scripts that it has not had. A newer database is not touched."""
    try:
        behind = is_behind(path, scripts)
        connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA synchronous = FULL")
        # On macOS, a plain fsync leaves a commit in the drive's cache. Elsewhere this does nothing.
        connection.execute("PRAGMA fullfsync = ON")
        connection.execute("PRAGMA foreign_keys = ON")
        if behind:
            _migrate(connection, scripts)
    except sqlite3.DatabaseError as error:
        raise ZeroError(
            f"Cannot open the store {path}: {error}.",
            "Check the disk, or restore the file from a backup.",
            code="store_unusable",
        ) from error
    return connection


def migrate_in_child(path: Path, scripts: Mapping[str, str]) -> None:
    """Keep the library out of a running hub, which has threads and so cannot fork.

    Whatever fails here fails again in `open_database`, which reports it.
    """
    with suppress(ZeroError, sqlite3.Error, OSError):
        if "sqlite_utils" not in sys.modules and is_behind(path, scripts):
            argv = [sys.executable, "-P", "-m", __name__, str(path)]
            subprocess.run(argv, input=json.dumps(scripts).encode(), capture_output=True)


def is_behind(path: Path, scripts: Mapping[str, str]) -> bool:
    applied = set()
    if path.exists():
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as reader:
            if reader.execute("PRAGMA table_info(_sqlite_migrations)").fetchall():
                applied = {
                    name for (name,) in reader.execute("SELECT name FROM _sqlite_migrations")
                }
    if applied.difference(scripts):
        raise ZeroError(
            f"{path} was written by a newer version, and was left as it is.",
            "Upgrade to open it.",
            code="store_too_new",
        )
    return applied != scripts.keys()


def _migrate(connection: sqlite3.Connection, scripts: Mapping[str, str]) -> None:
    import sqlite_utils  # 4 MiB, which a hub that is up to date does without

    def runner(script: str) -> Any:
        return lambda database: database.executescript(script)

    migrations = sqlite_utils.Migrations("zero")
    for name, script in scripts.items():
        migrations(name=name)(runner(script))
    migrations.apply(
        sqlite_utils.Database(connection, execute_plugins=False, recursive_triggers=False)
    )


if __name__ == "__main__":
    open_database(Path(sys.argv[1]), json.load(sys.stdin)).close()
