"""Parses Claude Code's messages into tool calls, usage, failures and turn outcomes."""

import json
from dataclasses import replace

from zero_hub.api import InvalidInput, ToolCall, ZeroError
from zero_hub.api.agents import (
    Ending,
    Json,
    Limit,
    Outcome,
    Usage,
    input_refused,
    model_failure,
    signed_out,
)

SIGN_IN = "Run `claude auth login`."
_REFUSALS = ("prompt_too_long", "image_error", "blocking_limit")
_WINDOWS = {"five_hour": "5h", "seven_day": "7d"}


def tool_call(block: Json) -> ToolCall:
    given = block["input"]
    command = given.get("command") if block["name"] == "Bash" else None
    text = command if isinstance(command, str) else json.dumps(given, ensure_ascii=False)
    return ToolCall(block["id"], block["name"], text)


def with_result(call: ToolCall, result: Json) -> ToolCall:
    output = result.get("content") or ""
    if not isinstance(output, str):
        output = "\n".join(part.get("text") or f"[{part.get('type')}]" for part in output)
    return replace(call, output=output, failed=bool(result.get("is_error")))


def limits(info: Json) -> Usage:
    windows = info.get("unifiedWindows") or {info.get("rateLimitType", "usage"): info}
    known = [
        Limit(_WINDOWS.get(name, name.replace("_", " ")), each["utilization"], each.get("resetsAt"))
        for name, each in windows.items()
        if each and each.get("utilization") is not None
    ]
    return Usage(limits=tuple(known))


def describe_retry(message: Json) -> str:
    status = message.get("error_status")
    causes = {None: "cannot reach its model", 401: "is refused sign-in", 429: "is rate-limited"}
    cause = causes.get(status, f"got status {status} from its model")
    return f"Claude Code {cause}; retry {message.get('attempt')} of {message.get('max_retries')}"


def hook_words(notice: str) -> str:
    """Claude Code's notice of a hook that stopped a turn, without the prompt that it repeats."""
    return notice.partition("\n\nOriginal prompt:")[0].strip()


def cannot_resume(message: Json) -> bool:
    """Whether Claude Code is exiting because it cannot load the conversation."""
    errors = str(message.get("errors"))
    said = "No conversation found" in errors or "Failed to resume" in errors
    return said or str(message.get("startup_failure_reason")).startswith("resume_")


def exit_error(ending: str, task: str) -> ZeroError:
    """The error for an exit with this description. An `InvalidInput` is not retried."""
    if "cannot be used with root" not in ending:
        return ZeroError(ending)
    return InvalidInput(
        "Claude Code refuses `unrestricted` permissions to root.",
        f"Run the hub as another user, or `zero send {task} --permissions auto ...`.",
    )


def outcome(result: Json, error: str, resets_at: float | None) -> Outcome:
    """`error` is the kind that the turn's last assistant message had; `resets_at` is a limit's."""
    text = result.get("result") or ""
    if str(result.get("terminal_reason")).startswith("aborted"):
        return Outcome(Ending.INTERRUPTED, text)
    if not result.get("is_error"):
        return Outcome(Ending.COMPLETED, text)
    text = text or " ".join(map(str, result.get("errors") or ())) or str(result.get("subtype"))
    status = result.get("api_error_status")
    if error == "authentication_failed" or status == 401:
        return signed_out("Claude Code", SIGN_IN, text)
    if result.get("terminal_reason") in _REFUSALS or result.get("stop_reason") == "refusal":
        return input_refused("Claude Code", text)
    if known := model_failure("Claude Code", text, 402 if error == "billing_error" else status):
        return known
    if error == "rate_limit" or status == 429:
        what = "has reached its usage limit" if resets_at else "is rate-limited"
        text = f"Claude Code {what}. ({text})"
        return Outcome(Ending.FAILED, text, resets_at=resets_at, outage=True)
    if error == "model_not_found":
        return Outcome(Ending.FAILED, f"{text} `zero models` lists the models.", retry=False)
    if result.get("api_error") == "connection_failed":
        return Outcome(Ending.FAILED, f"Claude Code cannot reach its model. ({text})", outage=True)
    return Outcome(Ending.FAILED, f"Claude Code failed: {text}", outage=(status or 0) >= 500)
