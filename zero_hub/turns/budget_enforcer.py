"""Stops the agents that a reached cap covers, and has the person asked whether to raise it."""

import contextlib
from dataclasses import dataclass, field
from functools import partial

from zero_hub.agents.supervisor import AgentSupervisor
from zero_hub.api import ZeroError
from zero_hub.background import BackgroundJobs
from zero_hub.budgets.caps import Budgets
from zero_hub.budgets.cards import BudgetCards
from zero_hub.clock import Changes
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.store.backlog import WriteBacklog
from zero_hub.tasks.activity import Activity
from zero_hub.tasks.repository import Tasks
from zero_hub.turns.scheduler import TurnScheduler


@dataclass
class BudgetEnforcer:
    changes: Changes
    jobs: BackgroundJobs
    tasks: Tasks
    activity: Activity
    mailbox: Mailbox
    budgets: Budgets
    cards: BudgetCards
    agents: AgentSupervisor
    scheduler: TurnScheduler
    backlog: WriteBacklog
    _stopping: set[str] = field(default_factory=set)

    async def run(self) -> None:
        while True:
            if not self.backlog.stuck:  # the ledger is behind then, and agents count for themselves
                self._limit_agents()
                with contextlib.suppress(ZeroError):  # the disk is full, so it is tried again
                    self._update_cards()
            day = self.budgets.day_cap()
            await self.changes.wait(day.lifts_at if day else None)

    def _limit_agents(self) -> None:
        for task_id, session in self.agents.live.items():
            if (task := self.tasks.get(task_id)) is None or task_id in self._stopping:
                continue
            session.renew_allowance(self.budgets.left(task))
            # A turn whose cost comes only at its end is left to finish, or that cost would be lost.
            running = self.activity.busy(task_id) or not task.terminal
            if session.allowance <= 0 and session.reports_each_call and running:
                self._stopping.add(task_id)
                self.jobs.start(self._stop(task_id))

    async def _stop(self, task: str) -> None:
        try:
            if task in self.activity.in_background:
                tell = partial(self.agents.answers.tell_of_lost_work, task, "Your budget ran out")
                self.backlog.attempt(tell)
            await self.scheduler.cut(task)
            # A subagent may outlast its turn. The person may be reading a terminal, so that stays.
            found = self.tasks.get(task)
            if found and not found.terminal and self.budgets.left(found) <= 0:
                self.agents.retire(task)
        finally:
            self._stopping.remove(task)
            self.changes.fire()

    def _update_cards(self) -> None:
        self.cards.withdraw_outdated()
        for task in filter(None, map(self.tasks.get, list(self.mailbox.due))):
            if not task.held and not self.activity.talking(task.id):
                for cap in self.budgets.caps(task):
                    if cap.left <= 0:
                        self.cards.offer(cap, task)
