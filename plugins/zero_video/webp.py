"""Animated WebP, which FFmpeg cannot decode and Pillow can."""

import contextlib
import io
import struct
import threading
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

import av
from PIL import Image

from zero_video.decoder import Decoded
from zero_video.timeline import FrameGroup, Keyframe, Timeline

_ANIMATED = 0x02


def is_animated(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(21).ljust(21, b"\0")
    return (head[:4], head[8:16]) == (b"RIFF", b"WEBPVP8X") and bool(head[20] & _ANIMATED)


class WebpAnimation:
    """Its timestamps are milliseconds, and each frame is drawn over the last."""

    def __init__(self, path: Path) -> None:
        data = path.read_bytes()
        chunks = list(_chunks(data))
        *self._starts, length = accumulate(
            (_duration(chunk) for chunk in chunks if chunk[:4] == b"ANMF"), initial=0
        )
        # Pillow reads nothing of a cut-off file, so it is given the chunks that are whole.
        body = b"".join([b"WEBP", *chunks])
        self._whole = b"RIFF" + struct.pack("<I", len(body)) + body
        cut_off = len(body) < int.from_bytes(data[4:8], "little")
        self.timeline = Timeline(set(self._starts), [Keyframe(0, 0)], 0.001, length / 1000, cut_off)

    def frames(self, group: FrameGroup, stop: threading.Event) -> Decoded:
        """Yield the group's frames that come before any damage."""
        unreadable = contextlib.suppress(OSError, EOFError, Image.DecompressionBombError)
        with unreadable, Image.open(io.BytesIO(self._whole), formats=["WEBP"]) as picture:
            for pts in group.wanted:
                if stop.is_set():
                    return
                picture.seek(self._starts.index(pts))
                yield pts, av.VideoFrame.from_image(picture)  # type: ignore[no-untyped-call]


def _chunks(data: bytes) -> Iterator[bytes]:
    """Each is a name, a size, and that many bytes padded to an even number."""
    start = 12
    while start + 8 <= len(data):
        size = int.from_bytes(data[start + 4 : start + 8], "little")
        end = start + 8 + size + size % 2
        if end > len(data) or not data[start : start + 1].isalpha():
            return
        yield data[start:end]
        start = end


def _duration(frame: bytes) -> int:
    stated = int.from_bytes(frame[20:23], "little")
    return stated if stated > 10 else 100  # as browsers show it
