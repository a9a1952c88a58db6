"""The server's tools as `zero browser` names and describes them."""

import difflib
from collections.abc import Sequence

import msgspec

from zero_browser.mcp_client import BrowserTool, InputSchema
from zero_hub.api import InvalidInput, NotFound, columns, one_line

_ALIASES = {"screenshot": "take_screenshot"}


def short_name(name: str) -> str:
    short = name.lower().replace("-", "_").removeprefix("browser_")
    return _ALIASES.get(short, short)


def find(tools: Sequence[BrowserTool], typed: str) -> BrowserTool:
    named = {short_name(tool.name): tool for tool in tools}
    if tool := named.get(short_name(typed)):
        return tool
    close = difflib.get_close_matches(short_name(typed)[:40], named, 1)
    raise NotFound(
        f"The browser has no tool {one_line(typed, 60)!r}.",
        f"Did you mean {close[0]}?" if close else "`zero browser tools` lists them.",
    )


def parse_arguments(text: str) -> dict[str, object]:
    try:
        return msgspec.json.decode(text.strip() or "{}", type=dict[str, object])
    except (msgspec.DecodeError, RecursionError) as error:
        raise InvalidInput(
            f"The arguments are not a JSON object: {error}.",
            """Give one in single quotes, like '{"url": "https://example.com"}'.""",
        ) from None


def signature(tool: BrowserTool) -> str:
    """Like `click {target, button?}`."""
    names = ", ".join(name for name, _ in _arguments(tool))
    return f"{short_name(tool.name)} {{{names}}}"


def describe(tool: BrowserTool) -> str:
    rows = columns([f"  {name}", about] for name, about in _arguments(tool))
    return f"{signature(tool)}\n{tool.description}\n{rows}".rstrip()


def _arguments(tool: BrowserTool) -> list[tuple[str, str]]:
    schema = msgspec.convert(tool.schema, InputSchema)
    found = []
    for name, about in schema.properties.items():
        needed = name in schema.required and about.default is None
        kind = " | ".join(map(str, about.enum)) or about.type or "any"
        text = f"({kind}) {one_line(about.description, 400)}"
        found.append((name if needed else f"{name}?", text))
    return found
