"""Decodes chosen frames, and as few others as the codec allows."""

import contextlib
import threading
from collections.abc import Iterator
from itertools import chain, dropwhile
from pathlib import Path
from typing import Any

import av
import av.logging

from zero_video.timeline import FrameGroup, Keyframe, Timeline
from zero_video.video_file import REORDERED, open_video

Decoded = Iterator[tuple[int, av.VideoFrame]]
Packets = Iterator["av.Packet[Any]"]
_ONLY_LOG_DAMAGE = ("gif", "mjpeg")


class FrameDecoder:
    """Each thread has its own decoder, which opens the file for itself."""

    def __init__(self, path: Path, timeline: Timeline, threads: int, stop: threading.Event) -> None:
        self._path, self._timeline, self._threads, self._stop = path, timeline, threads, stop
        self._open = contextlib.ExitStack()
        self._strict = True
        self._reopen()

    def close(self) -> None:
        self._open.close()

    def frames(self, group: FrameGroup, doubtful: set[int]) -> Decoded:
        """Yield the group's frames that can be decoded. If one comes twice, keep the last.

        Frames that are drawn from damaged data are added to `doubtful`.
        """
        key, left = group.keyframe, set(group.wanted)
        # A stream can be wrong about what nothing refers to, so what fails is tried in full. And
        # one that is made for live use renews the picture bit by bit, so it needs an earlier start.
        tries = [(key, True), (key, False), (self._timeline.keyframe_of(key.pts - 1), False)]
        for start, skipping in [(key, False)] if self._timeline.counted else dict.fromkeys(tries):
            if left:
                yield from self._try(start, left, strict=True, skipping=skipping)
        if left:
            doubtful.update(left)
            yield from self._try(key, left, strict=False, skipping=False)

    def _try(self, key: Keyframe, left: set[int], *, strict: bool, skipping: bool) -> Decoded:
        """Takes out of `left` the frames that were decoded before any sign of damage.

        A `strict` decoder reports what another would hide, but it may then give no picture.
        """
        if strict != self._strict:
            self._strict = strict
            self._reopen()
        if self._timeline.counted:
            yield from self._count(key, left)
            return
        fed: list[int | None] = []
        came: set[int] = set()
        tainted: list[int | None] = []
        for packet in chain(self._needed(key, set(left), skipping=skipping), [None]):
            fed += [packet.pts] if packet else []
            frames, failed = self._decode(packet)
            if failed:
                tainted += fed[-self._codec.thread_count :]  # each thread delays the news
            for frame in frames:
                if frame.is_corrupt and frame.pts in fed:
                    # In this order, since a frame can be drawn from one that is shown after it.
                    tainted += fed[fed.index(frame.pts) :]
                if frame.pts in left:
                    came.add(frame.pts)
                    yield frame.pts, frame
            if strict and tainted:
                break
        self._codec.flush_buffers()
        left -= came.difference(tainted)

    def _count(self, key: Keyframe, left: set[int]) -> Decoded:
        names = iter(sorted(self._timeline.frames))
        for packet in chain(self._from(key), [None]):
            frames, failed = self._decode(packet)
            if not left or (self._strict and (failed or any(f.is_corrupt for f in frames))):
                return
            for frame, pts in zip(frames, names, strict=False):
                if pts in left:
                    left.remove(pts)
                    yield pts, frame

    def _decode(self, packet: "av.Packet[Any] | None") -> tuple[list[av.VideoFrame], bool]:
        """The frames that are ready, and whether anything failed. None asks for the last ones."""
        with av.logging.Capture() as logged:
            try:
                return self._codec.decode(packet), bool(logged) and self._only_logs
            except av.FFmpegError:
                return [], True

    def _reopen(self) -> None:
        self.close()
        self._container, self._stream = self._open.enter_context(open_video(self._path))
        self._unread = True
        self._codec = self._stream.codec_context
        self._codec.thread_count = self._threads
        self._codec.thread_type = "AUTO"
        # H.264 marks the frames that it has patched up, and these would fail a sound open GOP.
        if self._strict and self._codec.name != "h264":
            self._codec.options = {"err_detect": "crccheck+bitstream+buffer+explode"}
        self._only_logs = self._codec.name in _ONLY_LOG_DAMAGE
        if self._only_logs:
            av.logging.set_level(av.logging.ERROR)  # not for all, as it slows a decoder's threads
        with contextlib.suppress(av.FFmpegError):  # each packet then fails, as damage does
            self._codec.open()  # now, since dav1d reads `skip_frame` once, as it opens

    def _packets(self) -> Packets:
        self._unread = False
        with contextlib.suppress(av.FFmpegError, IndexError):
            for packet in self._container.demux(self._stream):
                if self._stop.is_set():
                    return
                if packet.size:
                    yield packet

    def _from(self, key: Keyframe) -> Packets:
        """The packets from a keyframe on. Formats seek by different stamps, and some roughly."""
        second = round(1 / (self._stream.time_base or 1))
        # An MPEG program stream stamps only some frames, and after a seek the rest come out wrong.
        from_start = key == self._timeline.keyframes[0] or self._container.format.name == "mpeg"
        for stamp in () if from_start else (key.pts, key.dts, key.dts - 10 * second):
            self._unread = False
            with contextlib.suppress(av.FFmpegError):
                self._container.seek(stamp, stream=self._stream)
                packets = self._packets()
                for packet in packets:
                    if packet.pts == key.pts:
                        return chain([packet], packets)
                    if packet.pts is not None and packet.pts > key.pts:
                        break
        if not self._unread:
            self._reopen()
        if self._timeline.counted:
            return self._packets()
        return dropwhile(lambda packet: packet.pts != key.pts, self._packets())

    def _needed(self, key: Keyframe, left: set[int], *, skipping: bool) -> Packets:
        last, beyond = max(left), 0
        for packet in self._from(key):
            wanted = packet.pts in left
            self._codec.skip_frame = "NONREF" if skipping and not wanted else "DEFAULT"
            yield packet
            left -= {packet.pts}
            beyond += (packet.pts or 0) > last
            if (skipping and not left) or beyond > REORDERED:
                return
