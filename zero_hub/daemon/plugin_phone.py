"""A plugin's `ctx.phone`, which moves each call to the hub's loop."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

from zero_hub.api import Caller, InvalidInput, Pairing, Phone, Result, TryLater, ZeroError
from zero_hub.host.plugin import Plugin
from zero_hub.host.plugin_loop import PluginLoop
from zero_hub.host.token_prompt import ask_for_token
from zero_hub.notifications.pairings import Credentials
from zero_hub.notifications.replies import PhoneReplies
from zero_hub.notifications.routes import Route

_LONGEST_REPLY_WAIT = 30


@dataclass
class PluginPhone(Phone):
    _plugin: Plugin
    _hub: PluginLoop
    _replies: PhoneReplies

    def __post_init__(self) -> None:
        self._channels, self._pairings = self._replies.channels, self._replies.pairings

    @property
    def _route(self) -> Route:
        route = self._channels.routes.get(self._plugin.name)
        if not (route and route.channel):
            raise TypeError("zero_notifiers did not return a Channel")
        return route

    async def need_token(self, caller: Caller, name: str) -> str:
        secrets, plugin = self._replies.secrets, self._plugin
        secret = {each.name: each for each in plugin.secrets}[name]
        if not secrets.get(name):
            if caller.json:
                raise InvalidInput(
                    f"There is no {name} token. {secret.guide}".strip(),
                    f"Store it with `zero auth {name}`, then run this again.",
                    code="token_needed",
                )
            await self._hub.run(lambda: ask_for_token(caller, secrets, plugin, secret))
        return secrets.get(name) or ""

    async def pair(
        self, caller: Caller, steps: Callable[[str], str], link: Callable[[str], str] | None = None
    ) -> Result:
        route = self._route
        code = await self._hub.run(lambda: self._channels.new_code(route))
        guide, url = steps(code), link(code) if link else ""
        return await self._hub.run(lambda: self._channels.pair(route, caller, code, guide, url))

    async def connect(
        self,
        caller: Caller,
        address: str,
        steps: str,
        link: str,
        *,
        options: Mapping[str, str],
        allow_commands: bool,
    ) -> Result:
        route = self._route
        given = Credentials(address, True, allow_commands, dict(options))
        given = self._plugin.checked(given, Credentials, "a pairing")
        return await self._hub.run(
            lambda: self._channels.connect(route, caller, given, steps, link)
        )

    async def pairing(self) -> Pairing | None:
        def look() -> Pairing | None:
            held = self._pairings.get(self._plugin.name)
            cursor = self._pairings.progress_of(self._plugin.name).cursor
            return Pairing(held.address, cursor, dict(held.options)) if held else None

        return await self._hub.run(look)

    async def save_cursor(self, cursor: str) -> None:
        route = self._route

        def save() -> None:
            if self._pairings.get(route.name):
                self._pairings.record(route.name, cursor=cursor)
                route.worked(route.listening)

        await self._hub.run(save)

    async def open_receipts(self) -> list[str]:
        return await self._hub.run(lambda: self._replies.open_receipts(self._route))

    async def tapped(self, sender: str, value: str) -> str:
        return await self._hub.run(lambda: self._replies.tapped(self._route, sender, value))

    async def received(self, sender: str, text: str, *, key: str, reply_to: str = "") -> str:
        route = self._route
        return await self._hub.run(
            lambda: self._replies.received(route, sender, text, key, reply_to)
        )

    async def send_back(self, send: Callable[[], Awaitable[object]]) -> None:
        try:
            try:
                await send()
            except TryLater as error:
                await asyncio.sleep(min(error.after or 1, _LONGEST_REPLY_WAIT))
                await send()
        except ZeroError as error:
            self._plugin.context.log.warning("A reply was not sent. %s", error)

    async def answer(
        self,
        ask: str,
        text: str = "",
        *,
        option: int | None = None,
        yes: bool = False,
        no: bool = False,
    ) -> None:
        await self._hub.run(lambda: self._replies.answer(ask, text, option, yes, no))

    async def write(self, task: str, text: str) -> None:
        await self._hub.run(lambda: self._replies.write(task, text))

    async def board(self) -> str:
        return await self._hub.run(self._replies.reports.tasks)

    async def summary(self) -> str:
        return await self._hub.run(self._replies.reports.summary)
