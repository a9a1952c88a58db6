"""Deleting a task for good."""

import asyncio
import shutil
from dataclasses import dataclass

from zero_hub.store.database import Store
from zero_hub.tasks.holding import Holding
from zero_hub.tasks.launches import Launches
from zero_hub.tasks.leading import Leading
from zero_hub.tasks.model import Task


@dataclass
class Removal:
    store: Store
    holding: Holding
    leading: Leading
    launches: Launches

    async def delete(self, task: Task) -> list[Task]:
        """Gives its workers, which stay as tasks of their own."""
        holding, tasks = self.holding, self.holding.tasks
        freed: list[Task] = []
        # While its agent stops, it may be sent a message or start a worker.
        while task.id in tasks:
            for worker in tasks.workers(task.id):
                self.leading.detach(worker)
                freed.append(worker)
            if tasks[task.id].archived_at is None:
                await holding.archive([task])
            elif holding.activity.busy(task.id):
                await holding.turns.cut(task.id)
            else:
                self._forget(task.id)
        await holding.agents.runs.end(
            *(key for key, run in holding.agents.runs.items() if run.task == task.id)
        )
        await asyncio.to_thread(shutil.rmtree, self.launches.scratch(task.id), ignore_errors=True)
        return freed

    def _forget(self, task: str) -> None:
        with self.store.transaction():
            self.holding.end_follows(task)
            self.holding.inbox.withdraw_where(lambda ask: ask.task == task, "Its task was deleted.")
            self.store.execute("DELETE FROM asks WHERE json_extract(data, '$.task') = ?", task)
            for table in ("transcript", "results", "posts"):
                self.store.execute(f"DELETE FROM {table} WHERE task = ?", task)
            self.holding.mailbox.forget(task)
            self.holding.tasks.remove(task)
