"""The text of a turn, from its messages. Everything here is pure."""

import math
from bisect import bisect_right
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, zip_longest
from typing import TypeVar

from zero_hub.api import quote

T = TypeVar("T")
_LEAST_BODY = 200
_LONG_BODY = 4000
_ITEM_COST = 9  # the lead's "> " and " · ", and the ends of lines
_TOPIC_COST = 12
_CUT_COST = 70  # the line that says what was cut


@dataclass(frozen=True)
class DigestItem:
    """One message. `heading` is in the hub's own words, and `lead` and `body` are not."""

    id: str
    heading: str
    body: str
    lead: str = ""
    """A line before the body that is never cut."""
    topic: str = ""
    quoted: bool = True
    whole: bool = False
    """Whether it is outside the digest's bound."""
    link: str = ""
    """Shown after `lead`, unless the digest is short of room."""
    priority: int | None = None
    """An event's. Other messages have none, and get their room first."""
    keep_whole: bool = False
    """Whether the body is shown in full or not at all."""

    @cached_property
    def shown_body(self) -> str:
        return quote(self.body) if self.quoted and self.body else self.body


def fair_order(things: Sequence[T], groups: Sequence[Hashable]) -> list[T]:
    """The order in which to give out room: each group in turn, from both of its ends."""
    grouped: dict[Hashable, list[T]] = {}
    for thing, group in zip(things, groups, strict=True):
        grouped.setdefault(group, []).append(thing)
    ends = [
        [each[i // 2] if i % 2 else each[-1 - i // 2] for i in range(len(each))]
        for each in grouped.values()
    ]
    return [thing for thing in chain(*zip_longest(*ends)) if thing is not None]


def by_urgency(
    things: Sequence[T], groups: Sequence[Hashable], priority: Callable[[T], float]
) -> list[T]:
    """The most pressing first, and equals in their fair order."""
    return sorted(fair_order(things, groups), key=priority, reverse=True)


def render(items: Sequence[DigestItem], room: int | None) -> tuple[str, int]:
    """The items in order, and how many were left out to keep the digest within `room`."""
    if room is None:
        return _joined(items, {item.id: _size(item) for item in items}), 0
    bounded = [item for item in items if not item.whole]
    sizes = _fit(bounded, room)
    if len(sizes) < len(bounded):  # an event's id is enough to answer it, or to find its link
        items = [replace(item, link="") for item in items]
        sizes = _fit([item for item in items if not item.whole], room)
    whole = {item.id: _size(item) for item in items if item.whole}
    return _joined(items, sizes | whole), len(bounded) - len(sizes)


def _fit(items: list[DigestItem], room: int) -> dict[str, int]:
    """How much of each body to show, by id, for the items that get any room.

    Events go in whole, the most pressing first, except that a very long one starts with a share.
    The room that is left then goes to the bodies that were cut.
    """
    topics = {item.topic for item in items}
    mixed = len(topics) > 1
    room -= 0 if mixed or not items else len(items[0].topic) + _TOPIC_COST
    others = sum(item.priority is None for item in items) or 1
    share = min(_LONG_BODY, max(_LEAST_BODY, room // (2 * others)))

    def cost(item: DigestItem, shown: int) -> int:
        fixed = len(item.heading) + len(item.lead) + len(item.link) + _ITEM_COST
        named = len(item.topic) + _TOPIC_COST if mixed else 0
        return fixed + named + min(_size(item), shown + _CUT_COST)

    def priority(item: DigestItem) -> float:
        return math.inf if item.priority is None else item.priority

    kept: list[tuple[DigestItem, int]] = []
    left = room
    for item in by_urgency(items, [item.topic for item in items], priority):
        shown = share if item.priority is None else _LONG_BODY
        if item.keep_whole:  # one that no digest could hold is named, with how to print it
            shown = _size(item) if cost(item, _size(item)) <= room else 0
        if cost(item, shown) <= left:
            left -= cost(item, shown)
            kept.append((item, shown))

    def raised(least: int) -> dict[str, int]:
        return {i.id: shown if i.keep_whole else max(shown, least) for i, shown in kept}

    def used(least: int) -> int:
        sizes = raised(least)
        return sum(cost(item, sizes[item.id]) for item, _ in kept)

    return raised(bisect_right(range(1, room), room, key=used))


def _joined(items: Sequence[DigestItem], sizes: dict[str, int]) -> str:
    parts, topic = [], ""
    for item in items:
        if item.id in sizes:
            named = f"[zero] On {item.topic}\n" if item.topic not in ("", topic) else ""
            parts.append(named + _render(item, sizes[item.id]))
            topic = item.topic
    return "\n\n".join(parts)


def _size(item: DigestItem) -> int:
    return len(item.shown_body) + 1


def _render(item: DigestItem, shown: int) -> str:
    body = item.shown_body
    if len(body) > shown + _CUT_COST:
        start = f"{body[:shown].rstrip()}…\n" if shown else ""
        body = f"{start}[{len(body) - shown:,} more characters: `zero why {item.id}`]"
    lead = " · ".join(filter(None, [item.lead, item.link]))
    return "\n".join(filter(None, [item.heading, lead and quote(lead), body]))
