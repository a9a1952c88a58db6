"""What brings a task back after its merge: a check that the merge broke, and a revert."""

import re
from collections.abc import Iterable, Mapping, Sequence

from zero_hub.api.forges.cursor import EventChanges
from zero_hub.api.forges.markup import printable
from zero_hub.api.forges.snapshot import CheckEvidence, CheckSnapshot, CommitSnapshot
from zero_hub.api.forges.status.check_events import CheckLists, advance, explained
from zero_hub.api.forges.status.cursor import ForgeCursor
from zero_hub.api.forges.status.item_events import BLOCKING
from zero_hub.api.sources import Event
from zero_hub.api.text import shorten

AFTER_MERGE_SECONDS = 86400
"""The value for `Batch.linger`."""


def broken_by_merge(
    failed: Iterable[CheckSnapshot], head: Sequence[CheckSnapshot], parent: Sequence[CheckSnapshot]
) -> list[CheckSnapshot]:
    """Those of the merge commit's failures that passed before it.

    The base's commit before the merge decides. Where it has no result, the head does.
    """
    results = (each for each in (*head, *parent) if each.outcome in ("passed", "failed"))
    before = {each.identity: each.outcome for each in results}
    return [c for c in failed if c.outcome == "failed" and before.get(c.identity) == "passed"]


def update_merge_commit(
    cursor: ForgeCursor,
    read: CheckLists,
    broken: Iterable[CheckSnapshot],
    evidence: Mapping[str, CheckEvidence],
) -> EventChanges:
    """Move `cursor.checks` to the merge commit's, and report those that are `broken_by_merge`."""
    state, item, news = cursor.checks, cursor.item, EventChanges()
    state.seen, _ = advance(state.seen, read)
    news.withdraw = [
        f"broken/{key}" for key, each in state.seen.items() if each.outcome == "passed"
    ]
    what = f"passed before the merge, and fails on its commit {state.sha[:7]} on {item.base}"
    for check in broken:
        blank = Event(f"broken/{check.key}", "", subject=f"broken/{check.key}", priority=BLOCKING)
        news.events += explained(blank, item, check, evidence.get(check.key, CheckEvidence()), what)
    return news


def revert_events(cursor: ForgeCursor, commits: Iterable[CommitSnapshot]) -> EventChanges:
    """Look for a revert among the base branch's commits since the merge."""
    item = cursor.item
    ours = [item.head, item.pull.merge_commit if item.pull else ""]
    # What git writes, then the body and the title that a forge's button writes.
    by_name = re.compile(
        rf"^Reverts (?:{re.escape(item.repo)})?[#!]{item.number}\b"
        rf'|\ARevert "(?!Revert ).*\(#{item.number}\)"',
        re.MULTILINE | re.IGNORECASE,
    )
    for commit in commits:
        named = re.findall(r"^This reverts commit ([0-9a-f]{7,})", commit.message, re.MULTILINE)
        if by_name.search(commit.message) or any(a.startswith(b) for a in ours for b in named):
            text = printable(f"It was reverted on {item.base} by {commit.sha[:7]}")
            body = "" if item.foreign else shorten(printable(commit.message), 1000)
            return EventChanges([Event("reverted", text, body, url=commit.url, priority=BLOCKING)])
    return EventChanges()
