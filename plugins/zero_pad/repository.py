"""Stores and searches scratchpads and their revisions."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import msgspec

from zero_hub.api import Context
from zero_pad.names import fold

REVISIONS = 50
_MIGRATIONS = [
    """
    CREATE TABLE pads (
        key TEXT PRIMARY KEY,
        name TEXT NOT NULL,
        revision INTEGER NOT NULL,
        lines INTEGER NOT NULL,
        author TEXT NOT NULL,
        updated REAL NOT NULL,
        archived INTEGER NOT NULL,
        folded TEXT NOT NULL
    );
    CREATE TABLE revisions (
        pad TEXT NOT NULL REFERENCES pads ON DELETE CASCADE ON UPDATE CASCADE,
        number INTEGER NOT NULL,
        text TEXT NOT NULL,
        PRIMARY KEY (pad, number)
    );
    """
]


class Pad(msgspec.Struct, frozen=True, rename="camel"):
    name: str
    revision: int
    lines: int
    by: str
    """Who wrote to it last. Empty for the person."""
    updated_at: float
    archived: bool


def split_lines(text: str) -> list[str]:
    """Keep the line ends. `splitlines` would also split at a form feed and the like."""
    return io.StringIO(text).readlines()


class PadRepository:
    def __init__(self, ctx: Context) -> None:
        self._db = ctx.database(_MIGRATIONS)
        self._now = ctx.now

    def get(self, name: str) -> Pad | None:
        return next(iter(self._select("key = ?", fold(name))), None)

    def in_folder(self, folder: str) -> list[Pad]:
        """The pads in a folder at any depth, and the pad that has the folder's own name."""
        where = "?1 = '' OR instr(key || '/', ?1 || '/') = 1 ORDER BY key"
        return self._select(where, fold(folder))

    def search(self, words: Sequence[str], *, archived: bool) -> list[Pad]:
        """The pads with each of these folded words in their name or their text, newest first."""
        tests = "".join(
            f" AND (instr(key, ?{n}) OR instr(folded, ?{n}))" for n, _ in enumerate(words, 2)
        )
        return self._select(f"archived = ?1{tests} ORDER BY updated DESC", archived, *words)

    def text(self, pad: Pad, revision: int | None = None) -> str:
        [text] = self._db.execute(
            "SELECT text FROM revisions WHERE pad = ? AND number = ?",
            (fold(pad.name), revision or pad.revision),
        ).fetchone()
        return str(text)

    @contextmanager
    def write_revision(self, name: str, text: str, author: str) -> Iterator[Pad]:
        """Write the next revision and unarchive the pad. It commits when the block ends."""
        key, old = fold(name), self.get(name)
        name, revision = (old.name, old.revision + 1) if old else (name, 1)
        pad = Pad(name, revision, len(split_lines(text)), author, self._now(), archived=False)
        with self._db:
            self._db.execute(
                "INSERT INTO pads VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT (key) DO "
                "UPDATE SET (revision, lines, author, updated, archived, folded) = "
                "(?3, ?4, ?5, ?6, ?7, ?8)",
                (key, *msgspec.structs.astuple(pad), fold(text)),
            )
            self._db.execute("INSERT INTO revisions VALUES (?, ?, ?)", (key, pad.revision, text))
            self._db.execute(
                "DELETE FROM revisions WHERE pad = ? AND number <= ?",
                (key, pad.revision - REVISIONS),
            )
            yield pad

    def rename(self, names: Mapping[str, str]) -> None:
        rename = "UPDATE pads SET key = ?, name = ? WHERE key = ?"
        # Go through temporary keys, as one pad may take the name that another gives up.
        with self._db:
            self._db.executemany(rename, [(f"/{fold(old)}", old, fold(old)) for old in names])
            self._db.executemany(
                rename, [(fold(new), new, f"/{fold(old)}") for old, new in names.items()]
            )

    def archive(self, pad: Pad, *, archived: bool) -> None:
        with self._db:
            self._db.execute(
                "UPDATE pads SET archived = ? WHERE key = ?", (archived, fold(pad.name))
            )

    def delete(self, pad: Pad) -> None:
        with self._db:
            self._db.execute("DELETE FROM pads WHERE key = ?", (fold(pad.name),))

    def _select(self, where: str, *values: object) -> list[Pad]:
        rows = self._db.execute(
            f"SELECT name, revision, lines, author, updated, archived FROM pads WHERE {where}",
            values,
        )
        return [Pad(name, n, lines, by, at, bool(flag)) for name, n, lines, by, at, flag in rows]
