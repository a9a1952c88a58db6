"""The tasks, with their workers."""

import time
from functools import partial

from rich.console import Group
from rich.text import Text
from textual.app import ComposeResult
from textual.widget import Widget

from zero_hub.plurals import counted
from zero_hub.window.board import URGENT, urgency
from zero_hub.window.drawing import tasks
from zero_hub.window.drawing.pieces import Spread, heading, line, on_click
from zero_hub.window.guard import Guard
from zero_hub.window.widgets.base import Hints, InWindow
from zero_hub.window.widgets.blocks import Block, fixed
from zero_hub.window.widgets.lines import Lines

_ROOMY_COLUMNS = 110


class Sidebar(InWindow, Widget):
    def __init__(self) -> None:
        super().__init__(classes="pane")
        self.border_title = "Tasks"
        self.rows = Lines("tasks", "rows")
        self.rows.moved = lambda task: self.window.show_task(task, write=False)
        self.rows.clicked = lambda task: self.window.show_task(task)
        self._head = Lines("tasks-head", "bar", focusable=False)
        self._shape: list[tuple[str, int]] = []
        self.guard = Guard()

    def compose(self) -> ComposeResult:
        yield from (self._head, self.rows)

    def hints(self) -> Hints:
        return [("open", "write"), ("close_task", "close"), ("next_urgent", "next urgent")]

    def update(self) -> None:
        board = self.window.board
        teams, narrow = board.teams(), self.app.size.width < _ROOMY_COLUMNS
        urgent = sum(urgency(team) < len(URGENT) for team in teams)
        blocks = [fixed("urgent", heading("For you"))] if urgent else []
        for place, team in enumerate(teams):
            if urgent and place == urgent:
                blocks.append(fixed("others", Group(Text(), heading("Others"))))
            blocks += [
                Block(task.id, partial(tasks.row, task, depth, narrow)) for depth, task in team
            ]
        shape = [(task.id, len(task.issues)) for team in teams for _, task in team]
        if self._shape and shape != self._shape:
            self.guard.disturb(time.monotonic())
        self._shape = shape
        self.rows.show(blocks)
        buttons = line(("[+]", on_click("new_task")), " ", ("[-]", on_click("close_clicked")))
        working = sum(task.state == "working" for task in board.tasks.values())
        summary = f"{working}/{len(shape)} working" if working else counted(len(shape), "task")
        self._head.show([fixed("head", Spread(Text(summary, "dim"), buttons))])

    def on_resize(self) -> None:
        self.update()

    def do_open(self) -> None:
        if task := self.rows.cursor or next(iter(self.rows.keys()), None):
            self.window.show_task(task)

    def do_close_task(self) -> None:
        self._close(self.rows.cursor, clicked=False)

    def do_close_clicked(self, task: str | None = None) -> None:
        self.window.pages[self.window.page].enter()  # the click has brought the focus here
        self._close(task or self.rows.cursor, clicked=True)

    def _close(self, task: str | None, *, clicked: bool) -> None:
        from zero_hub.window.closing import close

        if time.monotonic() < self.guard.armed_at:
            self.window.say("The list has just moved, so nothing was closed.")
        elif task in self.window.board.tasks:
            close(self.window, task, clicked=clicked)
        else:
            self.window.say("No task is chosen.")
