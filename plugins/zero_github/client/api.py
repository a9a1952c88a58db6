"""Requests to one GitHub host, with its token, rate limits, ETags, paging and error messages."""

import asyncio
import contextlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar
from urllib.parse import urlsplit

import msgspec

from zero_github.client.models import ErrorBody, ListEntry, RestUser
from zero_github.client.rate_limits import RESERVE, Quota, RateLimits
from zero_github.client.tokens import TokenFinder
from zero_github.cursor import SeenPage
from zero_github.settings import DOT_COM, GitHubSettings
from zero_hub.api import Context, Response, Trouble, TryLater, one_line, parse_retry_after

T = TypeVar("T")
E = TypeVar("E", bound=ListEntry)
_PAGE_SIZE = 100
_MOST_IN_FLIGHT = 6  # GitHub counts a crowd of requests against its secondary limit
_NEXT = re.compile(r'<([^>]*)>\s*;\s*rel="next"')
_REMEDY = "Reading goes on by itself, and nothing is lost."


class ApiRefusal(Trouble):
    """GitHub answered with an error that a retry will not cure."""

    def __init__(self, status: int, message: str, remedy: str) -> None:
        super().__init__(message, remedy)
        self.status = status


class RateLimited(TryLater):
    """A rate limit was hit, so no other request is worth trying either."""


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
        self._viewer: str | None = None
        self._in_flight = asyncio.Semaphore(_MOST_IN_FLIGHT)

    async def sign_in(self) -> None:
        """Load the current token. A new one starts with fresh rate limits."""
        token = await self._tokens.get()
        if token != self.token:
            self.token, self.quota, self._viewer = token, RateLimits(), None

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

    async def rest(self, path: str, etag: str = "", *, tail: int = 0) -> Response:
        headers = _headers(self.token) | ({"if-none-match": etag} if etag else {})
        async with self._in_flight:
            now, hourly = self._ctx.now(), self.quota.rest
            if hourly.under(RESERVE, now):
                raise self._quota_error(hourly)
            self._raise_if_paused()
            self.quota.sent(now)
            response = await self._ctx.request(
                "GET", self.url + path, headers=headers, limit=tail or 20 << 20, tail=bool(tail)
            )
            return self._checked(response, hourly)

    async def graphql(self, query: str, **variables: object) -> tuple[Any, list[Any]]:
        """The data and the errors, of which GitHub may send both."""
        self._raise_if_paused()
        response = await self._ctx.request(
            "POST",
            f"{self.url.removesuffix('/v3')}/graphql",
            headers=_headers(self.token),
            json={"query": query, "variables": variables},
        )
        answer = decode(self._checked(response, self.quota.graphql), _GraphQLBody)
        errors = answer.errors or []
        if any(str(error.get("type")).startswith("RATE_LIMIT") for error in errors):
            if self.quota.graphql.under(RESERVE, self._ctx.now()):
                raise self._quota_error(self.quota.graphql)
            raise self._slow_down(response.headers.get("retry-after", ""))
        if answer.data is None:
            said = one_line(str(errors[0].get("message"))) if errors else "no data"
            raise TryLater(f"{self.host} could not answer a GraphQL query: {said}")
        return answer.data, errors

    def failure(self, status: int, said: str, retry_after: str = "") -> Trouble | TryLater:
        """The error, with its remedy, for an HTTP status that is not success."""
        if status == 429 or (status == 403 and (retry_after or "rate limit" in said.lower())):
            return self._slow_down(retry_after)
        if status >= 500 or status == 408:
            after = parse_retry_after(retry_after)
            return TryLater(f"{self.host} is failing (HTTP {status}).", _REMEDY, after=after)
        sign_in = self.how_to_sign_in
        if status == 401:
            self._tokens.refused()
            problem = "refused the token" if self.token else "needs a token"
            remedy = f"Give the hub a good one with {sign_in}. One in its environment comes first."
            return ApiRefusal(status, f"{self.host} {problem} (HTTP 401).", remedy)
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

    def _checked(self, response: Response, hourly: Quota) -> Response:
        now = self._ctx.now()
        hourly.note(response.headers)
        if response.status < 300 or response.status == 304:
            self.quota.passed(now)
            return response
        retry_after = response.headers.get("retry-after", "")
        spent = response.headers.get("x-ratelimit-remaining") == "0"
        if response.status in (403, 429) and spent and not retry_after:
            raise self._quota_error(hourly)
        said = ""
        with contextlib.suppress(TryLater):
            said = decode(response, ErrorBody).message
        raise self.failure(response.status, said, retry_after)

    def _raise_if_paused(self) -> None:
        if wait := self.quota.blocked_for(self._ctx.now()):
            raise self._pause_error(wait)

    def _slow_down(self, retry_after: str) -> RateLimited:
        return self._pause_error(self.quota.block(parse_retry_after(retry_after), self._ctx.now()))

    def _pause_error(self, wait: float) -> RateLimited:
        return RateLimited(f"{self.host} asked for a pause (a rate limit).", _REMEDY, after=wait)

    def _quota_error(self, hourly: Quota) -> RateLimited:
        wait = hourly.until_reset(self._ctx.now())
        more = "" if self.token else f" A token has a far larger one: {self.how_to_sign_in}."
        state = "nearly used up" if hourly.remaining else "used up"
        remedy = f"Reading goes on when it resets, and nothing is lost.{more}"
        return RateLimited(f"The hourly rate limit on {self.host} is {state}.", remedy, after=wait)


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
    except ApiRefusal as refusal:
        if refusal.status == 403:  # an app's token is good, and belongs to no user
            return ""
        raise Trouble(refusal.message, "Check that it is whole and has not expired.") from None


def _headers(token: str) -> dict[str, str]:
    signed = {"authorization": f"Bearer {token}"} if token else {}
    return {"accept": "application/vnd.github+json", **signed}
