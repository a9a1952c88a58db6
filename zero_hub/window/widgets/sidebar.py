"""The sidebar, which lists the tasks with their workers."""

import time
from collections.abc import Callable, Sequence
from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.widget import Widget

from zero_hub.board.row_text import HEADINGS
from zero_hub.plurals import counted
from zero_hub.window.board import BoardState
from zero_hub.window.input_guard import InputGuard
from zero_hub.window.render import tasks
from zero_hub.window.render.primitives import SplitRow, line, on_click
from zero_hub.window.widgets.base import Hints, InWindow
from zero_hub.window.widgets.block_list import BlockList
from zero_hub.window.widgets.blocks import ListBlock, fixed


class Sidebar(InWindow, Widget):
    def __init__(self, closed: Callable[[list[str], str | None], object]) -> None:
        """`closed` gets the tasks that were closed, and the nearest one that is left."""
        super().__init__(classes="pane")
        self._after_close = closed
        self.border_title = "Tasks"
        self.rows = BlockList("tasks", "rows")
        self.rows.moved = lambda task: self.window.show_task(task, write=False)
        self.rows.clicked = lambda task: self.window.show_task(task)
        self._head = BlockList("tasks-head", "bar", focusable=False)
        self._shape: Sequence[object] = []
        self._minute = 0.0
        self.guard = InputGuard()
        self.reading: str | None = None
        """The task whose conversation is in view, which so has nothing unread."""

    def compose(self) -> ComposeResult:
        yield from (self._head, self.rows)

    def hints(self) -> Hints:
        return [("open", "write"), ("close_task", "close"), ("next_urgent", "next urgent")]

    def update(self) -> None:
        board = self.window.board
        minute = self._minute = board.now() // 60 * 60
        blocks: list[ListBlock] = []
        shape = []
        for group, rows in board.groups().items():
            heading = partial(tasks.group_heading, HEADINGS[group], len(rows), bool(blocks))
            blocks.append(ListBlock(f"group {group}", heading, selectable=False))
            for depth, task in rows:
                unread = task.unread and task.id != self.reading
                blocks.append(ListBlock(task.id, partial(tasks.row, task, depth, unread, minute)))
                shape.append((task.id, group, tasks.height(task)))
        if self._shape and shape != self._shape:
            self.guard.disturb(time.monotonic())
        self._shape = shape
        self.rows.show(blocks)
        buttons = line(("[+]", on_click("new_task")), " ", ("[-]", on_click("close_clicked")))
        working = sum(task.state == "working" for task in board.tasks.values())
        summary = f"{working}/{len(shape)} working" if working else counted(len(shape), "task")
        self._head.show([fixed("head", SplitRow(Text(summary, "dim"), buttons))])

    def tick(self) -> None:
        """The rows' ages change once a minute."""
        if self.window.board.now() >= self._minute + 60:
            self.update()

    def do_open(self) -> None:
        if task := self.rows.cursor or next(iter(self.rows.keys()), None):
            self.window.show_task(task)

    def do_close_task(self) -> None:
        self.close_task(self.rows.cursor, clicked=False)

    def close_task(self, task: str | None, *, clicked: bool) -> None:
        """Closing ends its turn, its asks and its follows, so this asks first if it has any."""
        from zero_hub.window.dialogs.prompts import confirm

        window, board = self.window, self.window.board
        if time.monotonic() < self.guard.armed_at:
            window.say("The list has just moved, so nothing was closed.")
        elif task not in board.tasks:
            window.say("No task is chosen.")
        elif lost := _losses(board, task, with_turns=not clicked):
            question = f"Close {board.name(task)}?"
            confirm(window, question, f"This ends {lost}.", lambda: window.work(self._close(task)))
        else:
            window.work(self._close(task))

    async def _close(self, key: str) -> None:
        window, order, name = self.window, self.rows.keys(), self.window.board.name(key)
        gone = (await window.connection.call("archive", key))["archived"]
        window.say(f"Closed {name}. {window.keymap.label('switch_task')} brings it back.")
        place = order.index(key) if key in order else 0
        nearest_first = order[place:] + order[:place][::-1]
        self._after_close(gone, next((each for each in nearest_first if each not in gone), None))


def _losses(board: BoardState, key: str, *, with_turns: bool) -> str:
    """A click on ✕ is aimed at stopping a turn. Delete or Ctrl+W may have been meant for a box."""
    team = board.team(key)
    counts = {
        "running turn": sum(board.in_turn(each) for each in team) if with_turns else 0,
        "open ask": sum(ask.task in team for ask in board.asks.values()),
        "follow": sum(follow.task in team for follow in board.follows.values()),
    }
    return ", ".join(counted(count, thing) for thing, count in counts.items() if count)
