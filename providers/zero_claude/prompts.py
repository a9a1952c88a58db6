"""Claude Code's permission prompts, questions and plan reviews, as cards and back."""

import json

from zero_claude import options
from zero_hub.api import Permission
from zero_hub.api.agents import (
    WAITS_FOR_ZERO,
    Answer,
    AskState,
    Card,
    Json,
    Part,
    permission_card,
    picks,
    plan_card,
    questions_card,
    words_for_no,
)

EDITS = ("Write", "Edit", "MultiEdit", "NotebookEdit")


def card_for(request: Json, after_plan: Permission) -> Card:
    """The card for a `can_use_tool` request. `after_plan` is the level that a plan leads to."""
    tool, given = request["tool_name"], request["input"]
    if tool == "AskUserQuestion":
        return _questions(given["questions"])
    if tool == "ExitPlanMode":
        return plan_card(given.get("plan", ""), after_plan)
    question, code = _action(tool, given)
    why = given.get("description") if tool == "Bash" else None
    if tool == "Bash" and given.get("dangerouslyDisableSandbox"):
        question = "Run this command outside the sandbox?"
    rules = [_rule_text(rule) for update in _rules(request) for rule in update["rules"]]
    always = f"{', '.join(rules)} in this project" if rules else ""
    return permission_card(question, code, why=why or "", always=always)


def decision(request: Json, answer: Answer, mode_after_plan: str) -> Json:
    """The reply to a `can_use_tool` request."""
    tool, given = request["tool_name"], request["input"]
    if answer.state is not AskState.ANSWERED:
        return {"behavior": "deny", "message": words_for_no(answer)}
    updates = _rules(request) if answer.always else []
    if tool == "AskUserQuestion":
        pairs = zip(given["questions"], picks(answer), strict=True)
        given = {**given, "answers": {q["question"]: ", ".join(words) for q, words in pairs}}
    elif tool == "ExitPlanMode":
        updates = [{"type": "setMode", "mode": mode_after_plan, "destination": "session"}]
    return {"behavior": "allow", "updatedInput": given, "updatedPermissions": updates}


def _questions(questions: list[Json]) -> Card:
    parts = [
        Part(q["question"], tuple(o["label"] for o in q["options"]), bool(q.get("multiSelect")))
        for q in questions
    ]
    told = [option for q in questions for option in q["options"] if option.get("description")]
    return questions_card(parts, "\n".join(f"{o['label']}: {o['description']}" for o in told))


def _action(tool: str, given: Json) -> tuple[str, str]:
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
    return f"Use {tool}?", json.dumps(given, indent=2, ensure_ascii=False)


def _rules(request: Json) -> list[Json]:
    """Suggestions may also change the mode or add folders, which the card would not show."""
    if request.get("suppress_always_allow_rule"):
        return []
    return [
        {**update, "destination": "localSettings"}
        for update in request.get("permission_suggestions") or ()
        if update.get("type") == "addRules" and update.get("behavior") == "allow"
    ]


def _rule_text(rule: Json) -> str:
    tool, content = rule["toolName"], rule.get("ruleContent")
    return f"{tool}({content})" if content else f"every use of {tool}"


def with_time_to_wait(given: Json) -> Json:
    """The reply to the hook before a Bash call: a `zero` that waits gets a long timeout."""
    if not WAITS_FOR_ZERO.search(str(given.get("command"))):
        return {}
    patient = {**given, "timeout": options.LONGEST_WAIT_MS}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": patient}}
