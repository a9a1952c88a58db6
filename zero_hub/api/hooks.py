"""The hooks by which a plugin registers things. Each is called once, when the plugin loads."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Protocol

import pluggy

from zero_hub.api.agents.providers import Provider
from zero_hub.api.commands import Command
from zero_hub.api.context import Context, Secret, Settings
from zero_hub.api.item_claims import ItemClaims
from zero_hub.api.notifiers import Notifier
from zero_hub.api.pages import WindowPage
from zero_hub.api.sources import Source

API_VERSION = 1
"""Rises only with a change that breaks plugins. A plugin's `ZERO_API` is the version that it is
written for, 1 by default. A plugin for another version is not loaded."""

hookimpl = pluggy.HookimplMarker("zero_hub")
"""Marks a plugin's function as one of the `Hooks`."""
_hookspec = pluggy.HookspecMarker("zero_hub")

Service = Callable[[Context], Awaitable[None]]
"""A background job. It starts with the hub, and restarts if it raises or its settings change.

While a service runs, the hub does not exit for being idle.
"""


class Hooks(Protocol):
    """What a plugin can give. Write each as a function of the plugin's module."""

    @_hookspec
    def zero_sources(self) -> Sequence[Source]:
        """Things that tasks can follow."""

    @_hookspec
    def zero_providers(self) -> Sequence[Provider]:
        """Kinds of agent."""

    @_hookspec
    def zero_commands(self) -> Sequence[Command]:
        """Subcommands of `zero`."""

    @_hookspec
    def zero_notifiers(self) -> Sequence[Notifier]:
        """Ways to get the person's attention."""

    @_hookspec
    def zero_pages(self) -> Sequence[WindowPage]:
        """Pages of the window."""

    @_hookspec
    def zero_item_claims(self) -> Sequence[ItemClaims]:
        """A way for hubs to share a rule's items. One that you install takes the place of NATS."""

    @_hookspec
    def zero_services(self) -> Sequence[Service]:
        """Work that runs beside the hub, such as a listener."""

    @_hookspec
    def zero_secrets(self) -> Sequence[Secret]:
        """The tokens that the plugin needs."""

    @_hookspec
    def zero_instructions(self) -> Sequence[str]:
        """Lines to add to every agent's instructions. Each costs tokens in every turn."""

    @_hookspec
    def zero_settings(self) -> type[Settings]:
        """The type of the section of `config.yaml` that has the plugin's name."""
