"""Opens a video file."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from zero_hub.api import InvalidInput

_TEXT_CODECS = ("ansi", "bintext", "xbin", "idf")  # FFmpeg will draw a text file as a film


@contextlib.contextmanager
def open_video(path: Path) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    try:
        # A playlist can name addresses, and looking at a file must not call them.
        container = av.open(
            f"file:{path}", options={"protocol_whitelist": "file"}, metadata_errors="replace"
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
