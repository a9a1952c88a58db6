"""Finding tasks, and who leads whom."""

from collections.abc import Iterable, Iterator
from typing import Any

from zero_hub.api import InvalidInput, NotFound, one_line
from zero_hub.clock import Changes
from zero_hub.store.database import Store
from zero_hub.store.records import Records
from zero_hub.tasks.model import Task

TASK_PREFIX = "t_"


class Tasks(Records[Task]):
    def __init__(self, store: Store, changes: Changes) -> None:
        super().__init__(store, "tasks", Task, changes.fire)
        self._memos: list[dict[str, Any]] = []
        self._team_memos: list[dict[str, Any]] = []
        self._by_lead = self.index(lambda task: task.lead)
        """By lead."""
        while orphans := [t for t in self.all() if t.lead is not None and t.lead not in self]:
            for task in orphans:
                self.set_aside(task.id, f"its lead {task.lead} cannot be loaded")

    def memo(self) -> dict[str, Any]:
        """A new dictionary by task id, from which a task's entry goes when it is deleted."""
        self._memos.append({})
        return self._memos[-1]

    def team_memo(self) -> dict[str, Any]:
        """Like `memo`, but an entry goes whenever the task or any other of its team changes."""
        self._team_memos.append({})
        return self._team_memos[-1]

    def whole_teams(self, ids: Iterable[str]) -> set[str]:
        """These ids, with those of every task that is linked to one by leading."""
        found = set(ids)
        unvisited = list(found)
        while unvisited:
            key = unvisited.pop()
            task = self.get(key)
            for other in (task and task.lead, *self._by_lead.get(key, ())):
                if other and other not in found:
                    found.add(other)
                    unvisited.append(other)
        return found

    def remove(self, key: str) -> None:
        super().remove(key)
        for memo in self._memos:
            memo.pop(key, None)

    def find(self, typed: str) -> Task:
        """By id, provider session id or name. Of tasks with one name, those in use come first."""
        wanted = typed.strip()
        if wanted in self:
            return self[wanted]
        folded = wanted.casefold()
        found = [t for t in self.all() if t.session == wanted or t.label.casefold() == folded]
        found = [task for task in found if task.archived_at is None] or found
        found = [task for task in found if task.label == wanted] or found
        if not found:
            raise NotFound(f"There is no task {one_line(typed, 60)!r}.", "`zero tasks` lists them.")
        if len(found) > 1:
            ids = [task.id for task in found]
            raise InvalidInput(
                f"{len(ids)} tasks are named {one_line(typed, 60)!r}: {', '.join(ids[-10:])}.",
                "Use an id.",
                code="ambiguous",
                details={"candidates": ids},
            )
        return found[0]

    def unarchived(self) -> list[Task]:
        return [task for task in self.all() if task.archived_at is None]

    def workers(self, lead: str) -> list[Task]:
        return sorted(self._by_lead.get(lead, {}).values(), key=lambda task: task.created)

    def team(self, task: Task) -> list[Task]:
        """The task, its workers, theirs and so on."""
        return [task, *(each for worker in self.workers(task.id) for each in self.team(worker))]

    def unarchived_teams(self, chosen: Iterable[Task]) -> list[Task]:
        """These tasks and their workers at any depth, oldest first, without the archived ones."""
        ids = {task.id for task in chosen}
        return [
            task
            for task in self.unarchived()
            if task.id in ids or any(lead.id in ids for lead in self.leads(task))
        ]

    def leads(self, task: Task) -> Iterator[Task]:
        """Its lead, that one's lead and so on."""
        while task.lead is not None:
            task = self[task.lead]
            yield task

    def payers(self, task: Task) -> list[Task]:
        """The task, and then every task whose budget covers it."""
        found, unseen = {task.id: task}, [task]
        while unseen:
            each = unseen.pop()
            for key in filter(None, [each.lead, *each.sponsors]):
                if key in self and key not in found:
                    found[key] = self[key]
                    unseen.append(self[key])
        return list(found.values())

    def is_or_leads(self, lead: str, task: Task) -> bool:
        """Whether `task` is `lead` itself or works for it at any depth."""
        return task.id == lead or any(above.id == lead for above in self.leads(task))

    def _hold(self, key: str, record: Task | None) -> None:
        for changed in self.whole_teams([key, record.lead] if record and record.lead else [key]):
            for memo in self._team_memos:
                memo.pop(changed, None)
        super()._hold(key, record)
