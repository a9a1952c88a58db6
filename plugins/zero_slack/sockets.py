"""Socket Mode. A push only says which topics to read now, so a lost one loses nothing."""

import asyncio
import threading
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit
from urllib.request import proxy_bypass

from zero_hub.api import Context, TryLater, ZeroError
from zero_slack.links import Place, is_ts
from zero_slack.web import SILENT, Web

_CHECK_SECONDS = 1
_LONGEST_PAUSE = 300


def pushed(frame: dict[str, Any]) -> tuple[Place, str] | None:
    """The thread that a frame is about, and if it is about a reply, the time of the change."""
    event = (frame.get("payload") or {}).get("event") or {}
    message = event.get("message") or event.get("previous_message") or event
    root, ts = str(message.get("thread_ts") or message.get("ts")), str(event.get("ts"))
    if event.get("type") == "message" and is_ts(root) and is_ts(ts):
        return Place(str(event.get("channel")), root), ts if root != message.get("ts") else ""
    return None


class Socket:
    """`on_reply` is told of a new, edited or deleted reply before its topics are hinted at."""

    def __init__(self, on_reply: Callable[[Place, str], None]) -> None:
        self.status = ""
        """For `zero following`."""
        self._on_reply = on_reply
        self._pause = 1.0

    async def run(self, ctx: Context) -> None:
        while True:
            self.status = ""
            await _until(lambda: bool(ctx.secret("slack-app")))
            await self._keep_connected(ctx.secret("slack-app") or "", ctx)

    async def _keep_connected(self, token: str, ctx: Context) -> None:
        def replaced() -> bool:
            return ctx.secret("slack-app") != token

        self._pause = 1.0
        while not replaced():
            try:
                await self._connection(token, ctx, replaced)
                self.status = "Socket Mode is reconnecting"
            except ZeroError as error:
                if self.status != (status := f"Socket Mode is down: {error.message}"):
                    ctx.log.warning("%s %s", status, error.remedy)
                self.status = status
                self._pause = max(self._pause, getattr(error, "after", None) or 0)
            await _until(replaced, self._pause)
            self._pause = min(self._pause * 2, _LONGEST_PAUSE)

    async def _connection(self, token: str, ctx: Context, replaced: Callable[[], bool]) -> None:
        """Returns when the connection is lost or the token changes."""
        from slack_sdk.socket_mode import SocketModeClient

        web, loop = Web(token, ctx, "slack-app"), asyncio.get_running_loop()
        url = (await web.call("apps.connections.open")).data["url"]
        client = SocketModeClient(
            token, SILENT, web.client, auto_reconnect_enabled=False, concurrency=1
        )
        client.wss_uri = url
        if proxy_bypass(urlsplit(url).hostname or ""):
            client.proxy = None

        def receive(_: object, frame: dict[str, Any], raw: str | None) -> None:
            asyncio.run_coroutine_threadsafe(self._handle(frame, ctx), loop)
            if "envelope_id" in frame:
                client.send_socket_mode_response({"envelope_id": frame["envelope_id"]})

        client.message_listeners.append(receive)
        try:
            await asyncio.to_thread(client.connect)
            if not client.is_connected():
                raise TryLater("Cannot open its connection.", "Check the network and any proxy.")
            await _until(lambda: not client.is_connected() or replaced())
        finally:
            threading.Thread(target=client.close, daemon=True).start()  # this takes seconds

    async def _handle(self, frame: dict[str, Any], ctx: Context) -> None:
        if frame.get("type") == "hello":
            self.status, self._pause = "Socket Mode is on", 1.0
            for follow in await ctx.follows():  # what came while there was no connection
                ctx.hint(follow.topic)
        elif found := pushed(frame):
            if found[1]:
                self._on_reply(*found)
            ctx.hint(found[0].topic)
            ctx.hint(Place(found[0].channel).topic)


async def _until(happened: Callable[[], bool], seconds: float | None = None) -> None:
    waited = 0.0
    while not happened() and (seconds is None or waited < seconds):
        await asyncio.sleep(_CHECK_SECONDS)
        waited += _CHECK_SECONDS
