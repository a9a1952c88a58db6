"""Takes HTTP posts for a plugin, so that it parses no HTTP itself."""

import asyncio
import contextlib
import hmac
import logging
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from http import HTTPStatus

from zero_hub.api.errors import ZeroError

LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")
"""The names by which an address means this machine."""
_MOST_CONNECTIONS = 32
_SECONDS = 10  # as long as GitHub waits for an answer
_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class WebhookRequest:
    """One post. Header names are in lower case, and `path` has no query."""

    path: str
    headers: Mapping[str, str]
    body: bytes

    def is_signed(self, header: str, secret: str | None) -> bool:
        """Whether a header has the body's HMAC-SHA256 in hex, with or without `sha256=`."""
        expected = hmac.digest((secret or "").encode(), self.body, "sha256").hex()
        return bool(secret) and _same(
            self.headers.get(header, "").removeprefix("sha256="), expected
        )

    def has_token(self, secret: str | None) -> bool:
        """Whether it has `Authorization: Bearer SECRET`."""
        scheme, _, token = self.headers.get("authorization", "").partition(" ")
        return bool(secret) and scheme.lower() == "bearer" and _same(token.strip(), secret or "")


class WebhookRefusal(Exception):
    """Raise it to answer a post with this status and this sentence."""

    def __init__(self, status: int, why: str) -> None:
        self.status = status
        self.why = why


@contextlib.asynccontextmanager
async def serve_webhook(
    take: Callable[[WebhookRequest], Awaitable[None]],
    address: str,
    port: int,
    hosts: Sequence[str] = (),
    limit: int = 1 << 20,
) -> AsyncIterator[int]:
    """Listen inside the `async with`, which gives the port. `take` must check who sent each post.

    The answer is 202 once `take` has returned, so store the post there. If it fails, the answer is
    500. Posts from web pages, of more than `limit` bytes, or for a host that is not loopback,
    `address` or one of `hosts` (such as a tunnel's name), are refused before they reach it.
    """
    listener = _Listener(take, {name.lower() for name in (*LOOPBACK_HOSTS, address, *hosts)}, limit)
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


class _Listener:
    def __init__(
        self, take: Callable[[WebhookRequest], Awaitable[None]], hosts: set[str], limit: int
    ) -> None:
        self._take = take
        self._hosts = hosts
        self._limit = limit
        self._room = asyncio.Semaphore(_MOST_CONNECTIONS)

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(OSError):  # a timeout is one too
            async with asyncio.timeout(_SECONDS), self._room:
                try:
                    await self._hand_over(await self._read(reader, writer))
                    status, said = 202, "Accepted."
                except WebhookRefusal as refusal:
                    status, said = refusal.status, refusal.why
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

    async def _hand_over(self, request: WebhookRequest) -> None:
        try:
            await self._take(request)
        except WebhookRefusal:
            raise
        except Exception:
            _log.exception("A webhook's post was not taken")
            raise WebhookRefusal(500, "It was not taken. Send it again later.") from None

    async def _read(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> WebhookRequest:
        import h11  # Most hubs never listen.

        connection, body = h11.Connection(h11.SERVER), bytearray()
        path, headers = "", dict[str, str]()
        try:
            while not isinstance(event := connection.next_event(), h11.EndOfMessage):
                if event is h11.NEED_DATA:
                    connection.receive_data(await reader.read(1 << 16))
                elif isinstance(event, h11.Request):
                    path = event.target.decode("latin-1").partition("?")[0]
                    headers = {k.decode(): value.decode("latin-1") for k, value in event.headers}
                    self._admit(event.method, headers)
                    if connection.they_are_waiting_for_100_continue:
                        writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
                elif isinstance(event, h11.Data):
                    body += event.data
                    self._check_size(len(body))
                else:
                    raise ConnectionResetError
        except h11.ProtocolError:
            raise WebhookRefusal(400, "That is not an HTTP request.") from None
        return WebhookRequest(path, headers, bytes(body))

    def _admit(self, method: bytes, headers: Mapping[str, str]) -> None:
        """Refuse what the headers alone rule out."""
        host = re.sub(r":\d+$", "", headers.get("host", "")).strip("[]").lower()
        if "origin" in headers:
            raise WebhookRefusal(403, "Web pages may not call this.")
        if host not in self._hosts:
            raise WebhookRefusal(403, "Unknown host. Add it to the listener's `hosts` setting.")
        if method != b"POST":
            raise WebhookRefusal(405, "Only POST is taken.")
        self._check_size(int(headers.get("content-length", 0)))

    def _check_size(self, size: int) -> None:
        if size > self._limit:
            raise WebhookRefusal(413, f"A post has {self._limit:,} bytes at most.")


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode("latin-1", "replace"), expected.encode())
