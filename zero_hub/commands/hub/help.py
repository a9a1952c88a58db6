"""Commands about the commands."""

import shlex
from typing import Annotated

from zero_hub.api import Argument, Effect, Option, Result, columns, command
from zero_hub.cli import help as pages
from zero_hub.cli.catalog import Catalog
from zero_hub.cli.manifest import COMMON_OPTIONS, describe
from zero_hub.cli.task_tools import general_call, task_tools
from zero_hub.cli.tool_schemas import tools


@command("help", Effect.READ)
def show_help(
    catalog: Catalog,
    words: Annotated[list[str] | None, Argument(metavar="COMMAND")] = None,
    in_full: Annotated[bool, Option("--all", help="Say what every command does.")] = False,
) -> Result:
    """List the commands, or explain one."""
    text = pages.page(catalog, words) if words else pages.overview(catalog, in_full=in_full)
    return Result({"help": text}, text)


@command("commands", Effect.READ)
def commands(catalog: Catalog) -> Result:
    """Describe every command with its arguments and options, for scripts."""
    described = [describe(entry) for entry in catalog.usable() if not entry.command.hidden]
    return Result(
        {"commands": described, "commonOptions": COMMON_OPTIONS},
        lambda: columns((each.effect, pages.usage(each, in_full=True)) for each in described),
    )


@command("tools", Effect.READ, hidden=True)
def list_tools(
    catalog: Catalog,
    task: Annotated[bool, Option("--task", help="The few that a task gets.")] = False,
    call: Annotated[
        list[str] | None, Option(help="A word of a call of the general tool, to check that call.")
    ] = None,
) -> Result:
    """Describe the commands that are MCP tools, for `zero mcp`."""
    if call:
        argv = general_call(catalog, call)
        return Result({"argv": argv}, shlex.join(argv))
    found = task_tools(catalog) if task else tools(catalog)
    return Result({"tools": found}, "\n".join(each["tool"]["name"] for each in found))
