"""A page that is a list, with the chosen row in full beside or below it."""

from collections.abc import Sequence

from rich.console import RenderableType
from textual.app import ComposeResult

from zero_hub.window.connection import HubError
from zero_hub.window.pages.base import BasePage
from zero_hub.window.render import empty_states
from zero_hub.window.widgets.block_list import BlockList
from zero_hub.window.widgets.blocks import ListBlock, fixed


class ListPage(BasePage):
    """It calls `fetch` when it comes into view, every few seconds there, and after `act`."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self.rows = BlockList("listed", "rows pane")
        self.rows.border_title = title
        self.rows.moved = self._moved
        self.full = BlockList("full", "pane")
        self._trouble: str | None = None
        """Why the last fetch failed. None until one has ended."""

    async def fetch(self) -> None:
        """Load any data that the board feed does not bring."""

    def listed(self) -> list[ListBlock]:
        raise NotImplementedError

    def detail(self, key: str) -> Sequence[ListBlock]:
        raise NotImplementedError

    def nothing(self) -> RenderableType:
        return ""

    def compose(self) -> ComposeResult:
        yield from (self.rows, self.full)

    def enter(self) -> None:
        self.screen.set_focus(self.rows)
        self.tick()

    def tick(self) -> None:
        self.window.work(self._refetch())

    def update(self) -> None:
        if self._trouble is None:
            return
        blocks = [] if self._trouble else self.listed()
        nothing = (
            empty_states.advice("This cannot be read.", self._trouble) if self._trouble else None
        )
        self.rows.show(blocks or [fixed("none", nothing or self.nothing())])
        if self.rows.cursor is None:
            self.rows.point(next(iter(self.rows.keys()), None))
        self.full.display = bool(blocks)
        self.full.show(self.detail(self.chosen) if self.chosen else [])

    @property
    def chosen(self) -> str | None:
        """None once its row has gone, so that a second press acts on no other."""
        return self.rows.cursor if self.rows.holds(self.rows.cursor) else None

    def act(self, *argv: str, said: str) -> None:
        async def acted() -> None:
            await self.window.run_command(*argv, said=said)
            await self._refetch()

        self.window.work(acted())

    def scrolled(self) -> BlockList:
        return self.full

    def do_open(self) -> None:
        if self.full.display:
            self.screen.set_focus(self.full)
            self.full.point(next(iter(self.full.keys()), None))

    def do_back(self) -> None:
        self.screen.set_focus(self.rows)

    def _moved(self, key: str) -> None:
        self.full.show([], afresh=True)
        self.update()

    async def _refetch(self) -> None:
        try:
            await self.fetch()
            self._trouble = ""
        except HubError as error:
            self._trouble = str(error)
        self.update()
