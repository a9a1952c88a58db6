"""The Summary page, which shows `zero summary`. The window opens on it after an absence."""

import time
from functools import partial

import msgspec
from rich.console import Group, RenderableType
from rich.text import Text
from textual.app import ComposeResult

from zero_hub.board.row_text import SUMMARY_HEADINGS, cells, dollars
from zero_hub.plurals import counted
from zero_hub.window.connection import HubError
from zero_hub.window.model import CostData, TaskData
from zero_hub.window.pages.base import BasePage
from zero_hub.window.render import empty_states, tasks
from zero_hub.window.render.primitives import SplitRow, hanging
from zero_hub.window.widgets.base import Hints
from zero_hub.window.widgets.block_list import BlockList
from zero_hub.window.widgets.blocks import ListBlock, fixed

_USUAL_SECONDS = 8 * 3600


class SummaryPage(BasePage):
    def __init__(self, since: float | None) -> None:
        """`since` is when the person was last here, if they have been away."""
        super().__init__()
        self.rows = BlockList("summary", "rows pane")
        self.rows.border_title = "Summary"
        self.rows.clicked = lambda key: self.do_open()
        self._since = since
        self._tasks: dict[str, TaskData] = {}

    def compose(self) -> ComposeResult:
        yield self.rows

    def hints(self) -> Hints:
        return [("open", "open task"), ("back", "inbox")]

    def enter(self) -> None:
        self.screen.set_focus(self.rows)
        self.tick()

    def tick(self) -> None:
        self.window.work(self._fetch())

    def scrolled(self) -> BlockList:
        return self.rows

    def do_open(self) -> None:
        if task := self._tasks.get(self.rows.cursor or ""):
            self.window.open_task(task)

    def do_back(self) -> None:
        self.window.turn_page("inbox")

    async def _fetch(self) -> None:
        seconds = int(time.time() - self._since) if self._since else _USUAL_SECONDS
        try:
            data = await self.window.connection.call("summary", f"--since={max(seconds, 1)}s")
        except HubError as error:
            self.rows.show([fixed("none", empty_states.advice("This cannot be read.", str(error)))])
            return
        sections = {name: msgspec.convert(data[name], list[TaskData]) for name in SUMMARY_HEADINGS}
        cost, now = msgspec.convert(data["cost"], CostData), self.window.board.now()
        began = time.localtime(data["since"])
        when = time.strftime("%a %H:%M" if seconds < 6 * 86400 else "%d %b", began)
        spent = f"{'about ' if cost.estimated else ''}{dollars(cost.cost)} spent"
        blocks = [
            fixed("head", Text(f"Since {when}: {len(data['merged'])} merged, {spent}.", "bold"))
        ]
        if others := len(data["otherAsks"]):
            blocks.append(fixed("asks", Text(f"{counted(others, 'ask')} from outside any task.")))
        elif not any(sections[name] for name in ("needsYou", "ready", "stalled")):
            blocks.append(fixed("calm", Text("Nothing needs you.")))
        self._tasks = {}
        for name, rows in sections.items():
            if rows:
                heading = tasks.group_heading(SUMMARY_HEADINGS[name], len(rows), gap=True)
                blocks.append(fixed(name, heading))
            for task in rows:
                key = f"{name} {task.id} {task.pull.url if task.pull else ''}"
                self._tasks[key] = task
                blocks.append(ListBlock(key, partial(_row, task, now // 60 * 60)))
        self.rows.show(blocks)
        if self.rows.cursor is None:
            self.rows.point(next(iter(self._tasks), None))


def _row(task: TaskData, now: float) -> RenderableType:
    """Unlike the sidebar's, it has the whole of the reason."""
    parts = cells(task, now)
    left = tasks.spaced(parts.label, parts.pull, parts.size)
    head = SplitRow(left, tasks.spaced(parts.cost, parts.age))
    return Group(head, *[hanging(Text("  "), Text(task.why, "dim"))] if task.why else [])
