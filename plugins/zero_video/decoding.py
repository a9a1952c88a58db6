"""Decodes chosen frames, and as few others as the codec allows."""

import contextlib
import threading
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, dropwhile, groupby, takewhile
from pathlib import Path
from typing import Any

import av

from zero_video.media import open_video
from zero_video.timeline import Keyframe, Timeline

Decoded = Iterator[tuple[int, av.VideoFrame]]
_REORDERED = 16
"""How many frames can be stored after one that is shown later than they are."""


@dataclass(frozen=True)
class Stretch:
    """The wanted frames that are decoded from one keyframe."""

    keyframe: Keyframe
    wanted: tuple[int, ...]


def stretches(timeline: Timeline, wanted: Iterable[int]) -> list[Stretch]:
    """The longest first, so that threads which share them end together."""
    keys = sorted(timeline.keyframes)

    def before(pts: int) -> Keyframe:
        return keys[max(bisect_right(keys, pts, key=lambda key: key.pts) - 1, 0)]

    found = [Stretch(key, tuple(frames)) for key, frames in groupby(sorted(set(wanted)), before)]
    return sorted(found, key=lambda each: each.keyframe.pts - each.wanted[-1])


class Decoder:
    """One thread's own opening of a file."""

    def __init__(self, path: Path, timeline: Timeline, threads: int, stop: threading.Event) -> None:
        self._path, self._timeline, self._threads, self._stop = path, timeline, threads, stop
        self._open = contextlib.ExitStack()
        self._reopen()

    def close(self) -> None:
        self._open.close()

    def frames(self, stretch: Stretch) -> Decoded:
        """Those of the stretch's frames that can be decoded."""
        left = set(stretch.wanted)
        if self._timeline.counted:
            named = zip(sorted(self._timeline.frames), self._decode(self._packets()), strict=False)
            for pts, frame in takewhile(lambda each: each[0] <= stretch.wanted[-1], named):
                if pts in left:
                    yield pts, frame
            return
        # A stream can be wrong about what nothing refers to, so what fails is tried in full.
        for skipping in (True, False):
            if left:
                packets = self._needed(self._from(stretch.keyframe), set(left), skipping=skipping)
                for frame in self._decode(packets):
                    if frame.pts in left and not (skipping and frame.is_corrupt):
                        left.remove(frame.pts)
                        yield frame.pts, frame

    def _reopen(self) -> None:
        self.close()
        self._container, self._stream = self._open.enter_context(open_video(self._path))
        self._codec = self._stream.codec_context
        self._codec.thread_count = self._threads
        self._codec.thread_type = "AUTO"
        self._codec.open()  # now, since dav1d reads `skip_frame` once, as it opens

    def _packets(self) -> Iterator["av.Packet[Any]"]:
        with contextlib.suppress(av.FFmpegError, IndexError):
            for packet in self._container.demux(self._stream):
                if self._stop.is_set():
                    return
                if packet.size:
                    yield packet

    def _from(self, key: Keyframe) -> Iterator["av.Packet[Any]"]:
        """The packets from a keyframe on. Formats seek by different stamps, and some roughly."""
        second = round(1 / (self._stream.time_base or 1))
        # An MPEG program stream stamps only some frames, and after a seek the rest come out wrong.
        from_start = key == min(self._timeline.keyframes) or self._container.format.name == "mpeg"
        for stamp in () if from_start else (key.pts, key.dts, key.dts - 10 * second):
            with contextlib.suppress(av.FFmpegError):
                self._container.seek(stamp, stream=self._stream)
                packets = self._packets()
                for packet in packets:
                    if packet.pts == key.pts:
                        return chain([packet], packets)
                    if packet.pts is not None and packet.pts > key.pts:
                        break
        self._reopen()
        return dropwhile(lambda packet: packet.pts != key.pts, self._packets())

    def _needed(
        self, packets: Iterator["av.Packet[Any]"], left: set[int], *, skipping: bool
    ) -> Iterator["av.Packet[Any]"]:
        last, beyond = max(left), 0
        for packet in packets:
            wanted = packet.pts in left
            self._codec.skip_frame = "NONREF" if skipping and not wanted else "DEFAULT"
            yield packet
            left -= {packet.pts}
            beyond += (packet.pts or 0) > last
            if (skipping and not left) or beyond > _REORDERED:
                return

    def _decode(self, packets: Iterator["av.Packet[Any]"]) -> Iterator[av.VideoFrame]:
        for packet in chain(packets, [None]):  # None has the decoder give up what it holds
            with contextlib.suppress(av.FFmpegError):
                yield from self._codec.decode(packet)
        self._codec.flush_buffers()
