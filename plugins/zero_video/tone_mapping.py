"""Turns HDR colours into those of an ordinary picture. Left as they are, they look pale.

FFmpeg 8 can do this too, but takes seconds to start. The constants are those of ITU-R BT.2100.
"""

import functools
import math

from PIL.ImageFilter import Color3DLUT

PQ, HLG = 16, 18  # FFmpeg's numbers for the two transfer functions
_WHITE_NITS = 203
_KNEE = 0.8  # brighter than this share of white, highlights are compressed and not cut off
_BT2020_TO_BT709 = (
    (1.6605, -0.5876, -0.0728),
    (-0.1246, 1.1329, -0.0083),
    (-0.0182, -0.1006, 1.1187),
)


@functools.cache
def tone_map(transfer: int) -> Color3DLUT:
    def convert(*signal: float) -> tuple[float, ...]:
        r, g, b = map(_pq_nits, signal) if transfer == PQ else _hlg_nits(*signal)
        light = [max(x * r + y * g + z * b, 0) / _WHITE_NITS for x, y, z in _BT2020_TO_BT709]
        peak, scale = max(light), 1.0
        if peak > _KNEE:
            scale = (1 - (1 - _KNEE) ** 2 / (peak + 1 - 2 * _KNEE)) / peak
        return tuple((each * scale) ** (1 / 2.4) for each in light)

    return Color3DLUT.generate(33, convert)


def _pq_nits(signal: float) -> float:
    power = math.pow(signal, 1 / 78.84375)
    return 10_000 * math.pow(max(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power), 6.277395)


def _hlg_nits(*signal: float) -> list[float]:
    """As a display of 1,000 nits shows it."""
    r, g, b = (
        each**2 / 3
        if each <= 0.5
        else (math.exp((each - 0.55991073) / 0.17883277) + 0.28466892) / 12
        for each in signal
    )
    gain = 1000 * math.pow(0.2627 * r + 0.678 * g + 0.0593 * b, 0.2)
    return [gain * r, gain * g, gain * b]
