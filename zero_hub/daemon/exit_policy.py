"""Decides when the hub exits: when told to, for a successor, or with nothing to do."""

import logging
from dataclasses import dataclass

from zero_hub.agents.processes import ProcessGroups
from zero_hub.asks.inbox import Inbox
from zero_hub.clock import Changes, Clock
from zero_hub.config.file import Config
from zero_hub.daemon.plugin_services import PluginServices
from zero_hub.daemon.restart import RestartPolicy
from zero_hub.follows.model import Topics
from zero_hub.lifecycle import Lifecycle
from zero_hub.notifications.pairings import Pairings
from zero_hub.tasks.activity import Activity
from zero_hub.turns.auto_follow import OwnTopicFinder
from zero_hub.turns.scheduler import TurnScheduler

log = logging.getLogger(__name__)


@dataclass
class ExitPolicy:
    clock: Clock
    changes: Changes
    config: Config
    lifecycle: Lifecycle
    activity: Activity
    inbox: Inbox
    topics: Topics
    runs: ProcessGroups
    scheduler: TurnScheduler
    plugin_services: PluginServices
    pairings: Pairings
    own_topics: OwnTopicFinder
    restart: RestartPolicy

    async def wait(self) -> None:
        lifecycle, clock = self.lifecycle, self.clock
        needed_at = clock.now()
        was_needed = False
        while not lifecycle.stopping:
            if lifecycle.successor and await self.restart.is_due(lifecycle.successor):
                return log.info("making way for a new hub")
            if was_needed:
                needed_at = clock.now()
            was_needed = not lifecycle.on_demand or self._needed()
            needed_at = min(needed_at, clock.now())  # the clock may have been set back
            lifecycle.last_call = min(lifecycle.last_call, clock.now())
            until = max(needed_at, lifecycle.last_call) + self.config.core.hub.idle_minutes * 60
            if not was_needed and until <= clock.now():
                return log.info("nothing to do")
            if lifecycle.successor:  # its bounds pass, and settings are fixed, unannounced
                await self.changes.wait(clock.now() + 1)
            elif not lifecycle.stopping:
                await self.changes.wait(None if was_needed else until)
        return None

    def _needed(self) -> bool:
        return bool(
            self.topics
            or self.own_topics.searches
            or self.runs
            or self.inbox.open_asks()
            or self.activity.anyone_busy()
            or self.scheduler.upcoming()
            or self.lifecycle.calls
            or self.config.core.remote.listen
            or self.plugin_services.busy
            or self.pairings.in_use()
        )
