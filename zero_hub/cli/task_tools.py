"""The few MCP tools that a task gets, since each is sent with every request to its model."""

from typing import Any

from zero_hub.api import InvalidInput, one_line
from zero_hub.api.agents import GENERAL_TOOL
from zero_hub.cli.catalog import Catalog
from zero_hub.cli.manifest import describe
from zero_hub.cli.tool_schemas import is_tool, offered, tools

# The instructions explain most of these, and the general tool has the options that are left out.
_SHOWN = {
    "ask": ("question", "option", "body", "async"),
    "run": ("line", "why", "async"),
    "note": ("text", "waiting", "needs"),
    "issue": ("ticket", "state", "text"),
    "done": ("text", "confirm"),
    "blocked": ("text", "confirm"),
}
_UNEXPLAINED = {"issue": "Say where your ticket stands"}
_GENERAL = {
    "name": GENERAL_TOOL,
    "description": 'Any other `zero` command, like ["reply","e_12","Fixed"]',
    "inputSchema": {
        "type": "object",
        "properties": {"args": {"type": "array", "items": {"type": "string"}}},
        "required": ["args"],
    },
}


def task_tools(catalog: Catalog) -> list[dict[str, Any]]:
    """Six commands in brief, and the general tool, which has no command of its own."""
    brief = [_brief(**each) for each in tools(catalog, _SHOWN)]
    return [*brief, {"command": "", "tool": _GENERAL}]


def _brief(command: str, tool: dict[str, Any]) -> dict[str, Any]:
    whole = tool["inputSchema"]
    properties = {
        name: {key: value for key, value in schema.items() if key != "description"}
        for name, schema in whole["properties"].items()
        if name in _SHOWN[command]
    }
    schema = {"type": "object", "properties": properties, "required": whole["required"]}
    about = _UNEXPLAINED.get(command, f"zero {command}")
    brief = {"name": tool["name"], "description": about, "inputSchema": schema}
    return {"command": command, "tool": brief}


def general_call(catalog: Catalog, args: list[str]) -> list[str]:
    """The command line to run for the general tool. It can do only what the command's tool can."""
    args = args[1:] if args[:1] == ["zero"] else args
    entry, rest = catalog.find(args)
    if not args or args[0] == "help" or (entry is None and catalog.under(args[0])):
        named = [word for word in args if word != "help" and word[:1] != "-"]
        return ["help", "--all", "--", *named]
    if entry is None or not is_tool(entry):
        names = ", ".join(each.command.name for each in catalog.entries() if is_tool(each))
        raise InvalidInput(
            f"`zero {one_line(entry.command.name if entry else args[0], 60)}` is not a tool.",
            f"Run it in your shell. The tools are: {names}.",
            code="usage",
        )
    name, words = entry.command.name, entry.parser.split(rest)
    if words.help:
        return ["help", *name.split()]
    entry.parser.place(words)
    about, allowed = describe(entry), offered(entry)
    lacking = [
        each.metavar for each in about.arguments[: len(words.positionals)] if each not in allowed
    ]
    names_allowed = {each.name for each in allowed}
    spellings = {
        spelling
        for option in entry.parser.options
        if names_allowed.intersection(option.opts)
        for spelling in (*option.opts, *option.secondary_opts)
    }
    lacking += [o for word in words.options if (o := word.partition("=")[0]) not in spellings]
    if words.input_json is not None:
        lacking.append("--input-json")
    if lacking:
        takes = ", ".join(each.name if each in about.options else each.metavar for each in allowed)
        raise InvalidInput(
            f"As a tool, `zero {name}` takes no {one_line(lacking[0], 60)}.",
            f"It takes: {takes or 'nothing'}. For the rest, run it in your shell.",
            code="usage",
        )
    common = ["--json"] if words.json else []
    common += [] if words.key is None else [f"--idempotency-key={words.key}"]
    return [*name.split(), *common, *words.options, "--", *words.positionals]
