"""Interrupting and pausing tasks."""

import asyncio
import contextlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from zero_hub.agents.supervisor import AgentSupervisor
from zero_hub.api import ZeroError
from zero_hub.background import BackgroundJobs
from zero_hub.clock import Clock
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.relay.home import Home
from zero_hub.store.backlog import WriteBacklog
from zero_hub.store.database import Store
from zero_hub.tasks.activity import Activity
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks
from zero_hub.turns.scheduler import TurnScheduler

PAUSE_SECONDS = 300
FINISH_UP = (
    "[zero] You are being paused. Bring your work to a safe stop, say where you are, and end your "
    "turn within five minutes."
)
_CUT_BY_PAUSE = "You were paused before your last turn ended. Go on from where you stopped."


@dataclass
class Pauser:
    home: Home
    store: Store
    clock: Clock
    jobs: BackgroundJobs
    tasks: Tasks
    activity: Activity
    mailbox: Mailbox
    agents: AgentSupervisor
    turns: TurnScheduler
    backlog: WriteBacklog

    async def interrupt(self, task: Task, *, by_person: bool = False) -> bool:
        """End the task's turn and hold its queue. Says whether it was working."""
        self._hold([task.id], "interrupted", by_person=by_person)
        busy = self.activity.busy(task.id)
        await asyncio.shield(self.jobs.start(self.turns.cut(task.id)))
        return busy

    def pause(self, chosen: Iterable[Task], *, by_person: bool = False) -> list[Task]:
        team = [task for task in self.tasks.unarchived_teams(chosen) if task.paused_at is None]
        self._hold([task.id for task in team], "paused", by_person=by_person)
        for task in team:
            if self.activity.talking(task.id):
                self.jobs.start(self._ask_to_finish(task.id))
        return team

    def unpause(self, chosen: Iterable[Task]) -> list[Task]:
        team = [task for task in self.tasks.unarchived_teams(chosen) if task.paused_at is not None]
        with self.store.transaction():
            for task in team:
                self.tasks.update(task.id, paused_at=None)
        return team

    async def stop_paused_agents(self) -> None:
        """Stop those that have finished up, and those whose time for that is over."""
        for task in filter(None, map(self.tasks.get, list(self.agents.live))):
            if task.paused_at is not None and not self.activity.busy(task.id):
                self.agents.retire(task.id)
            elif task.paused_at is not None and task.paused_at + PAUSE_SECONDS <= self.clock.now():
                self.backlog.attempt(partial(self._tell_of_cut, task.id))
                await self.stop(task.id)

    async def stop(self, task: str) -> None:
        await self.turns.cut(task)
        if task not in self.tasks or self.tasks[task].held:  # else its agent has a new turn
            await self.agents.stop(task)

    def recover(self) -> None:
        """Hold the tasks whose pause or interrupt the last hub had no room to store."""
        for mark in list(Path(self.home.data).glob("*.*.*.held")):
            task, how, who = mark.name.split(".")[:3]
            if task in self.tasks:
                self._hold([task], how, by_person=who == "person")
            else:
                mark.unlink()

    def _hold(self, ids: list[str], how: str, *, by_person: bool) -> None:
        """This takes effect even with a full disk, as the agent to stop may be what fills it.

        An empty file still fits then, and its name tells the next hub what this one cannot store.
        """
        change = {"paused_at": self.clock.now()} if how == "paused" else {"interrupted": True}
        for task in ids:
            self.tasks.update_in_memory(task, held_by_person=by_person, **change)
        who = "person" if by_person else "agent"
        marks = [Path(self.home.data, f"{task}.{how}.{who}.held") for task in ids]

        def save() -> None:
            self.tasks.flush(ids)
            for mark in marks:
                self.store.after_commit(partial(mark.unlink, missing_ok=True))

        if not self.backlog.attempt(save):
            with contextlib.suppress(OSError):
                for mark in marks:
                    mark.touch()

    def _tell_of_cut(self, task: str) -> None:
        self.mailbox.tell(task, _CUT_BY_PAUSE, "pause")

    async def _ask_to_finish(self, task: str) -> None:
        session = self.agents.live.get(task)
        if session and (agent := session.agent):
            with contextlib.suppress(ZeroError):
                await session.plugin.run(lambda: agent.steer(FINISH_UP), PAUSE_SECONDS)
