"""Deleting a task for good."""

import asyncio
import shutil
from dataclasses import dataclass

from zero_hub.agents.environments import TaskEnvironments
from zero_hub.agents.launches import LaunchBuilder
from zero_hub.agents.processes import ProcessGroups, left_running
from zero_hub.asks.inbox import Inbox
from zero_hub.follows.archived_follows import ArchivedFollows
from zero_hub.follows.events import Events
from zero_hub.follows.manager import FollowManager
from zero_hub.mailbox.loop_breaker import LoopBreaker
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.operations.archive import Archiver
from zero_hub.operations.workers import Workers
from zero_hub.store.database import Store
from zero_hub.tasks.activity import Activity
from zero_hub.tasks.model import LeftProcess, Task
from zero_hub.tasks.repository import Tasks
from zero_hub.transcripts.transcript import Transcript
from zero_hub.turns.scheduler import TurnScheduler


@dataclass
class TaskDeleter:
    store: Store
    tasks: Tasks
    activity: Activity
    mailbox: Mailbox
    inbox: Inbox
    breaker: LoopBreaker
    runs: ProcessGroups
    turns: TurnScheduler
    transcript: Transcript
    events: Events
    follow_manager: FollowManager
    archived_follows: ArchivedFollows
    archiver: Archiver
    workers: Workers
    launches: LaunchBuilder
    environments: TaskEnvironments

    async def delete(self, task: Task) -> tuple[list[Task], list[LeftProcess]]:
        """Gives its workers, which stay as tasks of their own, and the programs left running."""
        tasks = self.tasks
        freed: list[Task] = []
        left: list[LeftProcess] = []
        # While its agent stops, it may be sent a message or start a worker.
        while task.id in tasks:
            for worker in tasks.workers(task.id):
                self.workers.detach(worker)
                freed.append(worker)
            if tasks[task.id].archived_at is None:
                await self.archiver.archive([task])
            elif self.activity.busy(task.id):
                await self.turns.cut(task.id)
            else:
                left = left_running(tasks[task.id])
                self._forget(task.id)
        self.environments.forget(task.id)
        await self.runs.end(*self.runs.of_task(task.id))
        await asyncio.to_thread(shutil.rmtree, self.launches.scratch(task.id), ignore_errors=True)
        return freed, left

    def _forget(self, task: str) -> None:
        with self.store.transaction():
            self.follow_manager.forget(task)
            self.archived_follows.forget(task)
            self.inbox.forget(task)
            self.transcript.forget(task)
            self.events.forget_posts(task)
            self.mailbox.forget(task)
            self.breaker.forget(task)
            self.tasks.remove(task)
