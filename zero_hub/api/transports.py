"""httpx transports for any proxy that `proxy_for` gives. Importing this loads httpx."""

import asyncio
import socket
from ssl import SSLContext
from typing import Any
from urllib.parse import unquote, urlsplit

import httpcore
import httpx

_LIMITS = httpx.Limits(keepalive_expiry=40)
_SOCKS4_REPLY_BYTES = 8
_SOCKS4_GRANTED = b"\0Z"


def sync_transport(proxy: str | None, tls: SSLContext) -> httpx.HTTPTransport:
    """A transport for `httpx.Client` that goes through the proxy, if there is one."""
    transport = httpx.HTTPTransport(verify=tls, limits=_LIMITS, proxy=_for_httpx(proxy, tls))
    if proxy and proxy.startswith("socks4"):  # httpx has no option for a network backend
        transport._pool._network_backend = _SyncSocks4(proxy)
    return transport


def async_transport(proxy: str | None, tls: SSLContext) -> httpx.AsyncHTTPTransport:
    """The same for `httpx.AsyncClient`."""
    transport = httpx.AsyncHTTPTransport(verify=tls, limits=_LIMITS, proxy=_for_httpx(proxy, tls))
    if proxy and proxy.startswith("socks4"):
        transport._pool._network_backend = _AsyncSocks4(proxy)
    return transport


def _for_httpx(proxy: str | None, tls: SSLContext) -> httpx.Proxy | None:
    if not proxy or proxy.startswith("socks4"):
        return None
    return httpx.Proxy(proxy, ssl_context=tls if proxy.startswith("https:") else None)


class _Socks4:
    """The handshake, which httpx lacks. With SOCKS4a the proxy looks the name up."""

    def __init__(self, proxy: str) -> None:
        self._proxy = urlsplit(proxy)
        self._address = self._proxy.hostname or "", self._proxy.port or 0

    def _request(self, host: str, port: int) -> bytes:
        start = b"\4\1" + port.to_bytes(2)
        user = unquote(self._proxy.username or "").encode() + b"\0"
        if self._proxy.scheme == "socks4a":
            return start + b"\0\0\0\1" + user + host.encode() + b"\0"
        try:
            return start + socket.inet_aton(socket.gethostbyname(host)) + user
        except OSError as error:
            raise httpcore.ConnectError(str(error)) from None

    def _check(self, reply: bytes) -> None:
        if len(reply) < _SOCKS4_REPLY_BYTES or not reply.startswith(_SOCKS4_GRANTED):
            raise httpcore.ProxyError("The SOCKS4 proxy refused the connection.")


class _SyncSocks4(_Socks4, httpcore.NetworkBackend):
    def connect_tcp(
        self, host: str, port: int, timeout: float | None = None, *_: Any, **__: Any
    ) -> httpcore.NetworkStream:
        request, reply = self._request(host, port), b""
        stream = httpcore.SyncBackend().connect_tcp(*self._address, timeout)
        try:
            stream.write(request, timeout)
            while (left := _SOCKS4_REPLY_BYTES - len(reply)) and (
                got := stream.read(left, timeout)
            ):
                reply += got
            self._check(reply)
        except BaseException:
            stream.close()
            raise
        return stream


class _AsyncSocks4(_Socks4, httpcore.AsyncNetworkBackend):
    async def connect_tcp(
        self, host: str, port: int, timeout: float | None = None, *_: Any, **__: Any
    ) -> httpcore.AsyncNetworkStream:
        request, reply = await asyncio.to_thread(self._request, host, port), b""
        stream = await httpcore.AnyIOBackend().connect_tcp(*self._address, timeout)
        try:
            await stream.write(request, timeout)
            while (left := _SOCKS4_REPLY_BYTES - len(reply)) and (
                got := await stream.read(left, timeout)
            ):
                reply += got
            self._check(reply)
        except BaseException:
            await stream.aclose()
            raise
        return stream
