"""Stores and searches Later items, with their versions and attachments."""

import hashlib
import os
import re
import shutil
from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any, Literal

import msgspec

from zero_hub.api import Context, NotFound, one_line
from zero_later.model import ItemAttachment, ItemAuthor, ItemContent, ItemVersion, LaterItem

_MIGRATIONS = [
    """
    CREATE TABLE items (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        note TEXT NOT NULL,
        done INTEGER NOT NULL DEFAULT 0,
        task TEXT,
        author TEXT NOT NULL,
        created REAL NOT NULL,
        updated REAL NOT NULL,
        expires REAL,
        versions INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX suggestions ON items (expires) WHERE expires IS NOT NULL;
    CREATE TABLE versions (
        item INTEGER NOT NULL REFERENCES items ON DELETE CASCADE,
        number INTEGER NOT NULL,
        at REAL NOT NULL,
        author TEXT NOT NULL,
        content BLOB NOT NULL,
        PRIMARY KEY (item, number)
    );
    CREATE VIRTUAL TABLE search USING fts5(note, rest, tokenize = 'unicode61 remove_diacritics 2');
    """
]
Files = Mapping[str, bytes]
_PREFIX = "l_"
_COLUMNS = "id, items.note, done, task, author, created, updated, expires, versions"
# Chinese and Japanese have no spaces, so each of their characters is indexed as a word.
_CJK = re.compile("[\u3040-\u30ff\u3400-\u9fff]")


class ItemRepository:
    """Expired suggestions are deleted whenever a repository is opened."""

    def __init__(self, ctx: Context) -> None:
        self._db = ctx.database(_MIGRATIONS)
        self._now = ctx.now
        self.folder = ctx.folder
        for item in self._select("WHERE expires <= ?", self._now()):
            self.delete(item)

    def transaction(self) -> AbstractContextManager[object]:
        """Call `add` and `revise` inside this."""
        return self._db

    def find(self, typed: str) -> LaterItem:
        number = re.fullmatch(rf"(?:{_PREFIX})?([0-9]{{1,15}})", typed.strip())
        if number and (found := self._select("WHERE id = ?", int(number[1]))):
            return found[0]
        raise NotFound(
            f"There is no Later item {one_line(typed, 60)!r}.", "`zero later list` shows them."
        )

    def newest(self, *, include_done: bool) -> list[LaterItem]:
        return self._select("WHERE ? OR NOT done ORDER BY id DESC", include_done)

    def search(self, words: str) -> list[LaterItem]:
        """Return the best match first. Each word is quoted, so none is read as an operator."""
        quoted = (word.replace('"', '""') for word in words.split())
        return self._select(
            "JOIN search ON search.rowid = id WHERE search MATCH ? ORDER BY bm25(search, 10, 1)",
            " ".join(f'"{_split_cjk(word)}"*' for word in quoted),
        )

    def open_suggestions(self, author: ItemAuthor) -> list[LaterItem]:
        return self._select(
            "WHERE expires IS NOT NULL AND NOT done AND task IS ?1 "
            "AND (?1 IS NOT NULL OR author = ?2) ORDER BY id",
            author.task,
            author.name,
        )

    def edited_by_person(self, item: LaterItem) -> bool:
        query = "SELECT 1 FROM versions WHERE item = ? AND author = ''"
        return bool(self._db.execute(query, (_key(item),)).fetchone())

    def version(self, item: LaterItem, number: int) -> ItemVersion:
        at, author, content = self._db.execute(
            "SELECT at, author, content FROM versions WHERE item = ? AND number = ?",
            (_key(item), number),
        ).fetchone()
        return ItemVersion(number, at, author, msgspec.json.decode(content, type=ItemContent))

    def add(
        self, content: ItemContent, files: Files, author: ItemAuthor, expires: float | None
    ) -> LaterItem:
        row = self._db.execute(
            "INSERT INTO items (note, task, author, created, updated, expires) "
            "VALUES ('', ?1, ?2, ?3, ?3, ?4)",
            (author.task, author.name, self._now(), expires),
        )
        return self.revise(self.find(str(row.lastrowid)), content, files, author)

    def set_state(self, item: LaterItem, *, done: bool, expires: float | None) -> LaterItem:
        with self._db:
            self._db.execute(
                "UPDATE items SET done = ?, expires = ?, updated = ? WHERE id = ?",
                (done, expires, self._now(), _key(item)),
            )
        return self.find(item.id)

    def delete(self, item: LaterItem) -> None:
        with self._db:
            self._db.execute("DELETE FROM items WHERE id = ?", (_key(item),))
            self._db.execute("DELETE FROM search WHERE rowid = ?", (_key(item),))
        shutil.rmtree(self.folder / item.id, ignore_errors=True)

    def revise(
        self, item: LaterItem, content: ItemContent, files: Files, author: ItemAuthor
    ) -> LaterItem:
        """Add a version, unless it is the same as the last. A file replaces one of its name."""
        attached = {each.name: each for each in content.attachments}
        attached |= {name: self._store_attachment(item, name, data) for name, data in files.items()}
        content = msgspec.structs.replace(content, attachments=tuple(attached.values()))
        if item.versions and content == self.version(item, item.versions).content:
            return item
        key, number, now = _key(item), item.versions + 1, self._now()
        self._db.execute(
            "INSERT INTO versions VALUES (?, ?, ?, ?, ?)",
            (key, number, now, author.name, msgspec.json.encode(content)),
        )
        self._db.execute(
            "UPDATE items SET note = ?, versions = ?, updated = ? WHERE id = ?",
            (content.note, number, now, key),
        )
        rest = "\n".join([content.text, *content.links, *attached])
        indexed = key, _split_cjk(content.note), _split_cjk(rest)
        self._db.execute("REPLACE INTO search (rowid, note, rest) VALUES (?, ?, ?)", indexed)
        return self.find(item.id)

    def _store_attachment(self, item: LaterItem, name: str, data: bytes) -> ItemAttachment:
        relative = f"{item.id}/{hashlib.sha256(data).hexdigest()[:12]}/{name}"
        path = self.folder / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = self.folder / item.id / "draft"  # an earlier version may have this very file
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
        return ItemAttachment(name, len(data), relative)

    def _select(self, tail: str, *values: object) -> list[LaterItem]:
        rows = self._db.execute(f"SELECT {_COLUMNS} FROM items {tail}", values)
        return [_item(row) for row in rows]


def _item(row: Any) -> LaterItem:
    key, note, done, task, by, created, updated, expires, versions = row
    state: Literal["open", "done"] = "done" if done else "open"
    name, suggested = f"{_PREFIX}{key}", expires is not None
    return LaterItem(name, note, state, suggested, task, by, created, updated, expires, versions)


def _key(item: LaterItem) -> int:
    return int(item.id.removeprefix(_PREFIX))


def _split_cjk(text: str) -> str:
    return _CJK.sub(r" \g<0> ", text)
