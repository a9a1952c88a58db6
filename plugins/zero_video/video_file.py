"""Opens a video file."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition

from zero_hub.api import InvalidInput

REORDERED = 16
"""How many frames can be stored after one that is shown later than they are."""
_TEXT_CODECS = ("ansi", "bintext", "xbin", "idf")  # FFmpeg will draw a text file as a film
PYAV_MAJOR = int(av.__version__.partition(".")[0])
"""15 is the last for macOS 13 on Apple Silicon, and 18 the last for Python 3.11."""
# Before 19, PyAV fails on a tag that is not UTF-8 unless it is told otherwise. Later ones read any
# tag, and refuse the option.
_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if PYAV_MAJOR < 19 else {}


@contextlib.contextmanager
def open_video(path: Path) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    try:
        # A playlist can name addresses, and looking at a file must not call them.
        container = av.open(
            f"file:{path}", "r", container_options={"protocol_whitelist": "file"}, **_TAGS
        )
    except av.FFmpegError as error:
        raise InvalidInput(
            f"{path.name} cannot be read as a video: {error.strerror}.",
            "Check that it is one. An MP4 or MOV whose recording never finished has no index, "
            "and cannot be read.",
        ) from None
    with container:
        streams = [
            stream
            for stream in container.streams.video
            if not stream.disposition & Disposition.attached_pic
            and not (stream.codec_context and stream.codec_context.name in _TEXT_CODECS)
        ]
        if not streams:
            sound = " It has only sound." if container.streams.audio else ""
            raise InvalidInput(f"{path.name} has no video in it.{sound}")
        best = container.streams.best("video")
        stream = next((each for each in streams if each is best), streams[0])
        if stream.codec_context is None:
            raise InvalidInput(
                f"There is no decoder for the video in {path.name}.", "Convert it to H.264."
            )
        yield container, stream


def ends_abruptly(path: Path, container: InputContainer) -> bool:
    """Whether a file stops short of where its format says, which FFmpeg reads without a word."""
    size, kind = path.stat().st_size, container.format.name.partition(",")[0]
    if kind == "mov" and PYAV_MAJOR >= 18:  # PyAV 15 does not show the index
        lasts = [index[len(index) - 1] for s in container.streams if len(index := s.index_entries)]
        return any(last.pos + last.size > size for last in lasts)
    with path.open("rb") as file:
        head = file.read(8)
        file.seek(max(size - 64, 0))
        tail = file.read(64)
    if kind == "avi":
        return int.from_bytes(head[4:], "little") + 8 > size
    if kind == "gif":
        return b"\0;" not in tail  # the last block's end, and the trailer
    return kind == "mpegts" and all(size % packet for packet in (188, 192, 204))
