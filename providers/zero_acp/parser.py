"""Parses an agent's tool calls and errors."""

import difflib
import json
import re
from dataclasses import replace

from zero_acp.session import AUTH_REQUIRED
from zero_hub.api import ToolCall
from zero_hub.api.agents import (
    Ending,
    Json,
    Outcome,
    input_refused,
    model_failure,
    signed_out,
)

_SIGNED_OUT = re.compile(
    r"(?:invalid|incorrect).{,3}api.?key|api.?key (?:is )?(?:not valid|invalid)|unauthorized",
    re.IGNORECASE,
)
_REFUSED = re.compile(r"ContextOverflowError|ContentFilterError|input token count .*exceeds")
_LIMITED = re.compile(r"rate.?limit|too many requests", re.IGNORECASE)
_UNREACHABLE = re.compile(r"connect|fetch failed|network|overloaded", re.IGNORECASE)


def command_of(call: Json) -> str:
    """The shell command that a call runs, if that is certain. A title may only describe it."""
    given = call.get("rawInput")
    command = given.get("command") if isinstance(given, dict) else None
    return command if call.get("kind") == "execute" and isinstance(command, str) else ""


def paths_of(call: Json) -> list[str]:
    return [each["path"] for each in (*call.get("locations", ()), *_parts(call, "diff"))]


def input_of(call: Json) -> str:
    """What a call does, in the most exact form that the agent has given."""
    diffs = [
        line
        for each in _parts(call, "diff")
        for line in difflib.unified_diff(
            (each.get("oldText") or "").splitlines(),
            each["newText"].splitlines(),
            each["path"],
            each["path"],
            lineterm="",
        )
    ]
    raw = call.get("rawInput") and json.dumps(call["rawInput"], ensure_ascii=False)
    described = call.get("title") or " ".join(paths_of(call))
    return command_of(call) or "\n".join(diffs) or raw or described


def text_of(call: Json) -> str:
    return "\n".join(each["content"].get("text", "") for each in _parts(call, "content"))


def tool_call(call: Json) -> ToolCall:
    kind = call.get("kind", "other")
    name = call.get("name") or (call.get("title", "tool") if kind == "other" else kind)
    return ToolCall(call["toolCallId"], name, input_of(call))


def ended_call(before: Json | None, call: Json) -> ToolCall:
    """At its end a call's content becomes its output, so an edit's diff may be only in `before`."""
    raw = call.get("rawOutput") or ""
    output = text_of(call) or (raw if isinstance(raw, str) else json.dumps(raw))
    begun = tool_call(before if before and _parts(before, "diff") else call)
    return replace(begun, output=output, failed=call["status"] == "failed")


def failure(name: str, error: Json, sign_in: str) -> Outcome:
    """Some agents give the model's HTTP status as the error's code."""
    code, data = error.get("code"), error.get("data")
    text = f"{error.get('message')}{f' {json.dumps(data)}' if data else ''}"
    status = code if isinstance(code, int) and 400 <= code < 600 else None
    if code in (AUTH_REQUIRED, 401) or _SIGNED_OUT.search(text):
        return signed_out(name, sign_in, text)
    if _REFUSED.search(text):
        return input_refused(name, text)
    if lasting := model_failure(name, text, status):
        return lasting
    if status == 429 or _LIMITED.search(text):
        return Outcome(Ending.FAILED, f"{name} is rate-limited. ({text})", outage=True)
    if (status or 0) >= 500 or _UNREACHABLE.search(text):
        return Outcome(Ending.FAILED, f"{name} cannot reach its model. ({text})", outage=True)
    return Outcome(Ending.FAILED, f"{name} gave an error. ({text})")


def _parts(call: Json, kind: str) -> list[Json]:
    return [each for each in call.get("content", ()) if each.get("type") == kind]
