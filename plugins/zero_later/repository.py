"""The items' tables, and the folder of their attachments."""

import hashlib
import os
import re
import shutil
from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any

import msgspec

from zero_hub.api import Context, NotFound, one_line
from zero_later.model import Attachment, Author, Content, Item, Version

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
_PREFIX = "l_"
_COLUMNS = "id, items.note, done, task, author, created, updated, expires, versions"
# Chinese and Japanese have no spaces, so each of their characters is indexed as a word.
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]")


class Shelf:
    """Opening it removes the suggestions whose time is up."""

    def __init__(self, ctx: Context) -> None:
        self._db = ctx.database(_MIGRATIONS)
        self._now = ctx.now
        self.folder = ctx.folder
        for item in self._select("WHERE expires <= ?", self._now()):
            self.delete(item)

    def transaction(self) -> AbstractContextManager[object]:
        """`add` and `revise` go in one."""
        return self._db

    def find(self, typed: str) -> Item:
        number = re.fullmatch(rf"(?:{_PREFIX})?([0-9]{{1,15}})", typed.strip())
        if number and (found := self._select("WHERE id = ?", int(number[1]))):
            return found[0]
        raise NotFound(
            f"There is no Later item {one_line(typed, 60)!r}.", "`zero later list` shows them."
        )

    def newest(self, *, done_too: bool) -> list[Item]:
        return self._select("WHERE ? OR NOT done ORDER BY id DESC", done_too)

    def search(self, words: str) -> list[Item]:
        """The best match first. Each word is quoted, so none is read as an operator."""
        quoted = (word.replace('"', '""') for word in words.split())
        return self._select(
            "JOIN search ON search.rowid = id WHERE search MATCH ? ORDER BY bm25(search, 10, 1)",
            " ".join(f'"{_spaced(word)}"*' for word in quoted),
        )

    def open_suggestions(self, author: Author) -> list[Item]:
        return self._select(
            "WHERE expires IS NOT NULL AND NOT done AND task IS ?1 "
            "AND (?1 IS NOT NULL OR author = ?2) ORDER BY id",
            author.task,
            author.name,
        )

    def edited_by_person(self, item: Item) -> bool:
        query = "SELECT 1 FROM versions WHERE item = ? AND author = ''"
        return bool(self._db.execute(query, (_key(item),)).fetchone())

    def version(self, item: Item, number: int) -> Version:
        at, author, content = self._db.execute(
            "SELECT at, author, content FROM versions WHERE item = ? AND number = ?",
            (_key(item), number),
        ).fetchone()
        return Version(number, at, author, msgspec.json.decode(content, type=Content))

    def add(
        self, content: Content, files: Mapping[str, bytes], author: Author, expires: float | None
    ) -> Item:
        row = self._db.execute(
            "INSERT INTO items (note, task, author, created, updated, expires) "
            "VALUES ('', ?1, ?2, ?3, ?3, ?4)",
            (author.task, author.name, self._now(), expires),
        )
        return self.revise(self.find(str(row.lastrowid)), content, files, author)

    def restate(self, item: Item, *, done: bool, expires: float | None) -> Item:
        with self._db:
            self._db.execute(
                "UPDATE items SET done = ?, expires = ?, updated = ? WHERE id = ?",
                (done, expires, self._now(), _key(item)),
            )
        return self.find(item.id)

    def delete(self, item: Item) -> None:
        with self._db:
            self._db.execute("DELETE FROM items WHERE id = ?", (_key(item),))
            self._db.execute("DELETE FROM search WHERE rowid = ?", (_key(item),))
        shutil.rmtree(self.folder / item.id, ignore_errors=True)

    def revise(
        self, item: Item, content: Content, files: Mapping[str, bytes], author: Author
    ) -> Item:
        """Add a version, unless it is the same as the last. A file replaces one of its name."""
        attached = {each.name: each for each in content.attachments}
        attached |= {name: self._copy(item, name, data) for name, data in files.items()}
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
        self._db.execute(
            "REPLACE INTO search (rowid, note, rest) VALUES (?, ?, ?)",
            (
                key,
                _spaced(content.note),
                _spaced("\n".join([content.text, *content.links, *attached])),
            ),
        )
        return self.find(item.id)

    def _copy(self, item: Item, name: str, data: bytes) -> Attachment:
        relative = f"{item.id}/{hashlib.sha256(data).hexdigest()[:12]}/{name}"
        path = self.folder / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = self.folder / item.id / "draft"  # an earlier version may have this very file
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
        return Attachment(name, len(data), relative)

    def _select(self, tail: str, *values: object) -> list[Item]:
        return [
            _item(row) for row in self._db.execute(f"SELECT {_COLUMNS} FROM items {tail}", values)
        ]


def _item(row: Any) -> Item:
    key, note, done, task, author, created, updated, expires, versions = row
    return Item(
        id=f"{_PREFIX}{key}",
        note=note,
        state="done" if done else "open",
        suggested=expires is not None,
        task=task,
        by=author,
        created_at=created,
        updated_at=updated,
        expires_at=expires,
        versions=versions,
    )


def _key(item: Item) -> int:
    return int(item.id.removeprefix(_PREFIX))


def _spaced(text: str) -> str:
    return _UNSPACED.sub(r" \g<0> ", text)
