"""Takes tasks out of the archive, with what they followed."""

from collections.abc import Iterable
from dataclasses import dataclass

from zero_hub.clock import Clock
from zero_hub.follows.archived_follows import ArchivedFollows
from zero_hub.follows.ownership import Ownerships
from zero_hub.store.database import Store
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks


@dataclass
class Unarchiver:
    store: Store
    clock: Clock
    tasks: Tasks
    ownerships: Ownerships
    archived_follows: ArchivedFollows

    def unarchive(self, task: Task) -> None:
        """Bring back a task, with its workers and the leads that it reports to."""
        if task.archived_at is not None:
            with self.store.transaction():
                for each in [*self.tasks.team(task), *self.tasks.leads(task)]:
                    read_at = each.report_read_at and self.clock.now()
                    self.tasks.update(each.id, archived_at=None, report_read_at=read_at)
                    self.archived_follows.restore(each.id)

    def unarchive_lingering(self, tasks: Iterable[str], topic: str) -> None:
        """Bring back those of the tasks that linger on a topic, to hear its news."""
        for task in tasks:
            if (own := self.ownerships.one(task, topic)) and own.lingers_until:
                self.unarchive(self.tasks[task])
