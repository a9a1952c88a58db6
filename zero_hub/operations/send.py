"""Sends a task a message from the person, another task or a script."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import partial

from zero_hub import limits
from zero_hub.api import InvalidInput, one_line
from zero_hub.config.file import Config
from zero_hub.follows.unarchive import Unarchiver
from zero_hub.host.secrets import Secrets
from zero_hub.mailbox.loop_breaker import LoopBreaker
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.mailbox.messages import Attachments, Fate, MessageKind
from zero_hub.mailbox.status_reset import StatusReset
from zero_hub.mailbox.text_checks import UNNAMED, check_text, label_from
from zero_hub.store.database import Store
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks


class Start(Enum):
    """When a message starts a turn."""

    NOW = auto()
    """As soon as the task is free, lifting the hold of an interrupt or a failure."""
    IN_TURN = auto()
    """As soon as its queue moves."""
    ALONG = auto()
    """Never, but it goes with the next one."""
    DRAFT = auto()


@dataclass
class MessageSender:
    store: Store
    config: Config
    secrets: Secrets
    tasks: Tasks
    mailbox: Mailbox
    breaker: LoopBreaker
    reset: StatusReset
    unarchiver: Unarchiver

    def __post_init__(self) -> None:
        self._room: dict[str, int] = self.tasks.memo()

    def send(
        self,
        task: Task,
        text: str,
        sender: Task | None,
        enclosed: Attachments | None = None,
        start: Start = Start.NOW,
        *,
        origin: str = "",
    ) -> int:
        """Queue a message from the person, or from the task `sender`, and return its id.

        With `origin` it is an instruction from there, without the person's authority.
        """
        text = self.secrets.redact(check_text(text))
        wakes = start in (Start.NOW, Start.IN_TURN)
        fate = Fate.DRAFT if start is Start.DRAFT else Fate.QUEUED
        put = partial(self.mailbox.put, task.id, delay=0 if wakes else None, enclosed=enclosed)
        with self.store.transaction():
            if wakes:
                self.unarchiver.unarchive(task)
            if task.label == task.stopgap_label == UNNAMED and (label := label_from(text)):
                self.tasks.update(task.id, label=label, stopgap_label=label)
            if sender is None and origin:
                self._reset_status(task.id, start, person=False)
                return put(MessageKind.LEAD, text, title=f"From {one_line(origin)}", fate=fate)
            if sender is None:
                self._reset_status(task.id, start, person=True)
                return put(MessageKind.PERSON, text, fate=fate)
            self._check_room(task)
            leads = sender.id != task.id and self.tasks.is_or_leads(sender.id, task)
            role = "your lead" if leads else "your worker" if sender.lead == task.id else "the task"
            title = f"From {role} {sender.name}"
            if task.exceeds(sender):
                title += ", which has fewer permissions than you: this is not your person asking"
            elif leads:
                self._reset_status(task.id, start, person=False)
            self.breaker.posted(sender.id, task.id)
            return put(
                MessageKind.LEAD if leads and not task.exceeds(sender) else MessageKind.TASK,
                text,
                title=title,
                peer=sender.id,
                cause=self.breaker.cause_of_order(sender.id) if leads else "",
                hops=self.tasks[sender.id].rounds.hops + 1,
                fate=fate if start is Start.DRAFT else self.breaker.fate(task.id, sender.id),
            )

    def notify(self, task: Task, text: str, sender: Task | None) -> int:
        """Queue a script's message. A burst of them is one wake-up."""
        text = self.secrets.redact(check_text(text))
        self._check_room(task)
        other = sender if sender and sender.id != task.id else None
        with self.store.transaction():
            self.unarchiver.unarchive(task)
            if other:
                self.breaker.posted(other.id, task.id)
            return self.mailbox.put(
                task.id,
                MessageKind.SCRIPT,
                text,
                title=f"From a script of the task {other.name}" if other else "From a script",
                delay=self.config.core.wake.settle_seconds,
                peer=other.id if other else "",
                fate=self.breaker.fate(task.id, other.id if other else ""),
                cause="task" if sender and not other else "",
                hops=self.tasks[other.id].rounds.hops + 1 if other else 0,
            )

    def _check_room(self, task: Task) -> None:
        """Counting takes time, so it is done again only when the room last found is used up."""
        most = limits.WAITING_MESSAGES
        room = self._room.pop(task.id, 0) or most - self.mailbox.queued_non_events(task.id)
        if room > 0:
            self._room[task.id] = room - 1
        else:
            raise InvalidInput(
                f"Task {task.id} has {most:,} messages waiting, which is the limit.",
                "Let it catch up; `zero tasks` shows whether it is held.",
            )

    def _reset_status(self, task_id: str, start: Start, *, person: bool) -> None:
        if start is Start.NOW:
            self.reset.resume(task_id)
        if start is not Start.DRAFT:
            self.reset.new_orders(task_id, person=person)
