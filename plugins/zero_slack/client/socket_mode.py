"""Socket Mode: one connection, whose frames go to every part of the plugin that listens.

Slack gives each event to only one of an app's connections, so follows and cards must share one.

This speaks the protocol over `websockets`. slack_sdk's own client spins a core until its pings
time out when a connection ends with no close frame, which would slow the whole hub, and its
asynchronous clients need aiohttp.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from weakref import WeakKeyDictionary

import msgspec

from zero_hub.api import Context, Trouble, TryLater, ZeroError, new_tls_context, proxy_for
from zero_slack.client.web_api import SILENT, WebApi

_TOKEN_CHECK_SECONDS = 2
_FIRST_PAUSE = 0.25
_LONGEST_PAUSE = 300
_STEADY_SECONDS = 60


class Frame(msgspec.Struct):
    type: str = ""
    envelope_id: str = ""
    reason: str = ""
    payload: dict[str, Any] = {}


Frames = asyncio.Queue[Frame | ZeroError]
"""A `hello` starts each connection, and an error says why there is none."""


class SocketMode:
    def __init__(self) -> None:
        self.status = ""
        """The connection's state, as `zero following` shows it."""
        self._listeners: list[Frames] = []
        self._state: Frame | ZeroError | None = None
        self._task: asyncio.Task[None] | None = None

    @contextmanager
    def frames(self, ctx: Context) -> Iterator[Frames]:
        """Stay connected while anyone listens. A latecomer first hears how the connection is."""
        queue = Frames()
        self._listeners.append(queue)
        if self._task is None or self._task.done():
            self._state, self._task = None, asyncio.create_task(self._run(ctx))
        if self._state:
            queue.put_nowait(self._state)
        try:
            yield queue
        finally:
            self._listeners.remove(queue)
            if not self._listeners:
                self._task.cancel()
                self._task = None

    async def _run(self, ctx: Context) -> None:
        """Stay connected with whichever app-level token there is."""
        while True:
            self.status, self._state, token = "", None, ctx.secret("slack-app")
            async with asyncio.TaskGroup() as group:
                connecting = token and group.create_task(self._keep_connected(token, ctx))
                while ctx.secret("slack-app") == token:
                    await asyncio.sleep(_TOKEN_CHECK_SECONDS)
                if connecting:
                    connecting.cancel()

    async def _keep_connected(self, token: str, ctx: Context) -> None:
        pause = _FIRST_PAUSE
        while True:
            began, asked = ctx.now(), 0.0
            try:
                await self._connection(token, ctx)
                self.status, self._state = "Socket Mode is reconnecting", None
            except ZeroError as error:
                if self.status != (status := f"Socket Mode is down: {error.message}"):
                    ctx.log.warning("%s %s", status, error.remedy)
                self.status, asked = status, getattr(error, "after", None) or 0
                self._state = error
                self._pass_on(error)
            if ctx.now() - began > _STEADY_SECONDS:
                pause = _FIRST_PAUSE
            await asyncio.sleep(max(pause, asked))
            pause = min(pause * 2, _LONGEST_PAUSE)

    async def _connection(self, token: str, ctx: Context) -> None:
        """Returns when Slack asks for a new connection, or closes this one."""
        from websockets.asyncio.client import connect
        from websockets.exceptions import InvalidURI, WebSocketException

        opened = await WebApi(token, ctx, "slack-app").call("apps.connections.open")
        url = str(opened.data.get("url"))
        tls, proxy = new_tls_context(), proxy_for(url)
        options: dict[str, Any] = {"ssl": tls if url.startswith("wss:") else None, "proxy": proxy}
        if proxy and proxy.startswith("https:"):
            options["proxy_ssl"] = tls
        try:
            async with connect(url, logger=SILENT, close_timeout=0.5, **options) as socket:
                async for raw in socket:
                    frame = _decoded(raw)
                    if frame.envelope_id:
                        done = msgspec.json.encode({"envelope_id": frame.envelope_id})
                        await socket.send(done.decode())
                    if frame.reason == "link_disabled":
                        raise Trouble("It is off in the app's settings.", "Turn it on there.")
                    if frame.type == "disconnect":
                        return
                    if frame.type == "hello":
                        self.status, self._state = "Socket Mode is on", frame
                    self._pass_on(frame)
        except (OSError, WebSocketException) as error:
            said = "a bad address" if isinstance(error, InvalidURI) else error  # it has a ticket
            raise TryLater(f"Its connection failed: {said}.", "Polling goes on.") from None

    def _pass_on(self, news: Frame | ZeroError) -> None:
        for queue in self._listeners:
            queue.put_nowait(news)


_BY_HUB = WeakKeyDictionary[Context, SocketMode]()


def shared_socket(ctx: Context) -> SocketMode:
    """The source and the channel come from separate hooks, and have only `ctx` in common."""
    return _BY_HUB.setdefault(ctx, SocketMode())


def _decoded(raw: str | bytes) -> Frame:
    try:
        return msgspec.json.decode(raw, type=Frame)
    except msgspec.DecodeError:
        return Frame()
