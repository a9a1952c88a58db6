"""The connection, its migrations and its transactions. Only the hub's own loop uses it."""

import logging
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import sqlite_utils

from zero_hub.api import ZeroError

log = logging.getLogger(__name__)
_MIGRATIONS = Path(__file__).with_name("migrations")
_SET = "zero"


def open_database(path: Path, scripts: Mapping[str, str]) -> sqlite_utils.Database:
    """Open a database and run the named scripts that it has not had. A newer one is not touched."""
    migrations = sqlite_utils.Migrations(_SET)
    for name, script in scripts.items():
        migrations(name=name)(_runner(script))
    try:
        if path.exists():
            _refuse_newer(path, migrations, scripts)
        connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        database = sqlite_utils.Database(connection, execute_plugins=False)
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA foreign_keys = ON")
        migrations.apply(database)
    except sqlite3.DatabaseError as error:
        raise ZeroError(
            f"Cannot open the store {path}: {error}.",
            "Check the disk, or restore the file from a backup.",
            code="store_unusable",
        ) from error
    return database


def _refuse_newer(path: Path, migrations: sqlite_utils.Migrations, known: Iterable[str]) -> None:
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as reader:
        applied = migrations.applied(sqlite_utils.Database(reader, execute_plugins=False))
    if {migration.name for migration in applied}.difference(known):
        raise ZeroError(
            f"{path} was written by a newer version, and was left as it is.",
            "Upgrade to open it.",
            code="store_too_new",
        )


def _runner(script: str) -> Any:
    return lambda database: database.executescript(script)


class Store:
    """Keeps what is in memory in step with what is committed."""

    def __init__(self, path: Path) -> None:
        scripts = {file.stem: file.read_text() for file in sorted(_MIGRATIONS.glob("*.sql"))}
        self._database = open_database(path, scripts)
        self._connection: sqlite3.Connection = self._database.conn
        self._after: dict[Callable[[], object], None] = {}
        self._undo: list[Callable[[], object]] = []

    def execute(self, sql: str, *values: object) -> sqlite3.Cursor:
        return self._connection.execute(sql, values)

    def execute_named(self, sql: str, values: Mapping[str, object]) -> None:
        self._connection.execute(sql, values)

    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        self._connection.executemany(sql, rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Commit together, durably. An inner block joins the outer. Never `await` inside one."""
        if self._connection.in_transaction:
            yield
            return
        try:
            with self._database.atomic():
                yield
        except BaseException as error:
            self._after.clear()
            while self._undo:
                self._undo.pop()()
            if isinstance(error, sqlite3.OperationalError):
                raise ZeroError(
                    f"The hub cannot write to its store: {error}. Nothing was changed.",
                    "Check that the disk has room.",
                    code="store_unwritable",
                ) from error
            raise
        self._undo.clear()
        after, self._after = self._after, {}
        for action in after:
            action()

    def after_commit(self, action: Callable[[], object]) -> None:
        """Run `action` once, when the present transaction has committed."""
        self._after[action] = None

    def on_rollback(self, action: Callable[[], object]) -> None:
        self._undo.append(action)

    def close(self) -> None:
        self._connection.close()
