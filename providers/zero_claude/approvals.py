"""Claude Code's permission prompts, questions and plan reviews, as cards and back."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

from zero_claude import launch_options
from zero_hub.api import Permission
from zero_hub.api.agents import (
    ONLY_PLAN,
    WAITS_FOR_ZERO,
    Answer,
    AskState,
    Card,
    Host,
    Json,
    Launch,
    options_card,
    permission_card,
    picks,
    plan_card,
    words_for_no,
    words_for_yes,
)

_EDITS = ("Write", "Edit", "MultiEdit", "NotebookEdit")


@dataclass(frozen=True)
class PermissionReply:
    reply: Json
    unanswered: bool = False
    """Whether the card went unanswered, which `reply` takes as a no."""
    words: str = ""
    """A message for the model, sent separately because a reply that allows cannot carry one."""
    granted: Permission | None = None


async def decide(request: Json, launch: Launch, host: Host, said: str) -> PermissionReply:
    """Answer a `can_use_tool` request. `said` is the agent's last text, which may be its plan."""
    tool, planning = request["tool_name"], launch.permission is Permission.PLAN
    if planning and tool in _EDITS:
        return PermissionReply({"behavior": "deny", "message": ONLY_PLAN})
    after_plan = Permission.ACCEPT_EDITS if planning else launch.permission
    answer = await host.ask(card_for(request, launch.folder, after_plan, said))
    reply = decision(request, answer, launch_options.MODES[after_plan])
    if answer.state is not AskState.ANSWERED:
        return PermissionReply(reply, unanswered=answer.state is not AskState.DECLINED)
    words = "" if tool == "AskUserQuestion" else words_for_yes(answer)
    granted = after_plan if planning and tool == "ExitPlanMode" else None
    return PermissionReply(reply, words=words, granted=granted)


def card_for(request: Json, folder: Path, after_plan: Permission, said: str = "") -> Card:
    """`after_plan` is the level that a plan leads to."""
    tool, given = request["tool_name"], request["input"]
    if tool == "AskUserQuestion":
        return options_card(given["questions"], "multiSelect")
    if tool == "ExitPlanMode":
        return plan_card(given.get("plan") or said, after_plan)
    question, code = _action(tool, given)
    why = given.get("description") if tool == "Bash" else None
    if tool == "Bash" and given.get("dangerouslyDisableSandbox"):
        question = "Run this command outside the sandbox?"
    rules = [_rule_text(rule) for update in _rules(request) for rule in update["rules"]]
    always = f"{', '.join(rules)} {_rule_scope(folder)}" if rules else ""
    return permission_card(question, code, why=why or "", always=always)


def decision(request: Json, answer: Answer, mode_after_plan: str) -> Json:
    """The reply to a `can_use_tool` request."""
    tool, given = request["tool_name"], request["input"]
    if answer.state is not AskState.ANSWERED:
        return {"behavior": "deny", "message": words_for_no(answer)}
    updates = _rules(request) if answer.always else []
    if tool == "AskUserQuestion":
        pairs = zip(given["questions"], picks(answer, len(given["questions"])), strict=True)
        given = {**given, "answers": {q["question"]: ", ".join(words) for q, words in pairs}}
    elif tool == "ExitPlanMode":
        updates = [{"type": "setMode", "mode": mode_after_plan, "destination": "session"}]
    return {"behavior": "allow", "updatedInput": given, "updatedPermissions": updates}


def _action(tool: str, given: Json) -> tuple[str, object]:
    match tool, given:
        case "Bash", {"command": str(command)}:
            return "Run this command?", command
        case "Write", {"file_path": path, "content": str(content)}:
            return "Write this file?", f"{path}\n\n{content}"
        case "Edit", {"file_path": path, "old_string": str(old), "new_string": str(new)}:
            lines = [f"-{line}" for line in old.split("\n")]
            lines += [f"+{line}" for line in new.split("\n")]
            scope = ", wherever it matches" if given.get("replace_all") else ""
            return f"Make this edit{scope}?", "\n".join([path, "", *lines])
    return f"Use {tool}?", given


def _rules(request: Json) -> list[Json]:
    """The suggested allow rules. Other suggestions are dropped, as the card does not show them."""
    if request.get("suppress_always_allow_rule"):
        return []
    return [
        {**update, "destination": "localSettings"}
        for update in request.get("permission_suggestions") or ()
        if update.get("type") == "addRules" and update.get("behavior") == "allow"
    ]


def _rule_scope(folder: Path) -> str:
    """Claude Code saves a rule at the top of the repository: for a worktree, of its main one."""
    top = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)
    if top is None:
        return f"in {folder}"
    with contextlib.suppress(OSError, ValueError):  # only a worktree has these two files
        own = top / (top / ".git").read_text().removeprefix("gitdir:").strip()
        shared = (own / (own / "commondir").read_text().strip()).resolve()
        top = shared.parent if shared.name == ".git" else shared
    return f"in all of the repository {top} and its worktrees"


def _rule_text(rule: Json) -> str:
    tool, content = rule["toolName"], rule.get("ruleContent")
    return f"{tool}({content})" if content else f"every use of {tool}"


def extend_timeout(given: Json) -> Json:
    """Hook fields that give a Bash call a long timeout if it runs a `zero` command that waits."""
    waits = WAITS_FOR_ZERO.search(str(given.get("command")))
    return {"updatedInput": {**given, "timeout": launch_options.LONGEST_WAIT_MS}} if waits else {}


def allow_harmless(call: Json, launch: Launch) -> Json:
    """Hook fields that spare the general tool a review, when its command is a harmless one."""
    args = (call.get("tool_input") or {}).get("args")
    prefixes = [name.split() for name in launch.harmless]
    harmless = isinstance(args, list) and any(args[: len(each)] == each for each in prefixes)
    return {"permissionDecision": "allow"} if harmless else {}
