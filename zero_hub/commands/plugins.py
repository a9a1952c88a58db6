"""Plugins."""

from zero_hub.api import Effect, Result, columns, command
from zero_hub.host.plugin import Plugin
from zero_hub.host.registry import Plugins


@command("plugin list", Effect.READ)
def list_(plugins: Plugins) -> Result:
    """List the plugins: version, what each gives, and its health."""
    rows = [
        {
            "name": plugin.name,
            "version": plugin.version,
            "gives": _gifts(plugin),
            "ok": not (plugin.broken or plugin.fault),
            "health": health(plugin),
        }
        for plugin in plugins.all
    ]
    table = [(p.name, p.version, ", ".join(_gifts(p)) or "-", health(p)) for p in plugins.all]
    return Result({"plugins": rows}, columns([("NAME", "VERSION", "GIVES", "HEALTH"), *table]))


def health(plugin: Plugin) -> str:
    if plugin.broken:
        return f"set aside: {plugin.broken}"
    return f"last fault: {plugin.fault}" if plugin.fault else "ok"


def _gifts(plugin: Plugin) -> list[str]:
    return [
        *(f"source {source.name or plugin.name}" for source in plugin.sources),
        *(f"provider {provider.name}" for provider in plugin.providers),
        *dict.fromkeys(f"zero {each.name.split()[0]}" for each in plugin.commands),
        *("notifier" for _ in plugin.notifiers),
        *("service" for _ in plugin.services),
    ]
