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
from zero_hub.window.dialogs.new_task import NewTaskDialog
from zero_hub.window.dialogs.picker import Picker, PickerItem
from zero_hub.window.model import SpawnChoices, TaskData
from zero_hub.window.render.primitives import line, path_end
from zero_hub.window.render.tasks import icon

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
            self._open_form(window.folder)

    def elsewhere(self, start: str, why: str = "") -> None:
        """Start a new task in a folder that the person picks."""
        pick_folder(self.window, start, self._open_form, why)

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

    def _open_form(self, folder: str) -> None:
        window = self.window

        async def start(argv: list[str]) -> None:
            data = await window.connection.call("spawn", f"--cwd={folder}", *argv)
            task = msgspec.convert(data, TaskData)
            if form.is_open:  # or the person has gone on, and may be writing to another task
                form.close()
                self.show(task)
            window.say(f"Started in {path_end(window.from_home(task.folder))}")

        async def offer() -> None:
            try:
                offered = await window.connection.call("feed", "agents", "--", folder)
            except HubError:
                form.close()
                raise
            form.offer(msgspec.convert(offered, SpawnChoices))

        form = NewTaskDialog(window.from_home(folder), start)
        window.open(form)
        window.work(offer(), keys_wait=True)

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
    state = "closed" if task.archived else task.group.replace("-", " ")
    mark = Text("·", "dim") if task.archived else icon(task)
    return PickerItem(
        task.id, line(mark, " ", task.label, (f"  {task.ticket}", "dim")), Text(state, "dim")
    )
