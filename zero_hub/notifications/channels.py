"""Turns channels on and off, keeps them listening, and tests them."""

import asyncio
from dataclasses import dataclass, field
from functools import partial

from zero_hub.api import Caller, Result, TryLater, ZeroError
from zero_hub.background import BackgroundJobs
from zero_hub.clock import Clock
from zero_hub.notifications.outbox import NoticeKind, Outbox, OutboxEntry, Stage
from zero_hub.notifications.pairings import CODE_SECONDS, Credentials, Pairings
from zero_hub.notifications.routes import CALL_SECONDS, Route, Routes

_CHECK_SECONDS = 10


@dataclass
class Channels:
    clock: Clock
    jobs: BackgroundJobs
    routes: Routes
    pairings: Pairings
    outbox: Outbox
    _listeners: dict[Route, asyncio.Task[None]] = field(default_factory=dict)

    async def run(self) -> None:
        while True:
            for route in self.routes.channels():
                if not self.pairings.get(route.name):
                    self._stop(route)
                elif route not in self._listeners:
                    self._listeners[route] = self.jobs.keep(partial(self._listen, route))
            # A code that nobody uses expires unannounced.
            await self.pairings.changed.wait(self.clock.now() + 2 if self._listeners else None)

    def new_code(self, route: Route) -> str:
        self._stop(route)  # it starts afresh, as its token may be new
        return self.pairings.new_code(route.name)

    async def pair(self, route: Route, caller: Caller, code: str, steps: str, link: str) -> Result:
        """Show how to send a new code, and wait until someone has."""
        if caller.json:
            data = {"paired": False, "code": code, "expires": self.clock.now() + CODE_SECONDS}
            return Result(_described(route, steps, link) | data)
        await caller.tell(f"{_guide(route, caller, steps, link)}\n\nWaiting for the code…")
        before = self.pairings.get(route.name)
        told, deadline = "", self.clock.now() + CODE_SECONDS
        while (now := self.pairings.get(route.name)) == before and self.clock.now() < deadline:
            if route.trouble and route.trouble != told:
                await caller.tell(told := route.trouble)
            await self.pairings.changed.wait(deadline)
        if not now or now.code:
            raise ZeroError(
                "The code is no longer good, and nobody was paired with it.",
                f"Run `zero phone {route.name}` again.",
            )
        tests = [entry for entry in self.outbox.of(route) if entry.kind is NoticeKind.TEST]
        await self.wait_until_sent(route, tests[-1])
        return Result({}, f"Paired with {now.address}. A test card is on your phone.")

    async def connect(
        self, route: Route, caller: Caller, credentials: Credentials, steps: str, link: str
    ) -> Result:
        self._stop(route)
        before = self.pairings.get(route.name)
        if before and before.address == credentials.address:
            self.pairings.amend(route.name, credentials)
            if before.allow_commands != credentials.allow_commands:
                self._send_cards_again(route)
            test = self.test(route)
        else:
            self.pairings.record(route.name, cursor="")
            test = self.turn_on(route, credentials)
        data = _described(route, steps, link) | {"paired": True}
        if caller.json:
            return Result(data)
        await caller.tell(f"{_guide(route, caller, steps, link)}\n")
        await self.wait_until_sent(route, test)
        return Result(data, "A test card is waiting there. Tap its button to try an answer.")

    def turn_on(self, route: Route, credentials: Credentials) -> OutboxEntry:
        """Pair, and queue a test card and every open card."""
        self.pairings.pair(route.name, credentials)
        self.outbox.drop(self.outbox.of(route))
        test = self.test(route)
        self.outbox.add_missing_cards()
        return test

    def turn_off(self, route: Route) -> None:
        self.outbox.drop(self.outbox.of(route))
        self._stop(route)
        self.pairings.revoke(route.name)
        route.worked(route.sending)

    def test(self, route: Route) -> OutboxEntry:
        route.worked(route.sending)  # the person may have mended it, so try at once
        text = "Your agents' cards will come here. Tap the button to try an answer."
        return self.outbox.add(route, NoticeKind.TEST, "Test card from Zero", text)

    async def wait_until_sent(self, route: Route, entry: OutboxEntry) -> None:
        def is_waiting() -> bool:
            return entry.id in self.outbox and self.outbox[entry.id].stage is Stage.WAITING

        deadline = self.clock.now() + CALL_SECONDS
        await self.outbox.changed.until(lambda: route.sending.trouble or not is_waiting(), deadline)
        if route.sending.trouble or is_waiting():
            why = route.sending.trouble or "The service has not answered."
            raise ZeroError(
                f"The test card has not reached {route.name}. {why}",
                "`zero phone test` tries again.",
            )

    async def check(self, route: Route) -> str:
        """A line about a channel that works. For one that does not, this raises."""
        channel, plugin = route.channel, route.plugin
        assert channel
        found = await plugin.run(lambda: channel.check(plugin.context), _CHECK_SECONDS)
        if route.trouble:
            raise ZeroError(route.trouble)
        return str(found)

    def _send_cards_again(self, route: Route) -> None:
        for entry in self.outbox.of(route):
            if entry.ask and entry.stage is Stage.SHOWN:
                self.outbox.change(entry.id, stage=Stage.WAITING, wanted=True)

    def _stop(self, route: Route) -> None:
        if job := self._listeners.pop(route, None):
            job.cancel()
            route.worked(route.listening)

    async def _listen(self, route: Route) -> None:
        channel, plugin = route.channel, route.plugin
        assert channel
        while True:
            try:
                await plugin.run(lambda: channel.listen(plugin.context))
                raise TryLater("The service closed the connection.")
            except ZeroError as error:
                route.failed(route.listening, error)
            await self.clock.sleep_until(self.clock.now() + route.listening.pause)


def _described(route: Route, steps: str, link: str) -> dict[str, object]:
    assert route.channel
    return {"channel": route.name, "steps": steps, "link": link, "readers": route.channel.readers}


def _guide(route: Route, caller: Caller, steps: str, link: str) -> str:
    assert route.channel
    picture = _qr_code(link) if link and caller.terminal else ""
    return "\n\n".join(filter(None, [route.channel.readers, steps, picture]))


def _qr_code(link: str) -> str:
    import io

    import segno

    drawn = io.StringIO()
    segno.make_qr(link, error="l").terminal(drawn, border=2, compact=True)
    return drawn.getvalue().rstrip("\n")
