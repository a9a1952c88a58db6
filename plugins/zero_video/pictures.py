"""Saves a frame as a picture: upright, with square pixels, and sized for a model to read."""

import struct
from pathlib import Path
from typing import Any

import av
from av.sidedata.sidedata import Type
from av.video.reformatter import VideoReformatter
from PIL import Image

from zero_video.tone_mapping import HLG, PQ, tone_map
from zero_video.video_file import PYAV_MAJOR

LONGEST_SIDE = 1568
"""Models scale a larger picture down, so more would only cost time."""
_QUALITY = 88
_ONE_THREAD: dict[str, Any] = {"threads": 1} if PYAV_MAJOR >= 18 else {}
# By the signs of a, b, c and d in the display matrix, which takes (x, y) to (ax + cy, bx + dy).
_ORIENTATIONS: dict[tuple[int, ...], Image.Transpose] = {
    (0, -1, 1, 0): Image.Transpose.ROTATE_90,
    (-1, 0, 0, -1): Image.Transpose.ROTATE_180,
    (0, 1, -1, 0): Image.Transpose.ROTATE_270,
    (-1, 0, 0, 1): Image.Transpose.FLIP_LEFT_RIGHT,
    (1, 0, 0, -1): Image.Transpose.FLIP_TOP_BOTTOM,
    (0, 1, 1, 0): Image.Transpose.TRANSPOSE,
    (0, -1, -1, 0): Image.Transpose.TRANSVERSE,
}


def save(frame: av.VideoFrame, pixel_aspect: float, path: Path, scaler: VideoReformatter) -> None:
    width, height = frame.width * pixel_aspect, frame.height
    scale = min(LONGEST_SIDE / max(width, height), 1)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    # With the fourth byte, Pillow uses the pixels where they lie.
    plane = scaler.reformat(frame, *size, "rgb0", **_ONE_THREAD).planes[0]
    picture = Image.frombuffer("RGBX", size, memoryview(plane), "raw", "RGBX", plane.line_size, 1)  # type: ignore[arg-type]
    if PYAV_MAJOR >= 18 and frame.color_trc in (PQ, HLG):
        picture = picture.convert("RGB").filter(tone_map(frame.color_trc))
    turn = _orientation(frame)
    (picture if turn is None else picture.transpose(turn)).save(path, quality=_QUALITY)


def _orientation(frame: av.VideoFrame) -> Image.Transpose | None:
    matrix = frame.side_data.get(Type.DISPLAYMATRIX)
    if matrix is None:
        return None
    a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
    return _ORIENTATIONS.get(tuple((each > 0) - (each < 0) for each in (a, b, c, d)))
