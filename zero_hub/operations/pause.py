"""Interrupting, pausing and putting away."""

import asyncio
import contextlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from zero_hub.agents.processes import ProcessGroups
from zero_hub.agents.supervisor import AgentSupervisor
from zero_hub.api import ZeroError
from zero_hub.asks.inbox import Inbox
from zero_hub.background import BackgroundJobs
from zero_hub.clock import Clock
from zero_hub.config.file import Config
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.mailbox.messages import MessageKind
from zero_hub.store.database import Store
from zero_hub.tasks.activity import Activity
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks
from zero_hub.tasks.state import State, state_of
from zero_hub.turns.scheduler import TurnScheduler

PAUSE_SECONDS = 300
FINISH_UP = (
    "[zero] You are being paused. Bring your work to a safe stop, say where you are, and end your "
    "turn within five minutes."
)
_CUT_BY_PAUSE = "You were paused before your last turn ended. Go on from where you stopped."
_ROUND_SECONDS = 5


@dataclass
class Pauser:
    store: Store
    clock: Clock
    config: Config
    jobs: BackgroundJobs
    tasks: Tasks
    activity: Activity
    mailbox: Mailbox
    inbox: Inbox
    agents: AgentSupervisor
    turns: TurnScheduler
    runs: ProcessGroups
    is_following: Callable[[str], bool]
    end_follows: Callable[[str], None]

    async def interrupt(self, task: Task) -> bool:
        """End the task's turn and hold its queue. Says whether it was working."""
        self.tasks.update(task.id, interrupted=True)
        busy = self.activity.busy(task.id)
        await asyncio.shield(self.jobs.start(self.turns.cut(task.id)))
        return busy

    def pause(self, chosen: Iterable[Task]) -> list[Task]:
        team = [task for task in self._teams(chosen) if task.paused_at is None]
        with self.store.transaction():
            for task in team:
                self.tasks.update(task.id, paused_at=self.clock.now())
        for task in team:
            if self.activity.talking(task.id):
                self.jobs.start(self._ask_to_finish(task.id))
        return team

    def unpause(self, chosen: Iterable[Task]) -> list[Task]:
        team = [task for task in self._teams(chosen) if task.paused_at is not None]
        with self.store.transaction():
            for task in team:
                self.tasks.update(task.id, paused_at=None)
        return team

    async def archive(self, chosen: Iterable[Task]) -> list[Task]:
        """Put tasks away with their workers. Their follows and asks end; their mail is kept."""
        team = self._teams(chosen)
        with self.store.transaction():
            for task in team:
                self.tasks.update(task.id, archived_at=self.clock.now())
                self.end_follows(task.id)
            ids = {task.id for task in team}
            self.inbox.withdraw_where(lambda ask: ask.task in ids, "Its task was put away.")
        await asyncio.shield(asyncio.gather(*(self.jobs.start(self._shut(t.id)) for t in team)))
        return team

    async def keep_house(self) -> None:
        """Stop paused tasks whose time is up, and put finished tasks away."""
        while True:
            now = self.clock.now()
            for task in filter(None, map(self.tasks.get, list(self.agents.live))):
                if task.paused_at is not None and not self.activity.busy(task.id):
                    self.agents.retire(task.id)
                elif task.paused_at is not None and task.paused_at + PAUSE_SECONDS <= now:
                    self.mailbox.put(
                        task.id, MessageKind.HUB, _CUT_BY_PAUSE, peer="hub", subject="pause"
                    )
                    await self._stop(task.id)
            if finished := [
                t for t in self.tasks.all() if t.report_read_at and self._spent(t, now)
            ]:
                await self.archive(finished)
            await self.clock.sleep_until(now + _ROUND_SECONDS)

    def _spent(self, task: Task, now: float) -> bool:
        minutes = self.config.core.tasks.archive_done_minutes
        if minutes == "never" or task.archived_at is not None:
            return False
        if task.lead is None:
            finished = state_of(task) is State.DONE
        else:
            marked = task.mark and task.mark.kind == "done" and not task.mark.token
            finished = bool(marked or task.ending == "done") and not task.failure
        if not finished or (task.report_read_at or now) + minutes * 60 > now:
            return False
        asking = {ask.task for ask in self.inbox.open_asks()}
        return not any(
            self.activity.busy(each.id)
            or each.id in self.mailbox.due
            or each.id in asking
            or self.is_following(each.id)
            for each in self.tasks.team(task)
        )

    def _teams(self, chosen: Iterable[Task]) -> list[Task]:
        ids = {task.id for task in chosen}
        return [
            task
            for task in self.tasks.all()
            if task.archived_at is None
            and (task.id in ids or any(lead.id in ids for lead in self.tasks.leads(task)))
        ]

    async def _stop(self, task: str) -> None:
        await self.turns.cut(task)
        if task not in self.tasks or self.tasks[task].held:  # else its agent has a new turn
            await self.agents.stop(task)

    async def _shut(self, task: str) -> None:
        """End its agent, and whatever else the hub runs for it, such as a `zero run`."""
        session = self.agents.live.get(task)
        others = [run for run in self.runs.of_task(task) if not (session and session.run == run)]
        await self._stop(task)
        await self.runs.end(*others)

    async def _ask_to_finish(self, task: str) -> None:
        session = self.agents.live.get(task)
        if session and (agent := session.agent):
            with contextlib.suppress(ZeroError):
                await session.plugin.run(lambda: agent.steer(FINISH_UP), PAUSE_SECONDS)
