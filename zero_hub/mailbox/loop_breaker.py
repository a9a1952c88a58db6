"""Stops wake-up loops: a task that acts, is woken by what follows, acts again, and so on.

A quick exchange with one topic or task stops that peer. Too many rounds in a row that the task set
off itself, at any pace and by any route, stop those messages. All else still wakes it.
"""

import msgspec

from zero_hub.api import counted, one_line
from zero_hub.api.agents import Answer, AskKind, AskState, Card
from zero_hub.api.sources import Cause
from zero_hub.asks.inbox import Inbox
from zero_hub.board.row_text import dollars
from zero_hub.clock import Clock
from zero_hub.config.file import Config
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.mailbox.messages import Fate, MessageKind
from zero_hub.store.database import Store
from zero_hub.store.records import Records
from zero_hub.tasks.model import Rounds
from zero_hub.tasks.repository import Tasks

WAKE_UPS = 10
WINDOW_SECONDS = 3600
_STALE_SECONDS = 86400
_ANY_PEER = "zero:rounds"
_FROM_PEERS = (MessageKind.EVENT, MessageKind.LEAD, MessageKind.TASK, MessageKind.SCRIPT)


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
        self,
        store: Store,
        clock: Clock,
        config: Config,
        tasks: Tasks,
        mailbox: Mailbox,
        inbox: Inbox,
    ) -> None:
        self._store = store
        self._clock = clock
        self._config = config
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

    def cause_of_order(self, lead: str) -> Cause:
        """What set off a lead's message to a worker, which is what woke the lead.

        A report is no round for the lead, so an endless exchange is counted on the worker.
        """
        workers = self._tasks.worker_ids.get(lead, ())
        turn = [m for m in self._mailbox.with_fate(lead, Fate.FROZEN) if m.due is not None]
        if any(m.kind is MessageKind.PERSON or m.cause == "human" for m in turn):
            return "human"
        return "task" if any(m.peer in workers or m.cause == "task" for m in turn) else "outside"

    def count(self, task: str) -> None:
        """Count the wake-up that is about to happen, or stop whatever has caused too many."""
        now = self._clock.now()
        answering = {p for p in self._mailbox.waking_peers(task) if self._get(task, p).posted}

        def is_own(cause: Cause, kind: MessageKind, peer: str) -> bool:
            return cause == "task" or (not cause and kind in _FROM_PEERS and peer in answering)

        with self._store.transaction():
            waking = self._mailbox.waking_causes(task)
            if any(cause == "human" or kind is MessageKind.PERSON for cause, kind, _ in waking):
                self.heard_human(task)
            elif any(is_own(*each) for each in waking) and not self.count_round(task):
                queued = self._mailbox.with_fate(task, Fate.QUEUED)
                own = [m for m in queued if is_own(m.cause, m.kind, m.peer)]
                self._mailbox.settle(own, Fate.STOPPED)
                # Their posts stay unanswered, so that what else comes from there is stopped too.
                answering -= {message.peer for message in own}
            for peer in answering:
                exchange = self._get(task, peer)
                recent = tuple(at for at in exchange.wake_ups if abs(now - at) < WINDOW_SECONDS)
                if len(recent) >= WAKE_UPS:
                    self._trip(task, peer)
                else:
                    self._set(task, peer, Exchange(wake_ups=(*recent, now)))

    def count_round(self, task_id: str) -> bool:
        """Count a turn that the task has set off itself, and say whether it may have it."""
        task = self._tasks[task_id]
        rounds, cost = task.rounds, task.cost or 0
        if rounds.stopped:
            return False
        if rounds.count < self._config.core.wake.max_rounds:
            before = rounds.cost_before if rounds.count else cost
            self._tasks.update(task_id, rounds=Rounds(rounds.count + 1, before))
            return True
        spent = cost - rounds.cost_before
        card = Card(
            AskKind.BREAKER,
            f"Let {task.label} go on?",
            title=f"Stopped after {counted(rounds.count, 'round')} that it set off itself"
            + (f", which cost {dollars(spent)}" if spent > 0 else ""),
            body=f"{task.name} kept waking itself, with no word from a human. What it set off "
            "since is kept. A yes delivers that and starts the count again, and so does a message.",
        )
        with self._store.transaction():
            self._tasks.update(task_id, rounds=msgspec.structs.replace(rounds, stopped=True))
            self._inbox.open(card, lasting=True, task=task_id, agent="zero", about=(_ANY_PEER,))
        return False

    def heard_human(self, task: str) -> None:
        """Start the count of rounds again, and let through what it had stopped."""
        stopped = self._tasks[task].rounds.stopped
        with self._store.transaction():
            self._tasks.update(task, rounds=Rounds())
            if stopped:
                kept = self._mailbox.with_fate(task, Fate.STOPPED)
                self._mailbox.release([m for m in kept if not self.tripped(task, m.peer)], 0)
                self._close_card(task, _ANY_PEER)

    def lift(self, task: str, peer: str) -> None:
        with self._store.transaction():
            self._exchanges.remove(f"{task} {peer}")
            kept = self._mailbox.from_peer(task, peer, Fate.STOPPED)
            self._mailbox.release(kept, 0)
            self._close_card(task, peer)
            if task in self._tasks:
                self.heard_human(task)

    def forget(self, task: str) -> None:
        for key in [key for key in self._exchanges if key.startswith(f"{task} ")]:
            self._exchanges.remove(key)

    def _close_card(self, task: str, peer: str) -> None:
        for ask in self._inbox.open_asks():
            if ask.card.kind is AskKind.BREAKER and (ask.task, ask.about) == (task, (peer,)):
                self._inbox.close(ask.id, Answer(AskState.ANSWERED))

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
