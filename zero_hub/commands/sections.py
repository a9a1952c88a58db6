"""All of the commands, under their headings in the help."""

from collections.abc import Iterable
from importlib import import_module

from zero_hub.api import Command
from zero_hub.cli.catalog import Catalog
from zero_hub.host.loader import installed
from zero_hub.host.plugin import Plugin
from zero_hub.relay.local_commands import CLIENT_GROUP

# Each heading has a package, and in it the modules that declare its commands, in the help's order.
_SECTIONS = {
    "Tasks": ("tasks", "spawn send interrupt_resume set wait board summary cost migrate terminals"),
    "Conversations": ("conversations", "read diff merge archive queue"),
    "Following": ("follows", "follow why release reply trusted"),
    "Rules": ("rules", "add show control"),
    "The inbox": ("inbox", "ask answer"),
    "Your phone": ("phone", "channels"),
    "Task status": ("status", "note_done_blocked table_attr_label"),
    "Workers and workspaces": ("workers", "lead workspaces loops worktrees"),
    "Profiles": ("profiles", "list_debug_create"),
    "Other computers": ("computers", "listen"),
    "The hub": (
        "hub",
        "start_stop install doctor providers setup settings plugins help completion",
    ),
    "For the window": ("feeds", "feed pages"),
}


def build_catalog(plugins: Iterable[Plugin]) -> Catalog:
    catalog = Catalog(installed(CLIENT_GROUP))
    for section, (package, modules) in _SECTIONS.items():
        for name in modules.split():
            declared = vars(import_module(f"zero_hub.commands.{package}.{name}")).values()
            catalog.add([each for each in declared if isinstance(each, Command)], section)
    for plugin in plugins:
        catalog.add(plugin.commands, "From plugins", plugin)
    return catalog
