"""Reads what is new in a log, a block at a time, and gathers the lines that matter."""

import time

from msgspec.structs import replace

from zero_watch.matcher import LONGEST_TEXT, LineMatcher, LogBlock, excerpt
from zero_watch.model import FileWatch, PendingAlerts, ReadPosition
from zero_watch.rotation import OpenLog

BLOCK_BYTES = 128 << 10
"""Small enough that no step on a block keeps the hub's other threads waiting."""
UNFINISHED_SECONDS = 5
"""How long a line with no end must stand still before it is matched as it is."""
SAMPLES = 10
_OVERLAP_BYTES = 4 * LONGEST_TEXT
_SLICE_SECONDS = 0.5
_PAUSE_EVERY_SECONDS = 0.001


def last_line_start(data: bytes) -> int:
    feed = data.rfind(b"\n")
    return max(feed, data.rfind(b"\r", feed + 1)) + 1


class LogScan:
    """One poll's reading. It stops after a slice of time, so that a burst is stored as it goes."""

    def __init__(self, watch: FileWatch, now: float) -> None:
        self.held = watch.held
        self.ending: str | None = None
        """The line that ends the watch."""
        self.grew = False
        self.behind = False
        """Whether time ran out with more to read."""
        self.matcher = LineMatcher()
        self._watch = watch
        self._now = now
        self._paused_at = time.monotonic()
        self._deadline = self._paused_at + _SLICE_SECONDS

    def read(self, file: OpenLog, pos: ReadPosition) -> ReadPosition:
        while self.ending is None and not self.behind and file.status().st_size > pos.end:
            data = file.read(pos.offset, BLOCK_BYTES)
            if pos.offset + len(data) <= pos.end:  # truncated just now
                return pos
            # Marked before the slow part, to leave a truncation no time to come in between.
            marked = file.mark(replace(pos, end=pos.offset + len(data)))
            pos = self._block(data, marked)
            self.grew = True
            self._pace()
        if self.ending is None and not self.behind and self._has_stalled_line(pos):
            data = file.read(pos.offset, pos.end - pos.offset)
            alerted = self._match(data, pos.reported)
            return replace(pos, tried=True, reported=pos.reported or alerted)
        return pos

    def _pace(self) -> None:
        now = time.monotonic()
        self.behind = now > self._deadline
        if now - self._paused_at > _PAUSE_EVERY_SECONDS:
            time.sleep(0)  # a read is too short a pause for another thread to take the GIL
            self._paused_at = time.monotonic()

    def _has_stalled_line(self, pos: ReadPosition) -> bool:
        waited = self._now - pos.grew_at >= UNFINISHED_SECONDS
        return pos.offset < pos.end and not pos.tried and waited

    def _block(self, data: bytes, pos: ReadPosition) -> ReadPosition:
        used, reported = last_line_start(data), pos.reported
        if used:
            self._match(data[:used], reported)
            reported = False
        elif len(data) == BLOCK_BYTES:  # a line of any length goes by in overlapping pieces
            reported |= self._match(data, reported)
            used = BLOCK_BYTES - _OVERLAP_BYTES
        return replace(
            pos, offset=pos.offset + used, grew_at=self._now, tried=False, reported=reported
        )

    def _match(self, data: bytes, first_is_reported: bool) -> bool:
        """Take in some lines, and say whether any was an alert."""
        watch, block = self._watch, LogBlock(data)
        alerts = self.matcher.find(block, watch.alerts)
        if first_is_reported and alerts[:1] == [0]:
            del alerts[0]
        for end in self.matcher.find(block, watch.until)[:1]:
            self.ending = excerpt(block.lines[end], watch.until)
            alerts = [number for number in alerts if number < end]
        if alerts:
            room = SAMPLES - len(self.held.first)
            first, last = (
                tuple(excerpt(block.lines[number], watch.alerts) for number in some)
                for some in (alerts[:room], alerts[room:][-SAMPLES:])
            )
            self.held = PendingAlerts(
                self.held.count + len(alerts),
                self.held.first + first,
                (self.held.last + last)[-SAMPLES:],
                self.held.since or self._now,
            )
        return bool(alerts)
