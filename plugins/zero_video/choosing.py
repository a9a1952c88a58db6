"""Which frames become pictures. Frames and keyframes are given as sorted times."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise

from zero_video.request import SLACK

_REACH = 0.4
"""How far a picture may move to a keyframe, as a share of the distance between pictures."""


def showing(frames: Sequence[float], time: float) -> float:
    """The frame that is on the screen at a time."""
    return frames[max(bisect_right(frames, time + SLACK) - 1, 0)]


def spread(
    frames: Sequence[float],
    keyframes: Sequence[float],
    times: Sequence[float],
    span: tuple[float, float],
) -> list[float]:
    """A different frame for each of the evenly spaced `times`, as far as the span has that many."""
    start, end = span
    inside = frames[bisect_left(frames, showing(frames, start)) : bisect_right(frames, end + SLACK)]
    if len(inside) <= len(times):
        return list(inside or frames[:1])
    reach = _REACH * (end - start) / len(times)
    chosen = set()
    for time in times:
        near = keyframes[
            bisect_left(keyframes, time - reach) : bisect_left(keyframes, time + reach)
        ]
        chosen.add(min(near, key=lambda key: abs(key - time), default=showing(inside, time)))
    # Where the screen stood still, several times share a frame. Their pictures go to the frames
    # that are furthest from any other picture.
    while len(chosen) < len(times):
        chosen.add(_loneliest(inside, sorted(chosen)))
    return sorted(chosen)


def _loneliest(frames: Sequence[float], chosen: list[float]) -> float:
    options = [(chosen[0] - frames[0], frames[0]), (frames[-1] - chosen[-1], frames[-1])]
    for before, after in pairwise(chosen):
        middle = bisect_left(frames, (before + after) / 2)
        options += [(min(t - before, after - t), t) for t in frames[middle - 1 : middle + 1]]
    return max(options)[1]
