"""Plugins."""

from typing import Annotated

from zero_hub.api import (
    Argument,
    Caller,
    Effect,
    InvalidInput,
    Option,
    Result,
    ZeroError,
    columns,
    command,
)
from zero_hub.host.plugin import Plugin
from zero_hub.host.registry import Plugins
from zero_hub.lifecycle import Lifecycle
from zero_hub.relay.home import Home
from zero_hub.tasks.activity import Activity


@command("plugin list", Effect.READ)
def list_(plugins: Plugins) -> Result:
    """List the plugins: version, what each gives, and its health."""
    rows = [
        {
            "name": plugin.name,
            "version": plugin.version,
            "gives": _provided(plugin),
            "ok": not (plugin.broken or plugin.fault or plugin.trouble),
            "health": health(plugin),
        }
        for plugin in plugins.all
    ]
    table = [(p.name, p.version, ", ".join(_provided(p)) or "-", health(p)) for p in plugins.all]
    return Result({"plugins": rows}, columns([("NAME", "VERSION", "GIVES", "HEALTH"), *table]))


def health(plugin: Plugin) -> str:
    if plugin.broken:
        return f"set aside: {plugin.broken}"
    if plugin.trouble:
        return f"failing: {plugin.trouble}"
    return f"last fault: {plugin.fault}" if plugin.fault else "ok"


def _provided(plugin: Plugin) -> list[str]:
    return [
        *(f"source {source.name or plugin.name}" for source in plugin.sources),
        *(f"provider {provider.name}" for provider in plugin.providers),
        *dict.fromkeys(
            f"zero {each.name.split()[0]}" for each in plugin.commands if not each.hidden
        ),
        *("notifier" for _ in plugin.notifiers),
        *("service" for _ in plugin.services),
    ]


@command("plugin install")
async def install(
    caller: Caller,
    home: Home,
    lifecycle: Lifecycle,
    activity: Activity,
    what: Annotated[
        str, Argument(metavar="PATH|NAME", help="A .py file, a folder, or whatever pip takes.")
    ],
    editable: Annotated[
        bool,
        Option(
            "--editable",
            "-e",
            help="Link to the file or folder. `zero hub restart` then loads your edits.",
        ),
    ] = False,
) -> Result:
    """Install or update a plugin. It runs with all of your rights: install only what you trust."""
    from zero_hub.host import installer

    path = caller.path(what)
    if editable and (caller.remote or not path.exists()):
        raise InvalidInput(f"--editable needs a file or folder on the hub's computer, not {path}.")
    if what.endswith(".py"):
        names = installer.install_file(home, path, None if editable else await caller.read(what))
    elif path.exists() or not what.startswith((".", "/", "~")):
        names = await installer.install_package(
            home, str(path) if path.exists() else what, caller.env, editable=editable
        )
    else:
        raise InvalidInput(f"There is no file or folder {path}.")
    return await _take_effect(caller, lifecycle, activity, "Installed", names)


@command("plugin uninstall")
async def uninstall(
    caller: Caller,
    home: Home,
    lifecycle: Lifecycle,
    activity: Activity,
    name: Annotated[str, Argument(metavar="PLUGIN", help="Its name, or its package's.")],
) -> Result:
    """Remove a plugin. Its follows, settings and data are kept for when it is back."""
    from zero_hub.host import installer

    installer.uninstall(home, name)
    return await _take_effect(caller, lifecycle, activity, "Uninstalled", [name])


@command("plugin changed", Effect.READ, hidden=True)
def changed(
    plugins: Plugins, verb: Annotated[str, Argument()], names: Annotated[list[str], Argument()]
) -> Result:
    """How an install or uninstall ends, once the hub has started afresh."""
    for plugin in plugins.all:
        if plugin.name in names and plugin.broken and verb == "Installed":
            raise ZeroError(
                f"The plugin {plugin.name} is installed, but set aside: {plugin.broken}.",
                "`zero hub logs` has the details.",
            )
    return Result({"plugins": names, "inEffect": True}, f"{verb} {', '.join(names)}.")


async def _take_effect(
    caller: Caller, lifecycle: Lifecycle, activity: Activity, verb: str, names: list[str]
) -> Result:
    """Code cannot be unloaded, so the hub starts afresh: at the first moment that cuts nothing."""
    if activity.anyone_busy():
        lifecycle.request_restart(patient=True)
        return Result(
            {"plugins": names, "inEffect": False},
            f"{verb} {', '.join(names)}. This takes effect when no turn is running; "
            "`zero hub restart` holds new turns until then.",
        )
    await caller.resume_with(["plugin", "changed", verb, *names])
    lifecycle.request_restart(patient=True)
    # The restart cancels this wait, and the caller goes on.
    await lifecycle.changes.until(lambda: lifecycle.obstacle)
    text = f"{verb} {', '.join(names)}. {lifecycle.restart_status()}"
    return Result({"plugins": names, "inEffect": False}, text)
