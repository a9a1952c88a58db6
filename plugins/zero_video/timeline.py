"""Where a video's frames and keyframes are. Everything here is pure."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple


class Keyframe(NamedTuple):
    pts: int
    dts: int


class DamagedRange(NamedTuple):
    """Where some of a file is unreadable. Frames are stored out of order, so it is a range."""

    first: int
    last: int


class FrameGroup(NamedTuple):
    """The wanted frames that are decoded from one keyframe."""

    keyframe: Keyframe
    wanted: tuple[int, ...]

    @property
    def ticks(self) -> int:
        return self.wanted[-1] - self.keyframe.pts


@dataclass(frozen=True)
class Timeline:
    """Frames are named by their timestamps. `seconds` gives the time that a player shows."""

    frames: Set[int]
    keyframes: Sequence[Keyframe]
    """In order."""
    tick: float
    length: float
    cut_off: bool
    origin: float = 0
    pixel_aspect: float = 1
    counted: bool = False
    """Whether its frames have no timestamps, so that the nth decoded is the nth of `frames`."""
    damaged_ranges: Set[DamagedRange] = frozenset()

    def seconds(self, pts: int) -> float:
        return pts * self.tick - self.origin

    def groups(self, wanted: Iterable[int]) -> list[FrameGroup]:
        """The longest first, so that threads which share them end together."""
        grouped = groupby(sorted(set(wanted)), self.keyframe_of)
        found = [FrameGroup(key, tuple(frames)) for key, frames in grouped]
        return sorted(found, key=lambda each: -each.ticks)

    def follows_damage(self, pts: int) -> bool:
        """Whether this frame may stand in for lost ones, or be drawn from them."""
        key = self.keyframe_of(pts)
        return any(each.first <= pts and key.pts <= each.last for each in self.damaged_ranges)

    def keyframe_of(self, pts: int) -> Keyframe:
        after = bisect_right(self.keyframes, pts, key=lambda key: key.pts)
        return self.keyframes[max(after - 1, 0)]
