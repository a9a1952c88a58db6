"""Each task's durable, ordered queue: the only way that Zero starts a turn."""

import math
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import msgspec

from zero_hub import limits
from zero_hub.api.sources import Cause
from zero_hub.clock import Changes, Clock
from zero_hub.mailbox.messages import (
    DELIVERED_WHOLE,
    DELIVERY_PREFIX,
    Attachments,
    Fate,
    Message,
    MessageKind,
)
from zero_hub.mailbox.queries import MailboxQueries, earliest
from zero_hub.store.database import Store
from zero_hub.store.records import new_id
from zero_hub.tasks.model import Task

_HUB_PEER = "hub"


class RoutedEvent(NamedTuple):
    """An event on its way to one task."""

    task: str
    fate: Fate
    due: float | None
    peer: str
    subject: str | None
    event: int
    unscreened: bool
    cause: Cause = ""


@dataclass(frozen=True, slots=True)
class Delivery:
    id: str
    task: str
    resumed: bool
    """Whether this very batch was in a turn that a stop of the hub cut."""


class Mailbox(MailboxQueries):
    """Mailboxes are keyed by task id. Readers that are not tasks use keys of their own."""

    def __init__(self, store: Store, clock: Clock, changes: Changes) -> None:
        super().__init__(store, clock)
        self.due: dict[str, float] = {}
        """When each mailbox next has reason to start a turn."""
        self._changes = changes
        self._counts: dict[str, int] = {}
        self._touched: set[str] = set(self.owners())
        self._refresh()

    def put(
        self,
        task: str,
        kind: MessageKind,
        text: str,
        *,
        title: str = "",
        delay: float | None = 0,
        peer: str = "",
        subject: str | None = None,
        fate: Fate = Fate.QUEUED,
        enclosed: Attachments | None = None,
        cause: Cause = "",
        hops: int = 0,
    ) -> int:
        """Add a message that starts a turn after `delay` seconds, or with None never does."""
        now = self._clock.now()
        due = None if delay is None else now + delay
        with self._store.transaction():
            if subject:
                due = earliest(due, self.replace(peer, subject, task).get(task))
            self._touch([task])
            row = self._store.execute(
                "INSERT INTO mailbox "
                "(task, kind, fate, at, due, title, text, peer, subject, enclosed, cause, hops) "
                "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                *(task, kind, fate, now, due, title, text, peer, subject, _cell(enclosed)),
                *(cause, hops),
            )
        return row.lastrowid or 0

    def tell(
        self, task: str, text: str, subject: str, *, delay: float | None = 0, cause: Cause = ""
    ) -> None:
        """Add a note from the hub, in place of its undelivered one on the subject."""
        self.put(
            task, MessageKind.HUB, text, delay=delay, peer=_HUB_PEER, subject=subject, cause=cause
        )

    def take_back(self, task: str, subject: str) -> None:
        """Take out the hub's undelivered note on a subject."""
        self.replace(_HUB_PEER, subject, task)

    def put_events(self, rows: Sequence[RoutedEvent]) -> None:
        now = self._clock.now()
        with self._store.transaction():
            self._touch(row.task for row in rows)
            self._store.execute_many(
                "INSERT INTO mailbox "
                "(task, fate, due, peer, subject, event, unscreened, cause, kind, at) "
                "VALUES (?, ?, ?, ?, ?, ?, ?, ?, 'event', ?)",
                [(*row, now) for row in rows],
            )

    def replace(
        self, peer: str, subject: str, task: str | None = None, fate: Fate = Fate.REPLACED
    ) -> dict[str, float | None]:
        """Take out the undelivered messages on a subject, and give when each task's was due."""
        found = [m for m in self._on_subject(peer, subject) if task in (None, m.task)]
        self.settle(found, fate)
        return {message.task: message.due for message in found if message.fate is Fate.QUEUED}

    def withdraw(self, peer: str, subject: str, spared_events: Container[int] = ()) -> None:
        """Take out the undelivered messages on a subject, and on those below it."""
        found = [*self._on_subject(peer, subject), *self._below(peer, subject)]
        self.settle([m for m in found if (m.event or 0) not in spared_events], Fate.REPLACED)

    def hurry(self, peer: str, subject: str, delay: float) -> None:
        """Have the queued messages on or below a subject start a turn within `delay` seconds."""
        due = self._clock.now() + delay
        found = [*self._on_subject(peer, subject), *self._below(peer, subject)]
        queued = [m for m in found if m.fate is Fate.QUEUED]
        self.release([m for m in queued if m.due is None or m.due > due], delay)

    def settle(self, messages: Sequence[Message], fate: Fate) -> None:
        """Give messages another fate."""
        if messages:
            with self._store.transaction():
                self._touch(message.task for message in messages)
                self._store.execute_many(
                    "UPDATE mailbox SET fate = ? WHERE id = ?", [(fate, m.id) for m in messages]
                )

    def release(self, messages: Sequence[Message], delay: float) -> None:
        """Queue messages that were kept back."""
        with self._store.transaction():
            self.settle(messages, Fate.QUEUED)
            due = self._clock.now() + delay
            self._store.execute_many(
                "UPDATE mailbox SET due = ?, hops = 0 WHERE id = ?", [(due, m.id) for m in messages]
            )

    def revise(self, message: Message, **changes: object) -> None:
        """Change fields of a message that has not gone."""
        columns = ", ".join(f"{name} = ?" for name in changes)
        with self._store.transaction():
            self._touch([message.task])
            values = [*map(_cell, changes.values()), message.id]
            self._store.execute(f"UPDATE mailbox SET {columns} WHERE id = ?", *values)

    def screened(self, messages: Sequence[Message]) -> None:
        with self._store.transaction():
            self._store.execute_many(
                "UPDATE mailbox SET unscreened = 0 WHERE id = ?", [(m.id,) for m in messages]
            )

    def freeze(self, task: str) -> Delivery | None:
        """Fix the next batch under one id: the one that was cut, else what fits of the queue."""
        with self._store.transaction():
            cut = self._store.execute(
                "SELECT delivery FROM mailbox WHERE task = ? AND fate = 'frozen' LIMIT 1", task
            ).fetchone()
            if cut:
                return Delivery(cut[0], task, resumed=True)
            due = self._earliest(task)
            if due is None or due > self._clock.now():
                return None
            delivery = Delivery(new_id(DELIVERY_PREFIX, length=12), task, resumed=False)
            self._touch([task])
            self._store.execute(
                "UPDATE mailbox SET fate = 'frozen', delivery = ? "
                "WHERE task = ? AND fate = 'queued' AND coalesce(place, id) < ?",
                *(delivery.id, task, self._first_without_room(task)),
            )
            return delivery

    def _first_without_room(self, task: str) -> float:
        """The place in the queue from which messages wait for a later turn. One always goes."""
        whole = self._store.execute(
            "SELECT coalesce(place, id), id FROM mailbox WHERE task = ? AND fate = 'queued' "
            f"AND kind IN ({', '.join('?' * len(DELIVERED_WHOLE))}) ORDER BY 1",
            *(task, *DELIVERED_WHOLE),
        ).fetchall()
        size = "SELECT length(text) + coalesce(length(enclosed), 0) FROM mailbox WHERE id = ?"
        used = 0
        for place, message in whole:
            used += self._store.execute(size, message).fetchone()[0]
            if used > limits.TURN_CHARACTERS and place > whole[0][0]:
                return float(place)
        return math.inf

    def rewind(self, latest: float) -> None:
        """The clock was set back from `latest`, so bring forward what would wait for it."""
        with self._store.transaction():
            self._touch(self.due)
            self._store.execute_named(
                "UPDATE mailbox SET at = min(at, :now), "
                "due = CASE WHEN due <= :latest THEN :now ELSE due - max(at - :now, 0) END "
                "WHERE task IN (SELECT value FROM json_each(:tasks)) "
                "AND fate IN ('queued', 'frozen') AND due > :now",
                {
                    "now": self._clock.now(),
                    "latest": latest,
                    "tasks": msgspec.json.encode(list(self.due)).decode(),
                },
            )

    def finish(self, delivery: Delivery, fate: Fate, *, handed_over: bool = True) -> None:
        """End a delivery: as `DELIVERED`, as a `DRAFT`, or as `QUEUED` to go under a new id."""
        with self._store.transaction():
            self._touch([delivery.task])
            self._store.execute(
                "UPDATE mailbox SET fate = ?, tries = tries + ? WHERE task = ? AND fate = 'frozen'",
                fate,
                handed_over or delivery.resumed,
                delivery.task,
            )

    def forget(self, task: str) -> None:
        with self._store.transaction():
            self._touch([task])
            self._store.execute("DELETE FROM mailbox WHERE task = ?", task)

    def queued(self, task: str) -> int:
        if task not in self._counts:
            counted = "SELECT count(*) FROM mailbox WHERE task = ? AND fate = 'queued'"
            self._counts[task] = self._store.execute(counted, task).fetchone()[0]
        return self._counts[task]

    def has_begun(self, task: Task) -> bool:
        """Whether an agent has had a message of the task's, or is about to."""
        if task.session or (task.id in self.due and not task.failure):
            return True
        handed = "SELECT 1 FROM mailbox WHERE task = ? AND (tries OR fate = 'frozen') LIMIT 1"
        return self._store.execute(handed, task.id).fetchone() is not None

    def _touch(self, tasks: Iterable[str]) -> None:
        self._touched.update(tasks)
        self._store.after_commit(self._refresh)

    def _refresh(self) -> None:
        while self._touched:
            task = self._touched.pop()
            self._counts.pop(task, None)
            due = self._earliest(task)
            if due is None:
                self.due.pop(task, None)
            else:
                self.due[task] = due
        self._changes.fire()


def _cell(value: object) -> object:
    return msgspec.json.encode(value).decode() if isinstance(value, Attachments) else value
