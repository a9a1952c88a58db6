"""The HTTP client behind a plugin's `ctx.request` and `ctx.get`. Imported on first use."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import httpx

from zero_hub import __version__
from zero_hub.api import (
    Response,
    ResponseCache,
    Trouble,
    TryLater,
    connection_remedy,
    parse_retry_after,
)
from zero_hub.host.http_transport import ProxyAwareTransport

_MOST_REDIRECTS = 10
_CACHE_BYTES = 4 << 20


class Http:
    """One for each plugin, since a connection belongs to one event loop."""

    def __init__(self) -> None:
        self._client = httpx.AsyncClient(
            transport=ProxyAwareTransport(),
            timeout=httpx.Timeout(30, connect=10),
            headers={"user-agent": f"zero-hub/{__version__}"},
        )
        self._cache = ResponseCache(_CACHE_BYTES)

    async def request(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str] | None = None,
        json: object = None,
        limit: int = 20 << 20,
        tail: bool = False,
        content: bytes | None = None,
        stream: Callable[[bytes], object] | None = None,
    ) -> Response:
        place = url.partition("?")[0]
        try:
            request = self._client.build_request(
                method, url, headers=headers, json=json, content=content
            )
            origin = _origin(request.url)
            for _ in range(_MOST_REDIRECTS):
                response = await self._client.send(request, stream=True)
                try:
                    if response.next_request is None:
                        body = b""
                        if stream and response.is_success:
                            async for chunk in response.aiter_bytes():
                                stream(chunk)
                        else:
                            body = await _read(response, place, limit, tail)
                        found = dict(response.headers)
                        return Response(response.status_code, found, body, str(response.url))
                finally:
                    await response.aclose()
                request = response.next_request
                if _origin(request.url) != origin:
                    request = self._client.build_request("GET", request.url)
        except (httpx.InvalidURL, httpx.UnsupportedProtocol):
            raise Trouble(f"{place} is not a usable address.", "Check it.") from None
        except httpx.LocalProtocolError:
            raise Trouble(
                f"A header for {place} is not valid.", "Check the token for stray characters."
            ) from None
        except httpx.HTTPError as error:
            raise TryLater(
                f"Cannot reach {place}: {str(error) or type(error).__name__}.",
                connection_remedy(error),
            ) from None
        raise Trouble(f"{place} redirects without end.", "Check the address.")

    async def get(self, url: str, headers: Mapping[str, str]) -> Response:
        key = (url, tuple(sorted(headers.items())))
        before = self._cache.get(key)
        sent = dict(headers)
        for validator, condition in (
            ("etag", "if-none-match"),
            ("last-modified", "if-modified-since"),
        ):
            if before and validator in before.headers:
                sent[condition] = before.headers[validator]
        response = await self.request("GET", url, sent)
        if before and response.status == 304:
            return replace(before, headers={**before.headers, **response.headers}, unchanged=True)
        said = f"{url.partition('?')[0]} answered {response.status}."
        if response.status in (408, 429) or response.status >= 500:
            raise TryLater(said, after=parse_retry_after(response.headers.get("retry-after", "")))
        if response.status >= 300:
            raise Trouble(said, "Check the address, and that you may read it.")
        if "etag" in response.headers or "last-modified" in response.headers:
            self._cache.put(key, response)
        return response

    async def close(self) -> None:
        await self._client.aclose()


def _origin(url: httpx.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port


async def _read(response: httpx.Response, place: str, limit: int, tail: bool) -> bytes:
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > limit:
            if not tail:
                raise Trouble(f"{place} answered with more than {limit:,} bytes.")
            del body[:-limit]
    return bytes(body)
