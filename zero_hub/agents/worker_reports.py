"""What a lead is told when a worker's turn ends, and whether that wakes it."""

from dataclasses import dataclass

from zero_hub.api.agents import Ending
from zero_hub.clock import Clock
from zero_hub.config.file import Config
from zero_hub.mailbox.mailbox import Delivery, Mailbox
from zero_hub.mailbox.messages import Fate, Message, MessageKind
from zero_hub.store.database import Store
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks
from zero_hub.tasks.state import State, state_of
from zero_hub.transcripts.transcript import Transcript

_REPORT = "report"
_EARLIER = "earlier report"
_SEND_BACK = (
    "You are a worker, and your turn had no ending line. Answer with one alone: `[zero: done]`, "
    "`[zero: waiting]`, `[zero: asked ID]`, `[zero: working]` or `[zero: blocked]`."
)
_HOW = {
    "done": "finished",
    "waiting": "is waiting on someone else",
    "asked": "is waiting on your person's answer",
    "working": "paused between steps, and needs a message to go on",
    "blocked": "is stuck",
    "": "ended its turn without saying where it stands",
}


@dataclass
class WorkerReports:
    store: Store
    clock: Clock
    config: Config
    tasks: Tasks
    mailbox: Mailbox
    transcript: Transcript

    def turn_ended(
        self, task: Task, ending: Ending, delivery: Delivery | None, *, going_on: bool
    ) -> None:
        """Mark the reports that the turn had as read, and report to the task's own lead."""
        heard = self.mailbox.senders(delivery.id) if delivery else []
        for kind, peer in heard:
            if kind is MessageKind.REPORT and ending is not Ending.FAILED and peer in self.tasks:
                self.tasks.update(peer, report_read_at=self.clock.now())
        if task.lead is None:
            self.tasks.update(task.id, report_read_at=None)
            return
        if ending is Ending.COMPLETED and not task.ending and not task.sent_back:
            self.tasks.update(task.id, sent_back=True)
            self.mailbox.put(task.id, MessageKind.HUB, _SEND_BACK)
            return
        self.tasks.update(
            task.id, sent_back=task.sent_back and bool(task.failure), report_read_at=None
        )
        if going_on:
            return
        text = self.transcript.result(task.id) or ""
        if task.failure:
            final = task.failure.retry_at is None
            how = "failed" if final else "failed, and will be tried again"
            text, wakes = task.failure.text, final or task.failure.tries == 1
        elif ending is Ending.INTERRUPTED:
            how, wakes = "was interrupted", False
        else:
            mark = task.mark if task.marked else None
            how = _HOW[mark.kind if mark else task.ending]
            text = f"{mark.text}\n\n{text}".strip() if mark else text
            # A worker that handles an event and goes back to waiting has no news for its lead.
            prompted = any(kind in (MessageKind.LEAD, MessageKind.HUB) for kind, _ in heard)
            wakes = task.ending != "waiting" or prompted or mark is not None
        # A report replaces the one before it, unless that has news which this one lacks.
        for unread in self._unread(task.lead, task.id, _REPORT):
            if unread.due is not None and unread.text not in text:
                title = f"{unread.title}, in an earlier turn"
                self.mailbox.revise(unread, subject=_EARLIER, title=title)
        self.mailbox.put(
            task.lead,
            MessageKind.REPORT,
            text,
            title=f"Your worker {task.name} {how}",
            delay=self.config.core.wake.settle_seconds if wakes else None,
            peer=task.id,
            subject=_REPORT,
            hops=task.rounds.hops + 1,
        )

    def report_seen(self, reader: str | None, task: Task) -> None:
        """A task, or with None the person, has been shown how `task` ended.

        If it works for that reader, the report need not wake them, and it may be archived in time.
        """
        now = self.tasks.get(task.id)
        if not (now and now.lead == reader and now.ended_at and now.ended_at == task.ended_at):
            return
        if reader:
            with self.store.transaction():
                for earlier in self._unread(reader, task.id, _EARLIER):
                    self.mailbox.revise(earlier, due=None)
                self.mailbox.replace(task.id, _REPORT, reader, Fate.SEEN)
                self.tasks.update(task.id, report_read_at=self.clock.now())
        elif state_of(now) is State.DONE:
            self.tasks.update(task.id, report_read_at=self.clock.now())

    def _unread(self, lead: str, worker: str, subject: str) -> list[Message]:
        queued = self.mailbox.from_peer(lead, worker, Fate.QUEUED)
        return [message for message in queued if message.subject == subject]
