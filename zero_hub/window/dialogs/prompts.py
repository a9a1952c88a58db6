"""Asking the person for a value, or whether they are sure."""

from collections.abc import Awaitable, Callable
from functools import partial

from rich.text import Text
from textual.events import Key

from zero_hub.window.base_window import BaseWindow
from zero_hub.window.connection import HubError
from zero_hub.window.dialogs.picker import Dialog
from zero_hub.window.keymap import Keymap, typed
from zero_hub.window.render.cards import choice
from zero_hub.window.render.primitives import line
from zero_hub.window.widgets.block_list import BlockList
from zero_hub.window.widgets.blocks import ListBlock, fixed
from zero_hub.window.widgets.composer import Composer


class ValueDialog(Dialog):
    """It stays open, with the reason, until `save` takes the value."""

    def __init__(
        self, title: str, about: str, value: str, save: Callable[[str], Awaitable[object]]
    ) -> None:
        self.composer = Composer()
        self._said = BlockList("about", focusable=False)
        self._said.show([fixed("about", Text(f"\n{about}", "dim"))])
        super().__init__(title, self.composer, self._said, classes="low")
        self._value = value
        self._save = save

    def on_mount(self) -> None:
        key = self.window.keymap.label
        self.box.border_subtitle = Text(f"{key('send')} save · {key('back')} cancel")
        self.composer.start(self._value)
        self.composer.select_all()
        self.set_focus(self.composer)

    def do_send(self) -> None:
        if self.composer.text == self._value:  # for a value that is hidden, this would blank it
            self.close()
        else:
            self.window.work(self._try())

    async def _try(self) -> None:
        try:
            await self._save(self.composer.text.strip())
        except HubError as error:
            self._said.show([fixed("about", Text(f"\n{error}", "red"))])
        else:
            self.close()


class _ConfirmDialog(Dialog):
    def __init__(
        self, question: str, about: str, keymap: Keymap, then: Callable[[], object]
    ) -> None:
        said = BlockList("about", "bar fit", focusable=False)
        said.clicked = lambda way: self.do_yes() if way == "yes" else self.close()
        ways = [
            ListBlock(way, partial(choice, keymap.label(way), way.capitalize(), False, True))
            for way in ("yes", "no")
        ]
        rows = [Text(), line(about), Text()]
        said.show([*(fixed(str(place), row) for place, row in enumerate(rows)), *ways])
        super().__init__(question, said, classes="low")
        self._then = then

    async def take_key(self, event: Key) -> bool:
        """The key that opened this may have begun a word, as in `dynamic`."""
        if agrees := bool(typed(event)) and "yes" in self.window.keymap.actions(event):
            self.window.keyboard.fire_unless_typing(typed(event), self.do_yes)
        return agrees

    def do_yes(self) -> None:
        if self.is_open:
            self.close()
            self._then()

    def do_no(self) -> None:
        self.close()


def confirm(window: BaseWindow, question: str, about: str, then: Callable[[], object]) -> None:
    window.open(_ConfirmDialog(question, about, window.keymap, then))
