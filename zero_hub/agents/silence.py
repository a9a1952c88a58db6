"""Notices a turn whose agent shows no sign of life, as when a command hangs.

The turn is left to run, since it may be a long build.
"""

import contextlib
import time
from dataclasses import dataclass
from typing import NamedTuple

from zero_hub.agents.session import AgentSession
from zero_hub.agents.supervisor import AgentSupervisor
from zero_hub.api import ZeroError, one_line

SILENCE_SECONDS = 1800
_LOOK_SECONDS = 60
_SLEPT_SECONDS = 900
"""If this long passes between two looks, the machine was asleep, and the agents with it."""


class _LastSign(NamedTuple):
    session: AgentSession
    reports: int
    at: float


@dataclass
class SilenceWatch:
    agents: AgentSupervisor

    async def run(self) -> None:
        clock, activity = self.agents.clock, self.agents.activity
        signs: dict[str, _LastSign] = {}
        while True:
            before = clock.now()
            await self.agents.changes.until(activity.all_talking)
            await clock.sleep_until(clock.now() + _LOOK_SECONDS)
            now = clock.now()
            known, signs = signs if 0 < now - before < _SLEPT_SECONDS else {}, {}
            for task in activity.running() | activity.silent.keys():
                if (session := self.agents.live.get(task)) and task not in activity.stalled:
                    sign, last = _LastSign(session, session.reports, now), known.get(task)
                    signs[task] = last if last and last[:2] == sign[:2] else sign
                    if now - signs[task].at >= SILENCE_SECONDS and task not in activity.silent:
                        self._mark(task, signs[task].at)

    def _mark(self, task: str, since: float) -> None:
        calls = self.agents.transcript.recent_calls(task)
        stuck = f", in `{one_line(calls[-1].input, 80)}`" if calls and not calls[-1].ended else ""
        hour = time.strftime("%H:%M", time.localtime(since))
        reason = f"No sign of life since {hour}{stuck}. `zero interrupt {task}` stops it."
        self.agents.activity.set_silence(task, reason)
        with contextlib.suppress(ZeroError):  # With a full disk it is still on the board.
            self.agents.tasks.update(task, stall_untold=True)
