"""One read of a search."""

from dataclasses import dataclass, replace
from urllib.parse import urlencode

import msgspec
from msgspec import Struct

from zero_github.client.api import GitHubApi
from zero_github.client.hosts import GitHubHost
from zero_github.cursor import SeenPage
from zero_github.lists.details import DetailReader
from zero_hub.api import Batch, InvalidInput, TryLater, forges
from zero_hub.api.forges import ApiRefusal, SearchCondition, SearchCursor, SearchTarget

PAGE_SIZE = 100
_LIST_FILTERS = {"assignee": "assignee", "author": "creator", "mentions": "mentioned"}


class GitHubSearchCursor(SearchCursor, omit_defaults=True):
    etag: str = ""
    """Of the repository's list, if that has one page and all of it has been taken in."""
    uses_search: bool = False
    """Whether the repository's list has proved too long."""
    label_pages: list[SeenPage] = []
    gap: str = ""


class RepoLabel(Struct):
    id: int
    name: str


class SearchHit(Struct):
    node_id: str
    updated_at: str
    comments: int
    pull_request: msgspec.Raw = msgspec.Raw()


class SearchPage(Struct):
    total_count: int
    incomplete_results: bool
    items: list[SearchHit]


@dataclass
class SearchReader:
    host: GitHubHost
    target: SearchTarget
    now: float
    searches: int = 0
    """How many requests this read made to the search API, which has a small limit of its own."""

    async def read(self, stored: str | None) -> Batch:
        api, first = self.host.api, stored is None
        api.require_token("A search")
        cursor = GitHubSearchCursor(int(self.now))
        if stored:
            cursor = msgspec.json.decode(stored, type=GitHubSearchCursor)
        hits, whole = await self._list(cursor), True
        if hits is None and cursor.etag:
            if cursor.gap:
                await self._check_labels(cursor)
            return Batch(cursor=msgspec.json.encode(cursor).decode(), gap=cursor.gap)
        if hits is None:
            hits, whole = await self._search(api)
        if first and not whole:  # What it missed would later pass for new.
            raise TryLater(f"{api.host} gave up on the search.", "Try again, or narrow it.")
        details = DetailReader(self.host, self.target)
        stamps = {hit.node_id: f"{hit.updated_at} {hit.comments}" for hit in hits}
        results = forges.SearchResults(cursor, await self._conditions(), stamps, details.trust)
        events = await results.arrivals(await details.read(results.to_read()), first=first)
        events += results.departures(certain=not self.searches) if whole else []
        if results.to_read():  # GraphQL may lag behind the list.
            cursor.etag = ""
        await self._check_labels(cursor)
        batch = results.batch(self.target, events, cursor.gap, first=first)
        # A busy repository's webhooks would use up the search API's small limit.
        return replace(batch, aliases=[]) if self.searches else batch

    async def _list(self, cursor: GitHubSearchCursor) -> list[SearchHit] | None:
        """A repository's own list never lags, and is free while it is unchanged.

        None if it is unchanged, or with no `cursor.etag` if it cannot answer this search.
        """
        target, known = self.target, cursor.etag
        cursor.etag = ""
        if cursor.uses_search or (filters := await self._list_filters()) is None:
            return None
        query = urlencode({**filters, "direction": "asc", "per_page": PAGE_SIZE})
        response = await self.host.api.rest(f"/repos/{target.repo}/issues?{query}", known)
        if response.status == 304:
            cursor.etag = known
            return None
        hits = self.host.api.decode(response, list[SearchHit])
        if len(hits) >= PAGE_SIZE:
            cursor.uses_search = True
            return None
        cursor.etag = response.headers.get("etag", "")
        return [h for h in hits if ("is:issue" if h.pull_request else "is:pr") not in target.terms]

    async def _list_filters(self) -> dict[str, str] | None:
        target, filters = self.target, dict[str, str]()
        if not target.repo or "is:open" not in target.terms:
            return None
        for term in target.terms:
            name, _, value = term.partition(":")
            if "," in value or "/" in value:
                return None
            if name == "label":
                filters["labels"] = ",".join(each[0] for each in target.values("label"))
            elif name in _LIST_FILTERS and _LIST_FILTERS[name] not in filters:
                filters[_LIST_FILTERS[name]] = await self._login(value)
            elif term not in ("is:open", "is:issue", "is:pr"):
                return None
        return filters

    async def _search(self, api: GitHubApi) -> tuple[list[SearchHit], bool]:
        """The results, and whether they are all there."""
        target, hits = self.target, list[SearchHit]()
        words = " ".join([f"repo:{target.repo}", *target.terms] if target.repo else target.terms)
        asked = {"q": words, "sort": "created", "order": "asc", "per_page": PAGE_SIZE}
        asked |= {"advanced_search": "true"} if target.has_operators else {}
        while True:
            self.searches += 1
            path = f"/search/issues?{urlencode({**asked, 'page': self.searches})}"
            try:
                page = await api.get(path, SearchPage)
            except ApiRefusal as refusal:
                if refusal.status != 422:
                    raise
                raise InvalidInput(refusal.message, "Try the search on GitHub's site.") from None
            forges.check_match_count(page.total_count)
            hits += page.items
            if page.incomplete_results or self.searches * PAGE_SIZE >= page.total_count:
                return hits, not page.incomplete_results

    async def _check_labels(self, cursor: GitHubSearchCursor) -> None:
        """GitHub finds nothing for a label that is misspelt or renamed, and does not say why."""
        repo = self.target.repo
        if cursor.matches or not (repo and self.target.values("label")):
            cursor.gap, cursor.label_pages = "", []
            return
        path = f"/repos/{repo}/labels"
        labels = await self.host.api.whole(path, list[RepoLabel], cursor.label_pages)
        if labels.changed:
            cursor.gap = self.target.missing_labels(label.name for label in labels.sent)
            cursor.label_pages = labels.pages

    async def _conditions(self) -> list[SearchCondition]:
        names_me = any("@me" in term for term in self.target.terms)
        return forges.search_conditions(self.target, await self._login("@me") if names_me else "")

    async def _login(self, value: str) -> str:
        if value != "@me":
            return value.removeprefix("@")
        if not (viewer := await self.host.api.viewer()):
            raise InvalidInput("The token is an app's, so @me is nobody.", "Give a login.")
        return viewer
