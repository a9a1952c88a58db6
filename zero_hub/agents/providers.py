"""Which provider a name means, and the program and environment that it runs with."""

import os
import shlex
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import msgspec

from zero_hub.api import InvalidInput, NotFound, Permission, ZeroError, one_line
from zero_hub.api.agents import Capabilities, Model, Program, Provider
from zero_hub.budgets.reserve import UsageWindows
from zero_hub.clock import Clock
from zero_hub.config.file import Config
from zero_hub.config.schema import ProviderSettings
from zero_hub.host.plugin import Plugin
from zero_hub.host.registry import Plugins
from zero_hub.host.secrets import Secrets
from zero_hub.store.database import Store
from zero_hub.store.records import Records

_CHECK_SECONDS = 30
_LIST_SECONDS = 60
_CHECK_LASTS_SECONDS = 3600


class Negotiated(msgspec.Struct, frozen=True):
    """What a provider's command offered when it was last checked."""

    command: tuple[str, ...]
    capabilities: Capabilities


@dataclass(frozen=True)
class ResolvedProvider:
    name: str
    plugin: Plugin
    provider: Provider
    program: Program
    settings: ProviderSettings
    capabilities: Capabilities

    @property
    def negotiates(self) -> bool:
        return type(self.provider).negotiate is not Provider.negotiate

    def reports_cost(self, *, terminal: bool) -> str:
        silent = terminal and not self.provider.reports_cost_in_terminal
        return "never" if silent else self.provider.reports_cost

    def within(self, env: Mapping[str, str]) -> "ResolvedProvider":
        """As it runs in that environment, which its own `env` setting goes on top of."""
        return replace(self, program=Program(self.program.command, {**env, **_env(self.settings)}))


class Providers:
    def __init__(
        self, store: Store, clock: Clock, config: Config, plugins: Plugins, secrets: Secrets
    ) -> None:
        self.accounts = Records(store, "accounts", UsageWindows)
        self._negotiated = Records(store, "negotiated", Negotiated)
        self._clock = clock
        self._config = config
        self._plugins = plugins
        self._secrets = secrets
        self._passed: dict[str, list[tuple[Program, float]]] = {}
        self._lacks_nothing: dict[tuple[str, Permission, str | None], float] = {}
        self._listed: dict[str, tuple[Program, Sequence[Model]]] = {}
        for settings in config.core.providers.values():
            secrets.conceal_variables(_env(settings))

    def names(self) -> list[str]:
        ready = [name for name, given in self._plugins.providers.items() if given.value.command]
        return list(dict.fromkeys([*ready, *self._config.core.providers]))

    def get(self, name: str, env: Mapping[str, str] | None = None) -> ResolvedProvider:
        """As it runs in a task's environment, or else in the hub's."""
        settings = self._config.core.providers.get(name) or ProviderSettings()
        given = self._plugins.providers.get(settings.type or name)
        if given is None and settings.command and not settings.type:
            raise NotFound(
                f"`providers.{name}` in {self._config.path} has no `type`.",
                "Add `type: exec` for a program of your own, or the agent CLI that it runs.",
            )
        if given is None:
            raise NotFound(
                f"There is no provider {one_line(settings.type or name, 60)!r}.",
                f"Choose from {', '.join(n for n in self.names() if n != name) or 'none'}, or add "
                f"`providers.NAME: {{type: exec, command: [...]}}` to {self._config.path}.",
            )
        command = settings.command or given.value.command
        try:
            words = shlex.split(command) if isinstance(command, str) else command
        except ValueError as error:
            raise InvalidInput(f"`providers.{name}.command` cannot be read: {error}.") from None
        if not words:
            raise InvalidInput(
                f"The provider {name} has no command.",
                f"Set `providers.{name}.command` in {self._config.path}.",
            )
        self._secrets.conceal_variables(_env(settings))
        program = Program(tuple(map(os.path.expanduser, words)), {})
        offered = self._capabilities(name, given.value, program)
        chosen = ResolvedProvider(name, given.plugin, given.value, program, settings, offered)
        return chosen.within(env or self._secrets.open_env)

    async def check(self, chosen: ResolvedProvider, folder: str = "/") -> str:
        """Raise unless the CLI is installed and signed in."""
        program = chosen.program
        typed = program.command[0]
        path = os.path.join(folder, typed) if "/" in typed else typed
        if not shutil.which(path, path=program.env.get("PATH")):
            raise ZeroError(
                f"The provider {chosen.name} runs `{typed}`, which is not on the PATH.",
                f"{chosen.provider.install or 'Install it.'} If it is installed, set "
                f"`providers.{chosen.name}.command`, or use a shell that has it on its PATH.",
                code="provider_missing",
            )
        self._passed[chosen.name] = [
            (other, until)
            for other, until in self._passed.get(chosen.name, ())
            if other != program and until > self._clock.now()
        ]
        said = await chosen.plugin.run(
            lambda: chosen.provider.check(program, chosen.plugin.context), _CHECK_SECONDS
        )
        said = chosen.plugin.checked(said, str, "a check's answer")
        if chosen.negotiates:
            offered = await chosen.plugin.run(
                lambda: chosen.provider.negotiate(program, chosen.plugin.context), _CHECK_SECONDS
            )
            offered = chosen.plugin.checked(offered, Capabilities, "a Capabilities")
            self._negotiated.put(chosen.name, Negotiated(program.command, offered))
        until = self._clock.now() + _CHECK_LASTS_SECONDS
        self._passed.setdefault(chosen.name, []).append((program, until))
        return said

    async def require(self, chosen: ResolvedProvider, folder: str) -> None:
        """Like `check`, but a recent pass stands, since asking a CLI takes a while."""
        passed, now = self._passed.get(chosen.name, ()), self._clock.now()
        left = [until - now for program, until in passed if program == chosen.program]
        if not any(0 <= seconds <= _CHECK_LASTS_SECONDS for seconds in left):
            await self.check(chosen, folder)

    async def negotiate(self, chosen: ResolvedProvider, folder: str) -> ResolvedProvider:
        """The same provider with present capabilities, which some know only from their agent."""
        if chosen.negotiates:
            await self.require(chosen, folder)
        offered = self._capabilities(chosen.name, chosen.provider, chosen.program)
        return replace(chosen, capabilities=offered)

    async def permission_note(
        self, chosen: ResolvedProvider, permission: Permission, model: str | None
    ) -> str:
        """How an agent would fall short of that level. A recent "not at all" stands."""
        model, program = model or chosen.settings.model, chosen.program
        key = (chosen.name, permission, model)
        if self._lacks_nothing.get(key, 0) > self._clock.now():
            return ""
        ask = partial(chosen.provider.permission_note, program, permission, model)
        try:
            note = await chosen.plugin.run(lambda: ask(chosen.plugin.context), _CHECK_SECONDS)
        except ZeroError:
            return ""  # the task's first turn will say what is wrong
        if not note:
            self._lacks_nothing[key] = self._clock.now() + _CHECK_LASTS_SECONDS
        return one_line(chosen.plugin.checked(note, str, "a note on permissions"))

    async def models(self, chosen: ResolvedProvider) -> Sequence[Model]:
        offered = await chosen.plugin.run(
            lambda: chosen.provider.models(chosen.program, chosen.plugin.context), _LIST_SECONDS
        )
        offered = chosen.plugin.checked(offered, tuple[Model, ...], "a list of models")
        self._listed[chosen.name] = chosen.program, offered
        return offered

    async def require_effort(
        self, chosen: ResolvedProvider, model: str | None, effort: str
    ) -> None:
        """Refuse an effort that the CLI's own list rules out. Some would ignore it in silence."""
        model = model or chosen.settings.model
        program, offered = self._listed.get(chosen.name, (None, ()))
        if program == chosen.program and effort in _efforts(offered, model):
            return
        try:
            known = _efforts(await self.models(chosen), model)
        except ZeroError:
            return  # a CLI that cannot list its models may still run one
        if known and effort not in known:
            raise InvalidInput(
                f"The provider {chosen.name} has no effort {one_line(effort, 60)!r}"
                f"{f' for {model}' if model else ''}.",
                f"It has {one_line(', '.join(known))}.",
            )

    def invalidate_check(self, name: str) -> None:
        self._passed.pop(name, None)

    def _capabilities(self, name: str, provider: Provider, program: Program) -> Capabilities:
        found = self._negotiated.get(name)
        if found and found.command == program.command:
            return found.capabilities
        return Capabilities(provider.permissions, provider.forks)


def _env(settings: ProviderSettings) -> dict[str, str]:
    return {k: str(v).lower() if isinstance(v, bool) else str(v) for k, v in settings.env.items()}


def _efforts(offered: Sequence[Model], model: str | None) -> list[str]:
    """With no model named, those of any. None for a model that is not listed."""
    fitting = (each for each in offered if model in (None, each.id))
    return list(dict.fromkeys(effort for each in fitting for effort in each.efforts))
