"""Removes old events. Never what is undelivered, nor anything of a task's conversation."""

import asyncio
import json
from collections.abc import Collection

from zero_hub.store.database import Store

KEYS_KEPT = 5_000
"""For each followed topic: a source may report an old change again, and only its key stops it."""
_STEP = 500
_PAUSE_SECONDS = 0.005
_RANGE = "id >= :low AND id < :high AND at < :before"
_ORPHAN = "NOT EXISTS (SELECT 1 FROM mailbox WHERE event = events.id)"

_STEPS = {
    "mailbox": [
        f"""DELETE FROM mailbox WHERE {_RANGE} AND kind IN ('event', 'notice')
        AND fate IN ('delivered', 'replaced', 'own', 'filtered', 'repeated', 'discarded', 'seen',
        'started', 'passed-on', 'skipped')"""
    ],
    "events": [
        f"""DELETE FROM events WHERE {_RANGE} AND {_ORPHAN} AND id < coalesce(
        (SELECT value FROM json_each(:floors) WHERE key = events.epoch), id + 1)""",
        f"""UPDATE events SET text = '', body = '', author = '', url = '', ref = '', item = NULL
        WHERE {_RANGE} AND text != '' AND {_ORPHAN}""",
    ],
}


async def prune(store: Store, before: float, epochs: Collection[str]) -> None:
    """`epochs` are those of the topics being followed. Works in small commits."""
    newest = "SELECT id FROM events WHERE epoch = ? ORDER BY id DESC LIMIT 1 OFFSET ?"
    floors = {}
    for epoch in epochs:
        floors[epoch] = (store.execute(newest, epoch, KEYS_KEPT - 1).fetchone() or [0])[0]
        await asyncio.sleep(0)
    fixed = {"before": before, "floors": json.dumps(floors)}
    for table, statements in _STEPS.items():
        following = f"SELECT id, at FROM {table} WHERE id >= ? ORDER BY id LIMIT 1"
        low = 0
        while (row := store.execute(following, low).fetchone()) and row[1] < before:
            with store.transaction():
                for statement in statements:
                    store.execute_named(statement, fixed | {"low": row[0], "high": row[0] + _STEP})
            low = row[0] + _STEP
            await asyncio.sleep(_PAUSE_SECONDS)
    with store.transaction():
        store.execute("DELETE FROM posts WHERE at < ?", before)
        store.execute(
            "DELETE FROM asks WHERE state IN ('expired', 'withdrawn') "
            "AND json_extract(data, '$.task') IS NULL AND json_extract(data, '$.closed') < ?",
            before,
        )
