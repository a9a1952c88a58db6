"""Profiles: an agent's extra instructions, and the rules that limit its tools."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

_SHELL_JOINS = re.compile(r"\d?>&\d|[;&|<>()`$\n]")
_IGNORED_IN_NAMES = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")  # by HFS+


class Tool(StrEnum):
    """A kind of tool. Each provider maps these to its own."""

    BASH = "bash"
    READ = "read"
    SEARCH = "search"
    """Finding files, and text in them."""
    SEARCH_REMOTE = "search_remote"
    """Web search and fetch."""
    APPLY_PATCH = "apply_patch"
    """Any tool that edits files."""
    TASK = "task"
    """Subagents and workers."""
    TODOWRITE = "todowrite"
    """The agent's own to-do list."""
    QUESTION = "question"
    """The CLI's own tool for asking the person."""
    EXTERNAL_DIRECTORY = "external_directory"
    """Using the file tools outside the task's folder."""
    OTHER = "other"
    """Whatever else the CLI has, such as skills and the person's MCP servers."""


class Action(StrEnum):
    """A verdict on a tool call. `ALLOW` grants nothing: it leaves that to the permissions."""

    ALLOW = "allow"
    ASK = "ask"
    DENY = "deny"


_ORDER = list(Action)
_FILE_TOOLS = (Tool.READ, Tool.SEARCH, Tool.APPLY_PATCH)


@dataclass(frozen=True, slots=True)
class Rule:
    """`pattern` is matched against a path or a command. In it `*` is any text, slashes too."""

    tool: Tool
    action: Action
    pattern: str = "*"

    def matches(self, subject: str) -> bool:
        """Whether `pattern` matches. Only `ALLOW` is case-sensitive, as file systems may not be."""
        pattern = self.pattern.replace("[", "[[]")
        if self.action is not Action.ALLOW:
            pattern, subject = pattern.casefold(), subject.casefold()
        return fnmatchcase(subject, pattern) or fnmatchcase(subject, pattern.removesuffix(" *"))


@dataclass(frozen=True, slots=True)
class Profile:
    """A profile as it was when its task was made.

    Within a layer the last rule that matches decides, and among layers the strictest does. So
    adding a layer can only restrict. The rules do not apply to Zero's own tools.
    """

    name: str = "builder"
    prompt: str = ""
    """The hub puts this in `Launch.instructions`."""
    layers: tuple[tuple[Rule, ...], ...] = ()
    """Its rules. Each definition in a project is a layer of its own."""
    temperature: float | None = None
    top_p: float | None = None
    steps: int | None = None
    """How many steps a turn has before it must answer with text."""
    options: dict[str, Any] = field(default_factory=dict)
    """Further settings for the model, to pass on as they are."""
    primary: bool = False
    """Whether only top-level tasks may use it, and not workers."""

    def always(self, tool: Tool) -> Action | None:
        """The verdict on every use of a tool, or None if it depends on the path or command."""
        each = [_possible(layer, tool) for layer in self.layers]
        least = strictest(min(actions, key=_ORDER.index) for actions in each)
        return least if least is strictest(map(strictest, each)) else None

    def on(self, tool: Tool, subject: str = "") -> Action:
        """The verdict on one use of a tool. For commands and paths, see `on_use`."""
        return strictest(_last(layer, tool, subject, subject) for layer in self.layers)

    def on_command(self, command: str) -> Action:
        """The strictest verdict on any part of a shell command."""
        parts = [" ".join(part.split()) for part in _SHELL_JOINS.split(command) if part.strip()]
        return strictest(self.on(Tool.BASH, part) for part in parts or [""])

    def on_path(self, tool: Tool, path: str | Path, folder: Path) -> Action:
        """The verdict on a file tool, for the path as written and for where its links lead."""
        assert tool in _FILE_TOOLS
        verdicts = []
        for whole in {os.path.normpath(folder / path), os.path.realpath(folder / path)}:
            inside = Path(whole).is_relative_to(folder)
            tools = [tool] if inside else [tool, Tool.EXTERNAL_DIRECTORY]
            relative = os.path.relpath(whole, folder)
            verdicts += [_last(layer, t, relative, whole) for layer in self.layers for t in tools]
        return strictest(verdicts)

    def on_use(self, tool: Tool, subject: str, folder: Path) -> Action:
        """The verdict on a command, a path or a name, whichever the tool takes."""
        if tool is Tool.BASH:
            return self.on_command(subject)
        if tool not in _FILE_TOOLS:
            return self.on(tool, subject)
        # A search shows what is in a file, so the rules on which files may be read hold for it.
        also = [Tool.READ] if tool is Tool.SEARCH and self.always(Tool.READ) is None else []
        try:
            return strictest(self.on_path(each, subject, folder) for each in (tool, *also))
        except ValueError:  # no file can have that name
            return Action.DENY

    @property
    def denial(self) -> str:
        """What to tell a model whose call was denied."""
        return f"The profile {self.name} does not allow this. Do not look for a way round it."

    @property
    def goes_by_folder(self) -> bool:
        """Whether a rule could judge one file differently for a task in a subfolder."""
        return any(
            rule.tool in _FILE_TOOLS and not re.fullmatch(r"/.*|\*[^/*?]*\*?", rule.pattern)
            for layer in self.layers
            for rule in layer
        )

    def exceeds(self, other: "Profile") -> bool:
        """Whether it lacks any of the other profile's layers, and so may allow more."""
        return not set(other.layers) <= set(self.layers)


def fold_path(path: str | Path) -> list[str]:
    """A path's parts as the most lenient file system compares them. On a Mac, `.GIT` is `.git`."""
    return _IGNORED_IN_NAMES.sub("", str(path)).casefold().split("/")


def strictest(actions: Iterable[Action]) -> Action:
    """The strictest of the actions, or `ALLOW` if there are none."""
    return max(actions, key=_ORDER.index, default=Action.ALLOW)


def _last(layer: tuple[Rule, ...], tool: Tool, relative: str, whole: str) -> Action:
    for rule in reversed(layer):
        if rule.tool is tool and rule.matches(whole if rule.pattern[:1] == "/" else relative):
            return rule.action
    return Action.ALLOW


def _possible(layer: tuple[Rule, ...], tool: Tool) -> set[Action]:
    actions = {Action.ALLOW}
    for rule in layer:
        if rule.tool is tool:
            actions = {rule.action} if rule.pattern == "*" else {*actions, rule.action}
    return actions
