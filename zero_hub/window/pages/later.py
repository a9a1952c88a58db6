"""Work that was saved for another day, and what agents suggest."""

from functools import partial

import msgspec
from rich.console import Group, RenderableType
from rich.text import Text

from zero_hub.window.dialogs.prompts import confirm
from zero_hub.window.model import HubData
from zero_hub.window.pages.list_page import ListPage
from zero_hub.window.render import empty_states
from zero_hub.window.render.primitives import SplitRow, facts, heading, line, short_duration
from zero_hub.window.render.transcript import render_markdown
from zero_hub.window.widgets.base import Hints
from zero_hub.window.widgets.blocks import ListBlock, fixed

_SECTIONS = ("Suggested by agents", "Saved", "Done")


class Item(HubData, frozen=True):
    id: str
    note: str
    state: str
    suggested: bool
    by: str
    task: str | None
    created_at: float
    expires_at: float | None
    versions: int

    @property
    def section(self) -> str:
        return _SECTIONS[2 if self.state == "done" else 0 if self.suggested else 1]


class Attachment(HubData, frozen=True):
    path: str


class WriteUp(HubData, frozen=True):
    text: str = ""
    links: tuple[str, ...] = ()
    attachments: tuple[Attachment, ...] = ()


class LaterPage(ListPage):
    def __init__(self) -> None:
        super().__init__("Later")
        self._items: dict[str, Item] = {}
        self._write_ups: dict[tuple[str, int], WriteUp] = {}

    def hints(self) -> Hints:
        return [("keep", "keep"), ("mark_done", "done"), ("remove", "delete")]

    async def fetch(self) -> None:
        data = await self.window.connection.call("later", "list", "--all")
        self._items = {item.id: item for item in msgspec.convert(data["items"], list[Item])}

    def listed(self) -> list[ListBlock]:
        blocks: list[ListBlock] = []
        now = self.window.board.now()
        for section in _SECTIONS:
            if items := [item for item in self._items.values() if item.section == section]:
                blocks.append(
                    fixed(section, Group(*([Text()] if blocks else []), heading(section)))
                )
                blocks += [
                    ListBlock(item.id, partial(_row, item, _when(item, now))) for item in items
                ]
        return blocks

    def detail(self, key: str) -> list[ListBlock]:
        item = self._items[key]
        version = (key, item.versions)
        if version not in self._write_ups:
            self._write_ups[version] = WriteUp()
            self.window.work(self._read(version))
        return [ListBlock(key, partial(_page, item, self._write_ups[version]), selectable=False)]

    def nothing(self) -> RenderableType:
        return empty_states.advice(
            "Nothing is saved for later.",
            "Ask an agent to save something, or let it suggest what it noticed on the way.",
            ('zero later save "note" --asked', "Save something yourself"),
        )

    def do_keep(self) -> None:
        if self.chosen:
            self.act("later", "keep", self.chosen, said="Kept.")

    def do_mark_done(self) -> None:
        if self.chosen:
            state = "open" if self._items[self.chosen].state == "done" else "done"
            self.act("later", state, self.chosen, said=f"Marked {state}.")

    def do_remove(self) -> None:
        if key := self.chosen:
            delete = partial(self.act, "later", "delete", key, said="Deleted.")
            confirm(self.window, "Delete for good?", self._items[key].note, delete)

    def do_go_to_task(self) -> None:
        if self.chosen and self._items[self.chosen].task in self.window.board.tasks:
            self.window.show_task(self._items[self.chosen].task)

    async def _read(self, version: tuple[str, int]) -> None:
        data = await self.window.connection.call("later", "view", version[0])
        self._write_ups[version] = msgspec.convert(data, WriteUp)
        self.update()


def _when(item: Item, now: float) -> str:
    if item.expires_at and item.state == "open":
        return f"goes in {short_duration(item.expires_at - now)}"
    return f"{short_duration(now - item.created_at)} ago"


def _row(item: Item, when: str) -> RenderableType:
    mark = ("✓", "green") if item.state == "done" else ("◇", "yellow") if item.suggested else "○"
    return SplitRow(line(mark, " ", item.note), Text(when, "dim"))


def _page(item: Item, write_up: WriteUp) -> RenderableType:
    about = facts(
        ("From", item.by or "you"),
        ("Id", item.id),
        *(("Link", each) for each in write_up.links),
        *(("File", each.path) for each in write_up.attachments),
    )
    return Group(
        Text(item.note, "bold"), Text(), about, Text(), render_markdown(write_up.text[:50_000])
    )


PAGE = LaterPage
