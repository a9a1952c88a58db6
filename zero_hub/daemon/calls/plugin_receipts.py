"""Receipts in a plugin's own database, where they can commit with the plugin's effect."""

import sqlite3
from contextlib import closing
from pathlib import Path

from zero_hub import limits

DATABASE = "plugin.db"
_TABLE = "CREATE TABLE IF NOT EXISTS _zero_receipts (call TEXT PRIMARY KEY, at REAL, data TEXT)"


def put(connection: sqlite3.Connection, call: str, now: float, receipt: str) -> None:
    connection.execute(_TABLE)
    connection.execute("DELETE FROM _zero_receipts WHERE at < ?", [now - limits.KEY_DAYS * 86400])
    connection.execute("INSERT INTO _zero_receipts VALUES (?, ?, ?)", [call, now, receipt])


def get(folder: Path, call: str) -> str | None:
    """On a connection of its own, since the plugin may not have opened its database yet."""
    if not (folder / DATABASE).exists():
        return None
    with closing(sqlite3.connect(folder / DATABASE)) as connection:
        connection.execute(_TABLE)
        query = "SELECT data FROM _zero_receipts WHERE call = ?"
        row = connection.execute(query, [call]).fetchone()
    return row[0] if row else None
