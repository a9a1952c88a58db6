"""Commands about the commands."""

from typing import Annotated

from zero_hub.api import Argument, Effect, Result, columns, command
from zero_hub.cli import help as pages
from zero_hub.cli.catalog import Catalog
from zero_hub.cli.manifest import COMMON_OPTIONS, describe
from zero_hub.cli.tool_schemas import tools


@command("help", Effect.READ)
def show_help(
    catalog: Catalog, words: Annotated[list[str] | None, Argument(metavar="COMMAND")] = None
) -> Result:
    """List the commands, or explain one."""
    text = pages.page(catalog, words or [])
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
def list_tools(catalog: Catalog) -> Result:
    """Describe the commands that are MCP tools, for `zero mcp`."""
    found = tools(catalog)
    return Result({"tools": found}, "\n".join(each["tool"]["name"] for each in found))
