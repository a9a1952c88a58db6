"""Describes commands as MCP tools."""

import contextlib
import re
from typing import Any

from zero_hub.api import Effect
from zero_hub.cli.catalog import Catalog, CatalogEntry
from zero_hub.cli.manifest import Parameter, describe
from zero_hub.host.plugin import PluginFault


def tools(catalog: Catalog) -> list[dict[str, Any]]:
    """Describe the tools. Local commands are left out, as they would run outside the sandbox."""
    found = []
    for entry in catalog.entries(local=False):
        if entry.command.tool and entry.command.effect is not Effect.ADMINISTER:
            with contextlib.suppress(PluginFault):
                found.append({"command": entry.command.name, "tool": _tool(entry)})
    return found


def _tool(entry: CatalogEntry) -> dict[str, Any]:
    about, command = describe(entry), entry.command
    omits = (*command.tool_omits, *entry.parser.quotes.tool_omits)
    offered = [p for p in (*about.arguments, *about.options) if p.name not in omits]
    lacks = [f"This tool takes no {p.metavar}." for p in about.arguments if p not in offered]
    return {
        "name": f"zero_{_name(command.name)}",
        "description": " ".join([*about.help.split(), *lacks]),
        "inputSchema": {
            "type": "object",
            "properties": {_name(p.name): _schema(p) for p in offered},
            "required": [_name(p.name) for p in offered if p.required],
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
