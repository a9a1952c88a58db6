"""Picking a folder on the hub's machine, or a file on this one."""

import asyncio
import posixpath
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

import msgspec
from rich.text import Text

from zero_hub.relay.folder_listing import list_folder
from zero_hub.window.base_window import BaseWindow
from zero_hub.window.connection import HubError
from zero_hub.window.dialogs.picker import Picker, PickerItem
from zero_hub.window.model import FolderData
from zero_hub.window.render.primitives import path_end

_HERE, _UP, _TYPED = "//here", "//up", "//typed"  # no name or root starts with two slashes


class FileBrowser(Picker):
    """Typing narrows the list. What starts with `/` or `~` is a path to go to."""

    def __init__(
        self, title: str, look: Callable[[str], Awaitable[Any]], then: Callable[[str], object]
    ) -> None:
        super().__init__(title, "open", then)
        self._title = title
        self._look = look
        self.for_files = False
        self.folder: FolderData | None = None

    def open_at(self, window: BaseWindow, start: str) -> None:
        window.open(self)
        window.work(self._begin(start), keys_wait=True)

    def matching(self, items: Sequence[PickerItem]) -> list[PickerItem]:
        if self.typed.startswith(("/", "~")):
            return [PickerItem(_TYPED, Text(f"Go to {self.typed}"), Text())]
        return super().matching([i for i in items if not self.typed or i.key not in (_HERE, _UP)])

    def pick(self, key: str) -> None:
        here = self.folder.path if self.folder else "/"
        if key == _HERE:
            super().pick(here)
        elif self.folder and key in self.folder.files:
            super().pick(posixpath.join(here, key))
        else:
            path = {_UP: posixpath.dirname(here), _TYPED: self.typed}.get(key)
            self.window.work(self._open(path or posixpath.join(here, key)), keys_wait=True)

    async def _begin(self, start: str) -> None:
        try:
            await self._open(start or "~")
        except HubError as error:
            if not start:
                raise
            self.notice = self.notice or str(error)
            await self._open("~")

    async def _open(self, path: str) -> None:
        folder = self.folder = msgspec.convert(await self._look(path), FolderData)
        self.typed = ""
        self.box.border_title = Text(f"{self._title} {path_end(folder.path)}")
        self.rows.point(None)
        around = [
            *(
                [PickerItem(_HERE, Text("✓ Use this folder", "bold green"), Text())]
                if not self.for_files
                else []
            ),
            PickerItem(_UP, Text("../", "blue"), Text("up", "dim")),
        ]
        self.fill(
            [
                *(around if folder.path else ()),  # with no path, these are another hub's roots
                *map(_folder_item, folder.folders),
                *(PickerItem(name, Text(name), Text()) for name in folder.files),
            ]
        )


def _folder_item(path: str) -> PickerItem:
    """A root comes as a whole path. Its name goes first, so that a long one does not hide it."""
    above, name = posixpath.split(path)
    return PickerItem(path, Text(f"{name}/", "blue"), Text(above, "dim"))


def pick_folder(window: BaseWindow, start: str, then: Callable[[str], object], why: str) -> None:
    def look(path: str) -> Awaitable[Any]:
        return window.connection.call("feed", "folder", "--", path)

    browser = FileBrowser("Start a task in", look, then)
    browser.notice = why
    browser.cancelled = lambda: window.say("No folder was picked, so nothing has changed.")
    browser.open_at(window, start)


def pick_file(window: BaseWindow, start: str, then: Callable[[str], object]) -> None:
    async def look(path: str) -> object:
        try:
            return await asyncio.to_thread(list_folder, path, files=True)
        except OSError as error:
            raise HubError(f"Cannot open {path}: {error.strerror}.") from None

    browser = FileBrowser("Attach from", look, then)
    browser.for_files = True
    browser.open_at(window, start)
