"""What the loaded plugins give, by name."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from zero_hub.api import Secret, Source
from zero_hub.api.agents import Provider
from zero_hub.host.plugin import Plugin

T = TypeVar("T")


@dataclass(frozen=True)
class Given(Generic[T]):
    plugin: Plugin
    it: T


class Plugins:
    """Where two want one name, the first keeps it and the second is blamed."""

    def __init__(self, plugins: Sequence[Plugin]) -> None:
        self.all = plugins
        self.sources: dict[str, Given[Source]] = {}
        self.providers: dict[str, Given[Provider]] = {}
        self.secrets: dict[str, Given[Secret]] = {}
        for plugin in plugins:
            for source in plugin.sources:
                _offer(self.sources, "source", source.name or plugin.name, Given(plugin, source))
            for provider in plugin.providers:
                _offer(self.providers, "provider", provider.name, Given(plugin, provider))
            for secret in plugin.secrets:
                _offer(self.secrets, "secret", secret.name, Given(plugin, secret))

    def close(self) -> None:
        for plugin in self.all:
            plugin.lane.close()


def _offer(names: dict[str, Given[T]], kind: str, name: str, given: Given[T]) -> None:
    holder = names.setdefault(name, given)
    if holder is not given:
        given.plugin.blame(f"gives the {kind} `{name}`, which {holder.plugin.name} gave first")
