"""Which frames become pictures. Frames and keyframes are given as sorted times."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise

from zero_video.options import TOLERANCE

_REACH = 0.4
"""How far a picture may move to a keyframe, as a share of the distance between pictures."""


def frame_at(frames: Sequence[float], time: float) -> float:
    """The frame that is on the screen at a time."""
    return frames[max(bisect_right(frames, time + TOLERANCE) - 1, 0)]


def spread(
    frames: Sequence[float],
    keyframes: Sequence[float],
    times: Sequence[float],
    span: tuple[float, float],
) -> list[float]:
    """A different frame for each of the evenly spaced `times`, as far as the span has that many."""
    start, end = span
    first = bisect_left(frames, frame_at(frames, start))
    inside = frames[first : bisect_right(frames, end + TOLERANCE)]
    if len(inside) <= len(times):
        return list(inside or frames[:1])
    moved = _nearer_keyframes(keyframes, times, (end - start) / len(times))
    chosen = {frame_at(inside, time) for time in moved}
    # Where the screen stood still, several times share a frame. Their pictures go to the frames
    # that are furthest from any other picture.
    while len(chosen) < len(times):
        chosen.add(_furthest_from_chosen(inside, sorted(chosen)))
    return sorted(chosen)


def _nearer_keyframes(
    keyframes: Sequence[float], times: Sequence[float], step: float
) -> list[float]:
    """Move each time to a keyframe within its reach, or else to where it needs less decoding."""
    reach = _REACH * step
    moved: list[float] = []
    for time in times:
        first, beyond = (bisect_left(keyframes, edge) for edge in (time - reach, time + reach))
        if first < beyond:
            moved.append(min(keyframes[first:beyond], key=lambda key: abs(key - time)))
        elif time != times[-1] and bisect_left(keyframes, time + step + reach) > beyond:
            # The next picture starts from a later keyframe, so decoding stops at this one.
            moved.append(max([time - reach, *(last + step / 2 for last in moved[-1:])]))
        else:
            moved.append(time)
    return moved


def _furthest_from_chosen(frames: Sequence[float], chosen: list[float]) -> float:
    options = [(chosen[0] - frames[0], frames[0]), (frames[-1] - chosen[-1], frames[-1])]
    for before, after in pairwise(chosen):
        middle = bisect_left(frames, (before + after) / 2)
        options += [(min(t - before, after - t), t) for t in frames[middle - 1 : middle + 1]]
    return max(options)[1]
