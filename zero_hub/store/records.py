"""Small tables that are held whole in memory, so that reading them costs nothing."""

import logging
import os
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from functools import partial
from typing import Generic, TypeVar

import msgspec

from zero_hub.store.database import Store

log = logging.getLogger(__name__)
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
        self._decoder = msgspec.json.Decoder(kind)
        self._records: dict[str, T] = {}
        self._indexes: list[tuple[Callable[[T], str | None], dict[str, dict[str, T]]]] = []
        for key, data in store.execute(f"SELECT id, data FROM {table} ORDER BY rowid"):
            try:
                self._records[key] = self._decoder.decode(data)
            except msgspec.DecodeError as error:
                self._salvage(key, data, kind, error)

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

    def index(self, group_of: Callable[[T], str | None]) -> Mapping[str, Mapping[str, T]]:
        """The records by group and then by id, kept up to date. One with no group is left out."""
        groups: dict[str, dict[str, T]] = {}
        for key, record in self._records.items():
            if group := group_of(record):
                groups.setdefault(group, {})[key] = record
        self._indexes.append((group_of, groups))
        return groups

    def put(self, key: str, record: T) -> T:
        if self._records.get(key) != record:
            self._save(key, record)
        return record

    def update(self, key: str, /, **changes: object) -> T:
        return self.put(key, msgspec.structs.replace(self._records[key], **changes))

    def update_in_memory(self, key: str, /, **changes: object) -> None:
        """For a change that must hold even if it cannot be stored yet. `flush` stores it."""
        self._hold(key, msgspec.structs.replace(self._records[key], **changes))
        if self._changed:
            self._changed()

    def flush(self, keys: Iterable[str]) -> None:
        for key in keys:
            if key in self._records:
                self._save(key, self._records[key])

    def set_aside(self, key: str, why: object) -> None:
        """Go on without a record. Its row stays in the store as it is."""
        if key in self._records:
            self._hold(key, None)
        self._name_damage(f"{key} in the table {self._table} is set aside: {why}.")

    def remove(self, key: str) -> None:
        if key in self._records:
            self._write(key, None, f"DELETE FROM {self._table} WHERE id = ?")

    def _salvage(self, key: str, data: str, kind: type[T], error: Exception) -> None:
        """Keep a record whose only wrong values are in fields that may be None."""
        try:
            row, wrong = msgspec.json.decode(data, type=dict), []
            for field in msgspec.structs.fields(kind):
                if field.default is None and not _fits(row.get(field.encode_name), field.type):
                    wrong.append(f"{field.name} was {row.pop(field.encode_name)!r:.100}")
            self._records[key] = msgspec.convert(row, kind)
        except (msgspec.DecodeError, msgspec.ValidationError):
            return self.set_aside(key, error)
        left_out = ", ".join(wrong)
        return self._name_damage(
            f"{key} in the table {self._table} lost a wrong value: {left_out}."
        )

    def _name_damage(self, text: str) -> None:
        log.error("%s", text)
        self._store.bad_rows.append(text)

    def _save(self, key: str, record: T) -> None:
        data = msgspec.json.encode(record)
        self._decoder.decode(data)  # what would not load again is never stored
        self._write(
            key,
            record,
            f"INSERT INTO {self._table} VALUES (?, ?) "
            "ON CONFLICT (id) DO UPDATE SET data = excluded.data",
            data.decode(),
        )

    def _write(self, key: str, record: T | None, sql: str, *values: object) -> None:
        with self._store.transaction():
            self._store.execute(sql, key, *values)
            self._store.on_rollback(partial(self._hold, key, self._records.get(key)))
            self._hold(key, record)
            if self._changed:
                self._store.after_commit(self._changed)

    def _hold(self, key: str, record: T | None) -> None:
        before = self._records.get(key)
        for group_of, groups in self._indexes:
            old, new = (group_of(each) if each else None for each in (before, record))
            if old and old != new:
                del groups[old][key]
                if not groups[old]:
                    del groups[old]
            if record and new:
                groups.setdefault(new, {})[key] = record
        if record is None:
            del self._records[key]
        else:
            self._records[key] = record


def _fits(value: object, kind: object) -> bool:
    try:
        msgspec.convert(value, kind)
    except msgspec.ValidationError:
        return False
    return True
