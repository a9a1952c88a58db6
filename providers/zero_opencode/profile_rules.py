"""Enforces a profile's rules on OpenCode.

A tool that is always denied is denied in its settings, which hides it. Zero's plugin holds every
other call, in subagents too, until we have judged it: it asks on the server's standard output, and
reads the answer from its standard input.
"""

import asyncio
import json
import os
import re
from collections.abc import Awaitable, Callable, Sequence

from zero_hub.api import Permission
from zero_hub.api.agents import (
    Action,
    AskState,
    Child,
    Host,
    Json,
    Launch,
    Tool,
    permission_card,
    words_for_no,
)
from zero_opencode import destructive_commands

MARK = "zero_profile"
"""A permission that the plugin adds, which shows that it has loaded."""
_ASKS = b"zero-profile "
_NAMES = {
    Tool.BASH: ("bash",),
    Tool.READ: ("read",),
    Tool.SEARCH: ("grep", "glob", "list"),
    Tool.SEARCH_REMOTE: ("webfetch", "websearch", "codesearch"),
    Tool.APPLY_PATCH: ("edit", "write", "apply_patch", "multiedit"),
    Tool.TASK: ("task",),
    Tool.TODOWRITE: ("todowrite", "todoread"),
    Tool.QUESTION: ("question",),
    Tool.OTHER: ("skill", "lsp"),
}
_KINDS = {name: tool for tool, names in _NAMES.items() for name in names}
_MATCHES = re.compile(r"^(\S.*):(?:\n+  Line .*)+", re.MULTILINE)
_PATCHED = re.compile(r"\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.*)")


def for_plugin(launch: Launch) -> Json:
    profile = launch.profile
    denied = [name for name, tool in _KINDS.items() if profile.always(tool) is Action.DENY]
    tuning = {name: getattr(profile, name) for name in ("temperature", "top_p", "steps")}
    return {
        "judged": bool(profile.layers),
        "denied": [*denied, MARK] if profile.layers or launch.permission is Permission.AUTO else [],
        "ownServersOnly": profile.always(Tool.OTHER) is Action.DENY,
        "tuning": {name: value for name, value in tuning.items() if value is not None},
        "options": profile.options,
    }


class ProfileGuard:
    """Reads the rest of the server's output, and answers the plugin's questions in it."""

    def __init__(self, child: Child, launch: Launch, host: Host) -> None:
        self.approved_command = ""
        """The last destructive command that the person approved in this turn."""
        self.before_model_call: Callable[[str], Awaitable[str]] | None = None
        """Given a session, it gives the reason to stop that, if there is one."""
        self._child = child
        self._launch = launch
        self._host = host
        self._judging: set[asyncio.Task[None]] = set()
        self._reading = asyncio.create_task(self._read())

    def withdraw(self) -> None:
        """Withdraw the open cards, since their turn has ended."""
        self.approved_command = ""
        for task in self._judging:
            task.cancel()

    async def _read(self) -> None:
        async for line in self._child.lines():
            if line.startswith(_ASKS):
                task = asyncio.create_task(self._answer(json.loads(line.removeprefix(_ASKS))))
                self._judging.add(task)
                task.add_done_callback(self._judging.discard)
        self.withdraw()

    async def _answer(self, call: Json) -> None:
        answer, given = "The call was not judged.", call.get("args") or {}
        try:
            if "session" in call:
                answer = (
                    await self.before_model_call(call["session"]) if self.before_model_call else ""
                )
            elif "output" in call:
                answer = self._readable(call["output"], given.get("path") or ".")
            else:
                answer = await self._denial(call["tool"], given)
        finally:
            self._child.send({"id": call["id"], "answer": answer})

    def _readable(self, matches: str, searched: str) -> str:
        """A search's output, less the lines of files that may not be read unasked."""
        granted = {Action.ALLOW, self._launch.verdict(Tool.SEARCH, [searched])}

        def shown(found: re.Match[str]) -> str:
            allowed = self._launch.verdict(Tool.SEARCH, [found[1]]) in granted
            return found[0] if allowed else f"{found[1]}:\n  (Not shown. Read the file itself.)"

        return _MATCHES.sub(shown, matches)

    async def _denial(self, name: str, given: Json) -> str:
        if name.startswith("zero_zero_") or name == "invalid":  # that one only reports a bad call
            return ""
        tool = _KINDS.get(name, Tool.OTHER)
        subjects = _subjects(tool, name, {k: v for k, v in given.items() if isinstance(v, str)})
        verdict = self._launch.verdict(tool, subjects)
        if tool is Tool.BASH and verdict is Action.ALLOW:
            return await self._objection_to_command(given)
        if verdict is Action.ASK:
            answer = await self._host.ask(permission_card(f"Use {name}?", "\n".join(subjects)))
            return "" if answer.state is AskState.ANSWERED else words_for_no(answer)
        return self._launch.profile.denial if verdict is Action.DENY else ""

    async def _objection_to_command(self, given: Json) -> str:
        """At `auto`, nothing else stands between OpenCode and a destructive command."""
        launch, command = self._launch, str(given.get("command"))
        if launch.permission is not Permission.AUTO:
            return ""
        if not (why := await destructive_commands.reason(command, given.get("workdir"), launch)):
            return ""
        answer = await self._host.ask(permission_card("Run this command?", command, why=why))
        if answer.state is not AskState.ANSWERED:
            return words_for_no(answer)
        self.approved_command = command
        return ""


def _subjects(tool: Tool, name: str, given: dict[str, str]) -> Sequence[str]:
    def first(*keys: str) -> str:
        return next((given[key] for key in keys if key in given), "")

    if name == "apply_patch":
        return [path.strip() for path in _PATCHED.findall(first("patchText"))] or [""]
    if tool is Tool.SEARCH:
        within = first("pattern") if name == "glob" else first("include")
        return [first("path") or ".", os.path.join(first("path"), within)]
    if tool in (Tool.READ, Tool.APPLY_PATCH):
        return [first("filePath")]
    return [name if tool is Tool.OTHER else first("command", "url", "query", "subagent_type")]
