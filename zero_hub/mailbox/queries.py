"""Every way to read the mailbox table. No SQL for it is written outside this package."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import msgspec

from zero_hub.api.sources import Cause
from zero_hub.clock import Clock
from zero_hub.mailbox.messages import WAITING, Attachments, Fate, Message, MessageKind
from zero_hub.store.database import Store

_COLUMNS = ", ".join(field.name for field in fields(Message))
# Spelt as in the index, so that SQLite uses it.
_REPLACEABLE = "subject IS NOT NULL AND fate IN ('queued', 'held', 'stopped')"
_NEWEST_FIRST = "id DESC"


class MailboxQueries:
    """Messages come in the order of delivery, unless a method says otherwise."""

    def __init__(self, store: Store, clock: Clock) -> None:
        self._store = store
        self._clock = clock

    def get(self, message: int) -> Message | None:
        return next(iter(self._select("id = ?", message)), None)

    def of_event(self, event: int) -> list[Message]:
        """One for each task that the event was routed to."""
        return self._select("event = ?", event)

    def in_delivery(self, delivery: str, limit: int = -1) -> list[Message]:
        return self._select("delivery = ?", delivery, limit=limit)

    def waiting(self, task: str, limit: int = -1) -> list[Message]:
        """The task's queued messages and drafts."""
        return self._select("task = ? AND fate IN (?, ?)", task, *WAITING, limit=limit)

    def from_peer(self, task: str, peer: str, fate: Fate) -> list[Message]:
        return self._select("task = ? AND fate = ? AND peer = ?", task, fate, peer)

    def unscreened(self, task: str) -> list[Message]:
        """Events that the task itself may have caused, and that have not been checked."""
        return self._select("task = ? AND unscreened", task)

    def held(self, topic: str, author: str) -> list[Message]:
        where = "fate = 'held' AND peer = ? AND (SELECT author FROM events WHERE id = event) = ?"
        return self._select(where, topic, author)

    def held_except(self, topic: str, authors: Sequence[str]) -> list[Message]:
        where = (
            "fate = 'held' AND peer = ? AND (SELECT author FROM events WHERE id = event) "
            f"NOT IN ({', '.join('?' * len(authors))})"
        )
        return self._select(where, topic, *authors)

    def holders(self, topic: str) -> list[str]:
        """The tasks for which a stranger's text on a topic is held."""
        query = "SELECT DISTINCT task FROM mailbox WHERE fate = 'held' AND peer = ?"
        return [task for (task,) in self._store.execute(query, topic)]

    def newest(self, task: str | None, limit: int) -> list[Message]:
        """Those of one task, or of all, newest first."""
        if task is None:
            return self._select("1", order=_NEWEST_FIRST, limit=limit)
        return self._select("task = ?", task, order=_NEWEST_FIRST, limit=limit)

    def newest_events(self, limit: int) -> list[Message]:
        return self._select("event IS NOT NULL", order="event DESC", limit=limit)

    def newest_from_person(self, task: str, limit: int) -> list[Message]:
        where = "task = ? AND kind = 'person' AND fate IN ('queued', 'frozen', 'delivered')"
        return self._select(where, task, order=_NEWEST_FIRST, limit=limit)

    def last_delivered(self, task: str, peer: str, subject: str) -> Message | None:
        where = "task = ? AND fate IN ('frozen', 'delivered') AND peer = ? AND subject = ?"
        found = self._select(where, task, peer, subject, order=_NEWEST_FIRST, limit=1)
        return next(iter(found), None)

    def with_fate(self, task: str, fate: Fate) -> list[Message]:
        return self._select("task = ? AND fate = ?", task, fate)

    def waking_peers(self, task: str) -> list[str]:
        """The topics and tasks whose own words would start the next turn."""
        rows = self._store.execute(
            "SELECT DISTINCT peer FROM mailbox WHERE task = ? AND fate = 'queued' AND due <= ? "
            "AND kind IN ('event', 'lead', 'task', 'script') AND tries = 0",
            task,
            self._clock.now(),
        )
        return [peer for (peer,) in rows]

    def person_is_asking(self, task: str) -> bool:
        """Whether a message or an answer of the person's is waiting to start the next turn."""
        row = self._store.execute(
            "SELECT 1 FROM mailbox WHERE task = ? AND fate IN ('queued', 'frozen') "
            "AND due IS NOT NULL AND (kind = 'person' OR kind IN ('answer', 'script') "
            "AND subject IN ('answered', 'declined')) LIMIT 1",
            task,
        )
        return row.fetchone() is not None

    def waking_causes(self, task: str) -> list[tuple[Cause, MessageKind, str, int]]:
        """The causes, kinds, peers and hops of the messages that would start the next turn."""
        rows = self._store.execute(
            "SELECT DISTINCT cause, kind, peer, hops FROM mailbox "
            "WHERE task = ? AND fate = 'queued' AND (due <= ? OR cause = 'human') AND tries = 0",
            task,
            self._clock.now(),
        )
        return [(cause, MessageKind(kind), peer, hops) for cause, kind, peer, hops in rows]

    def senders(self, delivery: str) -> list[tuple[MessageKind, str]]:
        rows = self._store.execute(
            "SELECT DISTINCT kind, peer FROM mailbox WHERE delivery = ?", delivery
        )
        return [(MessageKind(kind), peer) for kind, peer in rows]

    def was_delivered(self, delivery: str) -> bool:
        query = "SELECT 1 FROM mailbox WHERE delivery = ? AND fate = 'delivered' LIMIT 1"
        return self._store.execute(query, delivery).fetchone() is not None

    def queued_non_events(self, task: str) -> int:
        """How many of the queued messages are not events."""
        query = "SELECT count(*) FROM mailbox WHERE task = ? AND fate = 'queued' AND event IS NULL"
        return int(self._store.execute(query, task).fetchone()[0])

    def owners(self) -> list[str]:
        """Every mailbox's key, hopping along the index in place of reading all of it."""
        keys = [""]
        following = "SELECT min(task) FROM mailbox WHERE task > ?"
        while (key := self._store.execute(following, keys[-1]).fetchone()[0]) is not None:
            keys.append(key)
        return keys[1:]

    def _below(self, peer: str, subject: str) -> list[Message]:
        below = f"peer = ? AND subject > ? AND subject < ? AND {_REPLACEABLE}"
        return self._select(below, peer, f"{subject}/", f"{subject}0")

    def _earliest(self, task: str) -> float | None:
        first = "SELECT min(due) FROM mailbox WHERE task = ? AND fate = ?"
        queued, frozen = (
            self._store.execute(first, task, fate).fetchone()[0]
            for fate in (Fate.QUEUED, Fate.FROZEN)
        )
        return earliest(queued, frozen)

    def _on_subject(self, peer: str, subject: str) -> list[Message]:
        return self._select(f"peer = ? AND subject = ? AND {_REPLACEABLE}", peer, subject)

    def _select(
        self, where: str, *values: object, order: str = "coalesce(place, id)", limit: int = -1
    ) -> list[Message]:
        query = f"SELECT {_COLUMNS} FROM mailbox WHERE {where} ORDER BY {order} LIMIT ?"
        return list(map(_message, self._store.execute(query, *values, limit)))


def _message(row: Sequence[Any]) -> Message:
    key, task, kind, fate, *rest, enclosed = row
    rest.append(enclosed and msgspec.json.decode(enclosed, type=Attachments))
    return Message(key, task, MessageKind(kind), Fate(fate), *rest)


def earliest(*times: float | None) -> float | None:
    return min((time for time in times if time is not None), default=None)
