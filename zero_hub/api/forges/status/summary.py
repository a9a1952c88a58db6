"""How a topic stands, for a new follower."""

from collections.abc import Sequence

from zero_hub.api.forges.cursor import DELETED
from zero_hub.api.forges.markup import printable
from zero_hub.api.forges.status.check_results import tally
from zero_hub.api.forges.status.cursor import ForgeCursor
from zero_hub.api.forges.status.item_events import conflict_event
from zero_hub.api.forges.status.verdict import stances, unresolved_threads, verdict_text
from zero_hub.api.sources import Event
from zero_hub.plurals import counted


def describe(cursor: ForgeCursor, *, whole: bool = True) -> str:
    """The value for `Batch.state`. It holds nothing that a stranger wrote.

    `whole` is False where only one comment thread is followed.
    """
    item = cursor.item
    title = f": {item.title}" if item.trusted else ". Its title is a stranger's text."
    kind = f"Draft {item.noun}" if item.draft else item.noun.capitalize()
    lines = [f"{kind} {item.reference} by {item.author}, {item.state}{title}", item.url]
    if not whole:
        return "\n".join(["One comment thread of this:", *lines])
    if item.head:
        branch = f" of {item.pull.head_branch}" if item.pull and not item.foreign else ""
        conflict = ", and conflicts with it" if item.conflict == item.head else ""
        lines.append(printable(f"Head {item.head[:7]}{branch} goes into {item.base}{conflict}."))
        unread = "not all can be read" if cursor.checks.partial else "none so far"
        counts = tally(cursor.checks.seen.values(), named=not item.foreign)
        lines.append(f"Checks: {counts or unread}.")
    approvals = [each.approves for each in stances(cursor)]
    numbers = {
        "approval": approvals.count(True),
        "change request": approvals.count(False),
        "comment": sum(mark != DELETED for mark in cursor.comments.values()),
        "inline comment": sum(mark != DELETED for mark in cursor.inline.values()),
        "unresolved thread": unresolved_threads(cursor),
    }
    lists = {
        "So far": [counted(number, noun) for noun, number in numbers.items() if number],
        "Labels": item.labels,
        "Assigned": item.assignees,
    }
    lines += [f"{name}: {printable(', '.join(each))}." for name, each in lists.items() if each]
    if cursor.verdict and item.state == "open":
        lines.append(printable(f"{verdict_text(cursor)}."))
    return "\n".join(lines)


def open_problems(cursor: ForgeCursor, first_events: Sequence[Event]) -> list[Event]:
    """For `Batch.open_events`: a conflict, and the failures among a first read's events."""
    item = cursor.item
    if not item.head or item.state != "open":
        return []
    failures = [e for e in first_events if e.subject.startswith(f"checks/{item.head}/each/")]
    conflict = [conflict_event(item, cursor.serial)] if item.conflict == item.head else []
    return [*conflict, *failures]
