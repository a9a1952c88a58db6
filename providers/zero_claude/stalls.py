"""Reports why a terminal agent is stalled, so that it does not just look busy."""

import time

from zero_hub.api.agents import Host, Stalled

NONE = Stalled("")
STARTING = Stalled("Claude Code is starting, or has its hooks turned off")
DIALOG = Stalled("Claude Code is waiting for you in its terminal", needs_person=True)
DRAFT = Stalled("A message waits for the unsent text in its terminal")
DRAFT_LEFT = Stalled(DRAFT.reason, needs_person=True)
_GRACE_SECONDS = 2.0


class StallReporter:
    """Most stalls pass in a moment, so only one that lasts is reported."""

    def __init__(self, host: Host, task: str) -> None:
        self.reported = False
        self._host = host
        self._task = task
        self._now = NONE
        self._since = 0.0

    def note(self, stall: Stalled) -> None:
        if stall != self._now:
            if self.reported:
                self._host.report(NONE)
            self._now, self._since, self.reported = stall, time.monotonic(), False
        elif stall.reason and not self.reported and time.monotonic() > self._since + _GRACE_SECONDS:
            self.reported = True
            reason = f"{stall.reason}: `zero attach {self._task}`"
            self._host.report(Stalled(reason, stall.needs_person))
