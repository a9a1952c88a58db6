"""Parses OpenCode's events into tool calls, plans and failures."""

import json
import re

from zero_hub.api import ToolCall
from zero_hub.api.agents import Ending, Json, Outcome, input_refused, model_failure, signed_out
from zero_opencode import shell_redirects

SIGN_IN = "Run `opencode auth login`."
_OTHER = "got an error from its model"
_LONGEST_RETRY_SECONDS = 300


def tool_call(part: Json) -> ToolCall:
    state = part["state"]
    command = state["input"].get("command") if part["tool"] == "bash" else None
    given = command if isinstance(command, str) else json.dumps(state["input"], ensure_ascii=False)
    given = given.removeprefix(shell_redirects.MARK)
    output = {"completed": state.get("output") or "", "error": state.get("error") or ""}
    failed = state["status"] == "error" or bool((state.get("metadata") or {}).get("exit"))
    return ToolCall(part["id"], part["tool"], given, output.get(state["status"]), failed)


def describe_retry(status: Json) -> str:
    message = status["message"]
    return f"OpenCode {_describe_error(message)}; retry {status['attempt']}: {message}"


def usage_limit(status: Json, now: float) -> Outcome | None:
    """A retry that is far off is a limit's reset, which is not worth keeping a process for."""
    if no_credit := model_failure("OpenCode", status["message"], 429):  # it would retry for ever
        return no_credit
    resets_at = status.get("next", 0) / 1000
    if resets_at - now < _LONGEST_RETRY_SECONDS:
        return None
    text = f"OpenCode has reached its usage limit. ({status['message']})"
    return Outcome(Ending.FAILED, text, resets_at=resets_at)


def failure(error: Json) -> Outcome:
    data = error.get("data") or {}
    text, status = data.get("message") or error.get("name", ""), data.get("statusCode")
    if error.get("name") == "ProviderAuthError" or status == 401:
        return signed_out("OpenCode", SIGN_IN, text)
    if error.get("name") in ("ContextOverflowError", "ContentFilterError"):
        return input_refused("OpenCode", text)
    if lasting := model_failure("OpenCode", text, status):
        return lasting
    if "Model not found" in text:
        text = f"{text.splitlines()[0]} `zero models opencode` lists the models."
        return Outcome(Ending.FAILED, text, retry=False)
    what = "is rate-limited" if status == 429 else _OTHER if status else _describe_error(text)
    outage = what != _OTHER or (status or 0) >= 500
    return Outcome(Ending.FAILED, f"OpenCode {what}. ({text})", outage=outage)


def _describe_error(message: str) -> str:
    if re.search(r"rate.?limit|too many requests", message, re.IGNORECASE):
        return "is rate-limited"
    if re.search(r"connect|fetch failed|network", message, re.IGNORECASE):
        return "cannot reach its model"
    return _OTHER
