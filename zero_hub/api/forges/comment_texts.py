"""The texts that comments had, so that an edit can be told as a change."""

from collections.abc import Iterable

from zero_hub.api.context import Context
from zero_hub.api.forges.comments import ForgeComment

_KEPT_SECONDS = 30 * 86400
_MIGRATIONS = [
    """
    CREATE TABLE comment_texts (
        item TEXT NOT NULL, anchor TEXT NOT NULL, mark TEXT NOT NULL, text TEXT NOT NULL,
        at REAL NOT NULL, PRIMARY KEY (item, anchor, mark)
    );
    CREATE INDEX comment_texts_by_age ON comment_texts (at);
    """
]


class CommentTexts:
    """They are in the plugin's database, as a cursor is loaded for every poll and must stay small.

    A text is found by the mark that the cursor has, so a read that is repeated finds the same one.
    """

    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx

    def get(self, item: str, anchor: str, mark: str) -> str | None:
        """A mark's first part will do. None if the text was not read in the last 30 days."""
        row = (
            self._ctx.database(_MIGRATIONS)
            .execute(
                "SELECT text FROM comment_texts WHERE item = ? AND anchor = ? AND mark LIKE ? "
                "ORDER BY at DESC",
                (item, anchor, f"{mark}%"),
            )
            .fetchone()
        )
        return row[0] if row else None

    def keep(self, item: str, comments: Iterable[ForgeComment]) -> None:
        """Store texts, and drop those that are too old."""
        now, redact = self._ctx.now(), self._ctx.redact
        rows = [(item, c.anchor, c.mark, redact(c.text), now) for c in comments if c.text]
        if rows:
            with self._ctx.database(_MIGRATIONS) as database:
                database.executemany("REPLACE INTO comment_texts VALUES (?, ?, ?, ?, ?)", rows)
                database.execute("DELETE FROM comment_texts WHERE at < ?", (now - _KEPT_SECONDS,))
