"""One read of one topic, by conditional REST.

Each part updates its own fields of the cursor, and only once it is read whole. So a part that
fails neither holds up the others nor skips anything.
"""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial
from typing import TypeVar

from msgspec import structs

from zero_github.client.api import ApiRefusal, GitHubApi, decode
from zero_github.client.graphql import has_flipped, merge_signs
from zero_github.client.hosts import GitHubHost
from zero_github.client.models import CommitComparison, IssueEvent, RestIssue, RestPull
from zero_github.cursor import GitHubChecks, GitHubCursor
from zero_github.poll import other_commits
from zero_github.poll.checks import CheckReader
from zero_github.poll.comments import CommentReader
from zero_github.snapshots import merge
from zero_github.snapshots.checks import RUN, STATUS
from zero_github.snapshots.comments import description_of
from zero_github.snapshots.item import is_private, item_snapshot, location, push_snapshot
from zero_github.targets.parse import Target
from zero_hub.api import Event, Response, Trouble, TryLater, ZeroError, forges
from zero_hub.api.forges import EventChanges, ItemSnapshot, PushSnapshot

T = TypeVar("T")
_UNREAD = "unread"
"""As a cursor's `signs` it matches no digest, so that the slow query asks for another read."""
_NO_CHECK_RUNS = (
    "The token may not read check runs, as is usual for a fine-grained one. Actions workflows and "
    "commit statuses are followed where it may read those. For the rest, use a classic token: {}."
)


class Depth(Enum):
    CHECKS = auto()
    """Only the checks and the verdict, since all else is known to be as it was."""
    LIGHT = auto()
    """The item and its checks, and comments and reviews only if the item has changed."""
    USUAL = auto()
    SWEEP = auto()
    """All but the item, which is known to be as it was: this finds silent edits."""
    FULL = auto()
    """Also the review threads, and what the token was refused before."""


async def fetch_item(api: GitHubApi, target: Target) -> tuple[RestIssue, Response]:
    """Pull requests and issues share their numbers, and a link may give the wrong kind."""
    try:
        response = await api.rest(f"/repos/{target.repo}/pulls/{target.number}")
        return decode(response, RestPull), response
    except ApiRefusal as refusal:
        if refusal.status not in (403, 404):
            raise
        response = await api.rest(f"/repos/{target.repo}/issues/{target.number}")
        issue = decode(response, RestIssue)
        if issue.html_url.rpartition("/")[0].endswith("/pull"):
            raise
        return issue, response


async def first_cursor(host: GitHubHost, target: Target) -> GitHubCursor:
    found, response = await fetch_item(host.api, target)
    item = forges.seen_item(await _snapshot(host, target, found))
    cursor = GitHubCursor(item, changed=found.updated_at.timestamp())
    cursor.etag = response.headers.get("etag", "")
    if isinstance(found, RestPull):
        cursor.merge = merge.from_rest(found, cursor.merge)
    return cursor


async def _snapshot(host: GitHubHost, target: Target, found: RestIssue) -> ItemSnapshot:
    repo, number = location(found, target.repo, target.number)
    author = await host.trust.author(found, repo, is_private(found))
    host.texts.keep(found.node_id, [description_of(found)])
    events: list[IssueEvent] = []
    if isinstance(found, RestPull) and found.state != "open" and not found.merged:
        with contextlib.suppress(ApiRefusal):
            path = f"/repos/{repo}/issues/{number}/events"
            events = (await host.api.pages(path, list[IssueEvent])).sent
    closing = next((each for each in reversed(events) if each.event == "closed"), None)
    return item_snapshot(found, target, author, closing)


@dataclass
class TopicReader:
    host: GitHubHost
    target: Target
    cursor: GitHubCursor
    depth: Depth
    now: float
    settle: float
    """How long checks must stay ended to be believed, as a job is listed only once it starts."""
    first: bool = False
    merge_moved: bool | None = None
    """Whether the probe showed a change to what decides a merge. None if there was no probe."""
    merge_unread: bool = False
    """Whether those facts were asked for in vain."""
    news: EventChanges = field(default_factory=EventChanges)
    open_events: list[Event] = field(default_factory=list)
    failures: dict[str, ZeroError] = field(default_factory=dict)
    """Temporary errors and refused tokens, by part. Any other error is recorded as a gap."""
    _last: EventChanges = field(default_factory=EventChanges)
    _threads_flipped: bool = False
    """Whether the merge facts show a thread resolved or reopened, which the verdict must know."""
    _pull: RestPull | None = None
    """The pull request, if this read found it changed."""

    async def run(self) -> None:
        cursor, target = self.cursor, self.target
        was_merged = cursor.item.state == "merged"
        if not self.first and self.depth not in (Depth.SWEEP, Depth.CHECKS):
            await self._item()
        is_pull = bool(cursor.item.head)
        moved = cursor.listed != cursor.item.stamp or (cursor.item.state == "merged") != was_merged
        lists = self.depth not in (Depth.LIGHT, Depth.CHECKS) or moved or bool(cursor.unmatched)
        conversation = CommentReader(self.host, target, cursor, self.now, self.first)
        if moved:
            conversation.refetch_last_pages()
        parts = []
        if lists and not target.inline:
            parts.append(self._part("comments", conversation.comments))
        if lists and is_pull and not target.comment:
            parts.append(self._part("reviews", conversation.reviews))
        if is_pull and target.whole and (self.first or cursor.item.state != "merged"):
            parts.append(self._checks())
        for news in await asyncio.gather(*parts):
            self.news.add(news or EventChanges())
        if moved and not (self.first or self.news.events):  # the lists may lag behind the item
            conversation.refetch_last_pages()
        if lists:
            cursor.listed = "" if self.failures else cursor.item.stamp
        if is_pull and not target.comment and self.depth is Depth.FULL and not was_merged:
            self.news.events += await conversation.threads() + await conversation.thumbs_up()
        elif self._threads_flipped:
            self.news.events += await conversation.threads()
        if is_pull and target.whole:
            await self._other_commits(was_merged)
            self.news.add(forges.update_verdict(cursor, self.now, complete=not self.failures))
        if self.first:
            self.open_events += forges.open_problems(cursor, self.news.events)
            self.open_events += await conversation.open_events()
        self.news.add(conversation.finish())
        self.news.add(self._last)
        if was_merged:  # What could wait, such as a bot's release note, brings no task back.
            self.news.events = [each for each in self.news.events if not each.patience]

    async def _part(self, name: str, read: Callable[[], Awaitable[T]]) -> T | None:
        if name in self.cursor.gaps and self.depth not in (Depth.SWEEP, Depth.FULL):
            return None  # each refusal is charged
        try:
            found = await read()
        except TryLater as failure:
            self.failures[name] = failure
        except Trouble as trouble:
            if isinstance(trouble, ApiRefusal) and trouble.status == 401:
                self.failures[name] = trouble
            else:
                self.cursor.gaps[name] = f"Its {name} cannot be read. {trouble}"
        else:
            self.cursor.gaps.pop(name, None)
            return found
        return None

    async def _item(self) -> None:
        cursor, api, old = self.cursor, self.host.api, self.cursor.item
        path = f"/repos/{self.cursor.item.repo}/{'pulls' if old.head else 'issues'}/{old.number}"
        # A cursor of version 0.1.0 lacks a pull request's details.
        response = await api.rest(path, "" if old.head and not old.pull else cursor.etag)
        if response.status == 304:
            return
        found = decode(response, RestPull if old.head else RestIssue)
        new, viewer = await _snapshot(self.host, self.target, found), await api.viewer()
        pushed = self.target.whole and new.head != old.head
        push = await self._compare(old.head, new.head) if pushed else None
        news = forges.update_item(cursor, new, push, viewer, self.now)
        if self.target.whole:
            reader = CommentReader(self.host, self.target, cursor, self.now, self.first)
            news.events = await reader.with_description(news.events, found, old.body)
            self.news.add(news)
        if new.state == "merged" and old.state != "merged":
            self._last = forges.merged_events(new, viewer)
        cursor.etag = response.headers.get("etag", "")
        self._pull = found if isinstance(found, RestPull) else None

    async def _compare(self, before: str, after: str) -> PushSnapshot | None:
        with contextlib.suppress(ZeroError):
            path = f"/repos/{self.cursor.item.repo}/compare/{before}...{after}"
            return push_snapshot(await self.host.api.get(path, CommitComparison))
        return None

    async def _checks(self) -> EventChanges:
        """The head's checks, and the rules and the queue by which they are judged."""
        cursor, api, item = self.cursor, self.host.api, self.cursor.item
        reader = CheckReader(api, item.repo)
        if cursor.checks.sha != item.head:
            # The head is no younger than the last change, which counts where it has no checks.
            moved = min(cursor.changed, self.now) if self.first else self.now
            cursor.checks = GitHubChecks(item.head, moved=moved, denied=cursor.checks.denied)
            cursor.base_pages = {}
        state = cursor.checks
        if not state.moved:  # Version 0.1.0 stored too little of each check.
            state.pages = {}
        pages, retry = dict(state.pages), self.depth in (Depth.SWEEP, Depth.FULL)
        light = self.depth is Depth.LIGHT and bool(state.told or not api.token) and not state.ended
        runs, statuses = await asyncio.gather(
            self._part(
                "check runs", partial(reader.runs, item.head, state, retry=retry, light=light)
            ),
            self._part("statuses", partial(reader.statuses, item.head, state)),
        )
        cursor.gaps.pop("checks", None)
        if state.denied:
            cursor.gaps["checks"] = _NO_CHECK_RUNS.format(api.how_to_sign_in)
        state.partial = bool(cursor.gaps.keys() & {"checks", "check runs", "statuses"})
        reader = CheckReader(api, item.repo, state.denied)
        lists = {RUN: runs, STATUS: statuses}
        news = await self._merge(reader, checks_moved=bool(runs or statuses or state.ended))
        fresh = forges.checks_to_explain(state.seen, lists)
        if self.failures.keys() & {"check runs", "statuses"} and not fresh:
            state.pages = pages  # With only some checks read, "all passed" could be false.
            return news
        merged = item.state == "merged"
        evidence = {} if merged else await reader.evidence(fresh, item.base, item.head)
        if any(each.on_base or each.was_on_base for each in evidence.values()):
            cursor.base_pages = {}
        news.add(forges.update_checks(cursor, lists, evidence, self.now, self.settle))
        if self.first:
            state.ended = 0
        return news

    async def _merge(self, reader: CheckReader, *, checks_moved: bool) -> EventChanges:
        cursor, item = self.cursor, self.cursor.item
        moved = self._pull if self.merge_moved is None else self.merge_moved
        if not (moved or checks_moved or self.depth is Depth.FULL):
            return EventChanges()
        node = await self.host.graphql.merge_facts(item.node) if item.state == "open" else None
        self.merge_unread = not node or node["headRefOid"] != item.head
        if node and node["state"] != "OPEN":  # REST will show it next, and the rest is then moot.
            return EventChanges()
        if node and node["headRefOid"] == item.head:
            found = merge.from_graphql(node)
            if not cursor.signs:  # The first answer may show a removal from long ago.
                cursor.merge = structs.replace(cursor.merge, queue_exit=found.queue_exit)
            cursor.signs = merge_signs(node)
            if cursor.threads is not None:  # A new thread may block the merge.
                cursor.threads = dict.fromkeys(merge.open_threads(node), 0) | cursor.threads
                self._threads_flipped = has_flipped(node, cursor.threads)
        elif self._pull:
            found = merge.from_rest(self._pull, cursor.merge)
            cursor.signs = cursor.signs and _UNREAD
        else:
            return EventChanges()
        failed = []
        if (left := forges.new_queue_exit(cursor, found)) and left.commit:
            with contextlib.suppress(ZeroError):
                failed = [
                    each for each in await reader.every(left.commit) if each.outcome == "failed"
                ]
        return forges.update_merge(cursor, found, failed, await reader.evidence(failed))

    async def _other_commits(self, was_merged: bool) -> None:
        cursor, pull = self.cursor, self.cursor.item.pull
        asked = self.depth is Depth.FULL and was_merged
        if self.first or not pull or not (asked or other_commits.are_due(cursor, self.now)):
            return
        where = (CheckReader(self.host.api, cursor.item.repo, cursor.checks.denied), cursor)
        reads: list[Callable[[], Awaitable[EventChanges]]] = []
        if cursor.item.state == "open":
            reads.append(partial(other_commits.read_base, *where))
        elif was_merged:
            reads.append(partial(other_commits.read_reverts, *where, pull))
            if pull.merge_commit:
                reads.append(partial(other_commits.read_merge_commit, *where, pull.merge_commit))
        cursor.looked = self.now
        for read in reads:
            with contextlib.suppress(ZeroError):  # The next look tries again.
                self.news.add(await read())
