"""Requests to one GitHub host, with its token, rate limits, ETags, paging and error messages."""

import contextlib
import copy
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar
from urllib.parse import urlsplit

import msgspec

from zero_github.client.models import ErrorBody, ListEntry, RestUser
from zero_github.client.rate_limits import RESERVE, Quota, RateLimits
from zero_github.client.tokens import TokenFinder
from zero_github.cursor import SeenPage
from zero_github.settings import DOT_COM, GitHubSettings
from zero_hub.api import (
    Context,
    Response,
    ResponseCache,
    Trouble,
    TryLater,
    one_line,
)
from zero_hub.api.forges import AnswerTimeout, ApiRefusal, ForgeClient, RateLimited, TokenDoubted

T = TypeVar("T")
E = TypeVar("E", bound=ListEntry)
_PAGE_SIZE = 100
_REMEMBERED_BYTES = 2 << 20
_NEXT = re.compile(r'<([^>]*)>\s*;\s*rel="next"')
_SSO_LINK = re.compile(r"required; *url=(https://[^\s;]+)")
_QUERY_TOO_HEAVY = re.compile(r"timeout|timed out|in time|RESOURCE_LIMITS_EXCEEDED", re.IGNORECASE)
_ANONYMOUS_LIMIT = "60"
_REMEDY = "Reading goes on by itself, and nothing is lost."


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


class GitHubApi(ForgeClient):
    def __init__(self, host: str, url: str, ctx: Context) -> None:
        super().__init__("github", host, url, f"https://{host}", ctx)
        self.quota = RateLimits()
        self._tokens = TokenFinder(host, ctx)
        self._answers: Mapping[str, Any] = {}
        self._recent, self._remembers = ResponseCache(_REMEMBERED_BYTES), False

    def with_answers(self, answers: Mapping[str, Any]) -> "GitHubApi":
        """A client for one read, which asks nothing that is answered here, by path or by query."""
        twin = copy.copy(self)
        twin._answers = answers
        return twin

    def remembering(self) -> "GitHubApi":
        """A client for one read of what no cursor has an ETag for, and many topics ask about."""
        twin = copy.copy(self)
        twin._remembers = True
        return twin

    async def sign_in(self) -> None:
        """Load the current token. A new one starts with fresh rate limits."""
        token = await self._tokens.get()
        if token != self.token:
            self.use_token(token)
            self.quota = RateLimits()

    def headers(self) -> dict[str, str]:
        return {"accept": "application/vnd.github+json", **super().headers()}

    @property
    def how_to_sign_in(self) -> str:
        where = "" if self.host == DOT_COM else f" --hostname {self.host}"
        return f"`gh auth login{where}` or `zero auth {self._tokens.secret}`"

    @property
    def how_to_renew(self) -> str:
        if self._tokens.from_gh:
            return f"Give the hub a new one with {self.how_to_sign_in}."
        return super().how_to_renew.replace("auth github", f"auth {self._tokens.secret}")

    async def get(self, path: str, kind: type[T]) -> T:
        return self.decode(await self.rest(path), kind)

    async def download(self, path: str, stream: Callable[[bytes], object]) -> None:
        await self.rest(path, stream=stream)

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
                entries = list(self.decode(response, kind))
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
            now = self.ctx.now()
            hourly = self.quota.search if path.startswith("/search/") else self.quota.rest
            if hourly.under(RESERVE, now):
                raise self._quota_error(hourly)
            self.raise_if_paused()
            self.quota.sent(now)
            if stream:  # a download takes as long as its caller allows
                send = self.ctx.request(
                    "GET", self.url + path, headers=self.headers(), stream=stream
                )
                return self._checked(await send, hourly)
            kept = self._recent.get(path) if self._remembers and not etag else None
            etag = kept.headers["etag"] if kept else etag
            known = {"if-none-match": etag} if etag else {}
            response = self._checked(await self.exchange("GET", self.url + path, known), hourly)
            if kept and response.status == 304:
                response = kept
            if self._remembers and response.status == 200 and "etag" in response.headers:
                self._recent.put(path, response)
            return response

    async def graphql(self, query: str, **variables: object) -> tuple[Any, list[Any]]:
        """The data and the errors, of which GitHub may send both."""
        if query in self._answers:
            return self._answers[query], []
        self.raise_if_paused()
        url, sent = (
            f"{self.url.removesuffix('/v3')}/graphql",
            {"query": query, "variables": variables},
        )
        response = self._checked(await self.exchange("POST", url, json=sent), self.quota.graphql)
        answer = self.decode(response, _GraphQLBody)
        errors = answer.errors or []
        if any(str(error.get("type")).startswith("RATE_LIMIT") for error in errors):
            if self.quota.graphql.under(RESERVE, self.ctx.now()):
                raise self._quota_error(self.quota.graphql)
            raise self.failure(429, "", response.headers.get("retry-after", ""))
        if any(_QUERY_TOO_HEAVY.search(f"{e.get('type')} {e.get('message')}") for e in errors):
            raise AnswerTimeout(f"{self.host} gave up on a GraphQL query.", _REMEDY)
        if answer.data is None:
            said = one_line(str(errors[0].get("message"))) if errors else "no data"
            raise TryLater(f"{self.host} could not answer a GraphQL query: {said}")
        return answer.data, errors

    def failure(self, status: int, said: str, retry_after: str = "") -> Trouble | TryLater:
        if status == 401:
            self._tokens.refused()
        return super().failure(status, said, retry_after)

    def _checked(self, response: Response, hourly: Quota) -> Response:
        now = self.ctx.now()
        # A bad token draws on the anonymous quota, and gets a 403 once that is spent.
        anonymous = response.headers.get("x-ratelimit-limit") == _ANONYMOUS_LIMIT
        if response.status == 401 or (response.status in (403, 429) and anonymous and self.token):
            self.note_status(401)
            raise self.failure(401, "")
        hourly.note(response.headers)
        if response.status != 304:
            hourly.charged.append(now)
        self.note_status(response.status)
        if response.status < 300 or response.status == 304:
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
            said = self.decode(response, ErrorBody).reasons
        raise self.failure(response.status, said, retry_after)

    def _quota_error(self, hourly: Quota) -> RateLimited:
        wait = hourly.until_reset(self.ctx.now())
        more = "" if self.token else f" A token has a far larger one: {self.how_to_sign_in}."
        state = "nearly used up" if hourly.remaining else "used up"
        remedy = f"Reading goes on when it resets, and nothing is lost.{more}"
        kind = "search" if hourly is self.quota.search else "hourly"
        return RateLimited(f"The {kind} rate limit on {self.host} is {state}.", remedy, after=wait)


class _GraphQLBody(msgspec.Struct):
    data: dict[str, Any] | None = None
    errors: list[dict[str, Any]] | None = None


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
