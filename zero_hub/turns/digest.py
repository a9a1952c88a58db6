"""The text of a turn, from its messages. Everything here is pure."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import TypeVar

from zero_hub.api import quote

T = TypeVar("T")
_LEAST_BODY = 200
_LINE_COST = 3  # "> " and the line's end
_CUT_COST = 70  # the line that says what was cut


@dataclass(frozen=True, slots=True)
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


def render(items: Sequence[DigestItem], room: int | None) -> tuple[str, int]:
    """The items in order, and how many were left out to keep the digest within `room`."""
    bounded = [] if room is None else [item for item in items if not item.whole]
    kept, cap = _fit(bounded, room or 0)
    left_out = {item.id for item in bounded} - {item.id for item in kept}
    parts, topic = [], ""
    for item in items:
        if item.id not in left_out:
            named = f"[zero] On {item.topic}\n" if item.topic not in ("", topic) else ""
            parts.append(named + _render(item, None if item.whole or room is None else cap))
            topic = item.topic
    return "\n\n".join(parts), len(left_out)


def _fit(items: list[DigestItem], room: int) -> tuple[list[DigestItem], int]:
    """As many items as fit with a short body each, then the longest body that all can have."""
    mixed = len({item.topic for item in items}) > 1

    def cost(item: DigestItem, cap: int) -> int:
        size = len(item.body) + _LINE_COST * (item.body.count("\n") + 1)
        fixed = len(item.heading) + len(item.lead) + 20 + (len(item.topic) + 12 if mixed else 0)
        return fixed + min(size, cap + _CUT_COST)

    room -= 0 if mixed or not items else len(items[0].topic) + 12
    kept, used = [], 0
    for item in fair_order(items, [item.topic for item in items]):
        used += cost(item, _LEAST_BODY)
        if used > room:
            break
        kept.append(item)
    low, high = _LEAST_BODY, max(room, _LEAST_BODY)
    while low < high:
        cap = (low + high + 1) // 2
        low, high = (cap, high) if sum(cost(i, cap) for i in kept) <= room else (low, cap - 1)
    return kept, low


def _render(item: DigestItem, cap: int | None) -> str:
    body = quote(item.body) if item.quoted and item.body else item.body
    if cap is not None and len(body) > cap + _CUT_COST:
        more = len(body) - cap
        body = f"{body[:cap].rstrip()}…\n[{more:,} more characters: `zero why {item.id}`]"
    return "\n".join(filter(None, [item.heading, item.lead and quote(item.lead), body]))
