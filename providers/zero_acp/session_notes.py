"""What must be known of a session when it is resumed or copied, which its agent does not say."""

import sqlite3

from zero_hub.api import Context

_MIGRATIONS = ["CREATE TABLE sessions (id TEXT PRIMARY KEY, cost REAL, context INT, told TEXT)"]


class SessionNotes:
    def __init__(self, ctx: Context, earlier: str | None) -> None:
        self._database: sqlite3.Connection = ctx.database(_MIGRATIONS)
        query = "SELECT cost, context, told FROM sessions WHERE id = ?"
        row = self._database.execute(query, (earlier,)).fetchone() or (0, 0, "")
        self.cost: float = row[0]
        """The session's total that has been charged."""
        self.context: int = row[1]
        """The tokens in its context when it last said."""
        self.told: str = row[2]
        """A digest of the instructions that its context holds."""

    def save(self, session: str) -> None:
        with self._database:
            row = (session, self.cost, self.context, self.told)
            self._database.execute("REPLACE INTO sessions VALUES (?, ?, ?, ?)", row)
