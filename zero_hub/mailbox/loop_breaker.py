"""Stops wake-up loops: a task that posts, is woken by the answer, posts again, and so on."""

import msgspec

from zero_hub.api import one_line
from zero_hub.api.agents import Answer, AskKind, AskState, Card
from zero_hub.asks.inbox import Inbox
from zero_hub.clock import Clock
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.mailbox.messages import Fate, MessageKind
from zero_hub.store.database import Store
from zero_hub.store.records import Records
from zero_hub.tasks.repository import Tasks

WAKE_UPS = 10
WINDOW_SECONDS = 3600
_STALE_SECONDS = 86400


class Exchange(msgspec.Struct, frozen=True, omit_defaults=True):
    """Between one task and one topic or other task."""

    posted: bool = False
    """Whether the task has posted there since that last woke it."""
    wake_ups: tuple[float, ...] = ()
    tripped: bool = False
    at: float = 0
    """When this last changed."""


class LoopBreaker:
    def __init__(
        self, store: Store, clock: Clock, tasks: Tasks, mailbox: Mailbox, inbox: Inbox
    ) -> None:
        self._store = store
        self._clock = clock
        self._tasks = tasks
        self._mailbox = mailbox
        self._inbox = inbox
        self._exchanges = Records(store, "exchanges", Exchange)

    def tripped(self, task: str, peer: str) -> bool:
        return self._get(task, peer).tripped

    def fate(self, task: str, peer: str) -> Fate:
        """What becomes of a new message from `peer`."""
        return Fate.STOPPED if self.tripped(task, peer) else Fate.QUEUED

    def posted(self, task: str, peer: str) -> None:
        self._set(task, peer, msgspec.structs.replace(self._get(task, peer), posted=True))

    def count(self, task: str) -> None:
        """Count the wake-up that is about to happen, or stop whoever has caused too many."""
        now = self._clock.now()
        with self._store.transaction():
            for peer in self._mailbox.waking_peers(task):
                exchange = self._get(task, peer)
                recent = tuple(at for at in exchange.wake_ups if abs(now - at) < WINDOW_SECONDS)
                if exchange.posted and len(recent) >= WAKE_UPS:
                    self._trip(task, peer)
                elif exchange.posted:
                    self._set(task, peer, Exchange(wake_ups=(*recent, now)))

    def lift(self, task: str, peer: str) -> None:
        with self._store.transaction():
            self._exchanges.remove(f"{task} {peer}")
            kept = self._mailbox.from_peer(task, peer, Fate.STOPPED)
            self._mailbox.release(kept, 0)
            for ask in self._inbox.open_asks():
                if ask.card.kind is AskKind.BREAKER and (ask.task, ask.about) == (task, (peer,)):
                    self._inbox.close(ask.id, Answer(AskState.ANSWERED))

    def forget(self, task: str) -> None:
        for key in [key for key in self._exchanges if key.startswith(f"{task} ")]:
            self._exchanges.remove(key)

    def _trip(self, task: str, peer: str) -> None:
        self._set(task, peer, Exchange(tripped=True))
        queued = self._mailbox.from_peer(task, peer, Fate.QUEUED)
        self._mailbox.settle([m for m in queued if m.kind is not MessageKind.REPORT], Fate.STOPPED)
        other = f"{self._tasks[peer].label} ({peer})" if peer in self._tasks else one_line(peer)
        card = Card(
            AskKind.BREAKER,
            f"Let {other} go on waking this task?",
            title="A possible loop was stopped",
            body=f"It woke the task {WAKE_UPS} times within an hour, each time after the task had "
            "posted there. What has come since is kept, and a yes delivers it.",
        )
        self._inbox.open(card, lasting=True, task=task, agent="zero", about=(peer,))

    def _get(self, task: str, peer: str) -> Exchange:
        return self._exchanges.get(f"{task} {peer}") or Exchange()

    def _set(self, task: str, peer: str, exchange: Exchange) -> None:
        key, now = f"{task} {peer}", self._clock.now()
        if exchange == self._exchanges.get(key):
            return
        with self._store.transaction():
            if key not in self._exchanges:
                self._drop_stale(now)
            self._exchanges.put(key, msgspec.structs.replace(exchange, at=now))

    def _drop_stale(self, now: float) -> None:
        """Topics and other tasks come and go, and what is this old is no part of a loop."""
        for key, exchange in list(self._exchanges.items()):
            if not exchange.tripped and exchange.at < now - _STALE_SECONDS:
                self._exchanges.remove(key)
