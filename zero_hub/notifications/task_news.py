"""Tells the person of a task that needs them, or has stalled, failed or finished."""

import contextlib
from dataclasses import dataclass

from zero_hub.api import ZeroError, one_line
from zero_hub.board.row_text import Group
from zero_hub.clock import Clock, Signal
from zero_hub.notifications.outbox import Outbox
from zero_hub.operations.board import Board, BoardRow
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks
from zero_hub.tasks.state import State, reason, state_of

_STALL_ROUND_SECONDS = 60
_TIME_TO_LOOK_SECONDS = 1
"""A person who is waiting for the answer sees it within this time, and needs no notice."""
_FORGE_LAG_SECONDS = 60
"""A forge may not yet show what a turn pushed."""
_PRESENT_SECONDS = 120
"""A person who wrote this lately, with the conversation on their screen, is taken to be there."""
_HEADLINES = {
    State.NEEDS_YOU: "needs you",
    State.OVER_TO_YOU: "is over to you",
    State.BLOCKED: "is blocked",
    State.FAILED: "failed",
}


@dataclass
class TaskNews:
    clock: Clock
    outbox: Outbox
    tasks: Tasks
    board: Board

    def __post_init__(self) -> None:
        self._told: dict[str, tuple[State, float]] = self.tasks.memo()
        self._turn_ended = Signal(self.clock)

    def turn_ended(self, task: Task) -> None:
        self._turn_ended.fire()
        state = state_of(task)
        if task.retrying or (task.failure and task.failure.cause):  # that one has a card
            return
        # A second failure is news if the person has tried to mend the first.
        told = state, task.person_wrote_at if state is State.FAILED else 0
        # A worker's trouble goes to its lead.
        news = self._told.get(task.id) != told and (task.lead is None or state is State.NEEDS_YOU)
        self._told[task.id] = told
        if news and state in _HEADLINES:
            title = f"{task.label} {_HEADLINES[state]}"
            self.outbox.add_news(task.id, title, one_line(reason(task, state)))

    def needs_person(self, task: str, why: str) -> None:
        self.outbox.add_news(task, f"{self.tasks[task].label} {_HEADLINES[State.NEEDS_YOU]}", why)

    async def tell_of_stalls_and_ends(self) -> None:
        """Once for each. A task can also stall later, as when its lead is archived."""
        while True:
            await self._turn_ended.wait(self.clock.now() + _STALL_ROUND_SECONDS)
            await self.clock.sleep_until(self.clock.now() + _TIME_TO_LOOK_SECONDS)
            untold = [task for task in self.tasks.unarchived() if task.stall_untold]
            for task, row in zip(untold, self.board.rows(untold), strict=True):
                if row.group is Group.STALLED:
                    self._stalled(task, row)
                elif row.group is Group.DONE and task.lead is None:
                    title = f"{task.label} is done"
                    self.outbox.add_news(task.id, title, row.reason, phone_only=True)
                    self._mark_told(task)

    def _stalled(self, task: Task, row: BoardRow) -> None:
        now = self.clock.now()
        if row.pull and abs(now - (task.ended_at or 0)) < _FORGE_LAG_SECONDS:
            return
        on_screen = task.terminal or self.board.activity.watched[task.id]
        if not (on_screen and now - task.person_wrote_at < _PRESENT_SECONDS):
            self.outbox.add_news(task.id, f"{task.label} has stalled", row.reason)
        self._mark_told(task)

    def _mark_told(self, task: Task) -> None:
        self.outbox.save()
        self.tasks.update_in_memory(task.id, stall_untold=False)
        with contextlib.suppress(ZeroError):  # the disk is full
            self.tasks.flush([task.id])
