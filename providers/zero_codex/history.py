"""Reads a thread that Codex has stored, through its app server."""

import re
from collections.abc import Iterator
from pathlib import Path

from zero_codex import parser
from zero_codex.account import app_server
from zero_hub.api import JsonRpcClient, ToolCall, ZeroError
from zero_hub.api.agents import Json, Outside, Program, Said, Typed

_THREAD_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_MISSING = re.compile(r"not found|not loaded|no rollout", re.IGNORECASE)


async def outside(session: str, program: Program) -> Outside | None:
    if not _THREAD_ID.fullmatch(session):
        return None
    named = {"threadId": session}
    async with app_server(program) as (_, rpc):
        try:
            thread = (await rpc.call("thread/read", named))["thread"]
        except ZeroError as error:
            if _MISSING.search(error.message):
                return None
            raise
        history: list[Typed | Said | ToolCall] = []
        page: Json = {"itemsView": "full", "sortDirection": "asc", "limit": 100}
        while True:
            listed = await rpc.call("thread/turns/list", named | page)
            history += [e for turn in listed["data"] for i in turn["items"] for e in _entries(i)]
            if not listed.get("nextCursor"):
                break
            page["cursor"] = listed["nextCursor"]
        open_in = "another Codex" if await _has_a_writer(rpc, named) else ""
    return Outside(session, Path(thread["cwd"]), thread.get("name") or "", history, open_in)


async def _has_a_writer(rpc: JsonRpcClient, named: Json) -> bool:
    """Whether another Codex has the thread open. The only sign is that it refuses a resume."""
    try:
        await rpc.call("thread/resume", named | {"excludeTurns": True})
    except ZeroError as error:
        if "active writer" in error.message:
            return True
        raise
    return False


def _entries(item: Json) -> Iterator[Typed | Said | ToolCall]:
    if item["type"] == "userMessage":
        yield Typed(parser.message_text(item))
    elif item["type"] in ("agentMessage", "plan"):
        yield Said(item["text"])
    elif call := parser.tool_call(item, ended=True):
        yield call
