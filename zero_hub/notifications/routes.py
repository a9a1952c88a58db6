"""Each notifier, with its health."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field

from zero_hub.api import Channel, Notifier, TryLater, ZeroError, one_line
from zero_hub.host.plugin import Plugin

log = logging.getLogger(__name__)
CALL_SECONDS = 30
_LONGEST_PAUSE = 60
_LONGEST_ASKED_PAUSE = 3600


@dataclass
class Health:
    """How sending, or listening, has gone lately."""

    trouble: str = ""
    failures: int = 0
    pause: float = 0
    """How many seconds to wait after the last failure."""


@dataclass(eq=False)
class Route:
    name: str
    plugin: Plugin
    notifier: Notifier
    sending: Health = field(default_factory=Health)
    listening: Health = field(default_factory=Health)

    @property
    def channel(self) -> Channel | None:
        return self.notifier if isinstance(self.notifier, Channel) else None

    @property
    def trouble(self) -> str:
        return self.sending.trouble or self.listening.trouble

    def failed(self, health: Health, error: ZeroError) -> None:
        text = one_line(self.plugin.context.redact(str(error)), 400)
        if not health.trouble:
            log.warning("notifier %s is failing: %s", self.name, text)
        asked = error.after if isinstance(error, TryLater) else None
        backoff = min(2 ** min(health.failures, 10), _LONGEST_PAUSE)
        health.pause = max(backoff, min(asked or 0, _LONGEST_ASKED_PAUSE))
        health.failures += 1
        self.plugin.trouble = health.trouble = text

    def worked(self, health: Health) -> None:
        if health.trouble:
            log.info("notifier %s has recovered", self.name)
            health.trouble, health.failures, health.pause = "", 0, 0
            self.plugin.trouble = self.trouble


class Routes(dict[str, Route]):
    """By name. A plugin's channel has the plugin's own name."""

    def __init__(self, plugins: Iterable[Plugin]) -> None:
        for plugin in plugins:
            ordered = sorted(plugin.notifiers, key=lambda each: not isinstance(each, Channel))
            for place, notifier in enumerate(ordered, 1):
                name = plugin.name if place == 1 else f"{plugin.name} {place}"
                self[name] = Route(name, plugin, notifier)

    def channels(self) -> list[Route]:
        return [route for route in self.values() if route.channel]
