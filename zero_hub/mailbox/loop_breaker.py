"""Stops wake-up loops: a task that acts, is woken by what follows, acts again, and so on.

A quick exchange with one topic or task stops that peer. Too many rounds in a row that the task set
off itself, at any pace and by any route, stop those messages, and so does too long a chain of
messages between tasks. All else still wakes it. A `task` here may be a named session's mailbox.
"""

import msgspec

from zero_hub.api import counted, one_line
from zero_hub.api.agents import Answer, AskKind, AskState, Card
from zero_hub.api.sources import Cause
from zero_hub.asks.inbox import Inbox
from zero_hub.asks.model import Ask
from zero_hub.board.row_text import dollars
from zero_hub.clock import Clock
from zero_hub.config.file import Config
from zero_hub.mailbox.ask_answers import OUTSIDE_PREFIX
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
    rounds: Rounds = Rounds()
    """Those of a named session, which has no other record."""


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

    def awaits_answer(self, task: str, peer: str) -> bool:
        """Whether the task has posted there since that last woke it."""
        return self._get(task, peer).posted

    def posted(self, task: str, peer: str) -> None:
        self._set(task, peer, msgspec.structs.replace(self._get(task, peer), posted=True))

    def cause_of_order(self, lead: str) -> Cause:
        """A lead's message passes a human's word on to its worker. Any other has its hops."""
        turn = [m for m in self._mailbox.with_fate(lead, Fate.FROZEN) if m.due is not None]
        human = any(m.kind is MessageKind.PERSON or m.cause == "human" for m in turn)
        return "human" if human else "outside"

    def count(self, task: str) -> None:
        """Count the wake-up that is about to happen, or stop whatever has caused too many."""
        now, most_hops = self._clock.now(), 2 * self._config.core.wake.max_rounds + 1
        answering = {p for p in self._mailbox.waking_peers(task) if self._get(task, p).posted}

        def is_own(cause: Cause, kind: MessageKind, peer: str, hops: int) -> bool:
            # The hub sees nothing of what a named session does, so any event may follow from that.
            may_answer = peer in answering or task not in self._tasks
            answers = not cause and kind in _FROM_PEERS and may_answer
            return cause == "task" or answers or hops > most_hops

        with self._store.transaction():
            waking = self._mailbox.waking_causes(task)
            hops = max((each[-1] for each in waking), default=self._rounds(task).hops)
            if any(cause == "human" or kind is MessageKind.PERSON for cause, kind, *_ in waking):
                self.heard_human(task)
                self._advance(task, hops=int(any(k is MessageKind.LEAD for _, k, *_ in waking)))
            elif not any(is_own(*each) for each in waking):
                self._advance(task, hops=hops)
            elif hops <= most_hops and self.count_round(task):
                self._advance(task, hops=max(hops, self._rounds(task).hops))
            else:
                self._stop(task)
                queued = self._mailbox.with_fate(task, Fate.QUEUED)
                own = [m for m in queued if is_own(m.cause, m.kind, m.peer, m.hops)]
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

    def count_round(self, task: str) -> bool:
        """Count a turn that the task has set off itself, and say whether it may have it."""
        rounds = self._rounds(task)
        if rounds.stopped or rounds.count >= self._config.core.wake.max_rounds:
            self._stop(task)
            return False
        self._advance(task, count=rounds.count + 1)
        return True

    def heard_human(self, task: str) -> None:
        """Start the count of rounds again, and let through what it had stopped."""
        stopped = self._rounds(task).stopped
        with self._store.transaction():
            self._save(task, Rounds())
            if stopped:
                kept = self._mailbox.with_fate(task, Fate.STOPPED)
                self._mailbox.release([m for m in kept if not self.tripped(task, m.peer)], 0)
                self._close_card(task, _ANY_PEER)

    def agree(self, ask: Ask) -> None:
        """Carry out a yes on one of its cards."""
        self.lift(ask.task or ask.about[1], ask.about[0])

    def lift(self, task: str, peer: str) -> None:
        with self._store.transaction():
            self.heard_human(task)
            self._exchanges.remove(f"{task} {peer}")
            self._mailbox.release(self._mailbox.from_peer(task, peer, Fate.STOPPED), 0)
            self._close_card(task, peer)

    def forget(self, task: str) -> None:
        for key in [key for key in self._exchanges if key.startswith(f"{task} ")]:
            self._exchanges.remove(key)
        self._inbox.withdraw_where(
            lambda ask: ask.card.kind is AskKind.BREAKER and ask.about[1:] == (task,),
            "Its follows have ended.",
        )

    def _rounds(self, task: str) -> Rounds:
        return (self._tasks.get(task) or self._get(task, _ANY_PEER)).rounds

    def _save(self, task: str, rounds: Rounds) -> None:
        if task in self._tasks:
            self._tasks.update(task, rounds=rounds)
        else:
            self._set(task, _ANY_PEER, Exchange(tripped=rounds.stopped, rounds=rounds))

    def _advance(self, task: str, **changes: int) -> None:
        old = self._rounds(task)
        if (new := msgspec.structs.replace(old, **changes)) != old:
            before = old.cost_before if old.count or old.hops else self._cost(task)
            self._save(task, msgspec.structs.replace(new, cost_before=before))

    def _cost(self, task: str) -> float:
        found = self._tasks.get(task)
        return (found.cost or 0) + found.workers_cost if found else 0

    def _stop(self, task: str) -> None:
        if (rounds := self._rounds(task)).stopped:
            return
        count = max(rounds.count, self._config.core.wake.max_rounds)
        found, spent = self._tasks.get(task), self._cost(task) - rounds.cost_before
        label = found.label if found else task.removeprefix(OUTSIDE_PREFIX)
        card = Card(
            AskKind.BREAKER,
            f"Let {label} go on?",
            title=f"Stopped after {counted(count, 'round')} that it set off itself"
            + (f", which cost {dollars(spent)}" if spent > 0 else ""),
            body=f"{found.name if found else label} kept waking itself, with no word from a human. "
            "What it set off since is kept. A yes delivers that and starts the count again, and so "
            "does a message.",
        )
        with self._store.transaction():
            self._save(task, msgspec.structs.replace(rounds, count=count, stopped=True))
            self._open_card(card, task, _ANY_PEER)

    def _open_card(self, card: Card, task: str, peer: str) -> None:
        if task in self._tasks:
            self._inbox.open(card, lasting=True, task=task, agent="zero", about=(peer,))
        else:
            self._inbox.open(card, lasting=True, agent="zero", about=(peer, task))

    def _close_card(self, task: str, peer: str) -> None:
        its = ((task, (peer,)), (None, (peer, task)))
        for ask in self._inbox.open_asks():
            if ask.card.kind is AskKind.BREAKER and (ask.task, ask.about) in its:
                self._inbox.close(ask.id, Answer(AskState.ANSWERED))

    def _trip(self, task: str, peer: str) -> None:
        self._set(task, peer, Exchange(tripped=True))
        queued = self._mailbox.from_peer(task, peer, Fate.QUEUED)
        self._mailbox.settle([m for m in queued if m.kind is not MessageKind.REPORT], Fate.STOPPED)
        other = f"{self._tasks[peer].label} ({peer})" if peer in self._tasks else one_line(peer)
        label = self._tasks[task].label if task in self._tasks else "this task"
        card = Card(
            AskKind.BREAKER,
            f"Let {other} go on waking {label}?",
            title="A possible loop was stopped",
            body=f"It woke the task {WAKE_UPS} times within an hour, each time after the task had "
            "written there, or may have. What has come since is kept, and a yes delivers it.",
        )
        self._open_card(card, task, peer)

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
