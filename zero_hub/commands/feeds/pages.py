"""Plugins' pages. The window runs only this command, so no hub can make it run another."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

from zero_hub.api import Argument, Caller, NotFound, Option, Result, WindowPage, command
from zero_hub.host.registry import Plugins

_SECONDS = 30


@command("feed page", hidden=True)
async def page(
    caller: Caller,
    plugins: Plugins,
    name: Annotated[str, Argument()],
    row: Annotated[str | None, Argument()] = None,
    action: Annotated[str | None, Option(help="Do this to the row.")] = None,
) -> Result:
    """List the rows of a plugin's page, print one in full, or act on it."""
    if not (found := plugins.pages.get(name)):
        raise NotFound(f"No plugin gives the page `{name}`.", "See `zero plugin list`.")
    plugin, given = found.plugin, found.value
    call: Callable[[], object] = partial(given.rows, caller, plugin.context)
    if row is not None:
        actions = {each.name: each.run for each in given.actions}
        work = actions.get(action) if action else given.detail
        if work is None:
            raise NotFound(f"The page `{name}` has no action `{action}`.")
        call = partial(work, caller, plugin.context, row)
    return Result({"value": await plugin.run(call, _SECONDS)})


def describe(page: WindowPage) -> dict[str, object]:
    """What the window needs for a page's tab, keys and help."""
    actions = [vars(action) | {"run": None} for action in page.actions]
    return vars(page) | {"rows": None, "detail": None, "actions": actions}
