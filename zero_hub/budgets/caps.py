"""Charges what agents spend to the caps that cover them, and says whose turns are held."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import msgspec

from zero_hub.api import NotAllowed
from zero_hub.api.agents import Spent, Usage
from zero_hub.budgets.amounts import exact_dollars
from zero_hub.budgets.ledger import Ledger, day_of, end_of
from zero_hub.budgets.reserve import UsageWindows, reserve_hold
from zero_hub.clock import Changes, Clock
from zero_hub.config.file import Config
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.store.database import Store
from zero_hub.store.records import Records
from zero_hub.tasks.model import Budget, Task
from zero_hub.tasks.repository import Tasks


@dataclass(frozen=True, slots=True)
class Cap:
    key: str
    """The id of the task that it was put on, or for the day's cap, the date."""
    limit: float
    spent: float
    lifts_at: float | None = None
    """Midnight, for the day's cap."""

    @property
    def left(self) -> float:
        return round(self.limit - self.spent, 9)

    @property
    def daily(self) -> bool:
        return self.lifts_at is not None


@dataclass(frozen=True, slots=True)
class BudgetHold:
    """Why a task's turns wait."""

    reason: str
    """One line for the person."""
    until: float | None
    """When it ends by itself. With None, only the person can end it."""
    cap: Cap | None = None
    """The cap that was reached, or None for the reserve."""


class RaisedDayCap(msgspec.Struct, frozen=True):
    limit: float


@dataclass
class Budgets:
    store: Store
    clock: Clock
    changes: Changes
    config: Config
    tasks: Tasks
    mailbox: Mailbox
    ledger: Ledger
    accounts: Mapping[str, UsageWindows]

    def __post_init__(self) -> None:
        self._raised_days = Records(self.store, "raised_days", RaisedDayCap, self.changes.fire)

    def charge(self, task_id: str, provider: str, spent: Spent) -> None:
        """Enter a cost in the ledger, and count it towards every cap that covers the task."""
        if not (spent.cost or spent.tokens):
            return
        with self.store.transaction():
            self.ledger.add(task_id, provider, spent)
            if (task := self.tasks.get(task_id)) is None:
                return
            self.tasks.update(
                task_id,
                cost=round((task.cost or 0) + spent.cost, 9) if spent.cost else task.cost,
                tokens=(task.tokens or 0) + spent.tokens or None,
                cost_estimated=task.cost_estimated or spent.estimated,
            )
            for payer in self.tasks.payers(task)[1:]:
                self.tasks.update(payer.id, workers_cost=round(payer.workers_cost + spent.cost, 9))

    def charge_totals(self, task: Task, usage: Usage) -> None:
        """Charge what a conversation's totals have grown by since they were last reported."""
        before = Usage(task.reported_cost, task.reported_tokens)
        with self.store.transaction():
            self.charge(task.id, task.provider, usage.since(before))
            self.tasks.update(
                task.id,
                reported_cost=usage.cost or before.cost,
                reported_tokens=usage.tokens or before.tokens,
            )

    def own_cap(self, task: Task) -> Cap | None:
        """The cap that was put on a task, or else the default one if it is nobody's worker."""
        limit = task.budget or (None if task.lead else self.config.core.budget.task)
        if limit is None or limit == "none":
            return None
        return Cap(task.id, limit, round((task.cost or 0) + task.workers_cost, 9))

    def day_cap(self) -> Cap | None:
        if (limit := self.config.core.budget.day) is None:
            return None
        today = day_of(self.clock.now())
        raised = self._raised_days.get(str(today), RaisedDayCap(0))
        midnight = end_of(today)
        return Cap(str(today), max(limit, raised.limit), self.ledger.today().cost, midnight)

    def caps(self, task: Task) -> list[Cap]:
        """All that cover a task: its own, those of the tasks that pay for it, and the day's."""
        found = [*map(self.own_cap, self.tasks.payers(task)), self.day_cap()]
        return [cap for cap in found if cap]

    def left(self, task: Task) -> float:
        """How many dollars it may still spend. Infinite if no cap covers it."""
        return min((cap.left for cap in self.caps(task)), default=math.inf)

    def hold(self, task: Task) -> BudgetHold | None:
        """Why the task may not start a turn now, if a cap or the reserve is in the way."""
        for cap in self.caps(task):
            if cap.left <= 0:
                return BudgetHold(self._describe(cap, task), cap.lifts_at, cap)
        windows, percent = self.accounts.get(task.provider), self.config.core.budget.reserve_percent
        held = windows and reserve_hold(task, windows, percent, self.clock.now(), self.mailbox)
        return BudgetHold(*held) if held else None

    def check_change(self, task: Task, budget: Budget, by_task: Task | None) -> None:
        """A task may add a cap or lower one. Only the person may raise or remove one."""
        cap = self.own_cap(task)
        if by_task and (budget == "none" or (cap and budget > cap.limit)):
            raise NotAllowed(
                "Only the person may raise or remove a budget, and the call came from a task.",
                "They get a card when it is reached.",
            )

    def raise_day_cap(self, day: str, limit: float) -> None:
        self._raised_days.put(day, RaisedDayCap(limit))

    def _describe(self, cap: Cap, task: Task) -> str:
        used = f"budget of {exact_dollars(cap.limit)} is used up ({exact_dollars(cap.spent)} spent)"
        if cap.daily:
            return f"Today's {used}. It goes on at midnight, or when you raise `budget.day`."
        whose = "Its" if cap.key == task.id else f"The {self.tasks[cap.key].label} team's"
        return f"{whose} {used}. `zero set {cap.key} --budget USD` raises it."
