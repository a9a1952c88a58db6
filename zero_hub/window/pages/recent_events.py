"""What Following and Integrations share: recent events, and what became of each."""

from collections.abc import Collection
from functools import partial

import msgspec
from rich.console import Group, RenderableType
from rich.text import Text

from zero_hub.board.row_text import short_duration
from zero_hub.window.dialogs.prompts import confirm
from zero_hub.window.model import HubData
from zero_hub.window.pages.list_page import ListPage
from zero_hub.window.render.primitives import SplitRow, barred, line, linked
from zero_hub.window.widgets.base import Hints
from zero_hub.window.widgets.blocks import ListBlock, fixed, section

_FATES = {
    "delivered": ("delivered", "green"),
    "frozen": ("in this turn", "blue"),
    "queued": ("queued", "blue"),
    "held": ("held", "yellow"),
    "stopped": ("stopped", "red"),
    "own": ("its own", "dim"),
    "replaced": ("out of date", "dim"),
}


class RecentEvent(HubData, frozen=True):
    id: str
    task: str
    topic: str
    source: str
    fate: str
    at: float
    text: str

    @property
    def key(self) -> str:
        return f"{self.id} {self.task}"


class EventListPage(ListPage):
    def __init__(self, title: str) -> None:
        super().__init__(title)
        self.full.clicked = lambda key: self.do_open()
        self.recent_events: list[RecentEvent] = []
        self._unfolded: dict[str, str] = {}

    def hints(self) -> Hints:
        if self.full.has_keys:
            return [("open", "in full"), ("release", "release"), ("back", "back")]
        return [("open", "events")]

    async def fetch(self) -> None:
        data = await self.window.connection.call("feed", "events")
        self.recent_events = msgspec.convert(data["events"], list[RecentEvent])

    def events(self, shown: Collection[RecentEvent]) -> list[ListBlock]:
        board = self.window.board
        blocks = [
            ListBlock(
                each.key,
                partial(
                    _row,
                    each,
                    short_duration(board.now() - each.at),
                    board.name(each.task),
                    self._unfolded.get(each.key),
                ),
            )
            for each in shown
        ]
        return [section("Recent events"), *(blocks or [fixed("quiet", Text("None yet.", "dim"))])]

    def do_open(self) -> None:
        if not self.full.has_keys:
            super().do_open()
        elif (key := self.full.cursor) and self._unfolded.pop(key, None) is None:
            self.window.work(self._unfold(key))
        self.update()

    def do_release(self) -> None:
        for each in self.recent_events:
            if self.full.has_keys and each.key == self.full.cursor:
                release = partial(self.act, "release", each.id, said="Released.")
                confirm(self.window, "Pass this on to the agent?", each.text, release)

    async def _unfold(self, key: str) -> None:
        self._unfolded[key] = (await self.window.connection.call("why", key.split()[0]))["text"]
        self.update()
        self.full.point(self.full.cursor)  # it has grown, perhaps past the bottom


def _row(shown: RecentEvent, age: str, task: str, whole: str | None) -> RenderableType:
    fate = Text(*_FATES.get(shown.fate, (shown.fate, "dim")))
    row = SplitRow(line((f"{age:>3} ", "dim"), shown.text), fate)
    if whole is None:
        return row
    return Group(row, barred(Group(Text(f"For {task}", "dim"), linked(whole[:20_000]))))
