"""Asking the hub to stop, or to make way for a new process."""

import asyncio
import sys
from dataclasses import dataclass, field

from zero_hub.clock import Changes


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
    draining: bool = False
    """Whether, until then, it starts only the turns that a running turn waits for."""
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
            self.draining = self.draining or not patient
            self.successor = python
            self.changes.fire()
