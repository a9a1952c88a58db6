"""Takes a call to its command: who is calling, whether they may, and what the command needs."""

import asyncio
import contextlib
import shlex
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import msgspec

from zero_hub.agents.processes import ProcessGroups
from zero_hub.api import Caller, Context, Effect, Result, TaskInfo, ZeroError
from zero_hub.cli import runner
from zero_hub.cli.caller import BaseCaller
from zero_hub.cli.catalog import Catalog, CatalogEntry
from zero_hub.cli.output import encode, render_error
from zero_hub.cli.streams import StreamedResult
from zero_hub.clock import Changes, Clock
from zero_hub.config.file import Config
from zero_hub.daemon.calls.caller import CallerServices, HubCaller
from zero_hub.daemon.calls.channel import Call, CallChannel
from zero_hub.daemon.calls.identity import identify
from zero_hub.daemon.calls.remote_caller import RemoteCaller
from zero_hub.daemon.calls.services import Services
from zero_hub.daemon.calls.tool_call_guard import ToolCallGuard
from zero_hub.daemon.version_check import naming_an_upgrade, outdated_by
from zero_hub.host.secrets import Secrets
from zero_hub.lifecycle import Lifecycle
from zero_hub.mailbox.ask_answers import outside_mailbox
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.mailbox.messages import FROM_TOPICS, Fate
from zero_hub.mailbox.rights import Rights
from zero_hub.operations.pause import FINISH_UP
from zero_hub.relay import wire
from zero_hub.relay.home import Home
from zero_hub.store.database import Store
from zero_hub.store.health import naming_damage
from zero_hub.tasks.repository import Tasks

if TYPE_CHECKING:
    from zero_hub.daemon.calls.idempotency import Receipts

_STUCK_SECONDS = 10


@dataclass
class Dispatcher:
    store: Store
    clock: Clock
    changes: Changes
    config: Config
    secrets: Secrets
    catalog: Catalog
    lifecycle: Lifecycle
    tasks: Tasks
    mailbox: Mailbox
    runs: ProcessGroups
    rights: Rights
    guard: ToolCallGuard
    for_callers: CallerServices
    for_commands: Services

    async def answer(self, call: Call, channel: CallChannel) -> None:
        if self.catalog.is_local(runner.command_words(call.argv)):
            return await self._hand_back(call, channel)
        lifecycle, current = self.lifecycle, asyncio.current_task()
        assert current
        lifecycle.calls.add(current)
        try:
            if await self.config.refresh():
                self.changes.fire()
            caller = self._caller(call, channel)
            output = await runner.run(
                self.catalog,
                call.argv,
                caller,
                self._invoke,
                self.secrets.redact,
                explain=self._explain,
            )
            await channel.finish(output.stdout, output.stderr, output.code)
            for action in caller.on_printed:
                action()
            if call.pid and not caller.inside and outdated_by(call.version):
                lifecycle.request_restart(call.python)
        finally:
            lifecycle.calls.discard(current)
            lifecycle.last_call = self.clock.now()
            if lifecycle.on_demand:
                self.changes.fire()

    async def evaluate(
        self,
        argv: list[str],
        like: Caller | None = None,
        *,
        plugin: str = "",
        quoted: Mapping[str, str] | None = None,
    ) -> Any:
        """Run a command and give its data: as the agent that `like` is, else as the person."""
        env = {"ZERO_AGENT": like.name} if like and like.name else {}
        if like and like.inside:
            env = {"ZERO_TASK": like.inside.id}
        caller = self._caller(Call(argv, env, "/"), None)
        caller.origin, caller.quoted = plugin and f"the plugin {plugin}", quoted or {}
        result = await runner.evaluate(self.catalog, argv, caller, self._invoke)
        result = result.whole() if isinstance(result, StreamedResult) else result
        return msgspec.json.decode(encode(result.data))

    @contextlib.contextmanager
    def _explain(self) -> Iterator[None]:
        with naming_damage(self.for_commands[Home]), naming_an_upgrade():
            yield

    def _caller(self, call: Call, channel: CallChannel | None) -> HubCaller:
        async def find_task() -> TaskInfo | None:
            task = await identify(call.pid, call.env, self.tasks, self.runs)
            return task.info() if task else None

        kind = RemoteCaller if call.client else HubCaller
        caller = kind(call, channel, self.for_callers, self.evaluate)
        caller.find_task = find_task
        return caller

    async def _hand_back(self, call: Call, channel: CallChannel) -> None:
        """Let the caller run a command itself. One that writes does so in its folder."""
        try:
            entry, rest = self.catalog.find(runner.command_words(call.argv))
            if entry and entry.command.effect is Effect.WRITE and not call.client:
                caller, words = self._caller(call, channel), entry.parser.split(rest)
                await caller.identify()
                if caller.inside and not words.help:
                    written = caller.folder.joinpath(*words.positionals[:1])
                    await self.rights.write(self.tasks[caller.inside.id], written)
        except ZeroError as error:
            as_json = wire.wants_json(call.argv)
            output = render_error(error, self.secrets.redact, as_json=as_json, colour=False)
            await channel.finish(output.stdout, output.stderr, output.code)
        else:
            await channel.send(wire.LOCAL, b"")

    async def _invoke(
        self, entry: CatalogEntry, values: dict[str, Any], caller: BaseCaller
    ) -> Result:
        assert isinstance(caller, HubCaller)
        await caller.identify()
        redact = self.secrets.redact
        line = redact(shlex.join(caller.command_line))
        if entry.command.harmless:  # their words are stored or shown, and never need a token
            values = {name: _redacted(value, redact) for name, value in values.items()}
        key, caller.key = caller.key, None
        run = partial(self._run, entry, values, caller, line)
        if key is None:
            result = await run()
        else:
            go_on = partial(runner.evaluate, self.catalog, caller=caller, invoke=self._invoke)
            result = await self._receipts.once(key, entry, values, caller, run, go_on)
        if not self.lifecycle.stopping:
            await self._pass_on_news(caller)
        return result

    @cached_property
    def _receipts(self) -> "Receipts":
        from zero_hub.daemon.calls.idempotency import Receipts

        return Receipts(self.store, self.clock)

    async def _run(
        self, entry: CatalogEntry, values: dict[str, Any], caller: HubCaller, line: str
    ) -> Result:
        if caller.inside:
            task = self.tasks[caller.inside.id]
            if entry.plugin or not entry.command.checks_rights:
                await self.rights.check(task, entry.command.effect, line)
            if caller.confined:
                await self.guard.check_task(caller, task, entry.command, line)
        elif caller.confined:
            await self.guard.check_outsider(caller, entry.command, line)
        for name, kind in entry.parser.services.items():
            values[name] = caller if issubclass(kind, Caller) else self._service(entry, kind)
        if entry.plugin:
            # A command may take any time, but a plugin that has blocked its loop never starts it.
            await entry.plugin.run(lambda: None, _STUCK_SECONDS)
            return await entry.plugin.run(lambda: _settled(entry, values), job=entry.command.name)
        return await entry.call(values)

    def _service(self, entry: CatalogEntry, kind: type) -> object:
        if entry.plugin is None:
            return self.for_commands[kind]
        if kind is not Context:
            raise entry.plugin.record_fault(f"asks for {kind.__name__}, which is not in the API")
        return entry.plugin.context

    async def _pass_on_news(self, caller: HubCaller) -> None:
        """What the caller should hear, whichever command it ran."""
        if caller.inside:
            task = self.tasks.get(caller.inside.id)
            if task and task.paused_at is not None:
                await caller.tell(FINISH_UP)
            return
        if problem := self.config.problem:
            await caller.tell(f"zero: The earlier settings stay in force. {problem}")
        if caller.agent:
            for action in caller.on_printed:  # an answer that is about to be printed is no news
                action()
            queued = self.mailbox.with_fate(outside_mailbox(caller.agent), Fate.QUEUED)
            waiting = [message for message in queued if message.kind not in FROM_TOPICS]
            for message in waiting:
                await caller.tell(f"[zero] {message.title}:\n{message.text}")
            self.mailbox.settle(waiting, Fate.DELIVERED)


async def _settled(entry: CatalogEntry, values: dict[str, Any]) -> Result:
    """A plugin's result with none of the plugin's code left to run."""
    result = await entry.call(values)
    text = result.text() if callable(result.text) else result.text
    return replace(result, data=msgspec.Raw(encode(result.data)), text=str(text))


def _redacted(value: object, redact: Callable[[str], str]) -> object:
    if isinstance(value, list | tuple):
        return [_redacted(each, redact) for each in value]
    return redact(value) if type(value) is str else value
