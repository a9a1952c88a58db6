"""A page that a plugin gives. Its rows, details and actions all come from `zero feed page`."""

from functools import partial
from itertools import groupby
from typing import Any

import msgspec
from rich.console import Group, RenderableType
from rich.text import Text

from zero_hub.board.row_text import short_duration
from zero_hub.window.connection import HubError
from zero_hub.window.dialogs.prompts import confirm
from zero_hub.window.model import ActionData, DetailData, PageData, RowData
from zero_hub.window.pages.list_page import ListPage
from zero_hub.window.render import empty_states
from zero_hub.window.render.primitives import SplitRow, facts, line
from zero_hub.window.render.transcript import render_markdown
from zero_hub.window.widgets.base import Hints
from zero_hub.window.widgets.blocks import ListBlock, section


class PluginPage(ListPage):
    def __init__(self, page: PageData) -> None:
        super().__init__(page.name.capitalize())
        self._first = page
        self._items: dict[str, RowData] = {}
        self._details: dict[str, DetailData] = {}
        self._requested: set[str] = set()
        """The rows whose details have been asked for since the list was fetched."""

    @property
    def page(self) -> PageData:
        """The plugin may have been changed or removed since the page was opened."""
        return self.window.keymap.pages.get(self._first.name, self._first)

    @property
    def handlers(self) -> dict[str, object]:
        return {action.name: partial(self._act, action) for action in self.page.actions}

    def hints(self) -> Hints:
        return [(action.name, action.hint) for action in self.page.actions]

    async def fetch(self) -> None:
        self._items = {row.id: row for row in await self._call(list[RowData])}
        self._requested.clear()

    def listed(self) -> list[ListBlock]:
        blocks: list[ListBlock] = []
        now = self.window.board.now()
        for name, rows in groupby(self._items.values(), lambda row: row.section):
            if name:
                blocks.append(section(name, gap=bool(blocks)))
            blocks += [ListBlock(row.id, partial(_row, row, _when(row, now))) for row in rows]
        return blocks

    def detail(self, key: str) -> list[ListBlock]:
        if key not in self._requested:
            self._requested.add(key)
            self.window.work(self._fetch_detail(key))
        draw = partial(_detail, self._items[key].title, self._details.get(key, DetailData()))
        return [ListBlock(key, draw, selectable=False)]

    def nothing(self) -> RenderableType:
        return empty_states.advice(*self.page.empty, *self.page.examples)

    def do_go_to_task(self) -> None:
        if self.chosen and self._items[self.chosen].task in self.window.board.tasks:
            self.window.show_task(self._items[self.chosen].task)

    def _act(self, action: ActionData) -> None:
        async def run(key: str) -> None:
            self.window.say(await self._call(str | None, key, action=action.name) or "")
            self.tick()

        if (key := self.chosen) and action.confirm:
            title = self._items[key].title
            confirm(self.window, action.confirm, title, lambda: self.window.work(run(key)))
        elif key:
            self.window.work(run(key))

    async def _fetch_detail(self, key: str) -> None:
        try:
            self._details[key] = await self._call(DetailData, key)
        except HubError as error:
            self._details[key] = DetailData((("Error", str(error)),))
        self.update()

    async def _call(self, kind: Any, *row: str, action: str = "") -> Any:
        options = [f"--action={action}"] if action else []
        data = await self.window.connection.call(
            "feed", "page", *options, "--", self.page.name, *row
        )
        try:
            return msgspec.convert(data["value"], kind)
        except msgspec.ValidationError as error:
            raise HubError(f"The plugin gave something that cannot be shown: {error}.") from None


def _when(row: RowData, now: float) -> str:
    if row.expires:
        return f"goes in {short_duration(row.expires - now)}"
    return f"{short_duration(now - row.created)} ago" if row.created else ""


def _row(row: RowData, when: str) -> RenderableType:
    return SplitRow(line((row.icon, row.color), " ", row.title), Text(when, "dim"))


def _detail(title: str, detail: DetailData) -> RenderableType:
    text = render_markdown(detail.text[:50_000])
    return Group(Text(title, "bold"), Text(), facts(*detail.facts), Text(), text)
