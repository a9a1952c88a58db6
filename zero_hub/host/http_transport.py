"""Sends each request directly or through its proxy. httpx misreads much that curl accepts."""

import functools

import httpx

from zero_hub.api import new_tls_context, proxy_for
from zero_hub.api.transports import async_transport

_shared_tls = functools.cache(new_tls_context)  # each one holds all the authorities in memory


class ProxyAwareTransport(httpx.AsyncBaseTransport):
    def __init__(self) -> None:
        self._routes: dict[str | None, httpx.AsyncHTTPTransport] = {}

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        proxy = proxy_for(str(request.url))
        if proxy not in self._routes:
            self._routes[proxy] = async_transport(proxy, _shared_tls())
        return await self._routes[proxy].handle_async_request(request)

    async def aclose(self) -> None:
        for route in self._routes.values():
            await route.aclose()
