"""When the person last used a window, which tells the next one whether they have been away."""

import contextlib
import time
from pathlib import Path

ABSENCE_SECONDS = 3600
_NOTE_SECONDS = 60


class Presence:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._noted = 0.0
        self.away_since: float | None = None
        """When they were last here, if that was long before this window opened."""
        with contextlib.suppress(OSError):
            last = file.stat().st_mtime
            self.away_since = last if time.time() - last >= ABSENCE_SECONDS else None

    def note(self) -> None:
        """The person is here. A full disk must not get in the way of their keys."""
        if abs(time.time() - self._noted) >= _NOTE_SECONDS:
            self._noted = time.time()
            with contextlib.suppress(OSError):
                self._file.touch()
