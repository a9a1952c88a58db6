"""A caller as the hub knows it."""

import os
import shlex
import tempfile
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from zero_hub.api import Caller, Effect, InvalidInput, NotAllowed, TaskInfo
from zero_hub.cli.caller import BaseCaller
from zero_hub.daemon.calls.channel import Call, CallChannel
from zero_hub.host.plugin_loop import PluginLoop
from zero_hub.host.secrets import Secrets
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.mailbox.rights import Rights
from zero_hub.remote.roots import Roots
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks

_LATEST_MESSAGES = 200


@dataclass(frozen=True)
class CallerServices:
    hub: PluginLoop
    tasks: Tasks
    mailbox: Mailbox
    rights: Rights
    secrets: Secrets
    roots: Roots


class HubCaller(BaseCaller):
    """Plugins call it from their own loops, so whatever touches the hub moves to the hub's."""

    def __init__(
        self,
        call: Call,
        channel: CallChannel | None,
        parts: CallerServices,
        evaluate: Callable[[list[str], Caller], Awaitable[Any]],
    ) -> None:
        super().__init__(call.env, call.folder, call.flags)
        self.call = call
        self._channel = channel
        self._evaluate = evaluate
        self._parts = parts
        self._hub, self._tasks, self._rights = parts.hub, parts.tasks, parts.rights

    async def evaluate(self, argv: list[str]) -> Any:
        return await self._evaluate(argv, self)

    async def send(self, kind: bytes, payload: bytes) -> None:
        if channel := self._channel:
            await self._hub.run(lambda: channel.send(kind, payload))

    async def request(self, kind: bytes, fields: list[str]) -> bytes:
        channel = self._channel
        if channel is None:
            raise OSError("this call has no terminal")
        return await self._hub.run(lambda: channel.request(kind, fields))

    async def read_text(self, typed: str, limit: int = 1 << 20) -> str:
        return self._parts.secrets.redact(await super().read_text(typed, limit))

    async def readable(self, typed: str) -> Path:
        """Agents run `zero` unasked, so reading through it must not get round their own prompts."""
        path = await super().readable(typed)
        me, real, rights = self.inside, Path(os.path.realpath(path)), self._rights
        if me:
            agreed = await self._hub.run(lambda: rights.read(self._tasks[me.id], path))
            if agreed:
                return path
        if not (me or self.confined):
            return path
        places = (me.folder if me else self.folder, os.path.realpath(tempfile.gettempdir()))
        if not any(real.is_relative_to(place) for place in places):
            await self._hub.run(
                lambda: (
                    rights.confirm(self._tasks[me.id], Effect.READ, str(real), self.confined)
                    if me
                    else rights.confirm_outsider(self.agent, "read this file", str(real))
                )
            )
        return path

    async def launch(self, argv: Sequence[str]) -> int:
        if me := self.inside:
            line = self._parts.secrets.redact(shlex.join(self.command_line))
            await self._hub.run(lambda: self._rights.launch(self._tasks[me.id], line))
        return await super().launch(argv)

    async def task(self, session: str | None) -> TaskInfo:
        if session:
            await self._hub.run(self.confirm_task_access)
        return await self._hub.run(lambda: self._task(session))

    async def words_from_person(self) -> list[str]:
        def said(task: Task) -> list[str]:
            return [
                message.text
                for each in (task, *self._tasks.leads(task))
                for message in self._parts.mailbox.newest_from_person(each.id, _LATEST_MESSAGES)
            ]

        me = self.inside
        return await self._hub.run(lambda: said(self._tasks[me.id])) if me else []

    async def require(self, effect: Effect, what: str) -> None:
        if me := self.inside:
            await self._hub.run(
                lambda: self._rights.check(self._tasks[me.id], effect, what, self.confined)
            )

    def _task(self, session: str | None) -> TaskInfo:
        me = self.inside
        if session is None:
            if me is None:
                raise InvalidInput(
                    "This is not inside a task.", "Name one with --session.", code="no_task"
                )
            return me
        task = self._tasks.find(session)
        if me and self.effect is not Effect.READ:
            if not self._tasks.is_or_leads(me.id, task):
                raise NotAllowed(f"Task {task.id} is neither this task nor a worker of it.")
            if task.exceeds(self._tasks[me.id]):
                raise NotAllowed(f"Task {task.id} has more permissions than this task.")
        return task.info()
