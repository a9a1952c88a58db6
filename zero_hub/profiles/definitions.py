"""One profile as it is written, in a Markdown file or in the settings."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from zero_hub import limits
from zero_hub.api import InvalidInput, one_line, plain
from zero_hub.api.agents import Action, Rule, Tool
from zero_hub.config.documents import YamlDocument

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(?:.*?\n)??(?=(?:---|\.\.\.)[ \t]*(?:\n|\Z))", re.DOTALL)
_COMMENTS_ABOVE = re.compile(
    r"\A(?>\s*(?:<!--.*?-->|#[^\n]*))++(?=\s*\n---[ \t]*\n\w+:)", re.DOTALL
)
_CODE_BLOCK = re.compile(r"^```.*?^```", re.DOTALL | re.MULTILINE)
_STRAY_FIELD = re.compile(r"^(permission|tools_allowed)[ \t]*:", re.MULTILINE)
_CURLY_QUOTE = re.compile("[“”„‘’«»]")
_OTHER_NAMES = {
    "edit": Tool.APPLY_PATCH,
    "write": Tool.APPLY_PATCH,
    "grep": Tool.SEARCH,
    "glob": Tool.SEARCH,
    "webfetch": Tool.SEARCH_REMOTE,
    "websearch": Tool.SEARCH_REMOTE,
}
Steps = Annotated[int, Meta(ge=1)]


class ProfileFields(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A profile's fields. One that is None keeps its value from an earlier definition."""

    name: str | int | None = None
    description: str | None = None
    color: str | None = None
    model: str | None = None
    variant: str | None = None
    temperature: Annotated[float, Meta(ge=0, le=2)] | None = None
    top_p: Annotated[float, Meta(ge=0, le=1)] | None = None
    thinking_effort: str | None = None
    tools_allowed: list[str] | str | None = None
    steps: Steps | None = None
    max_steps: Steps | None = msgspec.field(default=None, name="maxSteps")
    mode: Literal["primary", "all"] | None = None
    hidden: bool | None = None
    disable: bool | None = None
    knowledge_base: list[str] | str | None = None
    permission: dict[str, str | dict[str, str]] | str | None = None
    options: dict[str, Any] | None = None
    prompt: str | None = None


@dataclass(frozen=True)
class ProfileDefinition:
    origin: str
    values: dict[str, Any]
    """The fields that it sets, except those about tools."""
    tools: frozenset[Tool] | None = None
    rules: tuple[Rule, ...] = ()
    in_project: bool = False


def from_markdown(origin: str, source: bytes, home: str) -> ProfileDefinition:
    try:
        text = source.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise InvalidInput(
            f"{origin}, line {line}: it is not UTF-8.", "Save it as UTF-8."
        ) from None
    text = _COMMENTS_ABOVE.sub(_blank_lines, text)
    match = _FRONT_MATTER.match(text)
    if match is None and re.match(r"\s*---[ \t]*(\n|\Z)", text):
        line = text[: text.index("---")].count("\n") + 1
        raise InvalidInput(f"{origin}, line {line}: the front matter has no closing `---` line.")
    if match is None and (stray := _STRAY_FIELD.search(_CODE_BLOCK.sub(_blank_lines, text))):
        line = stray.string[: stray.start()].count("\n") + 1
        raise InvalidInput(
            f"{origin}, line {line}: `{stray[1]}` is outside the front matter, so it does nothing.",
            "Start the file with a `---` line, then the fields, then another `---` line.",
        )
    head = match[0] if match else ""
    body = text[len(head) :].partition("\n")[2] if match else text
    document = YamlDocument(origin, re.sub(r"---[ \t]*", "", head, count=1).encode())
    return from_document(document, (), home, body.strip())


def from_document(
    document: YamlDocument, at: Sequence[str], home: str, body: str = ""
) -> ProfileDefinition:
    """`home` is what `~` stands for in a pattern."""
    given = document.convert_at(at, ProfileFields)

    def refuse(problem: str, *path: str) -> InvalidInput:
        return document.error([*at, *path], problem)

    def tools_named(typed: str, *path: str) -> list[Tool]:
        name = typed.strip().casefold()
        if name not in ("*", *Tool, *_OTHER_NAMES):
            raise refuse(f"there is no tool {one_line(typed, 30)!r}; use {', '.join(Tool)}", *path)
        return list(Tool) if name == "*" else [_OTHER_NAMES.get(name) or Tool(name)]

    def action_named(typed: str, *path: str) -> Action:
        if typed.strip().casefold() not in list(Action):
            raise refuse(f"{one_line(typed, 30)!r} is not allow, ask or deny", *path)
        return Action(typed.strip().casefold())

    def patterns_for(tool: Tool, typed: str, *path: str) -> list[str]:
        """A pattern that could never match would deny nothing, so it is mended or refused."""
        if curly := _CURLY_QUOTE.search(typed):
            raise refuse(f"{curly[0]} is a curly quote; use straight ones, or ? to match it", *path)
        if re.fullmatch(r"(?i)(bash|read|edit|write)\(.*\)", typed):
            raise refuse("give only what is inside the brackets", *path)
        if tool is not Tool.BASH:
            return [_expanded(typed.strip(), home)]
        pattern = _expanded(" ".join(typed.split()), home)  # as a command's spaces are matched
        # Claude Code's settings end a prefix with `:*`, and `npm run test:*` means what it says.
        return [pattern, f"{pattern[:-2].rstrip()} *"] if pattern.endswith(":*") else [pattern]

    if given.color and not re.fullmatch(r"#([0-9a-fA-F]{3}){1,2}", given.color):
        raise refuse("expected a colour like '#2563EB'", "color")
    if given.steps and given.max_steps and given.steps != given.max_steps:
        raise refuse("it is another name for `steps`, which has a different value", "maxSteps")
    try:
        json.dumps(given.options, allow_nan=False)
    except (TypeError, ValueError):
        raise refuse("it can hold only what JSON can", "options") from None
    tools = None
    if given.tools_allowed is not None:
        names = re.findall(r"[^\s,]+", " ".join(_listed(given.tools_allowed)))
        tools = frozenset(tool for name in names for tool in tools_named(name, "tools_allowed"))
    permission = {"*": given.permission} if isinstance(given.permission, str) else given.permission
    rules = [
        Rule(tool, action_named(action, "permission", key, pattern), each)
        for key, value in _general_first(permission or {})
        for tool in tools_named(key, "permission", key)
        for pattern, action in _general_first({"*": value} if isinstance(value, str) else value)
        for each in patterns_for(tool, pattern, "permission", key, pattern)
    ]
    if len(rules) > limits.PROFILE_RULES:
        raise refuse(f"it has more than {limits.PROFILE_RULES} rules", "permission")
    values = msgspec.structs.asdict(given) | {
        "name": given.name and one_line(str(given.name)),
        "steps": given.steps or given.max_steps,
        "prompt": body or given.prompt,
        "knowledge_base": None if given.knowledge_base is None else _listed(given.knowledge_base),
        **dict.fromkeys(("max_steps", "tools_allowed", "permission")),
    }
    said = {k: plain(v) if isinstance(v, str) else v for k, v in values.items() if v is not None}
    return ProfileDefinition(document.name, said, tools, tuple(rules))


def _blank_lines(found: re.Match[str]) -> str:
    """Errors must still give the right line."""
    return "\n" * found[0].count("\n")


def _listed(value: list[str] | str) -> list[str]:
    return [value] if isinstance(value, str) else value


def _general_first(rules: dict[str, Any]) -> list[tuple[str, Any]]:
    """A `*` written last would otherwise undo all that stands above it."""
    return sorted(rules.items(), key=lambda pair: pair[0] != "*")


def _expanded(pattern: str, home: str) -> str:
    return re.sub(r"^(~|\$HOME)(?=/)", lambda _: home, pattern).removeprefix("./")
