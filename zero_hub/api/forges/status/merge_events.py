"""Events for the merge queue and auto-merge."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from msgspec import structs

from zero_hub.api.forges.cursor import EventChanges
from zero_hub.api.forges.snapshot import CheckEvidence, CheckSnapshot, MergeSnapshot, QueueExit
from zero_hub.api.forges.status.check_events import explained
from zero_hub.api.forges.status.cursor import ForgeCursor
from zero_hub.api.forges.status.item_events import BLOCKING, item_event
from zero_hub.api.sources import NEVER, Event


def new_queue_exit(cursor: ForgeCursor, found: MergeSnapshot) -> QueueExit | None:
    """The removal that `update_merge` will report, whose failed checks it needs."""
    known = cursor.merge.queue_exit
    if (
        cursor.verdict is None
        or not found.queue_exit
        or (known and known.id == found.queue_exit.id)
    ):
        return None
    return found.queue_exit


def update_merge(
    cursor: ForgeCursor,
    found: MergeSnapshot,
    queue_checks: Sequence[CheckSnapshot],
    evidence: Mapping[str, CheckEvidence],
) -> EventChanges:
    """Move `cursor.merge` to `found`. The checks are those of a `new_queue_exit`'s commit."""
    item, old, left = cursor.item, cursor.merge, new_queue_exit(cursor, found)
    same_head = cursor.verdict is not None and cursor.verdict.head == item.head
    if found.state == "unknown" and same_head:  # It is worked out anew whenever the base moves.
        found = structs.replace(found, state=old.state)
    cursor.merge, news = found, EventChanges()
    if cursor.verdict is None or item.state != "open":
        return news

    def event(subject: str, text: str, patience: float = 0) -> Event:
        return item_event(item, cursor.serial, subject, text, patience)

    if left:
        cursor.ejected = item.head if same_head and not left.manual else ""
        text = f"It was removed from the merge queue: {left.reason or 'no reason was given'}"
        news.withdraw.append("queue")
        news.events.append(replace(event("queue/left", text), author=left.by, priority=BLOCKING))
        for check in queue_checks:
            if check.outcome == "failed":
                subject = f"queue/left/{check.key}"
                blank = Event(f"{subject}/{left.id}", "", subject=subject, priority=BLOCKING)
                what = f"failed in the merge queue, on {left.commit[:7]}"
                found_for_it = evidence.get(check.key, CheckEvidence())
                news.events += explained(blank, item, check, found_for_it, what)
    if found.queued and (left or not old.queued):
        cursor.ejected = ""
        news.events.append(event("queue/joined", "It joined the merge queue", NEVER))
    if found.auto_merge and not old.auto_merge:
        news.events.append(event("queue/auto", "Auto-merge was switched on", NEVER))
    elif old.auto_merge and not (found.auto_merge or found.queued or left):
        reason = f": {found.auto_merge_reason}" if found.auto_merge_reason else ""
        news.events.append(event("queue/auto", f"Auto-merge was switched off{reason}"))
    return news
