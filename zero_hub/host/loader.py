"""Finds plugins and loads each by itself, so that a broken one stops no other."""

import logging
import sys
import threading
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

import pluggy

from zero_hub.api import (
    API_VERSION,
    Command,
    Hooks,
    ItemClaims,
    Notifier,
    Secret,
    Settings,
    Source,
    WindowPage,
    one_line,
)
from zero_hub.api.agents import Provider
from zero_hub.host.plugin import Plugin
from zero_hub.relay.home import Home
from zero_hub.relay.plugin_packages import add_to_path

GROUP = "zero_hub"
IMPORT_SECONDS = 10.0
log = logging.getLogger(__name__)

_HOOK_ITEM_TYPES: dict[str, Any] = {
    "sources": Source,
    "providers": Provider,
    "commands": Command,
    "notifiers": Notifier,
    "services": Callable,
    "secrets": Secret,
    "pages": WindowPage,
    "item_claims": ItemClaims,
    "instructions": str,
}


@dataclass(frozen=True)
class PluginCandidate:
    """A plugin that has not been loaded. `load` gives the object that holds its hooks."""

    name: str
    version: str
    load: Callable[[], object]
    built_in: bool = False


def installed(group: str = GROUP) -> list[PluginCandidate]:
    """Ours come first, so that they keep any name or target that another plugin also wants."""
    points = entry_points(group=group)
    dists = {id(point.dist): point.dist for point in points if point.dist}
    about = {key: dist.metadata for key, dist in dists.items()}
    found = [
        PluginCandidate(
            p.name, about[id(p.dist)]["Version"], p.load, about[id(p.dist)]["Name"] == "zero-hub"
        )
        for p in points
    ]
    return sorted(found, key=lambda each: (not each.built_in, each.name))


def files_folder(home: Home) -> Path:
    return Path(home.root, "plugins")


def single_files(home: Home) -> list[PluginCandidate]:
    files = sorted(files_folder(home).glob("[!._]*.py"))
    return [PluginCandidate(file.stem, "file", partial(_import_file, file)) for file in files]


def available(home: Home) -> list[PluginCandidate]:
    """Every plugin for this home."""
    add_to_path(home)
    return [*installed(), *single_files(home)]


def _import_file(file: Path) -> ModuleType:
    module = sys.modules[f"zero_plugin_{file.stem}"] = ModuleType(f"zero_plugin_{file.stem}")
    module.__file__ = str(file)
    # Not through the import system, whose cache can miss an edit made within the same second.
    exec(compile(file.read_bytes(), file, "exec"), vars(module))
    return module


def load_all(candidates: Iterable[PluginCandidate], sections: Container[str] = ()) -> list[Plugin]:
    """`sections` names the hub's own parts of the settings, which no plugin may take over."""
    plugins: list[Plugin] = []
    for candidate in candidates:
        if any(plugin.name == candidate.name for plugin in plugins):
            plugin = Plugin(candidate.name, candidate.version, "another plugin has its name")
        elif candidate.name in sections:
            why = "the hub's own settings have a section of that name; rename the plugin"
            plugin = Plugin(candidate.name, candidate.version, why)
        else:
            plugin = load(candidate)
        if plugin.broken:
            log.error("plugin %s is set aside: %s", plugin.name, plugin.broken)
        plugins.append(plugin)
    return plugins


def load(candidate: PluginCandidate) -> Plugin:
    loaded = [
        Plugin(candidate.name, candidate.version, f"loading took over {IMPORT_SECONDS:g} seconds")
    ]

    def attempt() -> None:
        try:
            loaded.append(_register(candidate))
        except BaseException as error:
            log.exception("plugin %s failed to load", candidate.name)
            why = one_line(f"{type(error).__name__}: {error}", 300)
            loaded.append(Plugin(candidate.name, candidate.version, why))

    thread = threading.Thread(target=attempt, daemon=True)
    thread.start()
    thread.join(IMPORT_SECONDS)
    return loaded[-1]


def _register(candidate: PluginCandidate) -> Plugin:
    hooks = candidate.load()
    wanted = getattr(hooks, "ZERO_API", 1)
    if wanted != API_VERSION:
        behind = "Zero Hub" if isinstance(wanted, int) and wanted > API_VERSION else "the plugin"
        why = f"it is for API {wanted!r}, and this hub has API {API_VERSION}; upgrade {behind}"
        return Plugin(candidate.name, candidate.version, why)
    manager = pluggy.PluginManager(GROUP)
    manager.add_hookspecs(Hooks)
    manager.register(hooks, candidate.name)
    manager.check_pending()
    if not manager.get_hookcallers(hooks):
        raise TypeError("it has no hooks; mark them with @hookimpl")
    plugin = Plugin(candidate.name, candidate.version, built_in=candidate.built_in)
    for hook, kind in _HOOK_ITEM_TYPES.items():
        for given in getattr(manager.hook, f"zero_{hook}")():
            if not isinstance(given, list | tuple) or not all(isinstance(x, kind) for x in given):
                raise TypeError(f"zero_{hook} must return a list of {kind.__name__}")
            getattr(plugin, hook).extend(given)
    for kind in manager.hook.zero_settings():
        if not (isinstance(kind, type) and issubclass(kind, Settings)):
            raise TypeError("zero_settings must return a subclass of Settings")
        kind()  # every field needs a default
        plugin.settings = kind
    if not all(getattr(provider, "name", "") for provider in plugin.providers):
        raise TypeError("a Provider needs a name")
    return plugin
