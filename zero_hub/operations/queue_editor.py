"""Editing the part of a mailbox that has not gone yet."""

from collections.abc import Sequence
from dataclasses import dataclass

from zero_hub.api import InvalidInput, NotFound, one_line
from zero_hub.follows.unarchive import Unarchiver
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.mailbox.messages import EVENT_PREFIX, MESSAGE_PREFIX, WAITING, Fate, Message, parse_id
from zero_hub.mailbox.status_reset import StatusReset
from zero_hub.store.database import Store
from zero_hub.tasks.model import Task


@dataclass
class QueueEditor:
    store: Store
    mailbox: Mailbox
    reset: StatusReset
    unarchiver: Unarchiver

    def find(self, task: Task, typed: str) -> Message:
        """A message that is still waiting, by its id or its event's."""
        event, key = parse_id(typed, EVENT_PREFIX), parse_id(typed, MESSAGE_PREFIX)
        found = self.mailbox.of_event(event) if event else [self.mailbox.get(key or 0)]
        for message in (each for each in found if each and each.task == task.id):
            if message.fate in WAITING:
                return message
            raise InvalidInput(
                f"{message.name} has left the queue.",
                f"`zero why {message.name}` says what became of it.",
                code="not_queued",
            )
        raise NotFound(
            f"The queue of {task.id} has no message {one_line(typed, 40)!r}.",
            f"`zero queue list {task.id}` shows it.",
        )

    def put_first(self, task: Task, chosen: Sequence[Message]) -> None:
        """The rest keep their order, and whatever comes later still goes last."""
        first = min(message.place or message.id for message in self.mailbox.waiting(task.id, 1))
        below = min(first, 0) - len(chosen)
        with self.store.transaction():
            for place, message in enumerate(chosen, below):
                self.mailbox.revise(message, place=place)

    def flush(self, task: Task, drafts: Sequence[Message] = ()) -> int:
        """Start a turn with all that is ready, as soon as the task is free. Gives how many."""
        with self.store.transaction():
            ready = [*self.mailbox.with_fate(task.id, Fate.QUEUED), *drafts]
            self.mailbox.release(ready, 0)
            if ready:
                self.unarchiver.unarchive(task)
                self.reset.resume(task.id)
        return len(ready)
