"""Tools to read and search files with, for a profile that takes away the shell that Codex uses."""

import asyncio
import os
import time
from collections.abc import Iterator
from fnmatch import fnmatch
from itertools import islice
from pathlib import Path

import msgspec
import regex

from zero_codex import profile_rules
from zero_hub.api import shorten
from zero_hub.api.agents import (
    Action,
    AskState,
    Host,
    Json,
    Launch,
    Profile,
    Tool,
    permission_card,
    words_for_no,
)

_MOST_CHARACTERS = 40_000
_LONGEST_LINE = 1_000
_LARGEST_FILE = 20 << 20
_SEARCH_SECONDS = 20
_SKIPPED = {".git", "node_modules", ".venv", "__pycache__"}


class ReadFile(msgspec.Struct):
    """Read a text file, with line numbers, from `line` on."""

    path: str
    line: int = 1


class SearchFiles(msgspec.Struct):
    """Find the lines that match a regular expression, or with none list the files.

    `names` is a glob for the files' names, such as *.py.
    """

    pattern: str = ""
    path: str = "."
    names: str = "*"


_TOOLS: dict[str, tuple[Tool, type[ReadFile | SearchFiles]]] = {
    "read_file": (Tool.READ, ReadFile),
    "search_files": (Tool.SEARCH, SearchFiles),
}


def tool_specs(profile: Profile) -> list[Json]:
    """The tools that the profile allows, as `dynamicTools`, which Codex keeps with the thread."""
    specs = []
    for name, (tool, kind) in () if profile_rules.has_shell(profile) else _TOOLS.items():
        if profile.always(tool) is not Action.DENY:
            schema = msgspec.json.schema(kind)["$defs"][kind.__name__]
            about = {"name": name, "description": schema.pop("description")}
            specs.append({"type": "function", **about, "inputSchema": schema})
    return specs


async def call(params: Json, launch: Launch, host: Host) -> Json:
    """The reply to `item/tool/call`."""
    try:
        text, done = await _run(params, launch, host), True
    except (LookupError, ValueError, OSError, regex.error) as error:
        text, done = str(error), False
    return {"success": done, "contentItems": [{"type": "inputText", "text": text}]}


async def _run(params: Json, launch: Launch, host: Host) -> str:
    tool, kind = _TOOLS[params["tool"]]
    given = msgspec.convert(params["arguments"], kind)
    path = launch.folder / given.path
    verdict = launch.verdict(tool, [str(path)])
    if verdict is Action.DENY:
        raise PermissionError(launch.profile.denial)
    if verdict is Action.ASK:
        answer = await host.ask(permission_card(f"Let this task {tool} here?", str(path)))
        if answer.state is not AskState.ANSWERED:
            raise PermissionError(words_for_no(answer))
    if isinstance(given, ReadFile):
        numbered = (f"{number}\t{line}" for number, line in enumerate(_lines(path), 1))
        return await asyncio.to_thread(_truncate, islice(numbered, max(given.line - 1, 0), None))
    return await asyncio.to_thread(_truncate, _search(given, path, launch, verdict))


def _search(given: SearchFiles, top: Path, launch: Launch, granted: Action) -> Iterator[str]:
    wanted, deadline = regex.compile(given.pattern), time.monotonic() + _SEARCH_SECONDS
    # Permission to search a folder does not cover files in it that need approval to be read.
    enough = {Action.ALLOW, launch.profile.always(Tool.SEARCH)}
    for file in _files(top):
        if time.monotonic() > deadline:
            raise TimeoutError("The search took too long. Narrow it.")
        if not fnmatch(file.name, given.names):
            continue
        verdict = launch.verdict(Tool.SEARCH, [str(file)])
        if verdict not in enough and not (file == top and verdict is granted):
            continue
        name = os.path.relpath(file, launch.folder)
        if not given.pattern:
            yield name
            continue
        try:
            lines = _lines(file)
        except (OSError, ValueError):
            continue
        for number, line in enumerate(lines, 1):
            if wanted.search(line, timeout=_SEARCH_SECONDS, concurrent=True):
                yield f"{name}:{number}: {line}"


def _files(top: Path) -> Iterator[Path]:
    if not top.is_dir():
        top.stat()
        yield top
    for folder, folders, names in os.walk(top):
        folders[:] = sorted(set(folders) - _SKIPPED)
        yield from (Path(folder, name) for name in sorted(names))


def _lines(file: Path) -> list[str]:
    if file.stat().st_size > _LARGEST_FILE or not file.is_file():
        raise ValueError(f"{file} is not a file of up to {_LARGEST_FILE >> 20} MiB.")
    return file.read_text("utf-8").removesuffix("\n").split("\n")


def _truncate(lines: Iterator[str]) -> str:
    kept, room = [], _MOST_CHARACTERS
    for line in lines:
        kept.append(shorten(line, _LONGEST_LINE))
        room -= len(kept[-1]) + 1
        if room < 0:
            return "\n".join([*kept, "[There is more.]"])
    return "\n".join(kept) or "[Nothing.]"
