"""A list to choose from, narrowed by typing."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from rich.console import RenderableType
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.screen import ModalScreen
from textual.widget import Widget

from zero_hub.window.keymap import perform, typed
from zero_hub.window.render.primitives import SplitRow, line
from zero_hub.window.sanitize import sanitize
from zero_hub.window.widgets.base import InWindow
from zero_hub.window.widgets.block_list import BlockList
from zero_hub.window.widgets.blocks import ListBlock, fixed


@dataclass(frozen=True)
class PickerItem:
    key: str
    left: Text
    right: Text


class Dialog(InWindow, ModalScreen[None]):
    """A modal dialog. The window's own keys do nothing while it is open."""

    def __init__(self, title: str, *parts: Widget, classes: str = "") -> None:
        super().__init__(classes=classes)
        self.box = Container(*parts, id="dialog")
        self.box.border_title = line(title)
        self.cancelled: Callable[[], object] = lambda: None

    @property
    def is_open(self) -> bool:
        return self.app.screen is self

    def compose(self) -> ComposeResult:
        yield self.box

    def close(self) -> None:
        if self.is_open:
            self.window.keys_missed(time.monotonic())  # it may be in the middle of a word
            self.dismiss()

    def do_back(self) -> None:
        self.close()
        self.cancelled()

    def do_cancel(self) -> None:
        self.do_back()

    def on_click(self, event: events.Click) -> None:
        if self.is_open and not self.box.region.contains_point(event.screen_offset):
            self.window.keyboard.give_up()
            self.do_back()


class Picker(Dialog):
    """`then` has the key of the chosen item before the next key press is looked at."""

    def __init__(self, title: str, verb: str, then: Callable[[str], object]) -> None:
        self.rows = BlockList("choices", "rows", focusable=False)
        self.rows.clicked = self.pick
        self._head = BlockList("typed", "bar fit", focusable=False)
        super().__init__(title, self._head, self.rows)
        self.typed = ""
        self.notice = ""
        """Why it has opened, if the person did not ask for it."""
        self._verb = verb
        self._then = then
        self._items: Sequence[PickerItem] | None = None

    def on_mount(self) -> None:
        key = self.window.keymap.label
        self.box.border_subtitle = Text(f"{key('open')} {self._verb} · {key('back')} cancel")
        self.narrow(keep=True)

    def fill(self, items: Sequence[PickerItem]) -> None:
        self._items = items
        self.narrow(keep=True)

    def narrow(self, *, keep: bool = False) -> None:
        found = self.matching(self._items or ())
        nothing = Text("Loading…" if self._items is None else "Nothing matches.", "dim")
        blocks = [ListBlock(item.key, partial(_row, item)) for item in found]
        self.rows.show(blocks or [fixed("none", nothing)])
        if not (keep and self.rows.holds(self.rows.cursor)):
            self.rows.point(found[0].key if found else None)
        hint = ("" if self.typed else "type to narrow", "dim")
        head = [line(("› ", "blue"), self.typed, (" ", "reverse"), hint), Text()]
        if self.notice:
            head[:0] = [line(row, style="yellow") for row in self.notice.splitlines()] + [Text()]
        self._head.show([fixed(str(place), row) for place, row in enumerate(head)])

    def matching(self, items: Sequence[PickerItem]) -> list[PickerItem]:
        words = self.typed.casefold().split()
        texts = ((item, f"{item.left.plain} {item.right.plain}".casefold()) for item in items)
        return [item for item, text in texts if all(word in text for word in words)]

    def pick(self, key: str) -> None:
        if self.is_open:  # the second of a double click finds it closed
            self.close()
            self._then(key)

    async def take_key(self, event: events.Key) -> bool:
        if character := typed(event):
            self.take_paste(character)
        elif event.key in ("backspace", "ctrl+u"):
            self.typed = self.typed[:-1] if event.key == "backspace" else ""
            self.narrow()
        else:
            return await perform([self.rows], self.window.keymap.actions(event))
        return True

    def take_paste(self, text: str) -> None:
        self.typed += sanitize(text.strip("\r\n"))
        self.narrow()

    def do_open(self) -> None:
        if self.rows.cursor:
            self.pick(self.rows.cursor)


def _row(item: PickerItem) -> RenderableType:
    return SplitRow(item.left, item.right)
