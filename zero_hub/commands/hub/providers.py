"""What the agent CLIs offer, and how much of it is left."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Annotated

from zero_hub.agents.environments import TaskEnvironments, local_shell
from zero_hub.agents.providers import Providers
from zero_hub.api import (
    Argument,
    Caller,
    Effect,
    Result,
    ZeroError,
    columns,
    command,
    format_duration,
    one_line,
)
from zero_hub.api.agents import Limit, Model
from zero_hub.clock import Clock
from zero_hub.commands.options.task_names import own_task
from zero_hub.tasks.repository import Tasks

_NOTHING_REPORTED = (
    "No agent has reported a usage limit. Claude Code and Codex do so during a turn, "
    "when signed in with a subscription."
)


@command("models", Effect.READ)
async def models(
    caller: Caller,
    tasks: Tasks,
    environments: TaskEnvironments,
    providers: Providers,
    provider: Annotated[str | None, Argument(help="Default: all that are installed.")] = None,
) -> Result:
    """List the models and efforts that `zero spawn --model` and `--effort` take."""
    names = [provider] if provider else providers.names()
    env = await environments.choose(local_shell(caller), own_task(caller, tasks))
    lists = await asyncio.gather(
        *(_models(providers, n, env) for n in names), return_exceptions=True
    )
    found: list[tuple[str, Model]] = []
    warnings = []
    for name, listed in zip(names, lists, strict=True):
        if not isinstance(listed, BaseException):
            found += [(name, model) for model in listed]
        elif provider or not isinstance(listed, ZeroError):
            raise listed
        elif listed.code != "provider_missing":
            warnings.append(f"{name}: {listed}")
    rows = [
        (name, *map(one_line, (m.id, m.name, " ".join(m.efforts))), "*" if m.default else "")
        for name, m in found
    ]
    data = [
        {"provider": name, "id": m.id, "name": m.name, "efforts": m.efforts, "default": m.default}
        for name, m in found
    ]
    table = columns([("PROVIDER", "MODEL", "NAME", "EFFORTS", "DEFAULT"), *rows])
    text = table if rows else "No models are on offer. `zero doctor` checks the agent CLIs."
    return Result({"models": data}, text, warnings=warnings)


@command("usage", Effect.READ)
def usage(providers: Providers, clock: Clock) -> Result:
    """Show each agent's usage limits, as its CLI last reported them."""
    now = clock.now()
    accounts = [(n, providers.accounts[n]) for n in providers.names() if n in providers.accounts]
    found = [(name, each.at, limit) for name, each in accounts for limit in each.limits]
    rows = [
        (name, one_line(limit.name), _used(limit, now), f"{format_duration(now - at)} ago")
        for name, at, limit in found
    ]
    data = [
        {"provider": name, "name": it.name, "used": it.used, "resetsAt": it.resets_at, "at": at}
        for name, at, it in found
    ]
    table = columns([("PROVIDER", "WINDOW", "USED", "REPORTED"), *rows])
    return Result({"limits": data}, table if rows else _NOTHING_REPORTED)


async def _models(providers: Providers, name: str, env: Mapping[str, str]) -> Sequence[Model]:
    chosen = providers.get(name, env)
    await providers.require(chosen, "/")
    return await providers.models(chosen)


def _used(limit: Limit, now: float) -> str:
    if limit.resets_at is None:
        return f"{limit.used:.0%}"
    if limit.resets_at <= now:
        return f"was {limit.used:.0%}, and has reset since"
    return f"{limit.used:.0%}, resets in {format_duration(limit.resets_at - now)}"
