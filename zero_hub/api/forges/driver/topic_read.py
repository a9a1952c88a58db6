"""The order of one read of a pull request or an issue, and the batch that it gives.

Each part updates its own fields of the cursor, and only once it is read whole. So a part that
fails neither holds up the others nor skips anything.
"""

import asyncio
import contextlib
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from msgspec import structs

from zero_hub.api.errors import Trouble, TryLater, ZeroError
from zero_hub.api.forges.bots import bots_are_done
from zero_hub.api.forges.client import ApiRefusal
from zero_hub.api.forges.conversation import ConversationUpdate
from zero_hub.api.forges.cursor import EventChanges, dump
from zero_hub.api.forges.snapshot import CheckEvidence, CheckSnapshot, PullDetails
from zero_hub.api.forges.status.after_merge import AFTER_MERGE_SECONDS
from zero_hub.api.forges.status.check_results import checks_ended
from zero_hub.api.forges.status.cursor import ForgeCursor
from zero_hub.api.forges.status.summary import describe, open_problems
from zero_hub.api.forges.status.verdict import next_change, pull_status, update_verdict
from zero_hub.api.forges.targets.items import ItemTarget, commit_name
from zero_hub.api.forges.targets.links import ForgeLinks
from zero_hub.api.sources import Batch, Event

T = TypeVar("T")
Cursor = TypeVar("Cursor", bound=ForgeCursor)
_ReadChecks = Callable[[], Awaitable[Sequence[CheckSnapshot]]]
_LOOK_SECONDS = 60
_PATIENCE_SECONDS = 240
_EXPLAINED_IN_A_READ = 10
_EVIDENCE_SECONDS = 20


@dataclass(kw_only=True)
class TopicRead(ABC, Generic[Cursor]):
    """One read. Only a plugin that reads in a way of its own needs a subclass."""

    target: ItemTarget
    cursor: Cursor
    now: float
    settle: float
    """How long checks must stay ended to be believed, as a job is listed only once it starts."""
    first: bool = False
    """The first read only records what exists, and makes no events but the open ones."""
    retry_gaps: bool = True
    """Whether to ask again for the parts that were refused before."""
    news: EventChanges = field(default_factory=EventChanges)
    last: EventChanges = field(default_factory=EventChanges)
    """What goes after all the other news, as a merge does."""
    open_events: list[Event] = field(default_factory=list)
    failures: dict[str, ZeroError] = field(default_factory=dict)
    """Temporary errors and refused tokens, by part. Any other error is recorded as a gap."""

    @property
    @abstractmethod
    def conversation(self) -> ConversationUpdate:
        """This read's view of the comments."""

    @abstractmethod
    async def read_parts(self, was_merged: bool) -> None:
        """Read the item, its conversation, its checks and its merge facts into `news`."""

    @abstractmethod
    async def read_base(self) -> EventChanges:
        """See whether checks that fail on the base branch too have recovered there."""

    @abstractmethod
    async def read_reverts(self, pull: PullDetails) -> EventChanges:
        """Look through the base branch's commits since the merge."""

    @abstractmethod
    async def read_merge_commit(self, sha: str) -> EventChanges:
        """See whether the merge broke a check."""

    @abstractmethod
    async def open_comments(self) -> list[Event]:
        """What a new follower has to answer."""

    async def run(self, *, asked: bool = False) -> None:
        """`asked` is for a read that a hint or a person set off."""
        cursor = self.cursor
        was_merged = cursor.item.state == "merged"
        await self.read_parts(was_merged)
        if cursor.item.head and self.target.whole:
            due = (asked and was_merged) or _other_commits_are_due(cursor, self.now)
            if due and cursor.item.pull and not self.first:
                await self._other_commits(cursor.item.pull, was_merged)
            self.news.add(update_verdict(cursor, self.now, complete=not self.failures))
        if self.first:
            self.open_events += open_problems(cursor, self.news.events)
            self.open_events += await self.open_comments()
        self.news.add(self.conversation.finish(checks_ended=checks_ended(cursor)))
        self.news.add(self.last)
        if was_merged:  # What could wait, such as a bot's release note, brings no task back.
            self.news.events = [each for each in self.news.events if not each.patience]
        if self.news.events and not self.first:
            cursor.serial, cursor.changed = cursor.serial + 1, self.now

    async def part(self, name: str, read: Callable[[], Awaitable[T]]) -> T | None:
        """What `read` gives, or None with its error recorded."""
        if name in self.cursor.gaps and not self.retry_gaps:
            return None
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

    def raise_failure(self, failing_since: float) -> None:
        """Raise a part's failure, unless there is news or it has lasted."""
        goes_on = self.news.events or self._has_lasted(failing_since)
        if self._failure and (self.first or not goes_on):
            raise self._failure

    def batch(
        self,
        links: ForgeLinks,
        wait: float,
        detail: str,
        failing_since: float,
        *,
        whole: bool = True,
    ) -> Batch:
        """The result, unless `raise_failure` raises.

        `whole` is False if something was put off to the next read.
        """
        self.raise_failure(failing_since)
        cursor, target, gap = self.cursor, self.target, describe_gaps(self.cursor)
        item, failure = cursor.item, self._failure
        if self._has_lasted(failing_since):
            # From here on the hub does not back off, so the parts that work stay current.
            gap += " A part of it keeps failing, and the rest is read."
        done = whole and not failure and item.state == "merged"
        aliases = [ItemTarget(target.host, item.repo, item.number, target.sign).topic]
        if (sha := (item.pull and item.pull.merge_commit) or item.head) and target.whole:
            aliases.append(commit_name(target.host, item.repo, sha))
        return Batch(
            [] if self.first else self.news.events,
            dump(cursor),
            describe(cursor, whole=target.whole),
            self._names(links),
            self.news.withdraw,
            wait,
            done=done,
            gap=gap,
            detail="; ".join(filter(None, [detail, failure.message if failure else ""])),
            hurry=self.news.hurry,
            open_events=self.open_events,
            trust_scope=f"{target.host}/{item.repo}",
            aliases=aliases,
            linger=AFTER_MERGE_SECONDS if done and target.whole else 0,
            pull=pull_status(cursor),
        )

    @property
    def _failure(self) -> ZeroError | None:
        return max(self.failures.values(), key=_wait_asked, default=None)

    def _has_lasted(self, failing_since: float) -> bool:
        failure, lasted = self._failure, self.now - failing_since >= _PATIENCE_SECONDS
        return failure is not None and lasted and not _wait_asked(failure)

    def _names(self, links: ForgeLinks) -> list[str]:
        """The names that a message elsewhere may use for it, including those from before a move."""
        item, target = self.cursor.item, self.target
        paths = [links.pull_paths[0]] if item.head else []
        paths += [links.issue_paths[0]] if target.sign == "#" else []
        homes = dict.fromkeys([(item.repo, item.number), (target.repo, target.number)])
        short = [f"{repo.rpartition('/')[2]}{target.sign}{number}" for repo, number in homes]
        return [f"{repo}/{path}/{number}" for repo, number in homes for path in paths] + short

    async def _other_commits(self, pull: PullDetails, was_merged: bool) -> None:
        self.cursor.looked = self.now
        with contextlib.suppress(ZeroError):  # The next look tries again.
            if self.cursor.item.state == "open":
                self.news.add(await self.read_base())
            elif was_merged:
                self.news.add(await self.read_reverts(pull))
        with contextlib.suppress(ZeroError):
            if was_merged and pull.merge_commit:
                self.news.add(await self.read_merge_commit(pull.merge_commit))


def is_due(target: ItemTarget, cursor: ForgeCursor, now: float, look_seconds: float = 0) -> bool:
    """Whether a topic may have news that only time brings, and that no change would show.

    `look_seconds` stretches the time between looks at other commits than its head.
    """
    if bots_are_done(cursor, now, checks_ended=checks_ended(cursor)):
        return True
    at = next_change(cursor)
    look = _other_commits_are_due(cursor, now) and now >= cursor.looked + look_seconds
    return target.whole and (look or (at is not None and at <= now))


def describe_gaps(cursor: ForgeCursor) -> str:
    """The value for `Batch.gap`."""
    return " ".join(gap for _, gap in sorted(cursor.gaps.items()))


async def gather_evidence(
    checks: Sequence[CheckSnapshot],
    explain: Callable[[CheckSnapshot], Awaitable[CheckEvidence]],
    base_checks: _ReadChecks | None = None,
    earlier_base_checks: _ReadChecks | None = None,
) -> dict[str, CheckEvidence]:
    """The evidence for checks, by their keys. What cannot be read in time is left out.

    The last two read the base branch as it is now, and as it was when the commit was made.
    """
    found = {check.key: CheckEvidence() for check in checks}
    failed = {check.identity for check in checks if check.outcome == "failed"}
    on_base, was_on_base, running = set[str](), set[str](), set[str]()

    async def read(check: CheckSnapshot) -> None:
        with contextlib.suppress(ZeroError):
            found[check.key] = await explain(check)

    async def read_base() -> None:
        with contextlib.suppress(ZeroError):
            for failing, reader in ((on_base, base_checks), (was_on_base, earlier_base_checks)):
                if reader and failed - on_base:
                    base = await reader()
                    failing.update(c.identity for c in base if c.outcome == "failed")
                    running.update(c.identity for c in base if c.outcome == "running")

    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(_EVIDENCE_SECONDS):
            await asyncio.gather(read_base(), *map(read, checks[:_EXPLAINED_IN_A_READ]))
    return {
        c.key: structs.replace(
            found[c.key],
            on_base=c.identity in on_base,
            was_on_base=c.identity in was_on_base,
            runs_on_base=c.identity in running & failed,
        )
        for c in checks
    }


def watches_other_commits(cursor: ForgeCursor) -> bool:
    """Nothing on the pull request shows a change to these, so they are read by the clock."""
    checks = cursor.checks.seen.values()
    red_base = cursor.item.state == "open" and any(c.on_base or c.awaits_base for c in checks)
    return red_base or cursor.item.state == "merged"


def _other_commits_are_due(cursor: ForgeCursor, now: float) -> bool:
    return watches_other_commits(cursor) and now >= cursor.looked + _LOOK_SECONDS


def _wait_asked(failure: ZeroError) -> float:
    return (failure.after or 0) if isinstance(failure, TryLater) else 0
