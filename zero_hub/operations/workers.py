"""Leads and workers: who works for whom."""

from dataclasses import dataclass

from zero_hub.api import InvalidInput, NotAllowed
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.operations.task_factory import TaskFactory
from zero_hub.store.database import Store
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks


@dataclass
class Workers:
    store: Store
    tasks: Tasks
    mailbox: Mailbox
    factory: TaskFactory

    def adopt(self, lead: Task, worker: Task, *, by_task: Task | None) -> None:
        if worker.lead != lead.id:
            self.check_adoption(lead, worker, by_task=by_task)
            news = f"You are now a worker of {lead.name}. End every turn with a `[zero: …]` line."
            self._assign(worker, lead.id, news, by_task)

    def needs_consent(self, task: Task, worker: Task) -> bool:
        """Whether adopting would give a task a say over one that is the person's."""
        return worker.started_by != task.id and not self.tasks.is_or_leads(task.id, worker)

    def check_adoption(self, lead: Task, worker: Task, *, by_task: Task | None) -> None:
        if self.tasks.is_or_leads(worker.id, lead):
            raise InvalidInput(
                f"Task {worker.id} cannot work for {lead.id}: that would be a cycle of leads."
            )
        team = self.tasks.team(worker)
        if by_task and any(each.exceeds(lead) for each in team):
            raise NotAllowed(
                f"Task {worker.id} or a worker of its has more permissions than {lead.id}.",
                "Only the person can put it under this task.",
            )
        if by_task and worker.lead and not self.tasks.is_or_leads(by_task.id, worker):
            raise NotAllowed(
                f"Task {worker.id} works for {worker.lead}.", "Its lead has to detach it first."
            )
        depth = max(len(list(self.tasks.leads(each))) for each in team)
        self.factory.check_room(lead, depth - len(list(self.tasks.leads(worker))) + 1)

    def detach(self, worker: Task, *, by_task: Task | None = None) -> None:
        """One that the person detaches is theirs, so its lead cannot just take it back."""
        if worker.lead is None:
            raise InvalidInput(f"Task {worker.id} is not a worker.")
        with self.store.transaction():
            self.tasks.update(worker.id, started_by=worker.started_by if by_task else None)
            self._assign(
                worker, None, "You are no longer a worker, but a task of your own.", by_task
            )

    def _assign(self, worker: Task, lead: str | None, news: str, by_task: Task | None) -> None:
        # Only the person can move a task out from under a budget.
        payers = self.tasks.payers(worker)[1:] if by_task else []
        with self.store.transaction():
            self.tasks.update(worker.id, sponsors=tuple(each.id for each in payers))
            self.tasks.update(worker.id, lead=lead, sent_back=False, report_read_at=None)
            self.mailbox.tell(worker.id, news, "lead", delay=None)
