"""Parses the options of `zero video`, and works out the times that they ask for."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from zero_hub.api import InvalidInput, one_line, parse_duration

DEFAULT_PICTURES = 12
MAX_PICTURES = 1000
TOLERANCE = 0.00051
"""In seconds. Times are printed, and often stored, only to the millisecond."""
TimeText = str | None
_CLOCK = re.compile(r"(?:(\d{1,4}):(?=[0-5]?\d:))?(\d{1,5}):([0-5]\d(?:\.\d+)?)")


def parse_time(typed: str) -> float:
    if parts := _CLOCK.fullmatch(typed.strip()):
        return int(parts[1] or 0) * 3600 + int(parts[2]) * 60 + float(parts[3])
    try:
        return parse_duration(typed, 1)
    except InvalidInput:
        raise InvalidInput(
            f"{one_line(typed, 40)!r} is not a time in a video.",
            "Give seconds, m:ss or h:mm:ss, like 7.5 or 1:05.",
        ) from None


def show_time(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    whole = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else str(minutes)
    return f"{whole}:{milliseconds / 1000:06.3f}"


@dataclass(frozen=True)
class VideoOptions:
    count: int = DEFAULT_PICTURES
    at: tuple[float, ...] = ()
    every: float | None = None
    start: float = 0
    end: float | None = None

    @classmethod
    def parse(
        cls, frames: int | None, at: Sequence[str], start: TimeText, end: TimeText, every: TimeText
    ) -> Self:
        if (frames is not None) + bool(at) + (every is not None) > 1:
            raise InvalidInput("--frames, --at and --every do not go together.", "Give one.")
        if at and (start, end) != (None, None):
            raise InvalidInput("--at takes no --from or --to.", "Leave those out.")
        options = cls(
            DEFAULT_PICTURES if frames is None else frames,
            tuple(parse_time(t) for each in at for t in each.strip(", ").split(",")),
            None if every is None else parse_time(every),
            0 if start is None else parse_time(start),
            None if end is None else parse_time(end),
        )
        if options.count < 1 or options.every == 0:
            raise InvalidInput("--frames and --every must be more than 0.")
        if options.end is not None and options.end <= options.start:
            raise InvalidInput("--to must be later than --from.")
        _check_count(max(options.count, len(options.at)))
        return options

    @property
    def exact(self) -> bool:
        return bool(self.at or self.every)

    def span(self, length: float) -> tuple[float, float]:
        return self.start, length if self.end is None else min(self.end, length)

    def times(self, length: float, *, cut_off: bool) -> list[float]:
        """Where the pictures belong. Of a cut-off video, it leaves out what cannot be read."""
        asked = self.at or (self.start, *([] if cut_off or self.end is None else [self.end]))
        # A player shows 9.97 seconds as 0:10, and whoever gives that as --to means the end.
        last = length + TOLERANCE
        past = [t for t in asked if t > (math.ceil(last) if t == self.end else last)]
        if past and not (cut_off and len(past) < len(asked)):
            ends = "is cut off at" if cut_off else "ends at"
            raise InvalidInput(
                f"{show_time(past[0])} is past the end: the video {ends} {show_time(length)}.",
                "Give an earlier time.",
            )
        if self.at:
            return [t for t in self.at if t <= last]
        start, end = self.span(length)
        if self.every:
            reach = min(end + TOLERANCE, length - TOLERANCE) - start
            _check_count(count := max(int(reach / self.every), 0) + 1)
            return [start + step * self.every for step in range(count)]
        return [start + (slot + 0.5) * (end - start) / self.count for slot in range(self.count)]


def _check_count(count: int) -> None:
    if count > MAX_PICTURES:
        raise InvalidInput(
            f"That is {count:,} pictures, and one call takes {MAX_PICTURES:,} at most.",
            "Ask for fewer, or take a part with --from and --to.",
        )
