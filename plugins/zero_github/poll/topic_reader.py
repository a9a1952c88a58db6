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

from zero_github.client.api import ApiRefusal, GitHubApi, decode
from zero_github.client.hosts import GitHubHost
from zero_github.client.models import Comparison, RestIssue, RestPull
from zero_github.cursor import GitHubCursor, SeenChecks
from zero_github.events import check_events, item_events
from zero_github.poll import checks
from zero_github.poll.comments import CommentReader
from zero_github.targets.parse import Target
from zero_hub.api import Event, Response, Trouble, TryLater, ZeroError
from zero_hub.api.forges import EventChanges

T = TypeVar("T")
_NO_CHECK_RUNS = (
    "The token may not read check runs, as is usual for a fine-grained one. Actions workflows and "
    "commit statuses are followed where it may read those. For the rest, use a classic token: {}."
)


class Depth(Enum):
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
    trusted = await host.trust.is_trusted(found, target.repo, item_events.is_private(found))
    item = item_events.summarise(found, target, None, trusted=trusted)
    return GitHubCursor(
        item, response.headers.get("etag", ""), changed=found.updated_at.timestamp()
    )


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
    news: EventChanges = field(default_factory=EventChanges)
    open_events: list[Event] = field(default_factory=list)
    failures: dict[str, ZeroError] = field(default_factory=dict)
    """Temporary errors and refused tokens, by part. Any other error is recorded as a gap."""
    _last: EventChanges = field(default_factory=EventChanges)

    async def run(self) -> None:
        cursor, target = self.cursor, self.target
        if not self.first and self.depth is not Depth.SWEEP:
            await self._item()
        is_pull = bool(cursor.item.head)
        moved = cursor.listed != cursor.item.stamp or cursor.item.state == "merged"
        lists = self.depth is not Depth.LIGHT or moved or bool(cursor.unmatched)
        conversation = CommentReader(self.host, target, cursor, self.now, self.first)
        if moved:
            conversation.refetch_last_pages()
        parts = []
        if lists and not target.inline:
            parts.append(self._part("comments", conversation.comments))
        if lists and is_pull and not target.comment:
            parts.append(self._part("reviews", conversation.reviews))
        if is_pull and target.whole:
            parts.append(self._checks())
        for news in await asyncio.gather(*parts):
            self.news.add(news or EventChanges())
        if moved and not (self.first or self.news.events):  # the lists may lag behind the item
            conversation.refetch_last_pages()
        if lists:
            cursor.listed = "" if self.failures else cursor.item.stamp
        if is_pull and not target.comment and self.depth is Depth.FULL:
            self.news.events += await conversation.threads() + await conversation.thumbs_up()
        if self.first:
            self.open_events += await conversation.open_events()
        self.news.add(conversation.finish())
        self.news.add(self._last)

    async def _part(self, name: str, read: Callable[[], Awaitable[T]]) -> T | None:
        if name in self.cursor.gaps and self.depth in (Depth.LIGHT, Depth.USUAL):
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
        response = await api.rest(path, cursor.etag)
        if response.status == 304:
            return
        found = decode(response, RestPull if old.head else RestIssue)
        author = await self.host.trust.author(found, old.repo, item_events.is_private(found))
        new = item_events.summarise(found, self.target, old, trusted=author.trusted)
        if self.target.whole:
            if isinstance(found, RestPull) and new.head != old.head:
                compared = await self._compare(old.head, new.head)
                self.news.events.append(item_events.pushed(cursor, new, found, compared))
                cursor.pushed = self.now
            self.news.add(
                item_events.change_events(old, new, found, cursor.serial, ours=author.ours)
            )
            viewer = await api.viewer() if old.assignees != new.assignees else ""
            if turns := list(item_events.state_events(old, new, found, cursor, viewer)):
                self.news.events += turns
                cursor.turned = self.now
        if isinstance(found, RestPull) and found.merged and old.state != "merged":
            self._last = EventChanges(
                [item_events.merged(new, found, await api.viewer())], ["checks", "conflict"]
            )
        cursor.item, cursor.etag = new, response.headers.get("etag", "")

    async def _compare(self, before: str, after: str) -> Comparison | None:
        with contextlib.suppress(ZeroError):
            path = f"/repos/{self.cursor.item.repo}/compare/{before}...{after}"
            return await self.host.api.get(path, Comparison)
        return None

    async def _checks(self) -> EventChanges | None:
        cursor, api, pull = self.cursor, self.host.api, self.cursor.item
        if pull.state == "merged" and not self.first:
            return None
        if cursor.checks.sha != pull.head:
            cursor.checks = SeenChecks(pull.head, denied=cursor.checks.denied)
        state, pages = cursor.checks, dict(cursor.checks.pages)
        where = (api, pull.repo, pull.head, state)
        retry = self.depth in (Depth.SWEEP, Depth.FULL)
        runs, statuses = await asyncio.gather(
            self._part("check runs", partial(checks.read_runs, *where, retry=retry)),
            self._part("statuses", partial(checks.read_statuses, *where)),
        )
        cursor.gaps.pop("checks", None)
        if state.denied:
            cursor.gaps["checks"] = _NO_CHECK_RUNS.format(api.how_to_sign_in)
        now, failed = check_events.advance(state.seen, runs, statuses)
        if self.failures.keys() & {"check runs", "statuses"} and not failed:
            state.pages = pages  # with only some checks read, "all passed" could be false
            return None
        before, state.seen = state.seen, now
        if self.first:
            return None
        first_time = [check for check in failed if now[check.key].failures == 1]
        evidence = await checks.gather_evidence(api, pull, first_time)
        known = [(check, evidence.get(check.key, check_events.Evidence())) for check in failed]
        some = bool(cursor.gaps.keys() & {"checks", "check runs", "statuses"})
        news = check_events.to_events(before, now, known, pull, cursor.serial, partial=some)
        if now != before:
            state.ended = self.now if check_events.verdict(now) in ("passed", "cancelled") else 0
        elif state.ended and self.now >= state.ended + self.settle:
            state.ended = 0
            news.hurry.append(check_events.verdict_subject(pull.head))
        return news
