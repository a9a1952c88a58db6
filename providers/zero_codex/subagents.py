"""Codex's subagents: threads of their own, which may outlast the turn that started them."""

import asyncio
import contextlib

from zero_hub.api import JsonRpcClient, JsonRpcError, quote
from zero_hub.api.agents import Json

_ANSWER_CHARACTERS = 4000


class Subagents:
    def __init__(self, rpc: JsonRpcClient) -> None:
        self.running: dict[str, str] = {}
        """The running turn of each, by its thread."""
        self._rpc = rpc

    def ended(self, thread: str, turn: Json) -> str:
        """Note the end of a turn, and give what the main agent should hear of it, if anything."""
        if not self.running.pop(thread, None) or turn["status"] == "interrupted":
            return ""
        if error := turn.get("error"):
            return f"[zero] Your subagent {thread} has failed:\n{quote(error['message'])}"
        said = "\n".join(item["text"] for item in turn["items"] if item["type"] == "agentMessage")
        return f"[zero] Your subagent {thread} has finished:\n{quote(said[-_ANSWER_CHARACTERS:])}"

    async def stop(self) -> None:
        """All at once, since each could begin another model call while it waited its turn."""
        await asyncio.gather(*(self._stop(*each) for each in self.running.items()))

    async def _stop(self, thread: str, turn: str) -> None:
        with contextlib.suppress(JsonRpcError):  # its turn has ended
            await self._rpc.call("turn/interrupt", {"threadId": thread, "turnId": turn})
            await self._rpc.call("thread/backgroundTerminals/clean", {"threadId": thread})
