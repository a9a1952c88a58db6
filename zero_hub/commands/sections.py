"""All of the commands, under their headings in the help."""

from collections.abc import Iterable
from importlib import import_module

from zero_hub.api import Command
from zero_hub.cli.catalog import Catalog
from zero_hub.client.offline import CLIENT_GROUP
from zero_hub.host.loading import installed
from zero_hub.host.plugin import Plugin

_SECTIONS = {
    "Tasks": ["spawning", "messages", "changing", "waiting", "board", "migrating", "terminals"],
    "Conversations": ["conversations", "queue"],
    "Following": ["following", "events"],
    "The inbox": ["asking", "inbox"],
    "Where a task stands": ["standing", "showing"],
    "Leading": ["leading", "places", "worktrees"],
    "Profiles": ["profiles"],
    "Other computers": ["listening"],
    "The hub": [
        "hub",
        "upkeep",
        "doctor",
        "providers",
        "setup",
        "settings",
        "plugins",
        "manual",
        "completion",
        "feeds",
    ],
}


def build_catalog(plugins: Iterable[Plugin]) -> Catalog:
    catalog = Catalog(installed(CLIENT_GROUP))
    for section, modules in _SECTIONS.items():
        for name in modules:
            declared = vars(import_module(f"zero_hub.commands.{name}")).values()
            catalog.add([each for each in declared if isinstance(each, Command)], section)
    for plugin in plugins:
        catalog.add(plugin.commands, "From plugins", plugin)
    return catalog
