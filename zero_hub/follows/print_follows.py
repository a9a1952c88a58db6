"""Following with no task: digests go to a terminal, or to an agent that the person started."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import msgspec

from zero_hub import limits
from zero_hub.clock import Changes, Clock
from zero_hub.follows.held_cards import HeldCards
from zero_hub.follows.manager import FollowManager, OpenedTopic
from zero_hub.follows.model import Filters, Follows
from zero_hub.mailbox.ask_answers import OUTSIDE_PREFIX
from zero_hub.mailbox.loop_breaker import LoopBreaker
from zero_hub.mailbox.mailbox import Delivery, Mailbox
from zero_hub.mailbox.messages import FROM_TOPICS, Fate, Message
from zero_hub.store.database import Store
from zero_hub.store.records import new_id

_READER_PREFIX = "p_"
_DAY = 86400


@dataclass
class PrintFollows:
    """A reader has a mailbox and follows like a task's.

    Those of a reader with no name last as long as its call. A named agent keeps them between calls.
    """

    store: Store
    clock: Clock
    changes: Changes
    mailbox: Mailbox
    follows: Follows
    follow_manager: FollowManager
    held: HeldCards
    breaker: LoopBreaker
    listening: set[str] = field(default_factory=set)
    """The named readers for which a call is waiting."""

    def add(self, reader: str, openings: Sequence[OpenedTopic], filters: Filters) -> None:
        with self.store.transaction():
            for opening in openings:
                self.follow_manager.add(reader, opening, filters)

    @contextmanager
    def reader(self, openings: Sequence[OpenedTopic], filters: Filters) -> Iterator[str]:
        reader = new_id(_READER_PREFIX, length=10)
        try:
            self.add(reader, openings, filters)
            yield reader
        finally:
            self._forget(reader)

    @contextmanager
    def listen(self, reader: str) -> Iterator[None]:
        """Mark a named reader as present, which keeps its follows from lapsing."""
        self._renew(reader)
        self.listening.add(reader)
        try:
            yield
        finally:
            self.listening.discard(reader)

    def has_more(self, reader: str) -> bool:
        """Whether it follows something, or has something to be printed."""
        return bool(self.follows.of_task(reader)) or reader in self.mailbox.due

    def past(self, reader: str) -> list[Message]:
        """What was still open when the reader began. It is no change, so it is in no digest."""
        messages = self.mailbox.with_fate(reader, Fate.QUEUED)
        self.mailbox.settle(messages, Fate.DELIVERED)
        return messages

    async def next_delivery(
        self, reader: str, screen: Callable[[str], Awaitable[None]]
    ) -> Delivery | None:
        """None when all of the follows have ended. `screen` takes out the reader's own posts."""
        while True:
            due = self.mailbox.due.get(reader)
            if due is not None and due <= self.clock.now():
                await screen(reader)
                if reader in self.listening:
                    self.breaker.count(reader)
                if delivery := self.mailbox.freeze(reader):
                    return delivery
            elif not self.has_more(reader):
                return None
            else:
                await self.changes.wait(due)

    def printed(self, delivery: Delivery) -> None:
        """Until this is called the delivery stays frozen, and a later call gets it again."""
        with self.store.transaction():
            self.mailbox.finish(delivery, Fate.DELIVERED)
            self._renew(delivery.task)

    def recover(self) -> None:
        for reader in {follow.task for follow in self.follows.all()}:
            if reader.startswith(_READER_PREFIX):
                self._forget(reader)

    def forget_absent_agents(self) -> None:
        """Nothing tells the hub that a session was closed, so its follows lapse."""
        oldest = self.clock.now() - limits.ABSENT_AGENT_DAYS * _DAY
        named = [each for each in self.follows.all() if each.task.startswith(OUTSIDE_PREFIX)]
        for reader in {each.task for each in named}:
            if reader in self.listening:
                self._renew(reader)
            elif all(each.since < oldest for each in self.follows.of_task(reader)):
                self._forget(reader)

    def _renew(self, reader: str) -> None:
        with self.store.transaction():
            for follow in self.follows.of_task(reader):
                self.follows.save(msgspec.structs.replace(follow, since=self.clock.now()))

    def _forget(self, reader: str) -> None:
        """What was printed stays, for `zero why`."""
        with self.store.transaction():
            self.follow_manager.end(self.follows.of_task(reader))
            for fate in (Fate.QUEUED, Fate.FROZEN, Fate.STOPPED):
                unread = [m for m in self.mailbox.with_fate(reader, fate) if m.kind in FROM_TOPICS]
                self.mailbox.settle(unread, Fate.DISCARDED)
            self.held.discard(reader)
            self.breaker.forget(reader)
