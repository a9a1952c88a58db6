"""One read of one topic, by conditional REST."""

import asyncio
import contextlib
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property, partial

from msgspec import structs

from zero_github.client.api import GitHubApi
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
from zero_github.targets.parse import comment_id, inline_id
from zero_hub.api import Event, Response, ZeroError, forges
from zero_hub.api.forges import ApiRefusal, EventChanges, ItemSnapshot, ItemTarget, PushSnapshot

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


async def fetch_item(api: GitHubApi, target: ItemTarget) -> tuple[RestIssue, Response]:
    """Pull requests and issues share their numbers, and a link may give the wrong kind."""
    try:
        response = await api.rest(f"/repos/{target.repo}/pulls/{target.number}")
        return api.decode(response, RestPull), response
    except ApiRefusal as refusal:
        if refusal.status not in (403, 404):
            raise
        response = await api.rest(f"/repos/{target.repo}/issues/{target.number}")
        issue = api.decode(response, RestIssue)
        if issue.html_url.rpartition("/")[0].endswith("/pull"):
            raise
        return issue, response


async def first_cursor(host: GitHubHost, target: ItemTarget) -> GitHubCursor:
    found, response = await fetch_item(host.api, target)
    item = forges.seen_item(await _snapshot(host, target, found))
    cursor = GitHubCursor(item, changed=found.updated_at.timestamp())
    cursor.etag = response.headers.get("etag", "")
    if isinstance(found, RestPull):
        cursor.merge = merge.from_rest(found, cursor.merge)
    return cursor


async def _snapshot(host: GitHubHost, target: ItemTarget, found: RestIssue) -> ItemSnapshot:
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


@dataclass(kw_only=True)
class TopicReader(forges.TopicRead[GitHubCursor]):
    host: GitHubHost
    depth: Depth
    merge_moved: bool | None = None
    """Whether the probe showed a change to what decides a merge. None if there was no probe."""
    merge_unread: bool = False
    """Whether those facts were asked for in vain."""
    _threads_flipped: bool = False
    """Whether the merge facts show a thread resolved or reopened, which the verdict must know."""
    _pull: RestPull | None = None
    """The pull request, if this read found it changed."""

    def __post_init__(self) -> None:
        self.retry_gaps = self.depth in (Depth.SWEEP, Depth.FULL)  # Each refusal is charged.

    @cached_property
    def _comments(self) -> CommentReader:
        return CommentReader(self.host, self.target, self.cursor, self.now, self.first)

    @property
    def conversation(self) -> forges.ConversationUpdate:
        return self._comments.conversation

    async def read_parts(self, was_merged: bool) -> None:
        cursor, target = self.cursor, self.target
        if not self.first and self.depth not in (Depth.SWEEP, Depth.CHECKS):
            await self._item()
        is_pull = bool(cursor.item.head)
        moved = cursor.listed != cursor.item.stamp or (cursor.item.state == "merged") != was_merged
        lists = self.depth not in (Depth.LIGHT, Depth.CHECKS) or moved or bool(cursor.unmatched)
        conversation = self._comments
        if moved:
            conversation.refetch_last_pages()
        parts = []
        if lists and not inline_id(target):
            parts.append(self.part("comments", conversation.comments))
        if lists and is_pull and not comment_id(target):
            parts.append(self.part("reviews", conversation.reviews))
        if is_pull and target.whole and (self.first or cursor.item.state != "merged"):
            parts.append(self._checks())
        for news in await asyncio.gather(*parts):
            self.news.add(news or EventChanges())
        if moved and not (self.first or self.news.events):  # the lists may lag behind the item
            conversation.refetch_last_pages()
        if lists:
            cursor.listed = "" if self.failures else cursor.item.stamp
        if is_pull and not comment_id(target) and self.depth is Depth.FULL and not was_merged:
            self.news.events += await conversation.threads() + await conversation.thumbs_up()
        elif self._threads_flipped:
            self.news.events += await conversation.threads()

    async def read_base(self) -> EventChanges:
        return await other_commits.read_base(self._check_reader(), self.cursor)

    async def read_reverts(self, pull: forges.PullDetails) -> EventChanges:
        return await other_commits.read_reverts(self._check_reader(), self.cursor, pull)

    async def read_merge_commit(self, sha: str) -> EventChanges:
        return await other_commits.read_merge_commit(self._check_reader(), self.cursor, sha)

    async def open_comments(self) -> list[Event]:
        return await self._comments.open_events()

    def _check_reader(self) -> CheckReader:
        return CheckReader(self.host.api, self.cursor.item.repo, self.cursor.checks.denied)

    async def _item(self) -> None:
        cursor, api, old = self.cursor, self.host.api, self.cursor.item
        path = f"/repos/{self.cursor.item.repo}/{'pulls' if old.head else 'issues'}/{old.number}"
        # A cursor of version 0.1.0 lacks a pull request's details.
        response = await api.rest(path, "" if old.head and not old.pull else cursor.etag)
        if response.status == 304:
            return
        found = api.decode(response, RestPull if old.head else RestIssue)
        new, viewer = await _snapshot(self.host, self.target, found), await api.viewer()
        pushed = self.target.whole and new.head != old.head
        push = await self._compare(old.head, new.head) if pushed else None
        news = forges.update_item(cursor, new, push, viewer, self.now)
        if self.target.whole:
            reader = CommentReader(self.host, self.target, cursor, self.now, self.first)
            news.events = await reader.with_description(news.events, found, old.body)
            self.news.add(news)
        if new.state == "merged" and old.state != "merged":
            self.last = forges.merged_events(new, viewer)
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
        pages, retry = dict(state.pages), self.retry_gaps
        light = self.depth is Depth.LIGHT and bool(state.told or not api.token) and not state.ended
        runs, statuses = await asyncio.gather(
            self.part(
                "check runs", partial(reader.runs, item.head, state, retry=retry, light=light)
            ),
            self.part("statuses", partial(reader.statuses, item.head, state)),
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
        if any(e.on_base or e.was_on_base or e.runs_on_base for e in evidence.values()):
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
