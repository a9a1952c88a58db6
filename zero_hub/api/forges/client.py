"""Requests to one host of a forge, with its token, paging, rate limits and error messages."""

import asyncio
import contextlib
import re
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import partial
from types import GenericAlias
from typing import Any, ClassVar, TypeVar
from urllib.parse import unquote, urlencode

import msgspec

from zero_hub.api.context import Context
from zero_hub.api.errors import Trouble, TryLater
from zero_hub.api.forges.logs import FailedStep, LogExcerpt
from zero_hub.api.forges.markup import printable
from zero_hub.api.http import Response, parse_retry_after
from zero_hub.api.text import format_duration, one_line

T = TypeVar("T")
ANSWER_SECONDS = 20
"""For a whole answer, however it drips."""
LOG_SECONDS = 15
"""A log that takes longer gives the excerpt of what has come."""
_LONGEST_PAUSE = 3600
_DOUBT_SECONDS = 60
_DOUBTED_REFUSALS = 3
_RETRY_SECONDS = 10
_MOST_IN_FLIGHT = 6
_MOST_PAGES = 200
_GOES_ON = "Reading goes on by itself, and nothing is lost."


class ApiRefusal(Trouble):
    """The forge answered with an error that a retry will not cure. `said` is its own reason."""

    def __init__(self, status: int, message: str, remedy: str, said: str = "") -> None:
        super().__init__(message, remedy)
        self.status = status
        self.said = said


class RateLimited(TryLater):
    """A rate limit was hit, so no other request is worth trying either."""


class TokenDoubted(TryLater):
    """The token was refused, but not yet for long enough to wake anybody."""


class AnswerTimeout(TryLater):
    """The forge or the hub gave up on a request, so a smaller one may work."""


@contextlib.contextmanager
def if_visible() -> Iterator[None]:
    """Leave the block quietly if what it reads does not exist, or may not be seen."""
    try:
        yield
    except ApiRefusal as refusal:
        if refusal.status not in (403, 404):
            raise


@dataclass
class TokenRefusals:
    """The 401s since a token last worked. A forge gives one now and then for a good token."""

    count: int = 0
    first: float = 0
    last: float = 0

    def note(self, now: float) -> None:
        self.count, self.first, self.last = self.count + 1, self.first or now, now

    @property
    def lasting(self) -> bool:
        return self.count >= _DOUBTED_REFUSALS and self.last - self.first >= _DOUBT_SECONDS

    def too_soon(self, now: float) -> bool:
        """A forge may lock a user out after many bad tries, so a dead token is seldom sent."""
        return self.lasting and abs(now - self.last) < _RETRY_SECONDS


class RatePause:
    """A pause that a forge has asked for."""

    def __init__(self) -> None:
        self._blocked_at = self._blocked_until = 0.0
        self._strikes = 0

    def blocked_for(self, now: float) -> float:
        """The seconds that are left of it."""
        if now < self._blocked_at:  # The clock was set back.
            self._blocked_until -= self._blocked_at - now
            self._blocked_at = now
        return max(self._blocked_until - now, 0)

    def block(self, retry_after: float | None, now: float) -> float:
        """Pause for as long as the forge says, up to an hour, or else a minute and doubling."""
        doubled = 60 * 2 ** min(self._strikes, 4)
        wait = doubled if retry_after is None else min(retry_after, _LONGEST_PAUSE)
        if not self.blocked_for(now):
            self._strikes += 1
        self._blocked_at, self._blocked_until = now, max(self._blocked_until, now + wait)
        return wait

    def passed(self, now: float) -> None:
        """Note that a request went through."""
        if not self.blocked_for(now):
            self._strikes = 0


@dataclass
class RequestCount:
    """How many requests were made inside `counted_requests`."""

    made: int = 0


_COUNT = ContextVar[RequestCount | None]("requests", default=None)


@contextlib.contextmanager
def counted_requests() -> Iterator[RequestCount]:
    """Count those of this task, and of the tasks that it starts."""
    token = _COUNT.set(count := RequestCount())
    try:
        yield count
    finally:
        _COUNT.reset(token)


class ForgeClient:
    """A path starts with `/` below the API's root, so no request can go to another host.

    A failure raises `ApiRefusal` if a retry will not cure it, and otherwise `TryLater`.
    """

    page_option: ClassVar[str] = "per_page"
    """The option that sets the size of a page."""
    page_size: ClassVar[int] = 100
    """What it is set to."""

    def __init__(self, name: str, host: str, url: str, web_url: str, ctx: Context) -> None:
        self.name = name
        self.host = host
        self.url = url
        self.web_url = web_url
        self.ctx = ctx
        self.token = ""
        self.pause = RatePause()
        self.quota_left: tuple[int, int] | None = None
        self.limit_a_minute: float | None = None
        self._refusals = TokenRefusals()
        self._viewer: str | None = None
        self._in_flight = asyncio.Semaphore(_MOST_IN_FLIGHT)

    def headers(self) -> dict[str, str]:
        """The headers of every request."""
        return {"authorization": f"Bearer {self.token}"} if self.token else {}

    async def find_token(self) -> str:
        """The token for a listed host. A secret may hold several, as `HOST=TOKEN HOST=TOKEN`."""
        return self.token_in(self.ctx.secret(self.name) or "")

    def token_in(self, secret: str) -> str:
        """This host's part of a secret."""
        by_host = dict(re.findall(r"([\w.:-]+)=([^\s,=]+)", secret))
        for token in by_host.values():
            self.ctx.conceal(token)
        return by_host.get(self.host, "") if by_host else secret

    def use_token(self, token: str) -> None:
        """A new token starts with fresh rate limits."""
        if token != self.token:
            self.token, self._viewer, self.quota_left = token, None, None
            self.pause, self._refusals = RatePause(), TokenRefusals()

    @property
    def how_to_sign_in(self) -> str:
        """For messages, after "Give one with"."""
        return f"`zero auth {self.name}`, with {self.host} under `{self.name}.hosts` in config.yaml"

    @property
    def how_to_renew(self) -> str:
        """A sentence on replacing a token that was refused."""
        return (
            f"Store a new one with `zero auth {self.name}`, or if it is in the hub's environment, "
            "start the hub again with a new one."
        )

    def require_token(self, doing: str) -> None:
        """Raise unless there is a token. `doing` starts the message, as in `Merging`."""
        if not self.token:
            raise Trouble(f"{doing} needs a token.", f"Give one with {self.how_to_sign_in}.")

    async def viewer(self) -> str:
        """The token's login, in lower case. Empty if it has none, or may not ask."""
        if self._viewer is None and self.token:
            user = await self.get_or("/user", dict[str, Any], {})
            self._viewer = str(user.get("login") or user.get("username") or "").lower()
        return self._viewer or ""

    async def get(self, path: str, kind: type[T]) -> T:
        """One answer, as a type that msgspec can decode."""
        return self.decode(await self.request("GET", path), kind)

    async def get_or(self, path: str, kind: type[T], default: T) -> T:
        """The same, with `default` for what does not exist or may not be seen."""
        with if_visible():
            return await self.get(path, kind)
        return default

    async def get_all(
        self, path: str, kind: type[T], most: int | None = None, *, field: str = ""
    ) -> list[T]:
        """Every entry of a list, page by page. It stops early once it has over `most`.

        `field` is where each page has the list, if a page is an object.
        """
        found: list[T] = []
        for page in range(1, _MOST_PAGES):
            query = urlencode({self.page_option: self.page_size, "page": page})
            response = await self.request("GET", f"{path}{'&' if '?' in path else '?'}{query}")
            found += (entries := self.decode_list(response, kind, field))
            total = response.headers.get("x-total-count", "")
            more = 'rel="next"' in response.headers.get("link", "")
            more |= bool(entries) and total.isdecimal() and len(found) < int(total)
            # A page may be empty and not the last, if what may not be seen is taken out of it.
            if not (more or response.headers.get("x-next-page")):
                return found
            if most is not None and len(found) > most:
                return found
        raise Trouble(f"A list on {self.host} has over {_MOST_PAGES} pages.")

    async def request(self, method: str, path: str, json: object = None) -> Response:
        """Any request. Only a GET is ever repeated, and only a GET follows a redirect."""
        self.raise_if_paused()
        async with self._in_flight:
            response = await self.exchange(method, self.url + path, json=json, read=method == "GET")
        if method != "GET" and unquote(response.url) != unquote(self.url + path):
            raise ApiRefusal(301, f"{self.host} says that it has moved.", "Check `api_url`.")
        return self.checked(response)

    async def read_log(self, path: str, whole_log: str, step: FailedStep | None = None) -> str:
        """The cause of a failure in a job's log, and `whole_log`: a command that prints it all."""
        excerpt, cut = LogExcerpt(step), "Only the start of the log could be read. "
        with contextlib.suppress(TimeoutError, Trouble, TryLater):
            async with asyncio.timeout(LOG_SECONDS):
                await self.download(path, excerpt.feed)
                cut = ""
        text = printable(excerpt.finish())
        return f"{text}\n\n{cut}The whole log: {whole_log}" if text else ""

    async def download(self, path: str, stream: Callable[[bytes], object]) -> None:
        """Hand over an answer piece by piece, for as long as the caller allows.

        In place of a path it takes a link below `web_url`, which is read without the token.
        """
        self.raise_if_paused()
        if not path.lower().startswith(f"{self.web_url}/"):
            url, headers = self.url + path, self.headers()
            self.checked(await self.ctx.request("GET", url, headers=headers, stream=stream))
            return
        pieces: list[bytes] = []

        # A page that asks for a sign-in is a success too, so its start is looked at first.
        def take(piece: bytes) -> None:
            pieces[:] = pieces or [piece]
            if not pieces[0].lstrip().lower().startswith(b"<!doctype html"):
                stream(piece)

        await self.ctx.request("GET", path, stream=take)

    def decode(self, response: Response, kind: type[T]) -> T:
        """An answer's JSON as that type."""
        try:
            return msgspec.json.decode(response.body, type=kind)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            response.json()  # It raises the better message, if that is not JSON at all.
            raise TryLater(
                f"{response.url.partition('?')[0]} answered with JSON of the wrong shape: {error}.",
                f"Check `{self.name}.hosts` in config.yaml, and any proxy in the way.",
            ) from None

    def decode_list(self, response: Response, kind: type[T], field: str = "") -> list[T]:
        """The same for a list, which may be null, and may be a field of an object."""
        if field:
            part = self.decode(response, dict[str, msgspec.Raw]).get(field, b"null")
            response = replace(response, body=bytes(part))
        listed: Any = GenericAlias(list, kind) | None
        return self.decode(response, listed) or []

    async def exchange(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str] | None = None,
        json: object = None,
        *,
        read: bool = True,
    ) -> Response:
        """Send a request in bounded time. A read's first 401 is tried again at once."""
        if count := _COUNT.get():
            count.made += 1
        sent = {**self.headers(), **(headers or {})}
        send = partial(self.ctx.request, method, url, headers=sent, json=json)
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                response = await send()
                if response.status == 401 and read and self.token and not self._refusals.count:
                    self._refusals.note(self.ctx.now())
                    response = await send()
        except TimeoutError:
            raise AnswerTimeout(
                f"{self.host} did not finish an answer in {ANSWER_SECONDS:g} seconds.",
                f"Check the network and any proxy. {_GOES_ON}",
            ) from None
        return response

    def checked(self, response: Response) -> Response:
        """Note what an answer says of the token and the quota, and raise unless it is a success."""
        said = [response.headers.get(f"ratelimit-{name}", "") for name in ("remaining", "limit")]
        if all(value.isdecimal() for value in said):
            self.quota_left = int(said[0]), int(said[1])
        wait = response.headers.get("retry-after", "")
        if limit := _standard_limit(response.headers):
            self.quota_left, self.limit_a_minute = (
                (limit["r"], limit["q"]),
                60 * limit["q"] / limit["w"],
            )
            wait = wait or (str(limit.get("t", "")) if response.status == 429 else "")
        self.note_status(response.status)
        if response.status < 300:
            return response
        reason = ""
        with contextlib.suppress(TryLater):
            body = self.decode(response, dict[str, Any])
            reason = str(body.get("message") or body.get("error") or "")
        raise self.failure(response.status, reason, wait)

    def note_status(self, status: int) -> None:
        """Count a refusal of the token, or end the count."""
        if status == 401:
            self._refusals.note(self.ctx.now())
        elif status < 500:
            self._refusals = TokenRefusals()
        if status < 400:
            self.pause.passed(self.ctx.now())

    def failure(self, status: int, said: str, retry_after: str = "") -> Trouble | TryLater:
        """The error, with its remedy, for an HTTP status that is not success."""
        asked = parse_retry_after(retry_after)
        if status == 429 or (status == 403 and (retry_after or "rate limit" in said.lower())):
            return self._pause_error(self.pause.block(asked, self.ctx.now()))
        if status >= 500 or status == 408:
            kind = AnswerTimeout if status in (408, 502, 504) else TryLater
            after = asked and min(asked, _LONGEST_PAUSE)
            return kind(f"{self.host} is failing (HTTP {status}).", _GOES_ON, after=after)
        if status == 401:
            return self._token_error()
        message = (
            f"{self.host} refused (HTTP {status}): {one_line(said).rstrip('.') or 'no reason'}."
        )
        remedy = f"Check the token's permissions, or give another with {self.how_to_sign_in}."
        if status == 404:
            message = "It does not exist, or cannot be seen (HTTP 404)."
            remedy = "Check the link, and that the token may read the repository."
            if not self.token:
                remedy = (
                    f"Check the link. A private repository needs a token: {self.how_to_sign_in}."
                )
        elif status == 410:
            message, remedy = "It was deleted (HTTP 410).", "End it with `zero unfollow`."
        return ApiRefusal(status, message, remedy, said)

    def raise_if_paused(self) -> None:
        """Raise while the forge has asked for a pause, or has just refused a dead token."""
        if self._refusals.too_soon(self.ctx.now()):
            raise self._token_error()
        if wait := self.pause.blocked_for(self.ctx.now()):
            raise self._pause_error(wait)

    def _token_error(self) -> Trouble | TryLater:
        if not self.token:
            remedy = f"Use {self.how_to_sign_in}."
            return ApiRefusal(401, f"{self.host} needs a token (HTTP 401).", remedy)
        problem = f"{self.host} refused the token (HTTP 401)."
        remedy = f"It has expired or was revoked. {self.how_to_renew}"
        if self._refusals.lasting:
            return ApiRefusal(401, problem, remedy)
        return TokenDoubted(problem, f"If this lasts: {remedy}")

    def _pause_error(self, wait: float) -> RateLimited:
        remedy = f"Reading goes on in {format_duration(wait)}, and nothing is lost."
        return RateLimited(f"{self.host} asked for a pause (a rate limit).", remedy, after=wait)


def _standard_limit(headers: Mapping[str, str]) -> dict[str, int] | None:
    """The first policy of the IETF's `RateLimit` headers, which Codeberg sends.

    `q` requests are allowed in `w` seconds, and `r` are left for the next `t` seconds.
    """
    said = "".join(headers.get(n, "").partition(",")[0] for n in ("ratelimit-policy", "ratelimit"))
    found = {name: int(n) for name, n in re.findall(r"; ?([qwrt])=(\d{1,9})", said, re.ASCII)}
    return found if found.get("q") and found.get("w") and "r" in found else None
