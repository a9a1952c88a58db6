"""Connecting the agents that the person starts themselves."""

from dataclasses import dataclass
from typing import Annotated

from zero_hub.agents import mcp_config
from zero_hub.agents.launches import LaunchBuilder
from zero_hub.agents.providers import Providers, ResolvedProvider
from zero_hub.api import Option, Result, ZeroError, columns, command, one_line
from zero_hub.api.agents import Program
from zero_hub.relay.home import Home

_SECONDS = 120


@dataclass(frozen=True)
class Step:
    provider: str
    text: str
    failed: bool = False


@command("setup")
async def setup(
    home: Home,
    providers: Providers,
    launches: LaunchBuilder,
    remove: Annotated[bool, Option("--remove", help="Take out what it added.")] = False,
    provider: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only this one. Default: all.")
    ] = None,
) -> Result:
    """Let the agents that you start in your own terminal reach Zero. Tasks need none of it.

    It installs Zero's plugin in Claude Code, and adds Zero's MCP server to the settings of Codex
    and OpenCode where those exist.
    """
    server = Program((str(launches.zero), "mcp"), {"ZERO_HOME": home.root})
    chosen = [providers.get(name) for name in provider or providers.names()]
    steps = [step for each in chosen if (step := await _apply(each, server, remove)).text]
    text = columns((step.provider, one_line(step.text, 600)) for step in steps)
    if any(step.failed for step in steps):
        raise ZeroError(f"Not all of it was done.\n{text}", details={"steps": steps})
    return Result({"steps": steps}, text or "There is nothing to set up for that.")


async def _apply(chosen: ResolvedProvider, server: Program, remove: bool) -> Step:
    provider = chosen.provider

    async def change() -> str:
        if entry := provider.server_entry(chosen.program, server):
            return mcp_config.change(entry, remove=remove)
        own_way = provider.remove_setup if remove else provider.set_up
        return await own_way(chosen.program, server, chosen.plugin.context)

    try:
        return Step(chosen.name, await chosen.plugin.run(change, _SECONDS))
    except ZeroError as error:
        return Step(chosen.name, str(error), failed=True)
