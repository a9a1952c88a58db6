"""A topic's cursor, and what has changed since it. Slack shows an edit only on reading again."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from zero_slack.messages import SlackMessage


class SeenWindow(msgspec.Struct, frozen=True, array_like=True):
    """The recent end of a run of messages: the fingerprint of each one after `floor`, by `ts`."""

    floor: str = "0"
    seen: dict[str, str] = {}

    @property
    def newest(self) -> str:
        return max(self.seen, default=self.floor)

    def compare(self, messages: Sequence[SlackMessage]) -> "tuple[MessageDiff, SeenWindow]":
        """`messages` must hold every message after the floor. Earlier ones are ignored."""
        present = {message.ts: message for message in messages if message.ts > self.floor}
        seen = {ts: present[ts].fingerprint() for ts in sorted(present)}
        changed = [present[ts] for ts, mark in seen.items() if mark and mark != self.seen.get(ts)]
        changes = MessageDiff(
            [message for message in changed if not self.seen.get(message.ts)],
            [message for message in changed if self.seen.get(message.ts)],
            [ts for ts, mark in self.seen.items() if mark and not seen.get(ts)],
        )
        return changes, SeenWindow(self.floor, seen)

    def trimmed(self, size: int) -> "SeenWindow":
        order = sorted(self.seen)
        if len(order) <= size:
            return self
        return SeenWindow(order[-size - 1], {ts: self.seen[ts] for ts in order[-size:]})


class SeenThread(msgspec.Struct, frozen=True, array_like=True):
    """A thread in a followed channel."""

    replies: str = ""
    """The reply count and latest reply that its parent last showed."""
    window: SeenWindow = SeenWindow()
    unread: bool = False


class SlackCursor(msgspec.Struct, frozen=True, omit_defaults=True):
    window: SeenWindow = SeenWindow()
    threads: dict[str, SeenThread] = {}
    edits: int = 0
    """Goes into an edit's key, so that a message that changes back and forth is news each time."""
    horizon: str = ""
    """Every thread that starts after this is in `threads`. Empty means the window's floor."""
    since: str = ""
    """When the follow began, until the messages beyond its first page have been read."""
    settling: dict[str, float] = {}
    """When a bot last edited each message whose edit has yet to wake anyone, by `ts`."""


@dataclass(frozen=True)
class MessageDiff:
    new: Sequence[SlackMessage] = ()
    edited: Sequence[SlackMessage] = ()
    gone: Sequence[str] = ()

    def __add__(self, other: "MessageDiff") -> "MessageDiff":
        return MessageDiff(
            [*self.new, *other.new], [*self.edited, *other.edited], [*self.gone, *other.gone]
        )


def just_before(ts: str) -> str:
    digits = f"{int(ts.replace('.', '')) - 1:016}"
    return f"{digits[:-6]}.{digits[-6:]}"
