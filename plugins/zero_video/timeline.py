"""Where a video's frames and keyframes are, learnt from its packets without decoding any."""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import av
import av.logging
from av.container import InputContainer

from zero_video.media import ends_abruptly

WHOLE_READ_BYTES = 24 << 20
"""Of a larger file that has an index, only the end and the places of the pictures are read."""
_INDEXED = ("mov", "matroska")
_ONE_KEYFRAME = ("gif", "apng")  # each frame is drawn over the last, whatever its flags say


@dataclass(frozen=True, order=True)
class Keyframe:
    pts: int
    dts: int


class Timeline:
    """Frames are named by their timestamps. `seconds` gives the time that a player shows."""

    def __init__(self, path: Path, container: InputContainer, stream: av.VideoStream) -> None:
        self.frames: set[int] = set()
        self.keyframes: set[Keyframe] = set()
        self.cut_off = False
        self._container, self._stream = container, stream
        self._format = container.format.name.partition(",")[0]
        self._tick = float(stream.time_base or 1)
        self._rate = float(stream.guessed_rate or 25)
        self.counted = self._format == "avi" and bool(stream.codec_context.has_b_frames)
        """Whether its frames have no timestamps, so that the nth decoded is the nth of `frames`."""
        self._video_end = self._media_end = float("-inf")
        self._whole = False
        self._survey()
        first = min(self.frames, default=0) * self._tick
        start = first if container.start_time is None else container.start_time / av.time_base
        # Sound often starts a little before zero, which players do not show.
        self._origin = min(max(start, 0) if first >= 0 else first, first)
        self.cut_off |= ends_abruptly(path, container)
        end = self._video_end if self.cut_off else max(self._video_end, self._media_end)
        self.length = max(end - self._origin, 0)

    def seconds(self, pts: int) -> float:
        return pts * self._tick - self._origin

    def learn(self, times: Iterable[float]) -> None:
        """Make sure of the frames up to these times, and of the keyframes on both sides."""
        read_to = None
        for time in () if self._whole else sorted(times):
            pts = int((time + self._origin + 0.001) / self._tick)
            if read_to is not None and pts < read_to:
                continue
            with contextlib.suppress(av.FFmpegError):
                self._container.seek(pts, stream=self._stream)
                for packet in self._packets():
                    if packet.is_keyframe and (read_to := packet.pts or 0) > pts:
                        # Frames that are shown before a keyframe can be stored just after it.
                        read_to = min(p.pts or 0 for p in [packet, *islice(self._packets(), 16)])
                        break
                else:
                    return

    def _survey(self) -> None:
        container, stream = self._container, self._stream
        large = (container.size or 0) > WHOLE_READ_BYTES
        if large and self._format in _INDEXED and container.duration:
            with contextlib.suppress(av.FFmpegError):
                next(self._packets(), None)
                known = len(self.frames)
                container.seek(int(container.duration / av.time_base / self._tick), stream=stream)
                self._read_on()
                if len(self.frames) > known:
                    return
            container.seek(0, stream=stream)
        self._read_on()
        self._whole = True

    def _read_on(self) -> None:
        with _complaints() as complaints:
            for _ in self._packets():
                pass
        # The only sign from Matroska, which need not state a duration.
        self.cut_off |= any("ended prematurely" in message for _, _, message in complaints)

    def _packets(self) -> Iterator["av.Packet[Any]"]:
        """The video's packets from where the file stands, each noted as it goes by."""
        try:
            for packet in self._container.demux():
                if packet.size and packet.stream_index == self._stream.index:
                    self._note(packet)
                    yield packet
                elif packet.pts is not None and isinstance(packet.stream, av.AudioStream):
                    end = (packet.pts + (packet.duration or 0)) * float(packet.time_base)
                    self._media_end = max(self._media_end, end)
        except (av.FFmpegError, IndexError):  # the second is PyAV's, for a stream found late
            self.cut_off = True

    def _note(self, packet: "av.Packet[Any]") -> None:
        self.counted |= packet.pts is None and not self.frames
        pts = round(len(self.frames) / self._rate / self._tick) if self.counted else packet.pts
        if pts is None or packet.is_corrupt:
            self.cut_off |= packet.is_corrupt and self._format != "mpegts"
            return
        restarts = packet.is_keyframe and not (self.counted or self._format in _ONE_KEYFRAME)
        if restarts or not self.keyframes:
            self.keyframes.add(Keyframe(pts, pts if packet.dts is None else packet.dts))
        if not packet.is_discard:  # which is what trimming on a phone leaves before the start
            self.frames.add(pts)
            lasts = (packet.duration or 0) * self._tick or 1 / self._rate
            self._video_end = max(self._video_end, pts * self._tick + lasts)


@contextlib.contextmanager
def _complaints() -> Iterator[list[tuple[int, str, str]]]:
    av.logging.set_level(av.logging.ERROR)
    av.logging.set_skip_repeated(False)
    try:
        with av.logging.Capture() as messages:
            yield messages
    finally:
        av.logging.set_level(None)
