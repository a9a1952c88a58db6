"""The connection and its transactions. Only the hub's own loop uses it."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from zero_hub.api import ZeroError
from zero_hub.store.sqlite_file import open_database

_MIGRATIONS = Path(__file__).with_name("migrations")


def migrations() -> dict[str, str]:
    return {file.stem: file.read_text() for file in sorted(_MIGRATIONS.glob("*.sql"))}


class Store:
    """Keeps what is in memory in step with what is committed."""

    def __init__(self, path: Path) -> None:
        self._connection = open_database(path, migrations())
        self.bad_rows: list[str] = []
        """A sentence on each row that could not be loaded as it is."""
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
            with self._connection:
                self._connection.execute("BEGIN IMMEDIATE")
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
