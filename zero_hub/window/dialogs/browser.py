"""Picking a folder on the hub's machine, or a file on this one."""

import asyncio
import posixpath
from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING, Any

import msgspec
from rich.text import Text

from zero_hub.client.folders import list_folder
from zero_hub.window.connection import HubError
from zero_hub.window.dialogs.picker import Item, Picker
from zero_hub.window.model import Folder

if TYPE_CHECKING:
    from zero_hub.window.app import Window

_HERE, _UP, _TYPED = "//here", "//up", "//typed"  # no name or root starts with two slashes


class Browser(Picker):
    """Typing narrows the list. What starts with `/` or `~` is a path to go to."""

    def __init__(
        self, title: str, look: Callable[[str], Awaitable[Any]], start: str, *, files: bool
    ) -> None:
        super().__init__(title, "open")
        self._title = title
        self._look = look
        self._start = start
        self._files = files
        self.folder: Folder | None = None

    def on_mount(self) -> None:
        self.window.work(self._open(self._start, "~"))

    def matching(self, items: Sequence[Item]) -> list[Item]:
        if self.typed.startswith(("/", "~")):
            return [Item(_TYPED, Text(f"Go to {self.typed}"), Text())]
        return super().matching([i for i in items if not self.typed or i.key not in (_HERE, _UP)])

    def pick(self, key: str) -> None:
        here = self.folder.path if self.folder else "/"
        if key == _HERE:
            self.end(here)
        elif self.folder and key in self.folder.files:
            self.end(posixpath.join(here, key))
        else:
            path = {_UP: posixpath.dirname(here), _TYPED: self.typed}.get(key)
            self.rows.point(None)
            self.window.work(self._open(path or posixpath.join(here, key)))

    async def _open(self, path: str, otherwise: str = "") -> None:
        try:
            folder = self.folder = msgspec.convert(await self._look(path), Folder)
        except HubError:
            if otherwise and otherwise != path:
                return await self._open(otherwise)
            self.narrow()
            raise
        self.typed = ""
        self.box.border_title = Text(f"{self._title} {folder.path}")
        self.rows.point(None)
        around = [
            *[Item(_HERE, Text("✓ Use this folder", "bold green"), Text())] * (not self._files),
            Item(_UP, Text("../", "blue"), Text("up", "dim")),
        ]
        return self.fill(
            [
                *(around if folder.path else ()),  # with no path, these are another hub's roots
                *map(_folder_item, folder.folders),
                *(Item(name, Text(name), Text()) for name in folder.files),
            ]
        )


def _folder_item(path: str) -> Item:
    """A root comes as a whole path. Its name goes first, so that a long one does not hide it."""
    above, name = posixpath.split(path)
    return Item(path, Text(f"{name}/", "blue"), Text(above, "dim"))


def pick_folder(window: "Window", start: str, why: str = "") -> Awaitable[str | None]:
    def look(path: str) -> Awaitable[Any]:
        return window.connection.call("feed", "folder", "--", path)

    browser = Browser("Start a task in", look, start or "~", files=False)
    browser.notice = why
    return window.ask(browser)


def pick_file(window: "Window", start: str) -> Awaitable[str | None]:
    async def look(path: str) -> object:
        try:
            return await asyncio.to_thread(list_folder, path, files=True)
        except OSError as error:
            raise HubError(f"Cannot open {path}: {error.strerror}.") from None

    return window.ask(Browser("Attach from", look, start, files=True))
