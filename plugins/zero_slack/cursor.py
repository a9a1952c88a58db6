"""A topic's cursor, and what has changed since it. Slack shows an edit only on reading again."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from zero_slack.messages import Message


class Window(msgspec.Struct, frozen=True, array_like=True):
    """The recent end of a run of messages: the fingerprint of each one after `floor`, by `ts`."""

    floor: str = "0"
    seen: dict[str, str] = {}

    @property
    def newest(self) -> str:
        return max(self.seen, default=self.floor)


class Thread(msgspec.Struct, frozen=True, array_like=True):
    """A thread in a followed channel."""

    replies: str = ""
    """What its parent last said of it."""
    window: Window = Window()
    unread: bool = False


class Cursor(msgspec.Struct, frozen=True, omit_defaults=True):
    window: Window = Window()
    threads: dict[str, Thread] = {}
    edits: int = 0
    """Goes into an edit's key, so that a message that changes back and forth is news each time."""
    horizon: str = ""
    """Every thread that starts after this is in `threads`. Empty means the window's floor."""


@dataclass(frozen=True)
class Changes:
    new: Sequence[Message] = ()
    edited: Sequence[Message] = ()
    gone: Sequence[str] = ()

    def __add__(self, other: "Changes") -> "Changes":
        return Changes(
            [*self.new, *other.new], [*self.edited, *other.edited], [*self.gone, *other.gone]
        )


def compare(window: Window, messages: Sequence[Message]) -> tuple[Changes, Window]:
    """`messages` are all that there are after the window's floor, in any order, with any extras."""
    present = {message.ts: message for message in messages if message.ts > window.floor}
    seen = {ts: present[ts].fingerprint() for ts in sorted(present)}
    changed = [present[ts] for ts, mark in seen.items() if mark and mark != window.seen.get(ts)]
    changes = Changes(
        [message for message in changed if not window.seen.get(message.ts)],
        [message for message in changed if window.seen.get(message.ts)],
        [ts for ts, mark in window.seen.items() if mark and not seen.get(ts)],
    )
    return changes, Window(window.floor, seen)


def trimmed(window: Window, size: int) -> Window:
    order = sorted(window.seen)
    if len(order) <= size:
        return window
    return Window(order[-size - 1], {ts: window.seen[ts] for ts in order[-size:]})


def just_before(ts: str) -> str:
    digits = f"{int(ts.replace('.', '')) - 1:016}"
    return f"{digits[:-6]}.{digits[-6:]}"
