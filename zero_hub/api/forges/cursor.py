"""What is remembered of a topic between reads: enough to tell what changed, but no text."""

import hashlib
from dataclasses import dataclass, field
from typing import Literal

import msgspec
from msgspec import Struct

from zero_hub.api.forges.snapshot import CheckOutcome, ItemState, PullDetails
from zero_hub.api.sources import Event

DELETED = ""
"""Stored in place of a deleted comment's digest."""


class SeenItem(Struct, frozen=True, omit_defaults=True):
    """The pull request or issue itself."""

    node: str
    url: str
    repo: str
    number: int
    state: ItemState
    title: str
    body: str
    """A digest of the description."""
    author: str
    trusted: bool
    stamp: str
    """Changes when a comment or a review has probably come."""
    labels: tuple[str, ...] = ()
    assignees: tuple[str, ...] = ()
    private: bool | None = None
    head: str = ""
    """Empty for an issue."""
    base: str = ""
    draft: bool = False
    conflict: str = ""
    """The head that was last known to conflict."""
    foreign: bool = False
    """Whether the code is a stranger's, and with it the commit messages, job names and logs."""
    pull: PullDetails | None = None
    """None for an issue, and in a cursor of version 0.1.0 until the item is read again."""

    @property
    def reference(self) -> str:
        """Such as `#12`, or `!12` for a merge request."""
        return f"{self.pull.sign if self.pull else '#'}{self.number}"

    @property
    def noun(self) -> str:
        """What its forge calls it."""
        if not self.head:
            return "issue"
        return "merge request" if self.reference[0] == "!" else "pull request"


class SeenReview(Struct, frozen=True, array_like=True):
    """A review's state, a digest of its text, and its author."""

    state: str
    body: str
    author: str


class SeenCheck(Struct, frozen=True, array_like=True):
    """One check, as it was last read."""

    name: str
    outcome: CheckOutcome
    attempt: str
    failures: int = 0
    """How often it has failed since it last passed."""
    context: str = ""
    note: str = ""
    rerun: str = ""
    may_stall: bool = False
    on_base: str = ""
    """Its identity, while it is known to fail on the base branch too."""
    awaits_base: str = ""
    """Its identity, if it failed while it was running on the base branch, until that ends."""


class EventRef(Struct, frozen=True, omit_defaults=True):
    """What an event carries for `zero reply`, and for telling whether the task caused it."""

    kind: Literal["words", "push", "merge", "thread", "standing", "listed", "other"] = "other"
    id: str = ""
    """A comment's anchor in its link, a thread's node, or `owner/repo#12`."""
    root: int = 0
    """The first comment of its thread on the diff."""
    at: float = 0
    words: str = ""
    """A digest of the text, or of the subject of a commit that was never rewritten."""
    since: float = 0
    """The time before which no call can have been the cause."""
    branch: str = ""
    commit: str = ""
    made: float = 0
    """When that commit was made, if it was never rewritten."""
    moves: tuple[str, ...] = ()
    """For a state change (stored as the kind "standing"), its `gh` form: `--add-label bug`."""
    viewer: str = ""
    """The login that `@me` means in `moves`."""
    ours: bool = False
    """Whether the author is the token's own user."""
    edit: bool = False


@dataclass
class EventChanges:
    """Events, with the subjects to withdraw and to hurry, as `Batch` takes them."""

    events: list[Event] = field(default_factory=list)
    withdraw: list[str] = field(default_factory=list)
    hurry: list[str] = field(default_factory=list)

    def add(self, other: "EventChanges") -> None:
        """Put the other's after these."""
        self.events += other.events
        self.withdraw += other.withdraw
        self.hurry += other.hurry


def digest(text: str) -> str:
    """A short hash that ignores differences in white space."""
    words = " ".join(text.split()).encode(errors="replace")
    return hashlib.blake2b(words, digest_size=6).hexdigest()


def dump(value: Struct) -> str:
    """A cursor or an `EventRef` as the text that the hub stores."""
    return msgspec.json.encode(value).decode()


def ref_of(event: Event) -> EventRef:
    """The `EventRef` that an event carries."""
    return msgspec.json.decode(event.ref or "{}", type=EventRef)
