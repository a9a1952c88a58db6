"""Leads and workers: who reports to whom, and when a report is worth a wake-up."""

from dataclasses import dataclass

from zero_hub.agents.turn_outcomes import EndedTurn, OutcomeRecorder
from zero_hub.api import InvalidInput, NotAllowed
from zero_hub.api.agents import Ending
from zero_hub.clock import Clock
from zero_hub.config.file import Config
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.mailbox.messages import Fate, Message, MessageKind
from zero_hub.operations.task_factory import TaskFactory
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
class Workers:
    store: Store
    clock: Clock
    config: Config
    tasks: Tasks
    mailbox: Mailbox
    transcript: Transcript
    spawning: TaskFactory
    outcomes: OutcomeRecorder

    def __post_init__(self) -> None:
        self.outcomes.on_end.append(self._on_end)

    def adopt(self, lead: Task, worker: Task, *, by_task: Task | None) -> None:
        if worker.lead == lead.id:
            return
        if self.tasks.commands(worker.id, lead):
            raise InvalidInput(
                f"Task {worker.id} cannot work for {lead.id}: that would be a cycle of leads."
            )
        team = self.tasks.team(worker)
        if by_task and any(each.exceeds(lead) for each in team):
            raise NotAllowed(
                f"Task {worker.id} or a worker of its has more permissions than {lead.id}.",
                "Only the person can put it under this task.",
            )
        if by_task and worker.lead and not self.tasks.commands(by_task.id, worker):
            raise NotAllowed(
                f"Task {worker.id} works for {worker.lead}.", "Its lead has to detach it first."
            )
        depth = max(len(list(self.tasks.leads(each))) for each in team)
        self.spawning.check_room(lead, depth - len(list(self.tasks.leads(worker))) + 1)
        news = f"You are now a worker of {lead.name}. End every turn with a `[zero: …]` line."
        self._assign(worker, lead.id, news)

    def detach(self, worker: Task) -> None:
        if worker.lead is None:
            raise InvalidInput(f"Task {worker.id} is not a worker.")
        self._assign(worker, None, "You are no longer a worker, but a task of your own.")

    def report_seen(self, reader: str | None, task: Task) -> None:
        """A task, or with None the person, has been shown how `task` ended.

        If it works for that reader, the report need not wake them, and it may be put away in time.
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

    def _assign(self, worker: Task, lead: str | None, news: str) -> None:
        with self.store.transaction():
            self.tasks.update(worker.id, lead=lead, sent_back=False, report_read_at=None)
            self.mailbox.put(
                worker.id, MessageKind.HUB, news, delay=None, peer="hub", subject="lead"
            )

    def _on_end(self, ended: EndedTurn) -> None:
        task, ending = ended.task, ended.outcome.ending
        heard = self.mailbox.senders(ended.delivery.id) if ended.delivery else []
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
        text = self.transcript.result(task.id) or ""
        if task.failure:
            final = task.failure.retry_at is None
            how = "failed" if final else "failed, and will be tried again"
            text, wakes = task.failure.text, final or task.failure.tries == 1
        elif ending is Ending.INTERRUPTED:
            how, wakes = "was interrupted", False
        else:
            mark = task.mark if task.mark and not task.mark.token else None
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
        )
