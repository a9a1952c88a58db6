"""`zero browser`: a browser for agents, through a Playwright MCP server that the hub keeps."""

import functools
from typing import TYPE_CHECKING, Annotated

from zero_browser.settings import BrowserSettings
from zero_hub.api import (
    Argument,
    Caller,
    Command,
    Context,
    Effect,
    Result,
    SessionOption,
    Settings,
    command,
    hookimpl,
)

if TYPE_CHECKING:
    from zero_browser.pool import BrowserPool


@hookimpl
def zero_commands() -> list[Command]:
    @functools.cache
    def pool(ctx: Context) -> "BrowserPool":
        from zero_browser.pool import BrowserPool

        return BrowserPool(ctx)

    @command("browser", Effect.RUN, tool=True)
    async def browser(
        caller: Caller,
        ctx: Context,
        tool: Annotated[
            str,
            Argument(metavar="TOOL", help="Like navigate, snapshot, click, type or screenshot."),
        ],
        arguments: Annotated[
            str, Argument(metavar="JSON", help='The tool\'s own, like {"url": "https://…"}.')
        ] = "{}",
        session: SessionOption = None,
    ) -> Result:
        """Use a browser that keeps the task's pages between calls. Screenshots go to files.

        `zero browser tools` lists the tools and their arguments.
        """
        return await pool(ctx).use(caller, session, tool, arguments)

    @command("browser tools", Effect.READ, tool=True)
    async def tools(
        caller: Caller,
        ctx: Context,
        tool: Annotated[
            str | None, Argument(metavar="TOOL", help="One tool, to describe in full.")
        ] = None,
    ) -> Result:
        """List the browser's tools and their arguments."""
        return await pool(ctx).describe(caller, tool)

    return [browser, tools]


@hookimpl
def zero_settings() -> type[Settings]:
    return BrowserSettings


@hookimpl
def zero_instructions() -> list[str]:
    return ["`zero browser` drives a browser."]
