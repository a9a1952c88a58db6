"""Events for what has changed on an issue since its cursor."""

import hashlib
from datetime import datetime, timedelta

import msgspec

from zero_hub.api import NEVER, Event
from zero_linear.issues import EPOCH, LinearComment, LinearIssue

# A comment may become visible after one with a later time.
_OVERLAP = timedelta(minutes=1)
# Linear saves a description as it is typed.
_TYPING_SECONDS = 300


class IssueFacts(msgspec.Struct, frozen=True):
    state: str
    assignee: str
    wording: str
    """A hash of the title and the description."""


class LinearRef(msgspec.Struct, frozen=True, omit_defaults=True):
    """What an event carries for `zero reply`, and for telling whether the task caused it."""

    issue: str
    thread: str = ""
    posted: float = 0
    """When a comment was made, unless this is an edit of it."""
    moved: float = 0
    """When the key's own user changed the state."""
    identifier: str = ""

    def dump(self) -> str:
        return msgspec.json.encode(self).decode()


class LinearCursor(msgspec.Struct, frozen=True):
    id: str
    """Unlike the identifier, it stays when the issue moves to another team."""
    facts: IssueFacts
    since: datetime = EPOCH
    seen: tuple[str, ...] = ()
    """The keys of the comments that have changed since then."""
    changes: int = 0
    """Goes into keys, so that a second move to one state is news too."""


def advance(cursor: LinearCursor | None, issue: LinearIssue) -> tuple[list[Event], LinearCursor]:
    words = f"{issue.title}\n{issue.description or ''}".encode()
    assignee = issue.assignee.name if issue.assignee else "nobody"
    facts = IssueFacts(issue.state.name, assignee, hashlib.sha256(words).hexdigest()[:16])
    before, comments = cursor or LinearCursor(issue.id, facts), issue.comments.nodes
    events = [
        _comment_event(issue, comment)
        for comment in comments
        if (comment.edited_at or comment.created_at) > before.since
        and comment.key not in before.seen
    ]
    moves = _change_events(issue, before, facts)
    since = max([before.since, *(comment.updated_at - _OVERLAP for comment in comments)])
    seen = tuple(comment.key for comment in comments if comment.updated_at > since)
    return events + moves, LinearCursor(issue.id, facts, since, seen, before.changes + bool(moves))


def _comment_event(issue: LinearIssue, comment: LinearComment) -> Event:
    author = comment.author
    wrote = "replied" if comment.parent_id else "commented"
    did = "edited a comment" if comment.edited_at else wrote
    posted = 0 if comment.edited_at else comment.created_at.timestamp()
    return Event(
        comment.key,
        f"{author.name} {did} on {issue.identifier}",
        comment.text,
        author.name,
        comment.url.replace(issue.url, issue.link),
        trusted=author.trusted,
        subject=f"comment/{comment.id}",
        maybe_own=author.own,
        cause="" if comment.bot_actor else "human",
        ref=LinearRef(issue.id, comment.thread, posted).dump(),
    )


def _change_events(issue: LinearIssue, before: LinearCursor, new: IssueFacts) -> list[Event]:
    old, name = before.facts, issue.identifier
    reworded = f"The title or description changed: `zero linear show {name}` prints it"
    possible = [
        ("state", old.state, new.state, f"{name} moved from {old.state} to {new.state}", 0),
        ("assignee", old.assignee, new.assignee, f"{name} is assigned to {new.assignee}", NEVER),
        ("wording", old.wording, new.wording, reworded, _TYPING_SECONDS),
        ("ending", "", issue.ending, f"{name} was {issue.ending}, so the follow has ended", 0),
    ]
    return [
        Event(
            f"{subject}/{before.changes}/{now}",
            text,
            url=issue.link,
            subject=subject,
            patience=patience,
            ref=LinearRef(issue.id).dump(),
        )
        for subject, was, now, text, patience in possible
        if was != now
    ]
