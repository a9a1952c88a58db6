"""Takes a plugin's hint to the poller, and to any plugin that passes such hints on."""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection
from dataclasses import dataclass, field

from zero_hub.follows.model import Topics
from zero_hub.follows.poller import Poller
from zero_hub.host.plugin import Plugin
from zero_hub.host.plugin_loop import PluginLoop

_BACKLOG = 10_000  # beyond it hints are dropped, which only delays their events


@dataclass(frozen=True, eq=False)
class _Observer:
    plugin: Plugin
    wanted: frozenset[str]
    take: Callable[[str], None]


@dataclass
class Hints:
    hub: PluginLoop
    topics: Topics
    poller: Poller
    _observers: set[_Observer] = field(default_factory=set)

    def give(self, plugin: Plugin, topic: str) -> None:
        """What an observer hints came from elsewhere, so passing that on would echo for ever."""
        for name in (topic, *(t.id for t in self.topics.all() if topic in t.aliases)):
            self.poller.hint(name)
        if all(each.plugin is not plugin for each in self._observers):
            for each in self._observers:
                if plugin.name in each.wanted:
                    each.take(topic)

    async def observe(self, plugin: Plugin, plugins: Collection[str]) -> AsyncIterator[str]:
        """This runs on the observer's loop."""
        waiting: dict[str, None] = {}
        arrived = asyncio.Event()

        def add(topic: str) -> None:
            if len(waiting) < _BACKLOG:
                waiting[topic] = None
                arrived.set()

        me = _Observer(plugin, frozenset(plugins), lambda it: plugin.loop.soon(lambda: add(it)))
        self.hub.soon(lambda: self._set(self._observers | {me}))
        try:
            while await arrived.wait():
                arrived.clear()
                for topic in list(waiting):
                    del waiting[topic]
                    yield topic
        finally:
            self.hub.soon(lambda: self._set(self._observers - {me}))

    def _set(self, observers: set[_Observer]) -> None:
        self._observers = observers
        self.poller.observed = {name for each in observers for name in each.wanted}
        self.poller.wake()
