"""Following with no task: digests go to a terminal."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from zero_hub.clock import Changes, Clock
from zero_hub.follows.held_text import HeldText
from zero_hub.follows.manager import FollowManager, OpenedTopic
from zero_hub.follows.model import Filters, Follows
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.mailbox.messages import Fate, Message
from zero_hub.store.database import Store
from zero_hub.store.records import new_id

_READER_PREFIX = "p_"


@dataclass
class PrintFollows:
    """A reader has a mailbox and follows like a task's, which last as long as its call."""

    store: Store
    clock: Clock
    changes: Changes
    mailbox: Mailbox
    follows: Follows
    follow_manager: FollowManager
    held: HeldText

    @contextmanager
    def reader(self, openings: Sequence[OpenedTopic], filters: Filters) -> Iterator[str]:
        reader = new_id(_READER_PREFIX, length=10)
        try:
            with self.store.transaction():
                for opening in openings:
                    self.follow_manager.add(reader, opening, filters)
            yield reader
        finally:
            self._forget(reader)

    def past(self, reader: str) -> list[Message]:
        """What was still open when the reader began. It is no change, so it is in no digest."""
        messages = self.mailbox.with_fate(reader, Fate.QUEUED)
        self.mailbox.settle(messages, Fate.DELIVERED)
        return messages

    async def next_batch(self, reader: str) -> tuple[str, list[Message]] | None:
        """The next delivery's id and messages, or None when all of the follows have ended."""
        while True:
            due = self.mailbox.due.get(reader)
            if due is not None and due <= self.clock.now():
                if delivery := self.mailbox.freeze(reader):
                    messages = self.mailbox.with_fate(reader, Fate.FROZEN)
                    self.mailbox.finish(delivery, Fate.DELIVERED)
                    return delivery.id, messages
            elif due is None and not self.follows.of_task(reader):
                return None
            await self.changes.wait(due)

    def recover(self) -> None:
        for reader in {follow.task for follow in self.follows.all()}:
            if reader.startswith(_READER_PREFIX):
                self._forget(reader)

    def _forget(self, reader: str) -> None:
        """What was printed stays, for `zero why`."""
        with self.store.transaction():
            self.follow_manager.end(self.follows.of_task(reader))
            self.mailbox.settle(self.mailbox.with_fate(reader, Fate.QUEUED), Fate.DISCARDED)
            self.held.discard(reader)
