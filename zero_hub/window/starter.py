"""Starting a task, and switching to one.

On this machine a new task starts in the folder that the window was opened in. On another it
starts in a folder picked there: this machine's is never sent.
"""

import asyncio
from collections.abc import Awaitable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import msgspec
from rich.text import Text

from zero_hub.window.connection import HubError
from zero_hub.window.dialogs.browser import pick_folder
from zero_hub.window.dialogs.picker import Dialog, Item, Picker
from zero_hub.window.drawing.pieces import line, sign
from zero_hub.window.model import Profile, Task
from zero_hub.window.widgets.blocks import fixed
from zero_hub.window.widgets.lines import Lines

if TYPE_CHECKING:
    from zero_hub.window.app import Window

_CLOSED_LISTED = 200


@dataclass
class Starter:
    window: "Window"

    def new(self) -> None:
        window = self.window
        if window.connection.computer:
            self.elsewhere("")
        elif window.launch.problem:
            self.elsewhere("", f"{window.launch.problem}\nNo task was started. Pick a folder.")
        else:
            self._choose_agent(window.launch.path)

    def elsewhere(self, start: str, why: str = "") -> None:
        """The task on show stays as it is, in its own folder."""
        local = "" if self.window.connection.computer else self.window.launch.path
        self.window.work(self._in_picked(pick_folder(self.window, start or local, why)))

    def switch(self) -> None:
        picker = Picker("Switch task", "switch")
        chosen = self.window.ask(picker)
        live = self.window.board.by_urgency()
        picker.fill(list(map(_item, live)))
        self.window.work(self._switch(picker, chosen, live))

    async def profiles(self, folder: str) -> list[Profile]:
        data = await self.window.connection.call("feed", "agents", "--", folder or "~")
        return msgspec.convert(data["profiles"], list[Profile])

    async def _in_picked(self, picking: Awaitable[str | None]) -> None:
        if folder := await picking:
            self._choose_agent(folder)
        else:
            self.window.say("No folder was picked, so nothing has changed.")

    def _choose_agent(self, folder: str) -> None:
        picker = Picker(f"New task in {folder}", "start", "Provider")
        self.window.work(self._start(picker, self.window.ask(picker), folder))

    async def _start(self, picker: Picker, chosen: Awaitable[str | None], folder: str) -> None:
        call = self.window.connection.call
        try:
            offered = await call("feed", "agents", "--", folder)
        except HubError:
            picker.end(None)
            raise
        picker.tabs, picker.tab = offered["providers"], offered["providers"][0]
        picker.fill(
            [
                Item(each.name, line(each.name, (f"  {each.description}", "dim")), Text())
                for each in msgspec.convert(offered["profiles"], list[Profile])
            ]
        )
        if not (profile := await chosen):
            return
        # The first is left unsaid, so that a profile whose model names a provider gets that one.
        provider = [f"--provider={picker.tab}"] * (picker.tab != picker.tabs[0])
        waiting = _waiting("Starting…")
        self.window.ask(waiting)  # or the first words would go to the task that was on show
        try:
            row = await call("spawn", f"--cwd={folder}", *provider, f"--profile={profile}")
        finally:
            waiting.end(None)
        self._show(msgspec.convert(row, Task))

    async def _switch(
        self, picker: Picker, chosen: Awaitable[str | None], live: list[Task]
    ) -> None:
        closed: dict[str, Task] = {}

        async def add_closed() -> None:
            rows = (await self.window.connection.call("tasks", "--all"))["tasks"]
            away = msgspec.convert([row for row in rows if row["archived"]], list[Task])
            closed.update({task.id: task for task in reversed(away[-_CLOSED_LISTED:])})
            picker.fill([*map(_item, live), *map(_item, closed.values())])

        adding = asyncio.create_task(add_closed())
        key = await chosen
        adding.cancel()
        await asyncio.gather(adding, return_exceptions=True)
        if key in closed:
            await self.window.connection.call("unarchive", key)
            self._show(closed[key])
        elif key:
            self.window.show_task(key)

    def _show(self, task: Task) -> None:
        self.window.board.tasks.setdefault(task.id, task)  # the feed may not have brought it yet
        self.window.sidebar.update()
        self.window.show_task(task.id)


def _item(task: Task) -> Item:
    state = "closed" if task.archived else task.state.replace("-", " ")
    mark = Text("·", "dim") if task.archived else sign(task.state)
    return Item(
        task.id, line(mark, " ", task.label, (f"  {task.ticket}", "dim")), Text(state, "dim")
    )


def _waiting(words: str) -> Dialog:
    said = Lines("waiting", "bar", focusable=False)
    said.show([fixed("waiting", Text(words))])
    return Dialog("New task", said, classes="short")
