"""Runs the plugins' services, afresh whenever a plugin's settings change."""

import asyncio
import functools
from dataclasses import dataclass, field

from zero_hub.api import Service, Settings
from zero_hub.background import BackgroundJobs
from zero_hub.clock import Changes
from zero_hub.config.file import Config
from zero_hub.host.plugin import Plugin
from zero_hub.host.registry import Plugins


@dataclass
class PluginServices:
    plugins: Plugins
    config: Config
    changes: Changes
    jobs: BackgroundJobs
    _running: dict[Plugin, tuple[Settings | None, list[asyncio.Task[None]]]] = field(
        default_factory=dict
    )

    @property
    def busy(self) -> bool:
        return any(not job.done() for _, jobs in self._running.values() for job in jobs)

    def start(self) -> None:
        self._renew()
        self.jobs.keep(self._follow_settings)

    async def _follow_settings(self) -> None:
        while True:
            seen = self._renew()
            while self.config.sections is seen:
                await self.changes.wait()

    def _renew(self) -> object:
        sections = self.config.sections
        for plugin in self.plugins.all:
            settings, before = sections.get(plugin.name), self._running.get(plugin)
            if before and before[0] == settings:
                continue
            for job in before[1] if before else ():
                job.cancel()
            serving = [functools.partial(_serve, plugin, each) for each in plugin.services]
            self._running[plugin] = settings, [self.jobs.keep(each) for each in serving]
        return sections


async def _serve(plugin: Plugin, service: Service) -> None:
    await plugin.run(lambda: service(plugin.context), job=repr(service))
