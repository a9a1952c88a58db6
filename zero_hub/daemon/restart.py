"""Finds the moment for a restart, without keeping tasks from their turns for long."""

import asyncio
import logging
from asyncio.subprocess import DEVNULL, PIPE, STDOUT
from dataclasses import dataclass, field

from zero_hub.api import one_line
from zero_hub.asks.inbox import Inbox
from zero_hub.clock import Changes, Clock
from zero_hub.config.file import Config
from zero_hub.daemon.version_check import installation
from zero_hub.host.secrets import Secrets
from zero_hub.lifecycle import HOLD_SECONDS, Lifecycle
from zero_hub.relay.home import Home
from zero_hub.tasks.activity import Activity
from zero_hub.turns.scheduler import TurnScheduler

log = logging.getLogger(__name__)
_HOLD_EVERY_SECONDS = 300
_ASK_SECONDS = 60
"""How long a restart waits for a turn that itself only waits for the person."""
_RECHECK_SECONDS = 60
_PREFLIGHT_SECONDS = 60
_HELD = f"Its turn waits for the hub to restart, for {HOLD_SECONDS} seconds at most."


@dataclass
class RestartPolicy:
    home: Home
    clock: Clock
    changes: Changes
    config: Config
    secrets: Secrets
    lifecycle: Lifecycle
    activity: Activity
    inbox: Inbox
    scheduler: TurnScheduler
    _since: float | None = None
    _checked: object = None
    _checked_at: float = 0
    _held: set[str] = field(default_factory=set)

    async def is_due(self, python: str) -> bool:
        """Whether to make way now. If not, this decides whether new turns are held meanwhile."""
        lifecycle, activity = self.lifecycle, self.activity
        await self._check_successor(python)
        if lifecycle.obstacle or not lifecycle.urgent:
            self._since = None
            self._hold(False)
            lifecycle.awaited = activity.all_talking() | activity.in_background
            return not (lifecycle.obstacle or lifecycle.awaited or self.inbox.unsettled())
        self._since = self._since or self.clock.now()
        waited, asking = abs(self.clock.now() - self._since), self._asking()
        # A command in the background may never end, so the restart does not wait for one.
        lifecycle.awaited = activity.all_talking()
        if waited >= _ASK_SECONDS:
            lifecycle.awaited -= asking
        if not (lifecycle.awaited or self.inbox.unsettled()):
            return True
        self._hold(waited % _HOLD_EVERY_SECONDS < HOLD_SECONDS and not lifecycle.awaited & asking)
        return False

    def _asking(self) -> set[str]:
        """The tasks whose turns wait for the person, themselves or through a worker."""
        activity, inbox = self.activity, self.inbox
        blocked = {ask.task for ask in inbox.open_asks() if ask.id in inbox.waiting}
        blocked |= {task for task, stalled in activity.stalled.items() if stalled.needs_person}
        talking = activity.all_talking()
        return {task for task in talking if blocked & {task, *activity.awaited_by([task])}}

    def _hold(self, hold: bool) -> None:
        held = {task for _, task in self.scheduler.upcoming()} if hold else set()
        for task in held ^ self._held:
            self.activity.stall(task, _HELD if task in held else "")
        self._held = held
        if hold != self.lifecycle.draining:
            self.lifecycle.draining = hold
            self.changes.fire()

    async def _check_successor(self, python: str) -> None:
        """Only the successor can judge the settings, since it may know more of them than we do."""
        lifecycle = self.lifecycle
        while not lifecycle.stopping:
            if await self.config.refresh():
                self.changes.fire()
            given = (python, self.config.stamp, installation())
            old = abs(self.clock.now() - self._checked_at) > _RECHECK_SECONDS
            if given == self._checked and not (lifecycle.obstacle and old):
                return
            obstacle = self.secrets.redact(await self._preflight(python))
            if obstacle and obstacle != lifecycle.obstacle:
                log.error("not restarting, because a new hub could not start: %s", obstacle)
            lifecycle.obstacle, self._checked, self._checked_at = obstacle, given, self.clock.now()
            self.changes.fire()

    async def _preflight(self, python: str) -> str:
        try:
            process = await asyncio.create_subprocess_exec(
                *(python, "-P", "-m", "zero_hub.daemon.preflight"),
                env=self.secrets.open_env | {"ZERO_HOME": self.home.root},
                stdin=DEVNULL,
                stdout=PIPE,
                stderr=STDOUT,
            )
        except OSError as error:
            return f"Cannot run {python}: {error.strerror}."
        try:
            said, _ = await asyncio.wait_for(process.communicate(), _PREFLIGHT_SECONDS)
        except TimeoutError:
            process.kill()
            return f"It did not load within {_PREFLIGHT_SECONDS} seconds."
        last = said.decode(errors="replace").strip().rpartition("\n")[2]
        return one_line(last or "It crashed while loading.", 600) if process.returncode else ""
