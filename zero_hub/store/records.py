"""Small tables that are held whole in memory, so that reading them costs nothing."""

import os
from collections.abc import Callable, Container, Iterator, Mapping
from functools import partial
from typing import Generic, TypeVar

import msgspec

from zero_hub.store.database import Store

T = TypeVar("T", bound=msgspec.Struct)
_ID_LETTERS = "23456789abcdefghjkmnpqrstuvwxyz"


def new_id(prefix: str, taken: Container[str] = (), length: int = 6) -> str:
    while True:
        made = prefix + "".join(_ID_LETTERS[byte % len(_ID_LETTERS)] for byte in os.urandom(length))
        if made not in taken:
            return made


class Records(Mapping[str, T], Generic[T]):
    """Frozen structs by id, oldest first. A new field needs a default, and no migration."""

    def __init__(
        self, store: Store, table: str, kind: type[T], changed: Callable[[], object] | None = None
    ) -> None:
        self._store = store
        self._table = table
        self._changed = changed
        decoder = msgspec.json.Decoder(kind)
        rows = store.execute(f"SELECT id, data FROM {table} ORDER BY rowid")
        self._records = {key: decoder.decode(data) for key, data in rows}

    def __getitem__(self, key: str) -> T:
        return self._records[key]

    def __contains__(self, key: object) -> bool:
        return key in self._records

    def __iter__(self) -> Iterator[str]:
        return iter(self._records)

    def __len__(self) -> int:
        return len(self._records)

    def all(self) -> list[T]:
        return list(self._records.values())

    def put(self, key: str, record: T) -> T:
        if self._records.get(key) != record:
            self._write(
                key,
                record,
                f"INSERT INTO {self._table} VALUES (?, ?) "
                "ON CONFLICT (id) DO UPDATE SET data = excluded.data",
                msgspec.json.encode(record).decode(),
            )
        return record

    def update(self, key: str, /, **changes: object) -> T:
        return self.put(key, msgspec.structs.replace(self._records[key], **changes))

    def remove(self, key: str) -> None:
        if key in self._records:
            self._write(key, None, f"DELETE FROM {self._table} WHERE id = ?")

    def _write(self, key: str, record: T | None, sql: str, *values: object) -> None:
        with self._store.transaction():
            self._store.execute(sql, key, *values)
            self._store.on_rollback(partial(self._hold, key, self._records.get(key)))
            self._hold(key, record)
            if self._changed:
                self._store.after_commit(self._changed)

    def _hold(self, key: str, record: T | None) -> None:
        if record is None:
            del self._records[key]
        else:
            self._records[key] = record
