"""One thread of an app server: opening it, and the requests that are made of it."""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from zero_codex import launch_options, profile_rules, skill_mentions
from zero_hub.api import JsonRpcClient, JsonRpcError, Permission, ZeroError
from zero_hub.api.agents import Json, Launch


class CodexThread:
    def __init__(self, launch: Launch, rpc: JsonRpcClient) -> None:
        self.id = ""
        self.turn: str | None = None
        """The id of Codex's running turn. One hub turn may take several, as with a plan."""
        self.has_history = False
        """Whether it goes on from the launch's thread, or from a copy of that."""
        self.reviewer = ""
        """Who judges requests for approval, as Codex opened the thread."""
        self.asks_person = False
        """Whether new turns put those requests to the person all the same."""
        self._launch = launch
        self._rpc = rpc
        self.model = ""
        self._effort: str | None = None

    async def open(self) -> None:
        """Resume the launch's thread, or fork one, or start one. A lost one gets a new id."""
        launch = self._launch
        own = await self._rpc.call("config/read", {"cwd": str(launch.folder)})
        instructions = launch_options.instructions(
            launch, own["config"].get("developer_instructions")
        )
        # Compacting drops the instructions from the history, and puts back those given here.
        settings = launch_options.thread(launch) | {"developerInstructions": instructions}
        only_new: Json = {}
        if launch.profile.layers:
            from zero_codex.file_tools import tool_specs

            profile_rules.apply_profile(settings, launch, own["config"].get("mcp_servers") or ())
            only_new["dynamicTools"] = tool_specs(launch.profile)
        opened = await self._reopen(settings)
        del settings["cwd"]  # it is the process's, and given one, Codex writes that it is trusted
        self.has_history = bool(opened and launch.session)
        opened = opened or await self._rpc.call("thread/start", settings | only_new)
        self.id, self.reviewer = opened["thread"]["id"], opened["approvalsReviewer"]
        self.model, self._effort = opened["model"], opened.get("reasoningEffort")
        # Until then a thread keeps its first instructions, so a migrated one has none of ours.
        given = launch.scratch / "codex-instructions"
        if self.has_history and not (given.exists() and given.read_text("utf-8") == instructions):
            await self.inject(instructions)
        given.write_text(instructions, "utf-8")

    @property
    def resumed(self) -> bool:
        return self.id == self._launch.session

    async def start_turn(
        self, permission: Permission, texts: Sequence[str], images: Sequence[Path]
    ) -> None:
        given = [*_input(texts), *({"type": "localImage", "path": str(path)} for path in images)]
        mode = launch_options.mode(permission, self.model, self._effort)
        reviewer = "user" if self.asks_person else self.reviewer
        await self._request("turn/start", mode | {"input": given, "approvalsReviewer": reviewer})

    async def compact(self) -> None:
        await self._request("thread/compact/start", {})

    async def drop(self, turn: str) -> bool:
        """Take a turn and all after it out of the history. Return whether that worked."""
        try:
            await self._request("thread/revert", {"beforeTurnId": turn})
        except ZeroError:
            return False
        return True

    async def steer(self, text: str) -> bool:
        """Add a message to the running turn. Return False if the turn has ended."""
        turn = {"expectedTurnId": self.turn, "input": _input([await self.escape_mentions(text)])}
        try:
            await self._request("turn/steer", turn)
        except ZeroError:
            return False
        return True

    async def stop(self) -> None:
        with contextlib.suppress(ZeroError):  # the turn has ended
            if self.turn:
                await self._request("turn/interrupt", {"turnId": self.turn})
        await self._request("thread/backgroundTerminals/clean", {})

    async def inject(self, text: str) -> None:
        """Add a message to the history without starting a turn."""
        content = [{"type": "input_text", "text": text}]
        item = {"type": "message", "role": "developer", "content": content}
        await self._request("thread/inject_items", {"items": [item]})

    async def escape_mentions(self, text: str) -> str:
        """Escape `$skill` mentions, so that others' text and command output cannot use a skill."""
        if not skill_mentions.MENTION.search(text):
            return text
        skills = None
        with contextlib.suppress(ZeroError, LookupError, TypeError):
            listed = await self._rpc.call("skills/list", {"cwds": [str(self._launch.folder)]})
            skills = skill_mentions.skills_in(listed)
        return skill_mentions.escape(text, skills)

    async def _request(self, method: str, params: Json) -> None:
        await self._rpc.call(method, {"threadId": self.id, **params})

    async def _reopen(self, settings: Json) -> Any:
        session, fork = self._launch.session, self._launch.fork
        settings = settings | {"threadId": session or fork, "excludeTurns": True}
        if not session:
            return await self._rpc.call("thread/fork", settings) if fork else None
        try:
            return await self._rpc.call("thread/resume", settings)
        except JsonRpcError as error:
            if "is archived" in error.message:
                with contextlib.suppress(JsonRpcError):
                    await self._rpc.call("thread/unarchive", {"threadId": session})
                    return await self._rpc.call("thread/resume", settings)
        with contextlib.suppress(JsonRpcError):  # one that another Codex has open can be copied
            return await self._rpc.call("thread/fork", settings)
        return None


def _input(texts: Sequence[str]) -> list[Json]:
    return [{"type": "text", "text": text} for text in texts if text]
