"""Requests to one GitHub host, with its token, rate limits, ETags, paging and error messages."""

import asyncio
import contextlib
import copy
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar
from urllib.parse import urlsplit

import msgspec

from zero_github.client.models import ErrorBody, ListEntry, RestUser
from zero_github.client.rate_limits import LONGEST_WAIT, RESERVE, Quota, RateLimits
from zero_github.client.tokens import TokenFinder, TokenRefusals
from zero_github.cursor import SeenPage
from zero_github.settings import DOT_COM, GitHubSettings
from zero_hub.api import (
    Context,
    Response,
    Trouble,
    TryLater,
    format_duration,
    one_line,
    parse_retry_after,
)

T = TypeVar("T")
E = TypeVar("E", bound=ListEntry)
_PAGE_SIZE = 100
_MOST_IN_FLIGHT = 6  # GitHub counts a crowd of requests against its secondary limit
_NEXT = re.compile(r'<([^>]*)>\s*;\s*rel="next"')
_SSO_LINK = re.compile(r"required; *url=(https://[^\s;]+)")
_QUERY_TOO_HEAVY = re.compile(r"timeout|timed out|in time|RESOURCE_LIMITS_EXCEEDED", re.IGNORECASE)
_ANONYMOUS_LIMIT = "60"
ANSWER_SECONDS = 20
"""For a whole answer, however it drips. GitHub itself gives up after ten."""
_REMEDY = "Reading goes on by itself, and nothing is lost."


class ApiRefusal(Trouble):
    """GitHub answered with an error that a retry will not cure."""

    def __init__(self, status: int, message: str, remedy: str) -> None:
        super().__init__(message, remedy)
        self.status = status


class RateLimited(TryLater):
    """A rate limit was hit, so no other request is worth trying either."""


class TokenDoubted(TryLater):
    """The token was refused, but not yet for long enough to wake anybody."""


class AnswerTimeout(TryLater):
    """GitHub or the hub gave up on a request, so a smaller one may work."""


@dataclass(frozen=True)
class PagedList(Generic[E]):
    sent: list[E]
    """What is on the pages that GitHub sent."""
    pages: list[SeenPage]
    unchanged: list[SeenPage]

    @property
    def changed(self) -> bool:
        return len(self.unchanged) < len(self.pages)

    def lacks(self, ids: Iterable[int]) -> set[int]:
        """The ids that are certainly on none of the pages."""
        sent = {each.id for each in self.sent}
        spans = [page.ids for page in self.unchanged]
        return {n for n in set(ids) - sent if not any(low <= n <= high for low, high in spans)}


class GitHubApi:
    def __init__(self, host: str, url: str, ctx: Context) -> None:
        self.host = host
        self.url = url
        self.quota = RateLimits()
        self.token = ""
        self._ctx = ctx
        self._tokens = TokenFinder(host, ctx)
        self._refusals = TokenRefusals()
        self._viewer: str | None = None
        self._in_flight = asyncio.Semaphore(_MOST_IN_FLIGHT)
        self._answers: Mapping[str, Any] = {}

    def with_answers(self, answers: Mapping[str, Any]) -> "GitHubApi":
        """A client for one read, which asks nothing that is answered here, by path or by query."""
        twin = copy.copy(self)
        twin._answers = answers
        return twin

    async def sign_in(self) -> None:
        """Load the current token. A new one starts with fresh rate limits."""
        token = await self._tokens.get()
        if token != self.token:
            self.token, self.quota, self._viewer = token, RateLimits(), None
            self._refusals = TokenRefusals()

    @property
    def how_to_sign_in(self) -> str:
        where = "" if self.host == DOT_COM else f" --hostname {self.host}"
        return f"`gh auth login{where}` or `zero auth {self._tokens.secret}`"

    async def viewer(self) -> str:
        """The token's login, in lower case. An app's token has none."""
        if self._viewer is None and self.token:
            try:
                self._viewer = (await self.get("/user", RestUser)).login.lower()
            except ApiRefusal as refusal:
                if refusal.status == 401:
                    raise
                self._viewer = ""
        return self._viewer or ""

    async def get(self, path: str, kind: type[T]) -> T:
        return decode(await self.rest(path), kind)

    async def pages(
        self, path: str, kind: type[Iterable[E]], known: Sequence[SeenPage] = ()
    ) -> PagedList[E]:
        """Request every page with its ETag, since a full page stays the same as the list grows."""
        sent: list[E] = []
        pages: list[SeenPage] = []
        unchanged: list[SeenPage] = []
        path, _, query = path.partition("?")
        query = f"{query}&per_page={_PAGE_SIZE}".lstrip("&")
        asked = set()
        while query and query not in asked:
            asked.add(query)
            before = known[len(pages)] if len(pages) < len(known) else SeenPage("")
            response = await self.rest(f"{path}?{query}", before.etag)
            # Only the link's query is used, so that no link can lead the token elsewhere.
            link = _NEXT.search(response.headers.get("link", ""))
            after = urlsplit(link[1]).query if link else ""
            if response.status == 304:
                pages.append(SeenPage(before.etag, after or before.next, before.ids))
                unchanged.append(before)
            else:
                entries = list(decode(response, kind))
                sent += entries
                ids = [each.id for each in entries]
                # A 304 for a last page that is full would hide that another now follows.
                etag = response.headers.get("etag", "") if after or len(ids) < _PAGE_SIZE else ""
                pages.append(SeenPage(etag, after, (min(ids, default=0), max(ids, default=0))))
            query = pages[-1].next
        return PagedList(sent, pages, unchanged)

    async def whole(
        self, path: str, kind: type[Iterable[E]], known: Sequence[SeenPage] = ()
    ) -> PagedList[E]:
        """Like `pages`, with every page if any has changed."""
        listing = await self.pages(path, kind, known)
        return await self.pages(path, kind) if listing.changed and listing.unchanged else listing

    async def rest(
        self, path: str, etag: str = "", *, stream: Callable[[bytes], object] | None = None
    ) -> Response:
        if (answer := self._answers.get(path.partition("?")[0])) is not None:
            return Response(200, {}, msgspec.json.encode(answer), self.url + path)
        async with self._in_flight:
            now = self._ctx.now()
            hourly = self.quota.search if path.startswith("/search/") else self.quota.rest
            if hourly.under(RESERVE, now):
                raise self._quota_error(hourly)
            self._raise_if_paused()
            self.quota.sent(now)
            if stream:  # a download takes as long as its caller allows
                send = self._ctx.request(
                    "GET", self.url + path, headers=_headers(self.token), stream=stream
                )
                return self._checked(await send, hourly)
            return await self._send(self.url + path, hourly, etag)

    async def graphql(self, query: str, **variables: object) -> tuple[Any, list[Any]]:
        """The data and the errors, of which GitHub may send both."""
        if query in self._answers:
            return self._answers[query], []
        self._raise_if_paused()
        url, sent = (
            f"{self.url.removesuffix('/v3')}/graphql",
            {"query": query, "variables": variables},
        )
        response = await self._send(url, self.quota.graphql, query=sent)
        answer = decode(response, _GraphQLBody)
        errors = answer.errors or []
        if any(str(error.get("type")).startswith("RATE_LIMIT") for error in errors):
            if self.quota.graphql.under(RESERVE, self._ctx.now()):
                raise self._quota_error(self.quota.graphql)
            raise self._slow_down(response.headers.get("retry-after", ""))
        if any(_QUERY_TOO_HEAVY.search(f"{e.get('type')} {e.get('message')}") for e in errors):
            raise AnswerTimeout(f"{self.host} gave up on a GraphQL query.", _REMEDY)
        if answer.data is None:
            said = one_line(str(errors[0].get("message"))) if errors else "no data"
            raise TryLater(f"{self.host} could not answer a GraphQL query: {said}")
        return answer.data, errors

    def failure(self, status: int, said: str, retry_after: str = "") -> Trouble | TryLater:
        """The error, with its remedy, for an HTTP status that is not success."""
        if status == 429 or (status == 403 and (retry_after or "rate limit" in said.lower())):
            return self._slow_down(retry_after)
        if status >= 500 or status == 408:
            asked = parse_retry_after(retry_after)
            kind = AnswerTimeout if status in (408, 502, 504) else TryLater
            after = asked and min(asked, LONGEST_WAIT)
            return kind(f"{self.host} is failing (HTTP {status}).", _REMEDY, after=after)
        sign_in = self.how_to_sign_in
        if status == 401:
            self._tokens.refused()
            return self._token_error()
        if status == 404:
            remedy = "Check the link, and that the token may read the repository."
            if not self.token:
                remedy = f"Check the link. A private repository needs a token: {sign_in}."
            return ApiRefusal(status, "It does not exist, or cannot be seen (HTTP 404).", remedy)
        if status == 410:
            return ApiRefusal(status, "It was deleted (HTTP 410).", "End it with `zero unfollow`.")
        return ApiRefusal(
            status,
            f"{self.host} refused (HTTP {status}): {one_line(said).rstrip('.') or 'no reason'}.",
            f"Check the token's permissions, or give another with {sign_in}.",
        )

    async def _send(
        self, url: str, hourly: Quota, etag: str = "", query: object = None
    ) -> Response:
        """Make a read. The first 401 of a token that worked is tried again at once."""
        token = self.token
        headers = _headers(token) | ({"if-none-match": etag} if etag else {})
        send = partial(
            self._ctx.request, "POST" if query else "GET", url, headers=headers, json=query
        )
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                response = await send()
                if response.status == 401 and token and not self._refusals.count:
                    self._refusals.note(self._ctx.now())
                    response = await send()
        except TimeoutError:
            raise AnswerTimeout(
                f"{self.host} did not finish an answer in {ANSWER_SECONDS:g} seconds.",
                f"Check the network and any proxy. {_REMEDY}",
            ) from None
        return self._checked(response, hourly)

    def _checked(self, response: Response, hourly: Quota) -> Response:
        now = self._ctx.now()
        # A bad token draws on the anonymous quota, and gets a 403 once that is spent.
        anonymous = response.headers.get("x-ratelimit-limit") == _ANONYMOUS_LIMIT
        if response.status == 401 or (response.status in (403, 429) and anonymous and self.token):
            self._refusals.note(now)
            raise self.failure(401, "")
        hourly.note(response.headers)
        if response.status != 304:
            hourly.charged.append(now)
        if response.status < 500:
            self._refusals = TokenRefusals()
        if response.status < 300 or response.status == 304:
            self.quota.passed(now)
            return response
        if link := _SSO_LINK.match(response.headers.get("x-github-sso", "")):
            # The link differs each time, and a new message would wake the tasks again.
            raise ApiRefusal(
                response.status,
                f"The organisation requires SAML sign-on for this token (HTTP {response.status}).",
                f"Authorise it at {link[1]}. `zero following` has a fresh link.",
            )
        retry_after = response.headers.get("retry-after", "")
        spent = response.headers.get("x-ratelimit-remaining") == "0"
        if response.status in (403, 429) and spent and not retry_after:
            raise self._quota_error(hourly)
        said = ""
        with contextlib.suppress(TryLater):
            said = decode(response, ErrorBody).reasons
        raise self.failure(response.status, said, retry_after)

    def _token_error(self) -> Trouble | TryLater:
        sign_in = self.how_to_sign_in
        if not self.token:
            return ApiRefusal(401, f"{self.host} needs a token (HTTP 401).", f"Use {sign_in}.")
        problem = f"{self.host} refused the token (HTTP 401)."
        remedy = f"It has expired or was revoked. Give the hub a new one with {sign_in}."
        if not self._tokens.from_gh:
            remedy = (
                "It has expired or was revoked. Store a new one with "
                f"`zero auth {self._tokens.secret}`, or if it is in the hub's environment, "
                "start the hub again with a new one."
            )
        if self._refusals.lasting:
            return ApiRefusal(401, problem, remedy)
        return TokenDoubted(problem, f"If this lasts: {remedy}")

    def _raise_if_paused(self) -> None:
        if self._refusals.too_soon(self._ctx.now()):
            raise self._token_error()
        if wait := self.quota.blocked_for(self._ctx.now()):
            raise self._pause_error(wait)

    def _slow_down(self, retry_after: str) -> RateLimited:
        return self._pause_error(self.quota.block(parse_retry_after(retry_after), self._ctx.now()))

    def _pause_error(self, wait: float) -> RateLimited:
        remedy = f"Reading goes on in {format_duration(wait)}, and nothing is lost."
        return RateLimited(f"{self.host} asked for a pause (a rate limit).", remedy, after=wait)

    def _quota_error(self, hourly: Quota) -> RateLimited:
        wait = hourly.until_reset(self._ctx.now())
        more = "" if self.token else f" A token has a far larger one: {self.how_to_sign_in}."
        state = "nearly used up" if hourly.remaining else "used up"
        remedy = f"Reading goes on when it resets, and nothing is lost.{more}"
        kind = "search" if hourly is self.quota.search else "hourly"
        return RateLimited(f"The {kind} rate limit on {self.host} is {state}.", remedy, after=wait)


class _GraphQLBody(msgspec.Struct):
    data: dict[str, Any] | None = None
    errors: list[dict[str, Any]] | None = None


def decode(response: Response, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(response.body, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        response.json()  # raises the better message, if it is not JSON at all
        raise TryLater(
            f"{response.url.partition('?')[0]} answered with JSON of the wrong shape: {error}.",
            "Check `github.hosts` in config.yaml, and any proxy in the way.",
        ) from None


async def check_token(token: str, ctx: Context) -> str:
    """Try a token before it is stored."""
    settings = ctx.settings(GitHubSettings)
    hosts = [name.lower() for name in settings.hosts if name.lower().endswith(".ghe.com")]
    host = hosts[0] if hosts and DOT_COM not in settings.hosts else DOT_COM
    api = GitHubApi(host, settings.api_url(host) or "", ctx)
    api.token = token
    try:
        return f"It is {(await api.get('/user', RestUser)).login}'s on {host}."
    except (ApiRefusal, TokenDoubted) as refusal:
        if (
            isinstance(refusal, ApiRefusal) and refusal.status == 403
        ):  # an app's token is good, and belongs to no user
            return ""
        raise Trouble(refusal.message, "Check that it is whole and has not expired.") from None


def _headers(token: str) -> dict[str, str]:
    signed = {"authorization": f"Bearer {token}"} if token else {}
    return {"accept": "application/vnd.github+json", **signed}
