"""Says what keeps a terminal agent from going on, so that it never just looks busy."""

import time

from zero_hub.api.agents import Host, Stalled

NONE = Stalled("")
STARTING = Stalled("Claude Code is starting, or has its hooks turned off")
DIALOG = Stalled("Claude Code is waiting for you in its terminal", needs_person=True)
DRAFT = Stalled("A message waits for the unsent text in its terminal")
DRAFT_LEFT = Stalled(DRAFT.reason, needs_person=True)
_PATIENCE_SECONDS = 2.0


class Holdups:
    """Most pass in a moment, so the hub hears only of one that lasts."""

    def __init__(self, host: Host, task: str) -> None:
        self.told = False
        self._host = host
        self._task = task
        self._now = NONE
        self._since = 0.0

    def note(self, holdup: Stalled) -> None:
        if holdup != self._now:
            if self.told:
                self._host.report(NONE)
            self._now, self._since, self.told = holdup, time.monotonic(), False
        elif holdup.reason and not self.told and time.monotonic() > self._since + _PATIENCE_SECONDS:
            self.told = True
            reason = f"{holdup.reason}: `zero attach {self._task}`"
            self._host.report(Stalled(reason, holdup.needs_person))
