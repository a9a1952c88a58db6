"""Answers an agent's permission requests: by the task's level, or with a card."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from zero_acp import parser
from zero_acp.session import allows_all
from zero_acp.trust import GUARDED
from zero_hub.api import Permission
from zero_hub.api.agents import (
    ONLY_PLAN,
    AskState,
    Card,
    Host,
    Json,
    Launch,
    calls_zero,
    fold_path,
    permission_card,
    words_for_no,
    words_for_yes,
)

CANCELLED = {"outcome": {"outcome": "cancelled"}}
_EDITS = ("edit", "delete", "move")
_QUESTIONS = {
    "execute": "Run this command?",
    "edit": "Make this edit?",
    "delete": "Delete this?",
    "move": "Move this?",
    "read": "Read this?",
    "fetch": "Fetch this?",
}


async def decide(call: Json, launch: Launch, host: Host) -> tuple[bool, str]:
    """Whether the call may go ahead, and any words for the model."""
    if call.get("kind") in _EDITS and launch.permission is Permission.PLAN:
        return False, ONLY_PLAN
    # An agent's own "always" does not say what it covers, so exact commands are kept with the task.
    saved, command = launch.scratch / "acp-commands.json", parser.command_of(call)
    if _is_allowed(call, launch) or command in _read(saved):
        return True, ""
    answer = await host.ask(_card(call))
    if answer.state is not AskState.ANSWERED:
        return False, words_for_no(answer)
    if answer.always and command:
        draft = saved.with_suffix(".new")
        draft.write_text(json.dumps([*_read(saved), command]))
        draft.replace(saved)
    return True, words_for_yes(answer)


def reply(options: Sequence[Json], allowed: bool) -> Json:
    """Ids and order differ between agents. A lasting option would grant more than was asked."""
    kind = "allow_once" if allowed else "reject_once"
    for option in options:
        if option.get("kind") == kind:
            return {"outcome": {"outcome": "selected", "optionId": option["optionId"]}}
    return CANCELLED


def _is_allowed(call: Json, launch: Launch) -> bool:
    kind = call.get("kind", "other")
    if allows_all(launch):
        return True
    if kind in _EDITS:
        paths = parser.paths_of(call)
        may_edit = launch.permission in (Permission.ACCEPT_EDITS, Permission.AUTO)
        return may_edit and bool(paths) and all(_is_ordinary(each, launch.folder) for each in paths)
    if command := parser.command_of(call):
        return calls_zero(command, launch.harmless)
    ours = [f"mcp__zero__{tool}" for tool in launch.harmless_tools]
    return (
        kind != "execute" and (call.get("name") or (kind == "other" and call.get("title"))) in ours
    )


def _is_ordinary(path: str, folder: Path) -> bool:
    """Whether a file is in the folder, and is none of git's or an agent's settings."""
    forms = [Path(form(folder / path)) for form in (os.path.normpath, os.path.realpath)]
    return all(
        each.is_relative_to(folder) and GUARDED.isdisjoint(fold_path(str(each.relative_to(folder))))
        for each in forms
    )


def _card(call: Json) -> Card:
    code, title = parser.input_of(call), call.get("title", "")
    question = _QUESTIONS.get(call.get("kind", ""), "Use this tool?")
    about = dict.fromkeys([title, *parser.paths_of(call), parser.text_of(call)])
    why = "\n".join(each for each in about if each not in code)
    always = "this exact command, in this task" if parser.command_of(call) else ""
    return permission_card(question, code, why=why, always=always)


def _read(saved: Path) -> list[str]:
    return list(json.loads(saved.read_text())) if saved.exists() else []
