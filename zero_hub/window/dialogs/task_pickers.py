"""The pickers that start a task and switch to one.

On this machine a new task starts in the folder that the window was opened in. On another it
starts in a folder picked there: this machine's is never sent.
"""

import contextlib
import os
from collections.abc import Callable
from dataclasses import dataclass

import msgspec
from rich.text import Text

from zero_hub.window.base_window import BaseWindow
from zero_hub.window.connection import HubError
from zero_hub.window.dialogs.file_browser import pick_folder
from zero_hub.window.dialogs.picker import Dialog, Picker, PickerItem
from zero_hub.window.model import ProfileData, TaskData
from zero_hub.window.render.primitives import line, path_end, state_icon
from zero_hub.window.widgets.block_list import BlockList
from zero_hub.window.widgets.blocks import fixed

_CLOSED_LISTED = 200


@dataclass
class TaskPickers:
    window: BaseWindow
    show: Callable[[TaskData], object]

    def new(self) -> None:
        window = self.window
        if window.connection.computer:
            self.elsewhere("")
        elif problem := _problem_with(window.folder):
            self.elsewhere("", f"{problem}\nNo task was started. Pick a folder.")
        else:
            self._choose_agent(window.folder)

    def elsewhere(self, start: str, why: str = "") -> None:
        """Start a new task in a folder that the person picks."""
        pick_folder(self.window, start, self._choose_agent, why)

    def switch(self) -> None:
        window, closed = self.window, dict[str, TaskData]()
        live = list(map(_item, window.board.by_urgency()))

        def go_to(key: str) -> None:
            if key in closed:
                window.work(self._bring_back(closed[key]), keys_wait=True)
            else:
                window.show_task(key)

        async def add_closed() -> None:
            with contextlib.suppress(HubError):  # the others can still be picked
                closed.update({task.id: task for task in await self._closed()})
                picker.fill([*live, *map(_item, closed.values())])

        picker = Picker("Switch task", "switch", go_to)
        picker.fill(live)
        window.open(picker)
        if window.board.connected:
            window.work(add_closed(), keys_wait=True)

    def _choose_agent(self, folder: str) -> None:
        def start(profile: str) -> None:
            # The first is left unsaid, so that a profile whose model names a provider gets that.
            provider = [] if picker.tab == picker.tabs[0] else [f"--provider={picker.tab}"]
            self._start(f"--cwd={folder}", f"--profile={profile}", *provider)

        picker = Picker(f"New task in {path_end(folder)}", "start", start, "Provider")
        self.window.open(picker)
        self.window.work(self._offer_agents(picker, folder), keys_wait=True)

    async def _offer_agents(self, picker: Picker, folder: str) -> None:
        try:
            offered = await self.window.connection.call("feed", "agents", "--", folder)
        except HubError:
            picker.close()
            raise
        picker.tabs, picker.tab = offered["providers"], offered["providers"][0]
        picker.fill(
            [
                PickerItem(each.name, line(each.name, (f"  {each.description}", "dim")), Text())
                for each in msgspec.convert(offered["profiles"], list[ProfileData])
            ]
        )

    def _start(self, *flags: str) -> None:
        waiting = _waiting("Starting… What you type now is kept for it.")

        async def spawn() -> None:
            try:
                task = msgspec.convert(await self.window.connection.call("spawn", *flags), TaskData)
                awaited = waiting.is_open
            finally:
                waiting.close()
            if awaited:  # or the person has gone on, and may be writing to another task
                self.show(task)
            self.window.say(f"Started in {path_end(task.folder)}")

        self.window.open(waiting)
        self.window.work(spawn(), keys_wait=True)

    async def _closed(self) -> list[TaskData]:
        rows = (await self.window.connection.call("tasks", "--all"))["tasks"]
        newest_first = [row for row in reversed(rows) if row["archived"]]
        return msgspec.convert(newest_first[:_CLOSED_LISTED], list[TaskData])

    async def _bring_back(self, task: TaskData) -> None:
        await self.window.connection.call("unarchive", task.id)
        self.show(task)


def _problem_with(folder: str) -> str:
    """Why no task can start in the launch folder, which is empty if the process had none."""
    try:
        folder.encode()
    except UnicodeError:
        return "The window was opened in a path that is not valid UTF-8."
    return "" if os.path.isdir(folder) else "The folder that the window was opened in is gone."


def _item(task: TaskData) -> PickerItem:
    state = "closed" if task.archived else task.state.replace("-", " ")
    mark = Text("·", "dim") if task.archived else state_icon(task.state)
    return PickerItem(
        task.id, line(mark, " ", task.label, (f"  {task.ticket}", "dim")), Text(state, "dim")
    )


def _waiting(words: str) -> Dialog:
    said = BlockList("waiting", "bar", focusable=False)
    said.show([fixed("waiting", Text(words))])
    return Dialog("New task", said, classes="short")
