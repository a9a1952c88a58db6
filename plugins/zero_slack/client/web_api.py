"""Calls to Slack's Web API with one token, within its rate limits."""

import asyncio
import functools
import logging
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, cast
from urllib.request import Request

import httpx
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError

from zero_hub.api import (
    Context,
    TryLater,
    ZeroError,
    connection_remedy,
    new_tls_context,
    parse_retry_after,
    proxy_for,
)
from zero_hub.api.transports import sync_transport
from zero_slack.client.errors import Throttled, refusal
from zero_slack.client.rate_limits import Limiter
from zero_slack.settings import SlackSettings

_TIMEOUT_SECONDS = 15
_RETRY_SECONDS = 30
SILENT = logging.Logger("silent", logging.CRITICAL)
"""Failures are reported as a follow's trouble. The libraries would log each retry, with tickets."""


@dataclass(frozen=True)
class WebResponse:
    data: dict[str, Any]
    scopes: frozenset[str] | None
    """The token's scopes, if Slack said."""

    @property
    def next_page(self) -> str:
        return (self.data.get("response_metadata") or {}).get("next_cursor") or ""


@functools.cache
def _http(proxy: str | None) -> httpx.Client:
    transport = sync_transport(proxy, new_tls_context())
    return httpx.Client(transport=transport, trust_env=False, timeout=_TIMEOUT_SECONDS)


class _WebClient(WebClient):
    """Sends with httpx, as urllib speaks to neither a SOCKS proxy nor one behind TLS."""

    def _perform_urllib_http_request_internal(self, url: str, req: Request) -> dict[str, Any]:
        body = cast("bytes | None", req.data)
        answer = _http(proxy_for(url)).post(url, content=body, headers=req.header_items())
        return {"status": answer.status_code, "headers": answer.headers, "body": answer.text}


class WebApi:
    def __init__(self, token: str, ctx: Context, secret: str = "slack") -> None:
        settings = ctx.settings(SlackSettings)
        self.client = _WebClient(
            token,
            settings.api_url.rstrip("/") + "/",
            logger=SILENT,
            retry_handlers=[],  # its own retry could post a reply twice
        )
        self.limiters = defaultdict[str, Limiter](lambda: Limiter(settings.requests_per_minute))
        self._now = ctx.now
        self._secret = secret

    async def call(self, method: str, topic: str | None = None, /, **params: object) -> WebResponse:
        """With a `topic` the call queues, and raises `Throttled` until its turn."""
        limiter = self.limiters[method]
        if wait := limiter.take(topic, self._now()):
            raise Throttled(method, wait, topic)
        given = {name: value for name, value in params.items() if value}
        try:
            response = await asyncio.to_thread(self.client.api_call, method, params=given)
        except SlackApiError as error:
            failure = self._failure(method, topic, error.response)
            if isinstance(failure, Throttled):
                limiter.refused(topic, self._now(), failure.seconds)
            raise failure from None
        except httpx.LocalProtocolError:  # its text would show the token
            raise refusal(method, "invalid_auth", "", self._secret) from None
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise TryLater(
                f"Cannot reach {self.client.base_url}: {str(error) or type(error).__name__}.",
                connection_remedy(error),
            ) from None
        if not isinstance(response.data, dict):
            raise self._failure(method, topic, response)
        scopes = _header(response, "x-oauth-scopes")
        return WebResponse(response.data, frozenset(scopes.replace(",", " ").split()) or None)

    def drop_unfollowed(self, followed: Collection[str]) -> None:
        """A topic that is no longer followed would hold up its queue for ever."""
        for limiter in self.limiters.values():
            limiter.queue = [topic for topic in limiter.queue if topic in followed]

    def _failure(self, method: str, topic: str | None, response: Any) -> ZeroError:
        data = response.data if isinstance(response.data, dict) else {}
        reason, status = str(data.get("error") or ""), response.status_code
        if status == 429 or reason in ("ratelimited", "rate_limited"):
            asked = parse_retry_after(_header(response, "retry-after"))
            return Throttled(method, _RETRY_SECONDS if asked is None else max(asked, 1), topic)
        # For a body that is not JSON, the library makes up a sentence as the error.
        if status >= 500 or not reason.isidentifier():
            return TryLater(
                f"{self.client.base_url}{method} gave no answer of Slack's (status {status}).",
                "If this lasts, check `slack.api_url` and any proxy or sign-in page in the way.",
            )
        return refusal(method, reason, str(data.get("needed") or ""), self._secret)


def _header(response: Any, name: str) -> str:
    return next((str(v) for k, v in response.headers.items() if k.lower() == name), "")
