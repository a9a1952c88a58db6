"""Parses Codex's messages into tool calls, usage limits and failures."""

import json
import shlex
from collections.abc import Sequence
from pathlib import PurePath

from zero_hub.api import ToolCall, format_duration, quote
from zero_hub.api.agents import (
    Ending,
    Json,
    Limit,
    Outcome,
    input_refused,
    model_failure,
    signed_out,
)

SIGN_IN = "Run `codex login`."
_SIGNED_OUT, _LIMITED, _UNREACHABLE = "is signed out", "is rate-limited", "cannot reach its model"
_DOWN = ("serverOverloaded", "internalServerError")
_PERMANENT = ("badRequest", "modelNotFound")
_REFUSALS = ("contextWindowExceeded", "cyberPolicy", "bioPolicy", "inferenceHookDenied")


def unwrap_shell(command: str) -> str:
    """What the model wrote, without the `bash -lc` that Codex puts around it."""
    try:
        words = shlex.split(command)
    except ValueError:
        return command
    match words:
        case [shell, "-lc" | "-c", inner] if PurePath(shell).name in ("bash", "zsh", "sh"):
            return inner
    return command


def asks_for_more(request: Json) -> bool:
    """Whether a request for a command's approval also asks for the network or other access."""
    return bool(request.get("networkApprovalContext") or request.get("additionalPermissions"))


def format_patch(changes: Sequence[Json]) -> str:
    def heading(change: Json) -> str:
        moved = change["kind"].get("move_path")
        return f"{change['kind']['type']} {change['path']}{f' -> {moved}' if moved else ''}"

    return "\n".join(f"{heading(change)}\n{change['diff']}" for change in changes)


def message_text(message: Json) -> str:
    return "\n".join(part["text"] for part in message["content"] if part["type"] == "text")


def tool_call(item: Json, *, ended: bool) -> ToolCall | None:
    match item["type"]:
        case "commandExecution":
            name, given = "shell", unwrap_shell(item["command"])
            output = item.get("aggregatedOutput")
        case "fileChange":
            name, given, output = "apply_patch", format_patch(item["changes"]), item.get("status")
        case "mcpToolCall":
            name = f"mcp__{item['server']}__{item['tool']}"
            given = json.dumps(item["arguments"], ensure_ascii=False)
            parts = (item.get("result") or {}).get("content", ())
            output = "\n".join(part.get("text") or f"[{part.get('type')}]" for part in parts)
            output = output or (item.get("error") or {}).get("message")
        case "dynamicToolCall":
            name, given = item["tool"], json.dumps(item["arguments"], ensure_ascii=False)
            output = "\n".join(part.get("text", "") for part in item.get("contentItems") or ())
        case "webSearch" | "imageView" | "collabAgentToolCall":
            name, output = item.get("tool") or item["type"], ""
            given = item.get("query") or item.get("path") or item.get("prompt") or ""
        case _:
            return None
    failed = item.get("status") in ("failed", "declined")
    return ToolCall(item["id"], name, given, (output or "") if ended else None, failed)


def limits(snapshot: Json) -> tuple[Limit, ...]:
    windows = ((name, snapshot.get(name)) for name in ("primary", "secondary"))
    return tuple(_limit(name, window) for name, window in windows if window)


def _limit(name: str, window: Json) -> Limit:
    if minutes := window.get("windowDurationMins"):
        name = format_duration(minutes * 60)
    return Limit(name, window["usedPercent"] / 100, window.get("resetsAt"))


def describe_error(error: Json) -> str:
    """Describe an error as the rest of a sentence that starts with "Codex"."""
    kind, status = _kind(error)
    if kind == "unauthorized" or status == 401:
        return _SIGNED_OUT
    if kind == "usageLimitExceeded":
        return "has reached its usage limit"
    if kind == "rateLimitExceeded" or status == 429:
        return _LIMITED
    if status is None and kind.endswith(("ConnectionFailed", "Disconnected", "FailedAttempts")):
        return _UNREACHABLE
    return "got an error from its model"


def failure(error: Json, known: Sequence[Limit], now: float) -> Outcome:
    kind, status = _kind(error)
    what, message = describe_error(error), str(error.get("message"))
    if what == _SIGNED_OUT:
        return signed_out("Codex", SIGN_IN, message)
    if kind in _REFUSALS:
        return input_refused("Codex", message)
    status = 402 if kind.endswith("SpendLimitExceeded") else status
    resets = [limit.resets_at for limit in known if limit.used >= 1 and limit.resets_at]
    text = f"Codex {what}. ({message})"
    if kind == "usageLimitExceeded" and resets:
        return Outcome(Ending.FAILED, text, resets_at=max(resets))
    if lasting := model_failure("Codex", message, status):
        return lasting
    if kind == "usageLimitExceeded":
        # With a reset that is not in the future, the hub names no time and tries as for an outage.
        return Outcome(Ending.FAILED, text, resets_at=now, outage=True)
    outage = what in (_LIMITED, _UNREACHABLE) or kind in _DOWN or (status or 0) >= 500
    return Outcome(Ending.FAILED, text, retry=kind not in _PERMANENT, outage=outage)


def blocking_reason(hook: Json) -> str:
    """Why a hook kept a prompt from the model. Empty if it did not."""
    if hook["eventName"] != "userPromptSubmit" or hook["status"] not in ("blocked", "stopped"):
        return ""
    return " ".join(entry["text"] for entry in hook["entries"]) or "It gave no reason."


def late_result(call: ToolCall, code: int | None) -> str:
    """Tells the model of a command that it had stopped waiting for."""
    quoted = quote(f"$ {call.input[:400]}\n{(call.output or '')[-4000:]}".rstrip())
    return f"[zero] A command that you left running has ended, with exit code {code}:\n{quoted}"


def _kind(error: Json) -> tuple[str, int | None]:
    info = error.get("codexErrorInfo") or "other"
    if isinstance(info, str):
        return info, None
    kind, detail = next(iter(info.items()))
    return kind, detail.get("httpStatusCode") if isinstance(detail, dict) else None
