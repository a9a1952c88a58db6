"""Sends each request directly or through its proxy. httpx misreads much that curl accepts."""

import functools

import httpx

from zero_hub.api import new_tls_context, proxy_for

_shared_tls = functools.cache(new_tls_context)  # each one holds all the authorities in memory


class ProxyAwareTransport(httpx.AsyncBaseTransport):
    def __init__(self) -> None:
        self._routes: dict[str | None, httpx.AsyncHTTPTransport] = {}

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        proxy = proxy_for(str(request.url))
        if proxy not in self._routes:
            tls = _shared_tls()
            to_proxy = tls if proxy and proxy.startswith("https:") else None
            self._routes[proxy] = httpx.AsyncHTTPTransport(
                verify=tls,
                limits=httpx.Limits(keepalive_expiry=40),
                proxy=httpx.Proxy(proxy, ssl_context=to_proxy) if proxy else None,
            )
        return await self._routes[proxy].handle_async_request(request)

    async def aclose(self) -> None:
        for route in self._routes.values():
            await route.aclose()
