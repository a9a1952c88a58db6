"""Takes the pictures: plans them, shares them among threads, and reports."""

import asyncio
import contextlib
import os
import re
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from zero_hub.api import Caller, InvalidInput, Result, ZeroError, columns, one_line
from zero_video import choosing, pictures
from zero_video.decoding import Decoder, Stretch, stretches
from zero_video.media import open_video
from zero_video.request import Request, show_time
from zero_video.timeline import Timeline

_MOST_THREADS = 8
_STILL_SECONDS = 0.1


@dataclass(frozen=True)
class Shot:
    pts: int
    asked: float | None = None


@dataclass
class Work:
    """The pictures of one video, made by several threads."""

    video: Path
    timeline: Timeline
    pixel_aspect: float
    folder: Path
    saved: dict[int, Path] = field(default_factory=dict)
    stop: threading.Event = field(default_factory=threading.Event)

    async def run(self, wanted: set[int], progress: Callable[[int, int], None]) -> None:
        queue = stretches(self.timeline, wanted)
        cores = min(os.cpu_count() or 1, _MOST_THREADS)
        workers = min(cores, len(queue))
        # With few stretches some threads would end early, so their decoders share the cores too.
        each = cores if len(queue) < 3 * cores else 1
        shared = iter(queue)
        threads = asyncio.gather(
            *(asyncio.to_thread(self._work, shared, each) for _ in range(workers))
        )
        try:
            while not threads.done():
                progress(len(self.saved), len(wanted))
                await asyncio.wait([threads], timeout=0.1)
            threads.result()
        finally:
            self.stop.set()

    def _work(self, queue: Iterator[Stretch], threads: int) -> None:
        stem = re.sub(r"[^\w.-]+", "_", self.video.stem)[:40].strip("._-") or "video"
        with contextlib.closing(Decoder(self.video, self.timeline, threads, self.stop)) as decoder:
            for stretch in queue:
                for pts, frame in decoder.frames(stretch):
                    minutes, milliseconds = divmod(round(self.timeline.seconds(pts) * 1000), 60_000)
                    path = self.folder / f"{stem}-{minutes:03}m{milliseconds / 1000:06.3f}s.jpg"
                    pictures.save(frame, self.pixel_aspect, path)
                    self.saved[pts] = path
                if self.stop.is_set():
                    return


async def take(caller: Caller, typed: str, request: Request, out: str | None) -> Result:
    video = await caller.readable(typed)
    if not video.is_file():
        what = "is not a file" if video.exists() else "does not exist"
        raise InvalidInput(f"{one_line(typed, 300)} {what}.", "Give the path of a video.")
    with open_video(video) as (container, stream):
        timeline = Timeline(video, container, stream)
        if not timeline.frames:
            raise InvalidInput(f"{video.name} has no frame that can be read.")
        shots = _plan(request, timeline)
        pixel_aspect = float(stream.sample_aspect_ratio or 1)
    try:
        work = Work(video, timeline, pixel_aspect, _folder(caller, out))
        with _progress_bar(shown=caller.terminal) as progress:
            await work.run({shot.pts for shot in shots}, progress)
    except OSError as error:
        raise ZeroError(
            f"Cannot save pictures in {error.filename or out or 'a temporary folder'}: "
            f"{error.strerror or error}.",
            "Name another folder with --out.",
        ) from None
    if not work.saved:
        raise InvalidInput(
            f"No frame of {video.name} can be decoded there.",
            "It is damaged, or of a kind that cannot be read, such as animated WebP.",
        )
    return _report(request, work, shots)


def _plan(request: Request, timeline: Timeline) -> list[Shot]:
    times = request.times(timeline.length, cut_off=timeline.cut_off)
    span = request.span(timeline.length)
    timeline.learn(times if request.exact else [*span, *times])
    stamps = {timeline.seconds(pts): pts for pts in timeline.frames}
    frames = sorted(stamps)
    if request.exact:
        return [Shot(stamps[choosing.showing(frames, time)], time) for time in times]
    keys = sorted(timeline.seconds(k.pts) for k in timeline.keyframes if k.pts in timeline.frames)
    return [Shot(stamps[time]) for time in choosing.spread(frames, keys, times, span)]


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


def _report(request: Request, work: Work, shots: list[Shot]) -> Result:
    timeline, name = work.timeline, work.video.name
    taken = [shot for shot in shots if shot.pts in work.saved]
    rows, data = [], []
    for shot in taken:
        time, path = timeline.seconds(shot.pts), work.saved[shot.pts]
        data.append({"path": path, "time": round(time, 3), "asked": shot.asked})
        stood = shot.asked is not None and shot.asked - time > _STILL_SECONDS
        note = f"(still on screen at {show_time(shot.asked or 0)})" if stood else ""
        rows.append([show_time(time), str(path), note])
    warnings = []
    if timeline.cut_off:
        left_out = len(request.at) - len(shots)
        warnings.append(
            f"{name} is cut off: it can be read up to {show_time(timeline.length)}."
            + f" {left_out} of the times asked for came after that." * (left_out > 0)
        )
    if damaged := [show_time(timeline.seconds(s.pts)) for s in shots if s.pts not in work.saved]:
        warnings.append(f"{name} cannot be decoded at {one_line(', '.join(damaged))}.")
    if not request.exact and len(shots) < request.count:
        warnings.append(f"There are fewer frames than the {request.count} asked for: this is all.")
    facts = {"duration": round(timeline.length, 3), "cutOff": timeline.cut_off}
    return Result(
        {"file": work.video, **facts, "folder": work.folder, "pictures": data},
        columns(rows),
        warnings=warnings,
    )
