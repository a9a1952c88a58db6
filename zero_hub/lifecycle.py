"""Asking the hub to stop, or to make way for a new process."""

import asyncio
import sys
from dataclasses import dataclass, field

from zero_hub.clock import Changes

HOLD_SECONDS = 30
"""The longest that a restart keeps a new turn waiting."""


@dataclass
class Lifecycle:
    changes: Changes
    started: float
    on_demand: bool = False
    """Whether it exits after a while with nothing to do."""
    last_call: float = 0
    stopping: bool = False
    successor: str | None = None
    """The Python to start again with, once the running turns have ended."""
    urgent: bool = False
    """Whether the restart may hold new turns back, and end agents' background commands."""
    draining: bool = False
    """Whether, just now, it starts only the turns that a running turn waits for."""
    awaited: set[str] = field(default_factory=set)
    """The tasks that the restart waits for."""
    obstacle: str = ""
    """Why the successor could not start. This hub stays until it can."""
    calls: set[asyncio.Task[object]] = field(default_factory=set)
    """The calls in progress, which a stop cancels."""
    stopped: asyncio.Event = field(default_factory=asyncio.Event)

    def stop(self) -> None:
        self.stopping, self.successor = True, None
        self.changes.fire()

    async def stop_and_wait(self) -> None:
        """For a call that wants to see the stop through."""
        self.calls.difference_update([asyncio.current_task()])
        self.stop()
        await self.stopped.wait()

    def request_restart(self, python: str = sys.executable, *, patient: bool = False) -> None:
        """A `patient` restart holds no turn back, and waits for a quiet moment to come by."""
        if not self.stopping:
            if not (patient or self.urgent):
                self.urgent = self.draining = True
            self.successor = python
            self.changes.fire()

    def restart_status(self) -> str:
        """What a restart that was asked for is waiting for, or nothing if there is none."""
        if not self.successor:
            return ""
        if self.obstacle:
            return f"The hub does not restart yet, as a new one could not start: {self.obstacle}"
        tasks = f" ({', '.join(sorted(self.awaited)[:10])})" if self.awaited else ""
        hold = (
            f"New turns wait {HOLD_SECONDS} seconds at most." if self.draining else "Others go on."
        )
        return f"The hub restarts when its running turns have ended{tasks}. {hold}"
