"""Work that the hub does on a timer."""

import asyncio
import logging
from dataclasses import dataclass

from zero_hub.api import ZeroError
from zero_hub.backups.backup import back_up_daily
from zero_hub.clock import Clock
from zero_hub.config.file import Config
from zero_hub.follows.model import Topics
from zero_hub.follows.print_follows import PrintFollows
from zero_hub.operations.archive import Archiver
from zero_hub.operations.pause import Pauser
from zero_hub.relay.home import Home
from zero_hub.store.database import Store
from zero_hub.store.pruning import prune

log = logging.getLogger(__name__)
_ROUND_SECONDS = 5
_FIRST_PRUNE_SECONDS = 600
_FIRST_BACKUP_SECONDS = 300
_HOUR = 3600
_DAY = 86400


@dataclass
class Housekeeping:
    home: Home
    store: Store
    clock: Clock
    config: Config
    topics: Topics
    pauser: Pauser
    archiver: Archiver
    print_follows: PrintFollows

    async def tidy_tasks(self) -> None:
        while True:
            now = self.clock.now()
            await self.pauser.stop_paused_agents()
            await self.archiver.archive_finished()
            await self.clock.sleep_until(now + _ROUND_SECONDS)

    async def back_up_daily(self) -> None:
        await self.clock.sleep_until(self.clock.now() + _FIRST_BACKUP_SECONDS)
        while True:
            now = self.clock.now()
            try:
                await asyncio.to_thread(back_up_daily, self.home, now)
            except (ZeroError, OSError) as error:
                log.error("cannot make the daily backup: %s", error)
            await self.clock.sleep_until(now + _HOUR)

    async def prune_store(self) -> None:
        await self.clock.sleep_until(self.clock.now() + _FIRST_PRUNE_SECONDS)
        while True:
            now = self.clock.now()
            self.print_follows.forget_absent_agents()
            epochs = [topic.epoch for topic in self.topics.all()]
            epochs += self.archiver.archived_follows.epochs()
            await prune(self.store, now - self.config.core.hub.keep_days * _DAY, epochs)
            await self.clock.sleep_until(now + _DAY)
