"""Learns a video's timeline from its packets, without decoding any."""

import contextlib
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import av
import av.logging
from av.container import InputContainer

from zero_video.options import VideoOptions
from zero_video.timeline import DamagedRange, Keyframe, Timeline
from zero_video.video_file import REORDERED, ends_abruptly, open_video

WHOLE_READ_BYTES = 24 << 20
"""Of a larger file that has an index, only the end and the places of the pictures are read."""
_INDEXED = ("mov", "matroska")
_ONE_KEYFRAME = ("gif", "apng")  # each frame is drawn over the last, whatever its flags say

LogMessages = list[tuple[int, str, str]]


def read_timeline(path: Path, options: VideoOptions) -> Timeline:
    """The timeline has the frames around the requested pictures, and may lack the others."""
    with open_video(path) as (container, stream), _capture_log() as logged:
        reader = _PacketReader(path, container, stream, logged)
        whole = reader.find_both_ends()
        outline = reader.timeline()
        if whole or not outline.frames:
            return outline
        times = options.times(outline.length, cut_off=outline.cut_off)
        if not options.exact:
            times += options.span(outline.length)
        reader.look_around(int((time + outline.origin + 0.001) / outline.tick) for time in times)
        return reader.timeline()


class _PacketReader:
    def __init__(
        self, path: Path, container: InputContainer, stream: av.VideoStream, logged: LogMessages
    ) -> None:
        self._container, self._stream, self._logged = container, stream, logged
        self._path = path
        self._format = container.format.name.partition(",")[0]
        self._tick = float(stream.time_base or 1)
        self._rate = float(stream.guessed_rate or 25)
        self._counted = self._format == "avi" and bool(stream.codec_context.has_b_frames)
        self._frames: set[int] = set()
        self._keyframes: set[Keyframe] = set()
        self._damaged_ranges: set[DamagedRange] = set()
        self._cut_off = False
        self._video_end = self._sound_end = float("-inf")

    def timeline(self) -> Timeline:
        first = min(self._frames, default=0) * self._tick
        stated = self._container.start_time
        start = first if stated is None else stated / av.time_base
        # Sound often starts a little before zero, which players do not show.
        origin = min(max(start, 0), first)
        cut_off = self._cut_off or ends_abruptly(self._path, self._container)
        end = self._video_end if cut_off else max(self._video_end, self._sound_end)
        return Timeline(
            frozenset(self._frames),
            sorted(self._keyframes),
            self._tick,
            max(end - origin, 0),
            cut_off,
            origin,
            float(self._stream.sample_aspect_ratio or 1),
            self._counted,
            frozenset(self._damaged_ranges),
        )

    def find_both_ends(self) -> bool:
        """Read the video's start and end. Return whether that meant reading the whole file."""
        container, stream = self._container, self._stream
        large = (container.size or 0) > WHOLE_READ_BYTES
        if large and self._format in _INDEXED and container.duration:
            with contextlib.suppress(av.FFmpegError):
                next(self._packets(), None)
                known = len(self._frames)
                container.seek(int(container.duration / av.time_base / self._tick), stream=stream)
                self._read_on()
                if len(self._frames) > known:
                    return False
            container.seek(0, stream=stream)
        self._read_on()
        return True

    def look_around(self, stamps: Iterable[int]) -> None:
        """Read the frames up to each of these timestamps, and the keyframes on both sides."""
        read_to = None
        for pts in sorted(stamps):
            if read_to is not None and pts < read_to:
                continue
            with contextlib.suppress(av.FFmpegError):
                self._container.seek(pts, stream=self._stream)
                packets = self._packets()
                keyframe = next((p for p in packets if p.is_keyframe and (p.pts or 0) > pts), None)
                if keyframe is None:
                    return
                # Frames that are shown before a keyframe can be stored just after it.
                read_to = min(p.pts or 0 for p in [keyframe, *islice(packets, REORDERED)])

    def _read_on(self) -> None:
        for _ in self._packets():
            pass

    def _packets(self) -> Iterator["av.Packet[Any]"]:
        """The video's packets from where the file stands, each noted as it goes by."""
        here: DamagedRange | None = None
        try:
            for packet in self._container.demux():
                video = packet.size and packet.stream_index == self._stream.index
                if (self._logged_damage() or (video and packet.is_corrupt)) and here:
                    self._damaged_ranges.add(here)
                if video:
                    if (pts := self._note(packet)) is not None:
                        decoded = pts if packet.dts is None or self._counted else packet.dts
                        here = DamagedRange(decoded, max(pts, here.last) if here else pts)
                    yield packet
                elif packet.pts is not None and isinstance(packet.stream, av.AudioStream):
                    end = (packet.pts + (packet.duration or 0)) * float(packet.time_base)
                    self._sound_end = max(self._sound_end, end)
        except (av.FFmpegError, IndexError):  # the second is PyAV's, for a stream found late
            self._cut_off = True

    def _logged_damage(self) -> bool:
        """Whether FFmpeg passed over some of the file just now. Only its log tells."""
        said = [text for _, who, text in self._logged if who == self._container.format.name]
        self._logged.clear()
        # The only sign of a cut from Matroska, which need not state a duration.
        ended = any("ended prematurely" in text for text in said)
        self._cut_off |= ended
        return bool(said) and not ended

    def _note(self, packet: "av.Packet[Any]") -> int | None:
        self._counted |= packet.pts is None and not self._frames
        pts = round(len(self._frames) / self._rate / self._tick) if self._counted else packet.pts
        if pts is None or packet.is_corrupt:
            self._cut_off |= packet.is_corrupt and self._format != "mpegts"
            return None
        restarts = packet.is_keyframe and not (self._counted or self._format in _ONE_KEYFRAME)
        if restarts or not self._keyframes:
            self._keyframes.add(Keyframe(pts, pts if packet.dts is None else packet.dts))
        if not packet.is_discard:  # which is what trimming on a phone leaves before the start
            self._frames.add(pts)
            lasts = (packet.duration or 0) * self._tick or 1 / self._rate
            self._video_end = max(self._video_end, pts * self._tick + lasts)
        return pts


@contextlib.contextmanager
def _capture_log() -> Iterator[LogMessages]:
    av.logging.set_level(av.logging.ERROR)
    av.logging.set_skip_repeated(False)
    try:
        with av.logging.Capture() as messages:
            yield messages
    finally:
        av.logging.set_level(None)
