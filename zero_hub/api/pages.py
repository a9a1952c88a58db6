"""Pages of the window that a plugin gives."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

import msgspec

from zero_hub.api.commands import Caller
from zero_hub.api.context import Context


@dataclass(frozen=True)
class PageRow:
    """One row of a page. A `section` heading is shown wherever it differs from the last row's."""

    id: str
    title: str
    section: str = ""
    icon: str = "○"
    color: str = ""
    """The icon's: a terminal colour such as `green`."""
    created: float | None = None
    expires: float | None = None
    """The row shows the time left until this, or else the time since `created`."""
    task: str | None = None
    """The task that the `go_to_task` key opens."""


@dataclass(frozen=True)
class PageDetail:
    """What is shown for the selected row: names with their values, and then Markdown."""

    facts: Sequence[tuple[str, str]] = ()
    text: str = ""


@dataclass(frozen=True)
class PageAction:
    """A key that acts on the selected row. `run` gets its id, and returns a status message."""

    name: str
    """Its name under `window.keys`. One that the window has, such as `remove`, keeps its keys."""
    run: Callable[[Caller, Context, str], str | Awaitable[str]]
    hint: str
    """A word or two for the status line."""
    keys: str = ""
    help: str = ""
    confirm: str = ""
    """A question to ask first."""


@dataclass(frozen=True)
class WindowPage:
    """A list in the window. Its functions, plain or `async`, run in the hub for the person."""

    name: str
    """Its tab's title, and its name under `window.keys`. It must be none of the window's own."""
    rows: Callable[[Caller, Context], Sequence[PageRow] | Awaitable[Sequence[PageRow]]]
    detail: Callable[[Caller, Context, str], PageDetail | Awaitable[PageDetail]]
    keys: str = ""
    actions: Sequence[PageAction] = ()
    empty: tuple[str, str] = ("Nothing is here.", "")
    """The headline and the advice to show when there are no rows."""
    examples: Sequence[tuple[str, str]] = ()
    """Commands to show below that advice, each with what it does."""

    def __post_init__(self) -> None:
        # Checked as the plugin loads, since the window gets these with its tasks and asks.
        texts = [self.keys, *(t for a in self.actions for t in (a.hint, a.keys, a.help, a.confirm))]
        msgspec.convert(texts, list[str])
        msgspec.convert([self.empty, *self.examples], list[tuple[str, str]])
        for name in self.key_names:
            if not re.fullmatch("[a-z][a-z0-9_]*", name):
                raise ValueError(f"a page or its action needs a name like mark_done, not {name!r}")

    @property
    def key_names(self) -> list[str]:
        """The names that it adds to `window.keys`."""
        return [self.name, *(action.name for action in self.actions)]
