"""The sources, providers and secrets of the loaded plugins, by name."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from zero_hub.api import Secret, Source, WindowPage
from zero_hub.api.agents import Provider
from zero_hub.host.plugin import Plugin

T = TypeVar("T")


@dataclass(frozen=True)
class Registered(Generic[T]):
    plugin: Plugin
    value: T


class Plugins:
    """If two plugins register one name, the first keeps it and the second gets a fault."""

    def __init__(self, plugins: Sequence[Plugin]) -> None:
        self.all = plugins
        self.sources: dict[str, Registered[Source]] = {}
        self.providers: dict[str, Registered[Provider]] = {}
        self.secrets: dict[str, Registered[Secret]] = {}
        self.pages: dict[str, Registered[WindowPage]] = {}
        for plugin in plugins:
            for source in plugin.sources:
                vars(source)["_zero_settings"] = lambda kind, of=plugin: of.context.settings(kind)
                _register(
                    self.sources, "source", source.name or plugin.name, Registered(plugin, source)
                )
            for provider in plugin.providers:
                _register(self.providers, "provider", provider.name, Registered(plugin, provider))
            for page in plugin.pages:
                _register(self.pages, "page", page.name, Registered(plugin, page))
            for secret in plugin.secrets:
                _register(self.secrets, "secret", secret.name, Registered(plugin, secret))

    def close(self) -> None:
        for plugin in self.all:
            plugin.loop.close()


def _register(names: dict[str, Registered[T]], kind: str, name: str, given: Registered[T]) -> None:
    holder = names.setdefault(name, given)
    if holder is not given:
        given.plugin.record_fault(
            f"gives the {kind} `{name}`, which {holder.plugin.name} gave first"
        )
