"""Removes what is old and of no more use. Never what is undelivered, or what the person wrote."""

import asyncio
import json
from bisect import bisect_right
from collections.abc import Collection, Sequence
from itertools import groupby

from zero_hub.store.database import Store

KEYS_KEPT = 5_000
"""For each followed topic: a source may report an old change again, and only its key stops it."""
SAYINGS_KEPT = 200
"""At the end of each stretch that nobody attended: what they came back to, or will."""
_ATTENDED_SECONDS = 86400
"""How long what an agent says may still be its answer, by way of workers and checks."""
_STEP = 500
_PAUSE_SECONDS = 0.005
_UNANSWERED = "'expired', 'withdrawn'"
_WRITTEN = "kind IN ('person', 'answer', 'lead')"
_HAS_WORDS = (
    "EXISTS (SELECT 1 FROM mailbox "
    f"WHERE delivery = json_extract(transcript.data, '$.delivery') AND mailbox.{_WRITTEN})"
)
_SAYINGS = "SELECT id, at FROM transcript WHERE task = ? AND kind IN ('said', 'table') ORDER BY id"
_VISITS = f"""SELECT at FROM transcript
    WHERE task = ? AND (kind = 'person' OR kind = 'wake-up' AND {_HAS_WORDS})
    UNION SELECT json_extract(data, '$.closed') FROM asks
    WHERE json_extract(data, '$.task') = ? AND state NOT IN ('open', 'missed', {_UNANSWERED})
    ORDER BY 1"""
_RANGE = "id >= :low AND id < :high AND at < :before"
_ORPHAN = "NOT EXISTS (SELECT 1 FROM mailbox WHERE event = events.id)"

_STEPS = {
    "transcript": [
        f"""DELETE FROM transcript WHERE {_RANGE}
        AND (kind IN ('tool', 'notice') OR kind = 'wake-up' AND NOT {_HAS_WORDS})"""
    ],
    "mailbox": [
        f"""DELETE FROM mailbox WHERE {_RANGE} AND NOT {_WRITTEN}
        AND fate IN ('delivered', 'replaced', 'own', 'filtered', 'repeated', 'discarded', 'seen')"""
    ],
    "events": [
        f"""DELETE FROM events WHERE {_RANGE} AND {_ORPHAN} AND id < coalesce(
        (SELECT value FROM json_each(:floors) WHERE key = events.epoch), id + 1)""",
        f"""UPDATE events SET text = '', body = '', author = '', url = '', ref = ''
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
    for (task,) in store.execute("SELECT id FROM tasks").fetchall():
        await _thin(store, task, before)
    with store.transaction():
        store.execute("DELETE FROM posts WHERE at < ?", before)
        store.execute(
            f"DELETE FROM asks WHERE state IN ({_UNANSWERED}) "
            "AND json_extract(data, '$.closed') < ?",
            before,
        )


async def _thin(store: Store, task: str, before: float) -> None:
    """Bound the conversation of a task that goes on by itself, as one on a schedule does."""
    sayings = store.execute(_SAYINGS, task).fetchall()
    await asyncio.sleep(0)
    if len(sayings) <= SAYINGS_KEPT:
        return
    visits = [at for (at,) in store.execute(_VISITS, task, task)]
    spare = unattended(sayings, visits, before)
    for start in range(0, len(spare), _STEP):
        with store.transaction():
            ids = [(key,) for key in spare[start : start + _STEP]]
            store.execute_many("DELETE FROM transcript WHERE id = ?", ids)
        await asyncio.sleep(_PAUSE_SECONDS)


def unattended(
    sayings: Sequence[tuple[int, float]], visits: Sequence[float], before: float
) -> list[int]:
    """The ids that may go, of an agent's `sayings`: each an id and a time, in order.

    `visits` are the times, in order, at which the person or a lead wrote or answered. Of the
    stretch after each, the first day and the end stay.
    """
    spare = []
    for count, stretch in groupby(sayings, lambda saying: bisect_right(visits, saying[1])):
        since = visits[count - 1] if count else sayings[0][1]
        early = list(stretch)[:-SAYINGS_KEPT]
        spare += [key for key, at in early if since + _ATTENDED_SECONDS < at < before]
    return spare
