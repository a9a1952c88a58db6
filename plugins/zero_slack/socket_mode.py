"""Socket Mode. A push only says which topics to read now, so a lost one loses nothing.

This speaks the protocol over `websockets`. slack_sdk's own client spins a core until its pings
time out when a connection ends with no close frame, which would slow the whole hub, and its
asynchronous clients need aiohttp.
"""

import asyncio
from collections.abc import Callable
from typing import Any

import msgspec

from zero_hub.api import Context, Trouble, TryLater, ZeroError, new_tls_context, proxy_for
from zero_slack.links import ChatRef, is_ts
from zero_slack.web_api import SILENT, WebApi

_TOKEN_CHECK_SECONDS = 2
_FIRST_PAUSE = 0.25
_LONGEST_PAUSE = 300
_STEADY_SECONDS = 60


class _PushedMessage(msgspec.Struct):
    ts: str = ""
    thread_ts: str | None = None


class _PushedEvent(_PushedMessage):
    """For an edit or a deletion, `ts` is when that happened, and the message is inside."""

    type: str = ""
    channel: object = None
    message: _PushedMessage | None = None
    previous_message: _PushedMessage | None = None


class _Payload(msgspec.Struct):
    event: _PushedEvent | None = None


class _Frame(msgspec.Struct):
    type: str = ""
    envelope_id: str = ""
    reason: str = ""
    payload: _Payload | None = None


class SocketMode:
    """`on_reply` is told of a new, edited or deleted reply before its topics are hinted at."""

    def __init__(self, on_reply: Callable[[ChatRef, str], None]) -> None:
        self.status = ""
        """The connection's state, as `zero following` shows it."""
        self._on_reply = on_reply

    async def run(self, ctx: Context) -> None:
        """Stay connected with whichever app-level token there is."""
        while True:
            self.status, token = "", ctx.secret("slack-app")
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
                self.status = "Socket Mode is reconnecting"
            except ZeroError as error:
                if self.status != (status := f"Socket Mode is down: {error.message}"):
                    ctx.log.warning("%s %s", status, error.remedy)
                self.status, asked = status, getattr(error, "after", None) or 0
            if ctx.now() - began > _STEADY_SECONDS:
                pause = _FIRST_PAUSE
            await asyncio.sleep(max(pause, asked))
            pause = min(pause * 2, _LONGEST_PAUSE)

    async def _connection(self, token: str, ctx: Context) -> None:
        """Returns when Slack asks for a new connection, or closes this one."""
        from websockets.asyncio.client import connect
        from websockets.exceptions import InvalidURI, WebSocketException

        url = (await WebApi(token, ctx, "slack-app").call("apps.connections.open")).data["url"]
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
                    await self._handle(frame, ctx)
        except (OSError, WebSocketException) as error:
            said = "a bad address" if isinstance(error, InvalidURI) else error  # it has a ticket
            raise TryLater(f"Its connection failed: {said}.", "Polling goes on.") from None

    async def _handle(self, frame: _Frame, ctx: Context) -> None:
        event = frame.payload and frame.payload.event
        if frame.type == "hello":
            self.status = "Socket Mode is on"
            for follow in await ctx.follows():  # for what came while there was no connection
                ctx.hint(follow.topic)
        elif event and event.type == "message" and is_ts(event.ts):
            message = event.message or event.previous_message or event
            thread = ChatRef(str(event.channel), message.thread_ts or message.ts)
            if thread.root != message.ts:
                self._on_reply(thread, event.ts)
            ctx.hint(thread.topic)
            ctx.hint(ChatRef(thread.channel).topic)


def _decoded(raw: str | bytes) -> _Frame:
    try:
        return msgspec.json.decode(raw, type=_Frame)
    except msgspec.DecodeError:
        return _Frame()
