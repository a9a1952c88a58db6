"""The hub's port for other computers. It carries the socket's frames, one in each message."""

import asyncio
import contextlib
import logging
import ssl
from http import HTTPStatus
from urllib.parse import urlsplit

from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response

from zero_hub import __version__
from zero_hub.daemon.calls.channel import BadFrame, serve_call
from zero_hub.daemon.calls.dispatch import Dispatcher
from zero_hub.lifecycle import Lifecycle
from zero_hub.relay import wire
from zero_hub.relay.computers import is_loopback
from zero_hub.remote.clients import Clients

log = logging.getLogger(__name__)
# At DEBUG the library writes out each header, tokens too; and any stranger can cause an ERROR.
_SILENT = logging.Logger("websockets", logging.CRITICAL)


class _Messages:
    def __init__(self, connection: ServerConnection) -> None:
        self._connection = connection

    async def receive(self, kinds: bytes, limit: int) -> tuple[bytes, bytes] | None:
        try:
            message = await self._connection.recv()
        except ConnectionClosed:
            return None
        if isinstance(message, str):
            raise BadFrame
        kind, payload = message[:1], message[wire.HEADER_BYTES :]
        if kind not in kinds or message[1 : wire.HEADER_BYTES] != len(payload).to_bytes(4):
            raise BadFrame
        if len(payload) > limit:
            raise BadFrame(f"A frame has {limit:,} bytes at most.")
        return kind, payload

    async def send(self, *frames: tuple[bytes, bytes]) -> None:
        try:
            for kind, payload in frames:
                await self._connection.send(wire.frame(kind, payload))
        except ConnectionClosed:
            raise BrokenPipeError from None


class WebPort:
    def __init__(self, dispatcher: Dispatcher, clients: Clients, lifecycle: Lifecycle) -> None:
        self.number = 0
        self._dispatcher = dispatcher
        self._clients = clients
        self._lifecycle = lifecycle
        self._last_refusal = ""

    async def open(self, host: str, port: int, tls: ssl.SSLContext | None) -> "WebPort":
        self._plain = tls is None
        self._server = await serve(
            self._connected,
            host,
            port,
            ssl=tls,
            process_request=self._admit,
            compression=None,
            server_header=None,
            max_size=wire.MAX_FRAME_BYTES + wire.HEADER_BYTES,
            max_queue=2,
            ping_interval=wire.PING_SECONDS,
            ping_timeout=None,  # a client at a prompt or behind a pager answers none; TCP will tell
            close_timeout=1,
            logger=_SILENT,
        )
        self.number = next(iter(self._server.sockets)).getsockname()[1]
        return self

    def close(self) -> None:
        """Free the port at once. A `zero hub stop` that came through it still gets its answer."""
        self._server.server.close()
        for call in self._clients.calls.keys() & self._lifecycle.calls:
            call.cancel()

    def _admit(self, connection: ServerConnection, request: Request) -> Response | None:
        headers = request.headers
        scheme, _, token = ",".join(headers.get_all("Authorization")).partition(" ")
        if "Origin" in headers or (self._plain and not _own(headers.get_all("Host"))):
            status, why = HTTPStatus.FORBIDDEN, "Web pages may not call this hub."
        elif scheme.lower() != "bearer" or not (name := self._clients.holder(token)):
            status, why = HTTPStatus.UNAUTHORIZED, "The token is missing, wrong or revoked."
        elif headers.get_all(wire.PROTOCOL_HEADER) != [wire.PROTOCOL]:
            status = HTTPStatus.UPGRADE_REQUIRED
            why = f"This hub is version {__version__}, and speaks {wire.PROTOCOL}."
        else:
            connection.username = name
            return None
        if (refusal := f"{connection.remote_address[0]}: {why}") != self._last_refusal:
            self._last_refusal = refusal
            log.warning("refused %s", refusal)
        return connection.respond(status, f"{why}\n")

    async def _connected(self, connection: ServerConnection) -> None:
        call, name = asyncio.current_task(), connection.username
        assert call
        self._clients.calls[call] = name
        try:
            with contextlib.suppress(OSError, asyncio.CancelledError):
                if name in self._clients and self._server.is_serving():
                    await serve_call(
                        _Messages(connection), self._dispatcher.answer, None, client=name
                    )
        finally:
            del self._clients.calls[call]


def _own(hosts: list[str]) -> bool:
    try:
        return all(is_loopback(urlsplit(f"//{host}").hostname or "") for host in hosts)
    except ValueError:
        return False
