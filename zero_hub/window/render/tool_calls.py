"""An agent's tool call: an edit as a diff, a read as its path, and anything else by its arguments.

A call is known by the shape of its input, so this serves any provider that uses those shapes.
"""

import difflib
import json
import re
from dataclasses import dataclass
from typing import Any

from rich.console import Group, RenderableType
from rich.text import Text

from zero_hub.plurals import counted
from zero_hub.window.model import ToolCallData
from zero_hub.window.render.primitives import VerbatimCode, hanging, line
from zero_hub.window.sanitize import sanitize_json, show_invisible

_FOLDED_ROWS = 12
_COLOURS = {"+": "green", "-": "red", "@": "cyan", "*": "bold"}
_PATCH_HEADING = re.compile(r"^(?:\*\*\* )?(add|delete|update)(?: file:)? (\S.*)$", re.I | re.M)
_CODEX_HEADING = re.compile(r"^(add|delete|update) (/.*)$", re.M)
_PATHS = ("filepath", "notebookpath", "path")


@dataclass(frozen=True)
class CallText:
    gist: str
    """What follows the tool's name on its row."""
    arguments: str = ""
    """All of its input, for a call that is no edit."""
    diff: tuple[str, ...] = ()
    """Each row starts with `+`, `-`, a space, `@` for a gap or `*` for a file's name."""


def call(shown: ToolCallData, folder: str, unfolded: bool) -> RenderableType:
    said = read_call(shown.name, shown.input, folder)
    ended = ("✗", "red") if shown.failed else ("✓", "green")
    mark = ("…", "blue") if shown.output is None else ended
    head = line(("▾ " if unfolded else "▸ ", "dim"), mark, " ", (shown.name, "cyan"), " ")
    if said.diff:
        head.append(line(said.gist))
        for sign, written in (("+", "+"), ("-", "−")):
            if count := sum(row.startswith(sign) for row in said.diff):
                head.append(f" {written}{count}", _COLOURS[sign])
    elif not (unfolded and said.arguments == said.gist):
        head.append(line(said.gist[:300], style="dim"))
    body: list[RenderableType] = []
    if unfolded:
        body += [VerbatimCode(row, _colour(row)) for row in said.diff]
        body += [VerbatimCode(said.arguments)] if said.arguments else []
        body += [VerbatimCode(shown.output.rstrip("\n"), "dim")] if shown.output else []
    elif not shown.failed:  # an edit that failed has changed nothing
        body += map(_folded_row, said.diff[:_FOLDED_ROWS])
        if more := len(said.diff[_FOLDED_ROWS:]):
            body.append(line((f"▸ {counted(more, 'more line')}", "dim")))
    return Group(head, hanging(Text("  "), Group(*body))) if body else head


def read_call(name: str, given: str, folder: str) -> CallText:
    """Paths in the task's `folder` are shown from there."""
    arguments = _arguments(given)
    if not arguments:
        patch = _patch(given, _CODEX_HEADING, folder) if name == "apply_patch" else None
        shown = _within(given, folder)
        return patch or CallText(shown, shown)
    named = {key.replace("_", "").lower(): value for key, value in arguments.items()}
    texts = {key: value for key, value in named.items() if isinstance(value, str)}
    if patch := _patch(texts.get("patchtext", ""), _PATCH_HEADING, folder):
        return patch
    path = _within(next((texts[key] for key in _PATHS if key in texts), ""), folder)
    if path and (diff := _edit(texts)):
        return CallText(path, diff=diff)
    shown_values = {
        key: _within(value, folder)
        if isinstance(value, str)
        else json.dumps(value, ensure_ascii=False)
        for key, value in arguments.items()
    }
    whole = "\n".join(f"{key}: {value}" for key, value in shown_values.items())
    if path and not named.keys() - {*_PATHS, "offset", "limit", "pages"}:
        start = f" from line {named['offset']}" if named.get("offset") else ""
        return CallText(path + start, whole if len(named) > 1 else "")
    return CallText(" · ".join(filter(None, shown_values.values())), whole)


def _arguments(given: str) -> dict[str, Any]:
    """The middle of a long input is cut out, which leaves bare line breaks in a string."""
    if not given.startswith("{"):
        return {}
    try:
        return dict(sanitize_json(json.loads(given, strict=False)))
    except (ValueError, RecursionError):
        return {}


def _edit(texts: dict[str, str]) -> tuple[str, ...]:
    if "oldstring" in texts and "newstring" in texts:
        old, new = (texts[key].splitlines() for key in ("oldstring", "newstring"))
        rows = list(difflib.unified_diff(old, new, n=2, lineterm=""))[3:]
        return tuple("@@" if row.startswith("@@") else row for row in rows)
    return tuple(f"+{row}" for row in texts.get("content", texts.get("newsource", "")).splitlines())


def _patch(text: str, heading: re.Pattern[str], folder: str) -> CallText | None:
    parts = heading.split(text)[1:]
    paths = [" -> ".join(_within(p, folder) for p in both.split(" -> ")) for both in parts[1::3]]
    rows: list[str] = []
    for kind, path, body in zip(parts[::3], paths, parts[2::3], strict=True):
        # Codex gives a file that is added or deleted as its bare content.
        sign = {"add": "+", "delete": "-"}.get(kind, "")
        own = [sign + row for row in body.strip("\n").splitlines()]
        own = [row for row in own if not row.startswith(("*** End", "\\"))]
        if len(paths) > 1 or not own:
            rows.append(f"* {kind.lower()} {path}")
        rows += own[1:] if own and own[0].startswith("@@") else own
    return CallText(", ".join(paths), diff=tuple(rows)) if paths else None


def _within(path: str, folder: str) -> str:
    return path.removeprefix(f"{folder}/") if folder else path


def _colour(row: str) -> str:
    return _COLOURS.get(row[:1], "dim")


def _folded_row(row: str) -> Text:
    return line(("│ ", "dim"), (show_invisible(row[:400]).expandtabs(4), _colour(row)))
