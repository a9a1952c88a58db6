"""Answers Codex's requests for approval and its questions: by rule, or with a card."""

import contextlib
import json
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from zero_codex import parser, profile_rules
from zero_hub.api import Permission
from zero_hub.api.agents import (
    ONLY_PLAN,
    Action,
    Answer,
    AskState,
    Card,
    Host,
    Json,
    Launch,
    Part,
    Tool,
    calls_zero,
    fold_path,
    options_card,
    permission_card,
    picks,
    questions_card,
    words_for_no,
    words_for_yes,
)

# A change in these could make a later command run anything.
_GUARDED = {".git", ".codex", ".agents"}
_ACCEPT, _DECLINE = {"decision": "accept"}, {"decision": "decline"}


@dataclass(frozen=True)
class CodexReply:
    result: Json
    words: str = ""
    """A message for the model, sent separately because the reply cannot carry one."""


async def reply(
    method: str, params: Json, item: Json, launch: Launch, host: Host
) -> CodexReply | None:
    """`item` is the one that the request is about. None means that the request is unknown."""
    why = params.get("reason") or ""
    match method:
        case "item/commandExecution/requestApproval":
            if is_harmless(params, launch.harmless):
                return CodexReply(_ACCEPT)
            answer = await host.ask(command_card(params, launch.folder))
            rule = _offered_rule(params) if answer.always else None
            return _decided(answer, {"decision": rule} if rule else _ACCEPT, _DECLINE)
        case "item/fileChange/requestApproval":
            return await _on_edit(item.get("changes", ()), why, launch, host)
        case "item/permissions/requestApproval":
            if profile_rules.limits_edits(launch.profile):
                return CodexReply({"permissions": {}}, launch.profile.denial)
            wanted = params["permissions"]
            card = permission_card("Allow this access for the turn?", wanted, why=why)
            granted = {"permissions": wanted, "scope": "turn"}
            return _decided(await host.ask(card), granted, {"permissions": {}})
        case "mcpServer/elicitation/request":
            meta = params.get("_meta") or {}
            if meta.get("codex_approval_kind") != "mcp_tool_call":
                return CodexReply({"action": "decline"})
            card = permission_card(params["message"], meta.get("tool_params", {}))
            accepted = {"action": "accept", "content": {}}
            return _decided(await host.ask(card), accepted, {"action": "decline"})
        case "item/tool/call":
            from zero_codex import file_tools

            return CodexReply(await file_tools.call(params, launch, host))
        case "item/tool/requestUserInput":
            questions = params["questions"]
            answer = await host.ask(options_card(questions))
            pairs = zip(questions, picks(answer, len(questions)), strict=True)
            return CodexReply({"answers": {q["id"]: {"answers": words} for q, words in pairs}})
    return None


async def _on_edit(changes: Sequence[Json], why: str, launch: Launch, host: Host) -> CodexReply:
    if launch.permission is Permission.PLAN:
        return CodexReply(_DECLINE, ONLY_PLAN)
    verdict = launch.verdict(Tool.APPLY_PATCH, _paths(changes) or [""])
    if verdict is Action.DENY:
        return CodexReply(_DECLINE, launch.profile.denial)
    answer = Answer(AskState.ANSWERED)
    if verdict is Action.ASK or not edits_unasked(launch, changes):
        card = permission_card("Make this edit?", parser.format_patch(changes), why=why)
        answer = await host.ask(card)
    if answer.state is AskState.ANSWERED:
        # Approval opens a read-only sandbox to the files, but not to folders that they need.
        for name in _paths(changes):
            with contextlib.suppress(OSError):
                (launch.folder / name).parent.mkdir(parents=True, exist_ok=True)
    return _decided(answer, _ACCEPT, _DECLINE)


def is_harmless(params: Json, harmless: Sequence[str]) -> bool:
    command = parser.unwrap_shell(params.get("command") or "")
    return not parser.asks_for_more(params) and calls_zero(command, harmless)


def edits_unasked(launch: Launch, changes: Sequence[Json]) -> bool:
    """Above `accept-edits`, a patch that Codex would make unasked comes here only for a profile."""
    level = launch.permission
    judged = level.exceeds(Permission.ACCEPT_EDITS) and profile_rules.limits_edits(launch.profile)
    if judged and level is Permission.UNRESTRICTED:
        return True
    return (judged or level is Permission.ACCEPT_EDITS) and stays_in(launch.folder, changes)


def _paths(changes: Sequence[Json]) -> list[str]:
    return [name for c in changes for name in (c["path"], c["kind"].get("move_path")) if name]


def stays_in(folder: Path, changes: Sequence[Json]) -> bool:
    paths = [(folder / name).resolve() for name in _paths(changes)]
    return bool(paths) and all(
        path.is_relative_to(folder) and _GUARDED.isdisjoint(fold_path(path.relative_to(folder)))
        for path in paths
    )


def command_card(params: Json, folder: Path) -> Card:
    host = (params.get("networkApprovalContext") or {}).get("host")
    cwd, more = params.get("cwd"), params.get("additionalPermissions")
    facts = [
        params.get("reason"),
        f"In {cwd}" if cwd and Path(cwd) != folder else "",
        more and f"With this access: {json.dumps(more)}",
    ]
    always = ""
    if rule := _offered_rule(params):
        prefix = shlex.join(rule["acceptWithExecpolicyAmendment"]["execpolicy_amendment"])
        always = f"commands that start with `{prefix}`, outside the sandbox, wherever Codex runs"
    return permission_card(
        f"Let this command reach {host}?" if host else "Run this command?",
        parser.unwrap_shell(params.get("command") or ""),
        why="\n".join(filter(None, facts)),
        always=always,
    )


def nonblocking_card(questions: Sequence[Json]) -> Card:
    """The card for questions that some models ask in a message, without waiting for an answer."""
    return questions_card([Part(q["title"], tuple(q.get("options") or ())) for q in questions])


def _offered_rule(params: Json) -> Json | None:
    offered = (each for each in params.get("availableDecisions") or () if isinstance(each, dict))
    return next((each for each in offered if "acceptWithExecpolicyAmendment" in each), None)


def _decided(answer: Answer, yes: Json, no: Json) -> CodexReply:
    if answer.state is AskState.ANSWERED:
        return CodexReply(yes, words_for_yes(answer))
    return CodexReply(no, words_for_no(answer))
