"""What pages, widgets and dialogs may use of the window. `app.py` puts them together on it."""

from collections.abc import Awaitable

import msgspec
from textual import events
from textual.screen import Screen

from zero_hub.window.board import BoardState
from zero_hub.window.connection import HubConnection, HubError
from zero_hub.window.key_dispatch import KeyDispatcher
from zero_hub.window.model import TaskData
from zero_hub.window.terminal_app import TerminalApp


class BaseWindow(TerminalApp):
    def __init__(self, connection: HubConnection, folder: str) -> None:
        super().__init__(connection.env)
        self.connection = connection
        self.folder = folder
        """Where it was opened, which is where new tasks on this machine start."""
        self.board = BoardState()
        self.keyboard = KeyDispatcher(self)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.app_focus = True
            await self.keyboard.take(event)
        else:
            await super().on_event(event)

    def work(self, job: Awaitable[object], *, keys_wait: bool = False) -> None:
        """Run a job that calls the hub. If that fails, the person is told why.

        `keys_wait` is for one that moves the focus: what is typed meanwhile is meant for there.
        """
        if keys_wait:
            job = self.keyboard.wait_for(job)

        async def reported() -> None:
            try:
                await job
            except HubError as error:
                self.show_error(str(error))
            except msgspec.ValidationError as error:
                self.show_error(
                    f"The hub's answer cannot be read ({error}). Is it another version?"
                )

        self.run_worker(reported())

    def open(self, dialog: Screen[None]) -> None:
        """Show a dialog. Keys wait until it can take them."""
        self.work(self.push_screen(dialog), keys_wait=True)

    async def run_command(self, *argv: str, said: str = "") -> None:
        """Run a command, and then put `said` on the status line."""
        await self.connection.call(*argv)
        if said:
            self.say(said)

    def from_home(self, path: str) -> str:
        """A path as a shell shows it, with ~ for this machine's home folder."""
        home = "" if self.connection.computer else self.connection.env.get("HOME", "").rstrip("/")
        return f"~{path.removeprefix(home)}" if home and f"{path}/".startswith(f"{home}/") else path

    def show_task(self, key: str | None, *, write: bool = True) -> None:
        """Open a task's page. With `write`, its composer takes the focus."""

    def open_task(self, task: TaskData) -> None:
        """Open the page of a task that may have been closed."""

    def turn_page(self, name: str, *, enter: bool = True) -> None:
        """Show a page that has been shown before."""

    def start_elsewhere(self, path: str) -> None:
        """Start a new task in a folder that the person picks, beginning at `path`."""

    def reload_drafts(self) -> None:
        """Load each message box's draft again."""
