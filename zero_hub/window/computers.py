"""The paired computers: how many asks wait on each, and switching between them."""

import asyncio
import contextlib
import contextvars
import threading
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from rich.text import Text

from zero_hub.plurals import counted
from zero_hub.relay import computers
from zero_hub.relay.computers import COMPUTER, LOCAL, TOKEN, URL, Computer, PairedComputers
from zero_hub.relay.connection import RelayError
from zero_hub.relay.home import Home
from zero_hub.window.base_window import BaseWindow
from zero_hub.window.connection import HubConnection
from zero_hub.window.render.primitives import line, on_click
from zero_hub.window.sanitize import sanitize

if TYPE_CHECKING:
    from zero_hub.relay.computer_status import ComputerStatus
    from zero_hub.window.dialogs.picker import Picker, PickerItem


def first_connection(env: dict[str, str]) -> HubConnection:
    """Connect to the computer that `--computer`, `--ws-url` or their variables chose."""
    computer = computers.chosen(env)
    return HubConnection(env, computer.name if computer else "")


class ComputerSwitcher:
    def __init__(self, window: BaseWindow, connect: Callable[[HubConnection], object]) -> None:
        self._connect = connect
        self._window = window
        self._first = window.connection
        self._statuses: dict[str, ComputerStatus] = {}
        self._asking: set[str] = set()
        self._known: dict[str, Computer | None] = {}
        self._picker: Picker | None = None

    def survey(self) -> None:
        """Poll the other computers, each on a thread, as one that is off takes seconds."""
        with contextlib.suppress(RelayError):  # the switcher says what is wrong
            self._read()
        loop, context = asyncio.get_running_loop(), contextvars.copy_context()

        def ask(computer: Computer | None) -> None:
            from zero_hub.relay import computer_status

            found = computer_status.check(computer, dict(self._first.env))
            with contextlib.suppress(RuntimeError):  # the window has gone
                loop.call_soon_threadsafe(self._heard, found, context=context)

        for name in self._known.keys() - {self._shown, *self._asking}:
            self._asking.add(name)
            threading.Thread(target=ask, args=[self._known[name]], daemon=True).start()

    def waiting(self) -> Text:
        """For the status line: each other computer that has asks."""
        return line(
            *(
                Text.assemble((f"  ▪ {sanitize(name)} {it.asks}", on_click("go_to_computer", name)))
                for name, it in self._statuses.items()
                if it.asks and name != self._shown and name in self._known
            ),
            style="bold yellow",
        )

    def switch(self) -> None:
        from zero_hub.window.dialogs.picker import Picker

        try:
            self._read()
        except RelayError as failure:
            return self._window.show_error(str(failure))
        if len(self._known) == 1:
            return self._window.say("No other computer is paired. `zero computer add` pairs one.")
        self._picker = Picker("Switch computer", "switch", self.show)
        self._picker.fill(self._items())
        self._window.open(self._picker)
        return self.survey()

    def show(self, name: str) -> None:
        if name != self._shown:
            self._statuses.pop(self._shown, None)  # it is from before that one came on show
            self._connect(self._connection(name))
            self.survey()

    @property
    def _shown(self) -> str:
        return self._window.connection.computer or LOCAL

    def _read(self) -> None:
        env = dict(self._first.env)
        first = {self._first.computer: computers.chosen(env)} if env.get(URL) else {}
        self._known = {LOCAL: None, **PairedComputers(Home.of(env)).read(), **first}

    def _connection(self, name: str) -> HubConnection:
        if name == self._first.computer:
            return self._first
        env = _unchosen(self._first.env)
        return HubConnection(env) if name == LOCAL else HubConnection(env | {COMPUTER: name}, name)

    def _heard(self, status: "ComputerStatus") -> None:
        self._asking.discard(status.name)
        if status != self._statuses.get(status.name) and self._window.is_running:
            self._statuses[status.name] = status
            self._window.redraw_bars()
            if self._picker and self._picker.is_open:
                self._picker.fill(self._items())

    def _items(self) -> "list[PickerItem]":
        """The current computer comes last, so that Enter alone goes to another."""
        from zero_hub.window.dialogs.picker import PickerItem

        names = sorted(self._known, key=lambda name: name == self._shown)
        return [PickerItem(name, self._title(name), self._count(name)) for name in names]

    def _title(self, name: str) -> Text:
        computer = self._known[name]
        about = "on show" if name == self._shown else computer.url if computer else "this computer"
        return line(sanitize(name), (f"  {about}", "dim"))

    def _count(self, name: str) -> Text:
        board, status = self._window.board, self._statuses.get(name)
        if name == self._shown:
            asks = sum(not ask.missed for ask in board.asks.values()) if board.connected else None
        elif status is None:
            return Text("…", "dim")
        else:
            asks = status.asks
        if asks is None:
            return Text("not running", "dim") if name == LOCAL else Text("cannot be used", "red")
        return Text(counted(asks, "ask"), "bold yellow") if asks else Text("no asks", "dim")


def _unchosen(env: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if name not in (COMPUTER, URL, TOKEN)}
