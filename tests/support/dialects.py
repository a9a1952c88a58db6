"""The four model APIs that the agent CLIs speak: how each asks, and how a step is answered.

`aside` answers the requests that a CLI makes for its own ends, which take no step of a script.
"""

import json
import time
import uuid

from tests.support.steps import Mcp, Question, Shell, Tool, Write


def _id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:20]}"


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def _named(events):
    return "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)


def _questions(step, **more):
    options = [{"label": label, "description": f"Go with {label}"} for label in step.options]
    return {"questions": [{"question": step.question, "header": "Q", "options": options, **more}]}


class Messages:
    """Anthropic's Messages API, for Claude Code."""

    cli = "claude"
    history = "messages"

    def effort(self, body):
        return body.get("output_config", {}).get("effort")

    def aside(self, body):
        return None if body.get("tools") else "A title"

    def tool(self, step):
        match step:
            case Shell(command, background=background):
                more = {"run_in_background": True} if background else {}
                return Tool("Bash", {"command": command, **more})
            case Write(path, content):
                return Tool("Write", {"file_path": str(path), "content": content})
            case Mcp(name, arguments):
                return Tool(f"mcp__zero__{name}", arguments)
            case Question():
                return Tool("AskUserQuestion", _questions(step, multiSelect=False))
        return step

    def limits(self, used, resets_at):
        values = {
            "status": "rejected" if used >= 1 else "allowed",
            "representative-claim": "five_hour",
            "reset": int(resets_at),
            "5h-reset": int(resets_at),
            "5h-utilization": used,
        }
        return {f"anthropic-ratelimit-unified-{name}": value for name, value in values.items()}

    def error(self, status, message, resets_at=None):
        kinds = {401: "authentication_error", 404: "not_found_error", 429: "rate_limit_error"}
        kind = kinds.get(status, "invalid_request_error" if status < 500 else "api_error")
        return {"type": "error", "error": {"type": kind, "message": message}}

    def stream(self, step, body):
        if isinstance(step, str):
            stop, block = "end_turn", {"type": "text", "text": ""}
            deltas = [{"type": "text_delta", "text": half} for half in _halves(step)]
        else:
            stop = "tool_use"
            block = {"type": "tool_use", "id": _id("toolu"), "name": step.name, "input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": json.dumps(step.input)}]
        message = {
            "id": _id("msg"),
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": [],
            "stop_reason": None,
            "stop_sequence": None,
            "usage": {"input_tokens": 100, "output_tokens": 1},
        }
        ending = {"stop_reason": stop, "stop_sequence": None}
        return _named(
            [
                {"type": "message_start", "message": message},
                {"type": "content_block_start", "index": 0, "content_block": block},
                *({"type": "content_block_delta", "index": 0, "delta": d} for d in deltas),
                {"type": "content_block_stop", "index": 0},
                {"type": "message_delta", "delta": ending, "usage": {"output_tokens": 7}},
                {"type": "message_stop"},
            ]
        )


class Responses:
    """OpenAI's Responses API, for Codex."""

    cli = "codex"
    history = "input"

    def effort(self, body):
        return (body.get("reasoning") or {}).get("effort")

    def aside(self, body):
        """With `auto` permissions, a second model judges each request to leave the sandbox."""
        verdict = {"outcome": "allow", "risk_level": "low", "user_authorization": "high"}
        is_review = "risk_level" in json.dumps(body.get("text"))
        return json.dumps({**verdict, "rationale": "Scripted."}) if is_review else None

    def tool(self, step):
        match step:
            case Shell(command, escalate, background):
                leave = {"sandbox_permissions": "require_escalated", "justification": "It must."}
                wait = {"yield_time_ms": 250 if background else 30_000}
                return Tool("exec_command", {"cmd": command, **wait, **(leave if escalate else {})})
            case Write(path, content):
                lines = "".join(f"+{line}\n" for line in content.splitlines())
                patch = f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch"
                return Tool("exec_command", {"cmd": f"apply_patch <<'EOF'\n{patch}\nEOF\n"})
            case Mcp(name, arguments):
                return Tool(name, arguments, "mcp__zero")
            case Question():
                return Tool("request_user_input", _questions(step, id="q1"), "message_user")
        return step

    def limits(self, used, resets_at):
        values = {"used-percent": used * 100, "window-minutes": 300, "reset-at": int(resets_at)}
        return {f"x-codex-primary-{name}": value for name, value in values.items()}

    def error(self, status, message, resets_at=None):
        if resets_at:
            limit = {"type": "usage_limit_reached", "plan_type": "plus"}
            return {"error": {**limit, "resets_at": int(resets_at)}}
        return {"error": {"message": message}}

    def stream(self, step, body):
        if isinstance(step, str):
            item = {"type": "message", "role": "assistant", "id": _id("msg"), "content": []}
            place = {"item_id": item["id"], "output_index": 0, "content_index": 0}
            early = [
                {"type": "response.output_item.added", "output_index": 0, "item": item},
                *(
                    {"type": "response.output_text.delta", "delta": half, **place}
                    for half in _halves(step)
                ),
            ]
            item = {**item, "content": [{"type": "output_text", "text": step}]}
        else:
            early = []
            item = {"id": _id("fc"), "call_id": _id("call"), "name": step.name}
            item |= {"namespace": step.namespace} if step.namespace else {}
            if isinstance(step.input, str):
                item |= {"type": "custom_tool_call", "input": step.input}
            else:
                item |= {"type": "function_call", "arguments": json.dumps(step.input)}
        usage = {"input_tokens": 100, "output_tokens": 7, "total_tokens": 107}
        response = {"id": _id("resp")}
        return _named(
            [
                {"type": "response.created", "response": response},
                *early,
                {"type": "response.output_item.done", "output_index": 0, "item": item},
                {"type": "response.completed", "response": {**response, "usage": usage}},
            ]
        )


class Chat:
    """OpenAI's Chat Completions API, for OpenCode."""

    cli = "opencode"
    history = "messages"

    def effort(self, body):
        return body.get("reasoning_effort")

    def aside(self, body):
        return None if body.get("tools") else "A title"

    def tool(self, step):
        match step:
            case Shell(command):
                return Tool("bash", {"command": command, "description": "Run it"})
            case Write(path, content):
                return Tool("write", {"filePath": str(path), "content": content})
            case Mcp(name, arguments):
                return Tool(f"zero_{name}", arguments)
            case Question():
                return Tool("question", _questions(step))
        return step

    def limits(self, used, resets_at):
        return {"retry-after": round(resets_at - time.time())} if used >= 1 else {}

    def error(self, status, message, resets_at=None):
        return {"error": {"message": message}}

    def stream(self, step, body):
        if isinstance(step, str):
            stop, deltas = "stop", [{"content": half} for half in _halves(step)]
        else:
            function = {"name": step.name, "arguments": json.dumps(step.input)}
            call = {"index": 0, "id": _id("call"), "type": "function", "function": function}
            stop, deltas = "tool_calls", [{"tool_calls": [call]}]
        head = {"id": _id("chat"), "object": "chat.completion.chunk", "created": 1, "model": "m"}
        usage = {"prompt_tokens": 100, "completion_tokens": 7, "total_tokens": 107}
        chunks = [
            *({"choices": [{"index": 0, "delta": {"role": "assistant", **d}}]} for d in deltas),
            {"choices": [{"index": 0, "delta": {}, "finish_reason": stop}], "usage": usage},
        ]
        return "".join(f"data: {json.dumps(head | c)}\n\n" for c in chunks) + "data: [DONE]\n\n"


class GenerateContent:
    """Google's Gemini API, for Gemini CLI."""

    cli = "gemini"
    history = "contents"

    def effort(self, body):
        return None

    def aside(self, body):
        return None if any(t.get("functionDeclarations") for t in body.get("tools", ())) else "{}"

    def tool(self, step):
        match step:
            case Shell(command):
                return Tool("run_shell_command", {"command": command})
            case Write(path, content):
                return Tool("write_file", {"file_path": str(path), "content": content})
            case Mcp(name, arguments):
                return Tool(f"mcp_zero_{name}", arguments)
        return step

    def limits(self, used, resets_at):
        return {}

    def error(self, status, message, resets_at=None):
        return {"error": {"code": status, "message": message}}

    def stream(self, step, body):
        if isinstance(step, str):
            parts = [{"text": half} for half in _halves(step)]
        else:
            parts = [{"functionCall": {"name": step.name, "args": step.input}}]
        chunks = [{"candidates": [{"content": {"role": "model", "parts": [p]}}]} for p in parts]
        chunks[-1]["candidates"][0]["finishReason"] = "STOP"
        usage = {"promptTokenCount": 100, "candidatesTokenCount": 7, "totalTokenCount": 107}
        chunks[-1]["usageMetadata"] = usage
        return "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)


DIALECTS = {
    "/v1/messages": Messages(),
    "/v1/responses": Responses(),
    "/v1/chat/completions": Chat(),
    "streamGenerateContent": GenerateContent(),
}
