"""Asking the person for a value, or whether they are sure."""

from collections.abc import Awaitable, Callable

from rich.console import Group
from rich.text import Text

from zero_hub.window.connection import HubError
from zero_hub.window.dialogs.picker import Dialog
from zero_hub.window.drawing.cards import choice
from zero_hub.window.drawing.pieces import line
from zero_hub.window.shell import Shell
from zero_hub.window.widgets.blocks import fixed
from zero_hub.window.widgets.composer import Composer
from zero_hub.window.widgets.lines import Lines


class Prompt(Dialog):
    """It stays open, with the reason, until `save` takes the value."""

    def __init__(
        self, title: str, about: str, value: str, save: Callable[[str], Awaitable[object]]
    ) -> None:
        self.composer = Composer()
        self._said = Lines("about", focusable=False)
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
        self.window.work(self._try())

    async def _try(self) -> None:
        try:
            await self._save(self.composer.text.strip())
        except HubError as error:
            self._said.show([fixed("about", Text(f"\n{error}", "red"))])
        else:
            self.end(None)


class _Confirm(Dialog):
    def __init__(self, title: str, said: Lines, then: Callable[[], object]) -> None:
        super().__init__(title, said, classes="low")
        self._then = then

    def do_yes(self) -> None:
        self.end(None)
        self._then()

    def do_no(self) -> None:
        self.end(None)


def confirm(window: Shell, question: str, about: str, then: Callable[[], object]) -> None:
    ways = [
        choice(window.keymap.label(way), way.capitalize(), False, True) for way in ("yes", "no")
    ]
    said = Lines("about", focusable=False)
    said.show([fixed("about", Group(Text(), line(about), Text(), *ways))])
    window.ask(_Confirm(question, said, then))
