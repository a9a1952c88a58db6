"""Writes the file for `zero agent create`."""

import io
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from zero_hub import limits
from zero_hub.api import Caller, InvalidInput, ZeroError, one_line
from zero_hub.api.agents import Tool
from zero_hub.config.documents import yaml
from zero_hub.files import replace_file
from zero_hub.profiles.definitions import from_markdown

_USUAL_TOOLS = "read, search"


@dataclass(frozen=True)
class ProfileDraft:
    name: str | None
    description: str | None
    tools: list[str] | None
    prompt: str | None


async def prompt_for_missing(caller: Caller, given: ProfileDraft) -> ProfileDraft:
    """Ask for what is missing: on a terminal, or wherever not even a name was given."""
    asking = not caller.json and (caller.interactive or given.name is None)

    async def ask(value: str | None, question: str) -> str:
        return (await caller.prompt(question)).strip() if value is None and asking else value or ""

    try:
        name = (await ask(given.name, "Name: ")).removesuffix(".md")
    except InvalidInput as error:
        raise InvalidInput(error.message, "Give a name: `zero agent create reviewer`.") from None
    if not re.fullmatch(r"\w[\w.-]{0,59}", name):
        raise InvalidInput(
            f"{one_line(name, 60)!r} cannot be a profile's id.",
            "Give one of up to 60 letters, digits and dashes: `zero agent create reviewer`.",
        )
    description = await ask(given.description, "What it is for: ")
    question = f"Tools ({', '.join(Tool)}) [{_USUAL_TOOLS}]: "
    tools = await ask(",".join(given.tools) if given.tools else None, question)
    usual = _USUAL_TOOLS if asking and given.tools is None else ""
    listed = re.findall(r"[^\s,]+", tools or usual)
    return ProfileDraft(name, description, listed, await ask(given.prompt, "System prompt: "))


def write(draft: ProfileDraft, more: Mapping[str, str | None], folder: Path) -> Path:
    """Write the profile's file. An existing file with other content is never replaced."""
    fields = {
        name: value for name, value in {"description": draft.description, **more}.items() if value
    }
    _check_size(sum(map(len, [*fields.values(), *(draft.tools or ())])))  # as YAML is slow to write
    head = io.StringIO()
    yaml().dump({**fields, "tools_allowed": draft.tools}, head)
    content = f"---\n{head.getvalue()}---\n\n{(draft.prompt or '').strip()}\n".encode()
    _check_size(len(content))
    from_markdown("The new profile", content, "~")
    path = folder / f"{draft.name}.md"
    try:
        if path.is_symlink() or (path.exists() and path.read_bytes() != content):
            raise InvalidInput(f"{path} is already there.", "Edit it, or choose another name.")
        folder.mkdir(parents=True, exist_ok=True)
        replace_file(path, content, 0o644)
    except OSError as error:
        raise ZeroError(f"Cannot write {path}: {error.strerror}.") from None
    return path


def _check_size(size: int) -> None:
    if size > limits.PROFILE_BYTES:
        raise InvalidInput(f"A profile has {limits.PROFILE_BYTES:,} bytes at most.", "Shorten it.")
