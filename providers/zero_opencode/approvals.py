"""Answers OpenCode's permission requests and questions: by rule, or with a card."""

import re
from collections.abc import Sequence
from pathlib import Path

import msgspec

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
    options_card,
    permission_card,
    picks,
    words_for_no,
    words_for_yes,
)
from zero_opencode import shell_redirects

SavedRule = tuple[str, str]
"""A permission, such as `bash`, and a pattern."""

_ONCE = {"reply": "once"}
# A change in these could make a later command run anything, or widen what is allowed.
_GUARDED = {".git", ".opencode", "opencode.json", "opencode.jsonc"}
_ASSIGNS = re.compile(r"\$\{[^}]*=|\$\(\(|\$\[|\(\(")
_NO_EFFECT = re.compile(r"(cd(\s[^$`]*)?|\d?)")  # the digit is what is left of `2>&1`


async def permit(request: Json, given: Json, launch: Launch, host: Host) -> Json:
    """The reply to `permission.asked`. `given` is the input of the tool call that it is about."""
    if request["permission"] == "edit" and launch.permission is Permission.PLAN:
        return {"reply": "reject", "message": ONLY_PLAN}
    # OpenCode's own "always" is forgotten when it stops, so the rules are kept with the task.
    saved = launch.scratch / "opencode-rules.json"
    if is_allowed(request, launch, _read(saved)):
        return _ONCE
    answer = await host.ask(card_for(request, given))
    if answer.state is not AskState.ANSWERED:
        return {"reply": "reject", "message": words_for_no(answer)}
    if answer.always:
        rules = [*_read(saved), *((request["permission"], each) for each in request["always"])]
        draft = saved.with_suffix(".new")
        draft.write_bytes(msgspec.json.encode(rules))
        draft.replace(saved)
    return _ONCE | {"message": words_for_yes(answer)}


async def answers(questions: Sequence[Json], host: Host) -> Json:
    """The reply to `question.asked`. A rejection would end the turn, so a no is sent as text."""
    answer = await host.ask(options_card(questions, "multiple"))
    return {"answers": picks(answer, len(questions))}


def is_allowed(request: Json, launch: Launch, rules: Sequence[SavedRule]) -> bool:
    kind, patterns = str(request["permission"]), request["patterns"]
    command = (request.get("metadata") or {}).get("command", "")
    if launch.permission is Permission.UNRESTRICTED:
        return kind != "doom_loop"  # the same call again and again is worth a look at any level
    if kind == "bash" and calls_zero(command, launch.harmless):
        return True
    if kind.startswith("zero_") and kind.removeprefix("zero_") in launch.harmless_tools:
        return True
    if kind == "edit" and launch.permission is Permission.ACCEPT_EDITS:
        # A path outside the folder has had a prompt of its own.
        return all(_GUARDED.isdisjoint(fold_path(each)) for each in patterns)
    if kind == "bash" and (shell_redirects.may_write(command) or not only_runs(command, patterns)):
        return False  # a rule for a program is not one for whatever else a shell can do
    own = [pattern for permission, pattern in rules if permission == kind]
    return bool(patterns) and all(any(matches(rule, each) for rule in own) for each in patterns)


def only_runs(command: str, programs: Sequence[str]) -> bool:
    """OpenCode's patterns leave out `export A=b` and the like, which change what a program does."""
    if _ASSIGNS.search(command):
        return False
    for each in sorted(programs, key=len, reverse=True):
        command = re.sub(rf"(?<![^\s;&|(]){re.escape(each)}(?![^\s;&|)])", ";", command)
    rest = re.split(r"[;&|()\n]", shell_redirects.NO_FILE.sub(r"\1", command))
    return all(_NO_EFFECT.fullmatch(each.strip()) for each in rest)


def matches(rule: str, text: str) -> bool:
    """`git log *` covers `git log`, with or without arguments."""
    if rule.endswith("*"):
        return text.startswith(rule[:-1]) or f"{text} *" == rule
    return text == rule


def card_for(request: Json, given: Json) -> Card:
    kind, facts = request["permission"], request.get("metadata") or {}
    code: object
    match kind, facts:
        case "bash", {"command": str(command)}:
            question, code = "Run this command?", command.removeprefix(shell_redirects.MARK)
            if code != command:  # no rule would cover it
                return permission_card(question, code)
        case "edit", {"diff": str(diff)}:
            question, code = "Make this edit?", diff
        case "external_directory", _:
            question, code = "Work outside the task's folder?", "\n".join(request["patterns"])
        case "doom_loop", _:
            question, code = "Make the same call yet again?", facts
        case _:
            question, code = f"Use {kind}?", facts or given or request["patterns"]
    offered = request.get("always") or ()
    scope = "every use" if "*" in offered else ", ".join(f"`{each}`" for each in offered)
    return permission_card(question, code, always=scope and f"{kind}: {scope}, in this task")


def _read(saved: Path) -> list[SavedRule]:
    return msgspec.json.decode(saved.read_bytes(), type=list[SavedRule]) if saved.exists() else []
