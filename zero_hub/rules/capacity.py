"""Whether a rule may start another task now."""

from dataclasses import dataclass

from zero_hub.api import counted, format_duration
from zero_hub.board.row_text import Group
from zero_hub.budgets.caps import Budgets
from zero_hub.clock import Clock
from zero_hub.config.file import Config
from zero_hub.follows.rule_definition import RuleDefinition
from zero_hub.follows.rule_records import RuleRecords
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.operations.board import Board
from zero_hub.tasks.activity import Activity
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks

DAY_SECONDS = 86400


@dataclass
class RuleCapacity:
    clock: Clock
    config: Config
    records: RuleRecords
    tasks: Tasks
    activity: Activity
    mailbox: Mailbox
    budgets: Budgets
    board: Board

    def wait_reason(self, name: str, rule: RuleDefinition) -> str:
        """Why it may start nothing now. Empty if it may."""
        if paused := self.records.states[name].paused:
            undo = "zero unpause" if paused == "all" else f"zero rule resume {name}"
            return f"Paused. `{undo}` lets it go on."
        if circle := self.possible_circle(name):
            return circle
        if (cap := self.budgets.day_cap()) and cap.left <= 0:
            return "Today's budget is used up."
        if len(starts := self.recent_starts(name)) >= rule.per_day:
            left = format_duration(starts[-rule.per_day] + DAY_SECONDS - self.clock.now())
            started = counted(len(starts), "task")
            return f"It has started {started} in a day (`per_day`). The next starts in {left}."
        if len(working := self.working(name)) >= rule.max:
            return f"It has {counted(len(working), 'task')} at work (`max`)."
        return ""

    def possible_circle(self, name: str) -> str:
        """Why it waits for the person, if it does."""
        if self.records.states[name].rounds <= (most := self.config.core.wake.max_rounds):
            return ""
        return (
            f"Its own tasks may be setting it off: {counted(most, 'time')} in a row an event "
            "followed a task, with no word from a human. It starts no more until your yes, or "
            f"`zero rule resume {name}`."
        )

    def recent_starts(self, name: str) -> list[float]:
        """In the last 24 hours, so that midnight does not double a night's allowance."""
        since = self.clock.now() - DAY_SECONDS
        return sorted(s.at for s in self.records.started.of_rule(name) if s.task and s.at > since)

    def tasks_of(self, name: str) -> list[Task]:
        """Those that have not been deleted, oldest first."""
        started = self.records.started.of_rule(name)
        return [self.tasks[each.task] for each in started if each.task in self.tasks]

    def working(self, name: str) -> list[Task]:
        """Worked out afresh each time, so that no crash leaves a place taken."""
        return [task for task in self.tasks_of(name) if self._is_working(task)]

    def unfinished(self, name: str) -> str:
        """Why a cron rule skips its time, if it does."""
        if self.records.queue.of_rule(name):
            return "its last time is still in the queue"
        last = self.tasks_of(name)[-1:]
        if last and not self.is_finished(last[0]):
            return f"its last task, {last[0].id}, is not finished"
        return ""

    def is_finished(self, task: Task) -> bool:
        if task.archived_at is not None:
            return True
        row = self.board.row(task.id)
        has_open_pull = row.pull is not None and row.pull.state == "open"
        at_rest = row.group in (Group.STALLED, Group.IDLE) and not (has_open_pull or task.held)
        return row.group is Group.DONE or (at_rest and task.ending == "done")

    def _is_working(self, task: Task) -> bool:
        """One that waits for a review or for the person leaves its place to the next."""
        if task.archived_at is not None or task.id in self.activity.silent:
            return False
        workers = self.tasks.workers(task.id)
        if self.activity.busy(task.id) or any(map(self._is_working, workers)):
            return True
        if task.interrupted or task.awaits_trust:
            return False
        if task.failure_holds_mail:
            return task.retrying
        due = self.mailbox.due.get(task.id)
        if due is None or due > self.clock.now() + self.config.core.wake.settle_seconds:
            return False
        return all(cap.daily or cap.left > 0 for cap in self.budgets.caps(task))
