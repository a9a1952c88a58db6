"""The hub as one plugin sees it."""

import contextlib
import logging
import sqlite3
from collections.abc import AsyncIterator, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zero_hub.api import Caller, Context, FollowInfo, Permission, Phone, Response, Result, ZeroError
from zero_hub.api.context import S
from zero_hub.cli.caller import BaseCaller
from zero_hub.clock import Clock
from zero_hub.config.file import Config
from zero_hub.daemon.calls import plugin_receipts
from zero_hub.daemon.calls.dispatch import Dispatcher
from zero_hub.daemon.poll_hints import Hints
from zero_hub.follows.manager import FollowManager
from zero_hub.follows.model import Filters, Follows, Topics
from zero_hub.host.plugin import Plugin
from zero_hub.host.plugin_loop import PluginLoop
from zero_hub.host.secrets import Secrets
from zero_hub.relay.home import Home
from zero_hub.store.database import Store
from zero_hub.store.sqlite_file import migrate_in_child, open_database
from zero_hub.tasks.repository import Tasks

if TYPE_CHECKING:
    from zero_hub.host.http import Http


@dataclass(frozen=True)
class ContextServices:
    home: Home
    clock: Clock
    config: Config
    secrets: Secrets
    store: Store
    hub: PluginLoop
    tasks: Tasks
    topics: Topics
    follows: Follows
    follow_manager: FollowManager
    hints: Hints
    dispatcher: Dispatcher


class PluginContext(Context):
    def __init__(self, plugin: Plugin, parts: ContextServices, phone: Phone) -> None:
        self.log = logging.getLogger(f"zero_hub.plugin.{plugin.name}")
        self.env = parts.secrets.open_env
        self.phone = phone
        self._plugin = plugin
        self._parts = parts
        self._hub = parts.hub
        self._sources = [source.name or plugin.name for source in plugin.sources]
        self._client: Http | None = None
        self._database: sqlite3.Connection | None = None

    @property
    def folder(self) -> Path:
        folder = Path(self._parts.home.data, "plugins", self._plugin.name)
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def now(self) -> float:
        return self._parts.clock.now()

    def settings(self, kind: type[S]) -> S:
        section = self._parts.config.sections.get(self._plugin.name)
        if not isinstance(section, kind):
            raise TypeError(f"zero_settings did not return {kind.__name__}")
        return section

    def secret(self, name: str) -> str | None:
        return self._parts.secrets.get(name)

    def conceal(self, token: str) -> None:
        self._parts.secrets.conceal(token)

    def redact(self, text: str) -> str:
        return self._parts.secrets.redact(text)

    def database(self, migrations: Sequence[str]) -> sqlite3.Connection:
        if self._database is None:
            scripts = {f"{place:04}": script for place, script in enumerate(migrations, 1)}
            path = self.folder / plugin_receipts.DATABASE
            migrate_in_child(path, scripts)
            self._database = open_database(path, scripts)
            self._database.isolation_level = "IMMEDIATE"
        return self._database

    def keep(self, caller: Caller, result: Result) -> Result:
        if self._database is None:
            raise RuntimeError("`keep` belongs in a transaction of the plugin's database")
        if isinstance(caller, BaseCaller) and caller.as_receipt:
            receipt = caller.as_receipt(result)
            plugin_receipts.put(self._database, caller.call_id, self.now(), receipt)
        return result

    async def request(
        self,
        method: str,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        json: object = None,
        limit: int = 20 << 20,
        tail: bool = False,
        content: bytes | None = None,
        stream: Callable[[bytes], object] | None = None,
    ) -> Response:
        return await self._plugin.loop.run(
            lambda: self._http().request(method, url, headers, json, limit, tail, content, stream)
        )

    async def get(self, url: str, *, headers: Mapping[str, str] | None = None) -> Response:
        return await self._plugin.loop.run(lambda: self._http().get(url, headers or {}))

    def hint(self, topic: str) -> None:
        self._hub.soon(lambda: self._parts.hints.give(self._plugin, topic))

    def hints(self, plugins: Collection[str]) -> AsyncIterator[str]:
        return self._parts.hints.observe(self._plugin, plugins)

    async def follow(
        self,
        task: str,
        topic: str,
        cursor: str,
        *,
        keep: tuple[Caller, Result] | None = None,
        work: bool = False,
    ) -> None:
        named = zip(self._sources, self._plugin.sources, strict=True)
        source = next((name for name, each in named if each.claim(topic)), self._sources[0])
        manager, tasks = self._parts.follow_manager, self._parts.tasks
        opened = manager.seeded(source, topic, cursor)
        if keep and callable(text := keep[1].text):  # the plugin's code stays on its own loop
            keep = keep[0], replace(keep[1], text=text())

        def add() -> None:
            with self._parts.store.transaction():
                manager.add(tasks.find(task).id, opened, Filters(), work=work)
                if keep and isinstance(keep[0], BaseCaller):
                    keep[0].keep(keep[1])

        await self._hub.run(add)

    async def unfollow(self, task: str, topic: str) -> None:
        def end() -> None:
            if follow := self._parts.follows.one(task, topic):
                self._parts.follow_manager.end([follow])

        await self._hub.run(end)

    async def follows(self, task: str | None = None) -> list[FollowInfo]:
        def listed() -> list[FollowInfo]:
            topics = self._parts.topics
            return [
                FollowInfo(follow.task, follow.topic, topics[follow.topic].cursor)
                for follow in self._parts.follows.all()
                if task in (None, follow.task) and topics[follow.topic].source in self._sources
            ]

        return await self._hub.run(listed)

    async def call(self, *argv: str) -> Any:
        return await self._call(argv, {})

    async def spawn(
        self,
        instruction: str,
        *,
        folder: Path,
        quoted: Mapping[str, str] | None = None,
        label: str | None = None,
        permissions: Permission | None = None,
        options: Sequence[str] = (),
    ) -> str:
        given = {"cwd": folder, "label": label, "permissions": permissions}
        named = [f"--{name}={value}" for name, value in given.items() if value is not None]
        texts = self._plugin.checked(dict(quoted or {}), dict[str, str], "quoted text")
        row = await self._call(["spawn", *named, *options, "--", instruction], texts)
        return str(row["id"])

    async def _call(self, argv: Sequence[str], quoted: Mapping[str, str]) -> Any:
        dispatcher, name = self._parts.dispatcher, self._plugin.name
        return await self._hub.run(
            lambda: dispatcher.evaluate(list(argv), plugin=name, quoted=quoted)
        )

    async def close(self) -> None:
        with contextlib.suppress(ZeroError):
            if self._client:
                await self._plugin.run(self._client.close, 1)
            if self._database:
                await self._plugin.run(self._database.close, 1)

    def _http(self) -> "Http":
        if self._client is None:
            from zero_hub.host.http import Http

            self._client = Http()
        return self._client
