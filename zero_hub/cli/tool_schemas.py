"""Describes commands as MCP tools."""

import contextlib
import re
from collections.abc import Container
from typing import Any

from zero_hub.api import Effect
from zero_hub.cli.catalog import Catalog, CatalogEntry
from zero_hub.cli.manifest import Parameter, describe
from zero_hub.host.plugin import PluginFault


def is_tool(entry: CatalogEntry) -> bool:
    """Local commands are left out, as they would run outside the sandbox."""
    return entry.command.tool and entry.command.effect is not Effect.ADMINISTER and not entry.local


def offered(entry: CatalogEntry) -> list[Parameter]:
    """The arguments and options that a command has as a tool."""
    about, omits = describe(entry), (*entry.command.tool_omits, *entry.parser.quotes.tool_omits)
    return [p for p in (*about.arguments, *about.options) if p.name not in omits]


def tools(catalog: Catalog, only: Container[str] | None = None) -> list[dict[str, Any]]:
    """Describe the tools, or `only` those of some commands."""
    found = []
    for entry in catalog.entries(local=False):
        if is_tool(entry) and (only is None or entry.command.name in only):
            with contextlib.suppress(PluginFault):
                found.append({"command": entry.command.name, "tool": _tool(entry)})
    return found


def _tool(entry: CatalogEntry) -> dict[str, Any]:
    about, command, taken = describe(entry), entry.command, offered(entry)
    lacks = [f"This tool takes no {p.metavar}." for p in about.arguments if p not in taken]
    return {
        "name": f"zero_{_name(command.name)}",
        "description": " ".join([*about.help.split(), *lacks]),
        "inputSchema": {
            "type": "object",
            "properties": {_name(p.name): _schema(p) for p in taken},
            "required": [_name(p.name) for p in taken if p.required],
            "additionalProperties": False,
        },
        "annotations": {"readOnlyHint": command.effect is Effect.READ},
    }


def _name(typed: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "_", typed.lstrip("-"))


def _schema(parameter: Parameter) -> dict[str, Any]:
    one = {"type": parameter.type} | ({"enum": parameter.choices} if parameter.choices else {})
    schema = {"type": "array", "items": one} if parameter.repeated else one
    unit = "" if parameter.choices or parameter.metavar in ("TEXT", "N") else parameter.metavar
    unit = "" if unit.lower() == _name(parameter.name) else unit
    words = ": ".join(filter(None, [unit, parameter.help]))
    return schema | ({"description": words} if words else {})
