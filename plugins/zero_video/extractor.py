"""Makes the pictures of one video, on several threads."""

import asyncio
import contextlib
import os
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from av.video.reformatter import VideoReformatter

from zero_video import pictures
from zero_video.decoder import Decoded, FrameDecoder
from zero_video.timeline import FrameGroup, Timeline
from zero_video.webp import WebpAnimation

_MOST_THREADS = 8
_SHARING_COST = 1.15
"""How much more work it is for several threads to decode one group of frames."""


@dataclass
class FrameExtractor:
    video: Path
    timeline: Timeline
    animation: WebpAnimation | None
    folder: Path
    saved: dict[int, Path] = field(default_factory=dict)
    _doubtful: set[int] = field(default_factory=set)
    _stop: threading.Event = field(default_factory=threading.Event)

    async def run(self, wanted: set[int], progress: Callable[[int, int], None]) -> None:
        groups = self.timeline.groups(wanted)
        cores = min(os.cpu_count() or 1, _MOST_THREADS)
        each = 1 if _fills_all_cores(groups, cores) else cores
        queue = iter(groups)
        workers = (asyncio.to_thread(self._work, queue, each) for _ in groups[:cores])
        threads = asyncio.gather(*workers)
        try:
            while not threads.done():
                progress(len(self.saved), len(wanted))
                await asyncio.wait([threads], timeout=0.1)
            threads.result()
        finally:
            self._stop.set()

    def is_doubtful(self, pts: int) -> bool:
        return pts in self._doubtful or self.timeline.follows_damage(pts)

    def _work(self, queue: Iterator[FrameGroup], threads: int) -> None:
        stem = re.sub(r"[^\w.-]+", "_", self.video.stem)[:40].strip("._-") or "video"
        scaler = VideoReformatter()
        for pts, frame in self._frames(queue, threads):
            minutes, milliseconds = divmod(round(self.timeline.seconds(pts) * 1000), 60_000)
            path = self.folder / f"{stem}-{minutes:03}m{milliseconds / 1000:06.3f}s.jpg"
            pictures.save(frame, self.timeline.pixel_aspect, path, scaler)
            self.saved[pts] = path

    def _frames(self, queue: Iterator[FrameGroup], threads: int) -> Decoded:
        if self.animation:
            yield from self.animation.frames(next(queue), self._stop)
            return
        decoder = FrameDecoder(self.video, self.timeline, threads, self._stop)
        with contextlib.closing(decoder):
            for group in queue:
                yield from decoder.frames(group, self._doubtful)
                if self._stop.is_set():
                    return


def _fills_all_cores(groups: Sequence[FrameGroup], cores: int) -> bool:
    """Whether every core stays busy to about the end if each group is decoded on one core."""
    loads = [0] * cores
    for group in groups:
        loads[loads.index(min(loads))] += group.ticks
    return max(loads) <= _SHARING_COST * sum(loads) / cores
