"""The listener for GitHub's webhooks. A delivery is only a hint to read now."""

import asyncio
import contextlib
import re
from collections.abc import AsyncIterator, Sequence
from http import HTTPStatus

import h11

from zero_github.settings import LOOPBACK, WEBHOOK_SECRET
from zero_github.webhook import deliveries
from zero_hub.api import Context, ZeroError

LARGEST_DELIVERY = 5 << 20
_MOST_CONNECTIONS = 32
_SECONDS = 10  # as long as GitHub waits for an answer


class _Reject(Exception):
    def __init__(self, status: int, why: str) -> None:
        self.status = status
        self.why = why


@contextlib.asynccontextmanager
async def listen(ctx: Context, address: str, port: int, names: Sequence[str]) -> AsyncIterator[int]:
    """Gives the port. `names` are the hosts by which deliveries may come, such as a tunnel's."""
    if not ctx.secret(WEBHOOK_SECRET):
        raise ZeroError(
            "There is no webhook secret, so deliveries could not be told from forgeries.",
            f"Store the one that you gave GitHub with `zero auth {WEBHOOK_SECRET}`.",
        )
    listener = _WebhookListener(ctx, {name.lower() for name in (*LOOPBACK, address, *names)})
    try:
        server = await asyncio.start_server(listener.serve, address, port)
    except (OSError, UnicodeError) as error:
        raise ZeroError(
            f"Cannot listen on {address}:{port}: {error}.", "Give another address or port."
        ) from None
    try:
        yield server.sockets[0].getsockname()[1]
    finally:
        server.close()


class _WebhookListener:
    def __init__(self, ctx: Context, names: set[str]) -> None:
        self._ctx = ctx
        self._names = names
        self._room = asyncio.Semaphore(_MOST_CONNECTIONS)

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(OSError):  # a timeout is one too
            async with asyncio.timeout(_SECONDS), self._room:
                try:
                    status, said = 202, await self._take(reader)
                except _Reject as refusal:
                    status, said = refusal.status, refusal.why
                except h11.ProtocolError:
                    status, said = 400, "That is not an HTTP request."
                text = f"{said}\n".encode()
                head = (
                    f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\nconnection: close\r\n"
                    f"content-type: text/plain\r\ncontent-length: {len(text)}\r\n\r\n"
                )
                writer.write(head.encode() + text)
                # Closing with a body unread would reset the connection, and lose the answer.
                writer.write_eof()
                while await reader.read(1 << 16):
                    pass

    async def _take(self, reader: asyncio.StreamReader) -> str:
        connection = h11.Connection(h11.SERVER)
        body, signature = bytearray(), ""
        while not isinstance(event := connection.next_event(), h11.EndOfMessage):
            if event is h11.NEED_DATA:
                connection.receive_data(await reader.read(1 << 16))
            elif isinstance(event, h11.Request):
                signature = self._admit(event)
            elif isinstance(event, h11.Data):
                body += event.data
                _check_size(len(body))
            else:
                raise ConnectionResetError
        secret = self._ctx.secret(WEBHOOK_SECRET)
        if not secret or not deliveries.is_signed(bytes(body), signature, secret):
            raise _Reject(401, "The signature is wrong. Give GitHub and the hub the same secret.")
        delivery = deliveries.read(bytes(body))
        if delivery is None:
            raise _Reject(400, "That is not a delivery from GitHub.")
        for topic in deliveries.topics(delivery):
            self._ctx.hint(topic)
        return "Accepted."

    def _admit(self, request: h11.Request) -> str:
        """Refuse what the headers alone rule out, and give the signature."""
        headers = {name.decode(): value.decode("latin-1") for name, value in request.headers}
        host = re.sub(r":\d+$", "", headers.get("host", "")).strip("[]").lower()
        if "origin" in headers:
            raise _Reject(403, "Web pages may not call this.")
        if host not in self._names:
            raise _Reject(403, "Unknown host. Name it with --host, or in `github.webhook.hosts`.")
        if request.method != b"POST":
            raise _Reject(405, "Only POST is taken.")
        _check_size(int(headers.get("content-length", 0)))
        if "x-hub-signature-256" not in headers:
            raise _Reject(401, "It is not signed. Give the webhook a secret on GitHub.")
        return headers["x-hub-signature-256"]


def _check_size(size: int) -> None:
    if size > LARGEST_DELIVERY:
        raise _Reject(413, f"A delivery has {LARGEST_DELIVERY:,} bytes at most.")
