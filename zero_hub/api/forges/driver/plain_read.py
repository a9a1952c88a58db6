"""One read of a topic by a `Forge`'s plain reads, each of which gives all of its part."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from msgspec import structs

from zero_hub.api.errors import TryLater, ZeroError
from zero_hub.api.forges.comment_events import dismissal_event
from zero_hub.api.forges.comments import AuthorTrust, ForgeComment, is_reply_to
from zero_hub.api.forges.conversation import ConversationUpdate
from zero_hub.api.forges.cursor import DELETED, EventChanges
from zero_hub.api.forges.driver.hosts import ForgeHost, description_of
from zero_hub.api.forges.driver.topic_read import TopicRead, gather_evidence
from zero_hub.api.forges.forge import Forge, ForgeConversation
from zero_hub.api.forges.snapshot import CheckEvidence, CheckSnapshot, ItemSnapshot, PullDetails
from zero_hub.api.forges.status import after_merge
from zero_hub.api.forges.status.check_events import (
    CheckLists,
    base_recovered,
    checks_to_explain,
    update_checks,
)
from zero_hub.api.forges.status.cursor import ForgeCursor, SeenChecks
from zero_hub.api.forges.status.item_events import merged_events, update_item
from zero_hub.api.forges.status.merge_events import new_queue_exit, update_merge
from zero_hub.api.sources import Event

_COMMITS_SEARCHED = 50
"""For a revert. The base branch is looked at every minute."""


@dataclass(kw_only=True)
class PlainRead(TopicRead[ForgeCursor]):
    host: ForgeHost
    found: ItemSnapshot
    """The item, which has just been read."""
    muted: Sequence[str]
    checks: Sequence[CheckSnapshot] | None = None
    """The head's, if they were read."""
    _said: ForgeConversation | None = None
    _followed: list[ForgeComment] = field(default_factory=list)

    @property
    def conversation(self) -> ConversationUpdate:
        cursor = self.cursor
        old_text = partial(self.host.texts.get, cursor.item.node)
        return ConversationUpdate(
            cursor, cursor.item, cursor.serial, self.now, old_text, self.muted
        )

    async def read_parts(self, was_merged: bool) -> None:
        await self._item()
        await self.part("comments", self._comments)
        item = self.cursor.item
        if item.head and self.target.whole and (self.first or item.state != "merged"):
            await self._checks()

    async def read_base(self) -> EventChanges:
        item = self.cursor.item
        return base_recovered(
            self.cursor, await _branch_checks(self.host.forge, item.repo, item.base)
        )

    async def read_reverts(self, pull: PullDetails) -> EventChanges:
        item = self.cursor.item
        commits = await self.host.forge.commits(item.repo, item.base, _COMMITS_SEARCHED)
        return after_merge.revert_events(self.cursor, commits)

    async def read_merge_commit(self, sha: str) -> EventChanges:
        cursor, forge, repo = self.cursor, self.host.forge, self.cursor.item.repo
        if cursor.checks.sha != sha:
            cursor.checks = SeenChecks(sha)
        lists = self._as_lists(await forge.checks(repo, sha))
        failed = [c for c in checks_to_explain(cursor.checks.seen, lists) if c.outcome == "failed"]
        if failed:
            before = (await forge.commits(repo, sha, 1))[0].parent
            parent = await forge.checks(repo, before) if before else ()
            failed = after_merge.broken_by_merge(
                failed, await forge.head_checks(self.found), parent
            )
        evidence = await log_evidence(forge, repo, failed)
        return after_merge.update_merge_commit(cursor, lists, failed, evidence)

    async def open_comments(self) -> list[Event]:
        threads = self._said.threads if self._said else None
        still_open = self.conversation.still_open(self._followed, threads)
        return self.conversation.open_events(still_open, await self._trust(still_open, ()))

    async def _item(self) -> None:
        cursor, forge, old = self.cursor, self.host.forge, self.cursor.item
        found = self._doubting_conflict(self.found)
        push, viewer = None, await forge.api.viewer()
        if self.target.whole and found.head != old.head:
            with contextlib.suppress(ZeroError):
                push = await forge.compare(found.repo, old.head, found.head)
        news = update_item(cursor, found, push, viewer, self.now)
        if self.target.whole:
            description = description_of(found)
            edit = partial(
                self.conversation.description_edit, description=description, mark=old.body
            )
            told = (edit(e) if e.subject == description.anchor else [e] for e in news.events)
            news.events = [event for events in told for event in events]
            self.news.add(news)
        if found.state == "merged" and old.state != "merged":
            self.last = merged_events(found, viewer)

    def _doubting_conflict(self, found: ItemSnapshot) -> ItemSnapshot:
        cursor, known = self.cursor, self.cursor.item.conflict == found.head
        if not found.conflicts or found.state != "open" or known:
            cursor.conflict_since = 0
            return found
        if not cursor.conflict_since or found.head != cursor.item.head:
            cursor.conflict_since = self.now
        if abs(self.now - cursor.conflict_since) < self.host.forge.conflict_seconds:
            return structs.replace(found, conflicts=None)
        cursor.conflict_since = 0
        return found

    async def _comments(self) -> None:
        said, update = await self.host.forge.conversation(self.found), self.conversation
        followed = self._in_thread(said.comments) if self.target.anchor else list(said.comments)
        changed = [] if self.first else update.changed(followed)
        head = self.found.head
        elsewhere = any(c.state == "APPROVED" and c.commit not in ("", head) for c in changed)
        if elsewhere and (await self.host.forge.item(self.target)).head != head:
            # It came with a push since the item was read, and would seem to be for an old commit.
            raise TryLater("It was pushed to while it was being read.", after=0)
        events = update.events(changed, said.comments, await self._trust(changed, said.comments))
        for review in () if self.first else update.dismissed(followed):
            events.append(dismissal_event(review, *said.dismissals.get(review.id, ("", ""))))
        self.host.texts.keep(self.found.node, followed)
        update.record(said.comments)
        root = next((c.root for c in followed if c.anchor == self.target.anchor), 0)
        if self.target.whole or root:
            events += update.thread_events(said.threads, root)
        self.news.add(EventChanges(events, self._deleted(said.comments)))
        self._said, self._followed = said, followed

    def _in_thread(self, comments: Sequence[ForgeComment]) -> list[ForgeComment]:
        """A thread on the diff, or a comment with the later ones that answer it."""
        first = next((each for each in comments if each.anchor == self.target.anchor), None)
        if first is None or first.root:
            return [each for each in comments if first and each.root == first.root]
        later = comments[comments.index(first) + 1 :]
        answers = (c for c in later if is_reply_to(c.text, first.anchor, first.author, first.text))
        return [first, *answers]

    def _deleted(self, comments: Sequence[ForgeComment]) -> list[str]:
        there = {each.id for each in comments if each.kind != "review"}
        starts, subjects = set(self.host.forge.links.anchors.values()), []
        for inline, marks in ((False, self.cursor.comments), (True, self.cursor.inline)):
            gone = [n for n, mark in marks.items() if mark != DELETED and n not in there]
            for start in starts:
                subjects += self.conversation.deleted(
                    {n: f"{start}{n}" for n in gone}, inline=inline
                )
        return subjects

    async def _trust(
        self, told: Sequence[ForgeComment], others: Sequence[ForgeComment]
    ) -> dict[str, AuthorTrust]:
        item, logins = self.cursor.item, self.conversation.authors(told, others)
        return {
            each: await self.host.trust.author(each, item.repo, item.private) for each in logins
        }

    async def _checks(self) -> None:
        cursor, forge, item = self.cursor, self.host.forge, self.cursor.item
        if cursor.checks.sha != item.head:
            # The head is no younger than the last change, which counts where it has no checks.
            moved = min(cursor.changed, self.now) if self.first else self.now
            cursor.checks = SeenChecks(item.head, moved=moved)
        self.checks = await self.part("checks", partial(forge.head_checks, self.found))
        cursor.checks.partial = "checks" in cursor.gaps
        if "checks" in self.failures:
            return
        if item.state == "open" and "comments" not in self.failures:
            await self.part("rules", self._merge_facts)
        if cursor.gaps:  # A forge may call it mergeable with a red check or an objection.
            reason = f"its {' and '.join(sorted(cursor.gaps))} cannot be read"
            cursor.merge = structs.replace(cursor.merge, state="blocked", reason=reason)
        lists = self._as_lists(self.checks or ())
        fresh = checks_to_explain(cursor.checks.seen, lists) if item.state != "merged" else []
        evidence = await log_evidence(forge, item.repo, fresh, self.found)
        self.news.add(update_checks(cursor, lists, evidence, self.now, self.settle))
        if self.first:
            cursor.checks.ended = 0

    async def _merge_facts(self) -> None:
        forge, repo, failed = self.host.forge, self.found.repo, []
        facts = await forge.merge_facts(
            self.found, self._said or ForgeConversation(), self.checks or ()
        )
        if (left := new_queue_exit(self.cursor, facts)) and left.commit:
            failed = [c for c in await forge.checks(repo, left.commit) if c.outcome == "failed"]
        evidence = await log_evidence(forge, repo, failed)
        self.news.add(update_merge(self.cursor, facts, failed, evidence))

    def _as_lists(self, checks: Sequence[CheckSnapshot]) -> CheckLists:
        """All were read, so a list that has none left is empty, and not unchanged."""
        letters = {key[0] for key in self.cursor.checks.seen} | {each.key[0] for each in checks}
        return {first: [c for c in checks if c.key[0] == first] for first in sorted(letters)}


async def log_evidence(
    forge: Forge[Any], repo: str, checks: Sequence[CheckSnapshot], item: ItemSnapshot | None = None
) -> dict[str, CheckEvidence]:
    """The logs of failed checks, and with a pull request whether each fails on its base too."""

    async def explain(check: CheckSnapshot) -> CheckEvidence:
        return CheckEvidence(await forge.job_log(repo, check) if check.outcome == "failed" else "")

    now = partial(_branch_checks, forge, repo, item.base) if item else None
    start = item.pull.merge_base if item and item.pull else ""
    then = partial(forge.checks, repo, start) if start else None
    return await gather_evidence(checks, explain, now, then)


async def _branch_checks(forge: Forge[Any], repo: str, branch: str) -> Sequence[CheckSnapshot]:
    commits = await forge.commits(repo, branch, 1)
    return await forge.checks(repo, commits[0].sha) if commits else ()
