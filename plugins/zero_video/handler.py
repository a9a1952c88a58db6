"""Runs `zero video`: plans the pictures, has them extracted, and prints the result."""

import contextlib
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from zero_hub.api import Caller, InvalidInput, Result, ZeroError, columns, one_line
from zero_video import webp
from zero_video.extractor import FrameExtractor
from zero_video.frame_selection import frame_at, spread
from zero_video.options import VideoOptions, show_time
from zero_video.probe import read_timeline
from zero_video.timeline import Timeline

_STILL_SECONDS = 0.1


class Shot(NamedTuple):
    pts: int
    asked: float | None = None


async def extract_pictures(
    caller: Caller, typed: str, options: VideoOptions, out: str | None
) -> Result:
    video = await caller.readable(typed)
    if not video.is_file():
        what = "is not a file" if video.exists() else "does not exist"
        raise InvalidInput(f"{one_line(typed, 300)} {what}.", "Give the path of a video.")
    animation = webp.WebpAnimation(video) if webp.is_animated(video) else None
    timeline = animation.timeline if animation else read_timeline(video, options)
    if not timeline.frames:
        raise InvalidInput(f"{video.name} has no frame that can be read.")
    shots = _plan(options, timeline)
    try:
        extractor = FrameExtractor(video, timeline, animation, _folder(caller, out))
        with _progress_bar(shown=caller.terminal) as progress:
            await extractor.run({shot.pts for shot in shots}, progress)
    except OSError as error:
        raise ZeroError(
            f"Cannot save pictures in {error.filename or out or 'a temporary folder'}: "
            f"{error.strerror or error}.",
            "Name another folder with --out.",
        ) from None
    if not extractor.saved:
        raise InvalidInput(
            f"No frame of {video.name} can be decoded there.",
            "It is damaged, or of a kind that cannot be read. Try other times, or convert it.",
        )
    return _report(options, extractor, shots)


def _plan(options: VideoOptions, timeline: Timeline) -> list[Shot]:
    times = options.times(timeline.length, cut_off=timeline.cut_off)
    stamps = {timeline.seconds(pts): pts for pts in timeline.frames}
    frames = sorted(stamps)
    if options.exact:
        return [Shot(stamps[frame_at(frames, time)], time) for time in times]
    keys = [timeline.seconds(key.pts) for key in timeline.keyframes if key.pts in timeline.frames]
    chosen = spread(frames, keys, times, options.span(timeline.length))
    return [Shot(stamps[time]) for time in chosen]


def _folder(caller: Caller, out: str | None) -> Path:
    if out is None:
        return Path(tempfile.mkdtemp(prefix="zero-video-", dir=caller.env.get("TMPDIR") or None))
    caller.path(out).mkdir(parents=True, exist_ok=True)
    return caller.path(out)


@contextlib.contextmanager
def _progress_bar(*, shown: bool) -> Iterator[Callable[[int, int], None]]:
    def draw(text: str) -> None:
        if shown:
            print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)

    try:
        yield lambda done, total: draw(
            f"[{'#' * (20 * done // total):<20}] {done}/{total} pictures"
        )
    finally:
        draw("")


def _report(options: VideoOptions, extractor: FrameExtractor, shots: list[Shot]) -> Result:
    timeline = extractor.timeline
    rows, data = [], []
    for shot in (each for each in shots if each.pts in extractor.saved):
        time, path = timeline.seconds(shot.pts), extractor.saved[shot.pts]
        damaged = extractor.is_doubtful(shot.pts)
        data.append({"path": path, "time": round(time, 3), "asked": shot.asked, "damaged": damaged})
        note = ""
        if damaged:
            note = "(damaged: it may be wrong)"
        elif shot.asked is not None and shot.asked - time > _STILL_SECONDS:
            note = f"(still on screen at {show_time(shot.asked)})"
        rows.append([show_time(time), str(path), note])
    facts = {"duration": round(timeline.length, 3), "cutOff": timeline.cut_off}
    return Result(
        {"file": extractor.video, **facts, "folder": extractor.folder, "pictures": data},
        columns(rows),
        warnings=list(_warnings(options, extractor, shots)),
    )


def _warnings(options: VideoOptions, extractor: FrameExtractor, shots: list[Shot]) -> Iterator[str]:
    timeline, name = extractor.timeline, extractor.video.name

    def times(stamps: Iterable[int]) -> str:
        return one_line(", ".join(show_time(max(timeline.seconds(s), 0)) for s in sorted(stamps)))

    if timeline.cut_off:
        left_out = len(options.at) - len(shots)
        after = f" {left_out} of the times asked for came after that." if left_out > 0 else ""
        yield f"{name} is cut off: it can be read up to {show_time(timeline.length)}.{after}"
    elif timeline.damaged_ranges:
        starts = times({each.first for each in timeline.damaged_ranges})
        yield f"{name} is damaged: frames may be missing after {starts}."
    if doubtful := times(filter(extractor.is_doubtful, extractor.saved)):
        yield f"{name} is damaged, so its pictures at {doubtful} may be wrong."
    if missing := times({shot.pts for shot in shots} - set(extractor.saved)):
        yield f"{name} cannot be decoded at {missing}."
    if not options.exact and len(shots) < options.count:
        yield f"There are fewer frames than the {options.count} asked for: this is all."
