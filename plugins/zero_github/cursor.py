"""What is remembered of a topic between reads: enough to tell what changed, but no text."""

import hashlib
from dataclasses import dataclass, field
from typing import Literal

import msgspec
from msgspec import Struct

from zero_hub.api import Event

CheckOutcome = Literal["running", "passed", "failed", "cancelled"]
DELETED = ""
"""Stored in place of a deleted comment's digest."""


class SeenPage(Struct, frozen=True, array_like=True):
    """An ETag covers one page. `next` is the query of the page after it."""

    etag: str
    next: str = ""
    ids: tuple[int, int] = (0, 0)
    """The lowest and the highest id on the page."""


class SeenItem(Struct, frozen=True, omit_defaults=True):
    """The pull request or issue itself."""

    node: str
    url: str
    repo: str
    number: int
    state: Literal["open", "closed", "merged"]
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


class SeenReview(Struct, frozen=True, array_like=True):
    state: str
    body: str
    author: str


class SeenCheck(Struct, frozen=True, array_like=True):
    name: str
    outcome: CheckOutcome
    attempt: str
    failures: int = 0
    """How often it has failed since it last passed."""


class SeenWorkflow(Struct, frozen=True, array_like=True):
    id: int
    event: str
    name: str


class SeenChecks(Struct, omit_defaults=True):
    """The checks of one commit, as they were last read."""

    sha: str = ""
    seen: dict[str, SeenCheck] = {}
    workflows: dict[int, SeenWorkflow | None] = {}
    """The workflow of each check suite, by the suite's id."""
    pages: dict[str, list[SeenPage]] = {}
    denied: bool = False
    """The token may not read check runs, so workflow runs stand in for them."""
    ended: float = 0
    """When they were found to have ended with no failure, until a later read has confirmed it."""


class GitHubCursor(Struct, omit_defaults=True):
    item: SeenItem
    etag: str = ""
    serial: int = 0
    """Counts the reads that found events. Event keys hold it, so a state that returns is new."""
    changed: float = 0
    turned: float = 0
    """When a change of state, draft, base, labels or assignees was last found."""
    pushed: float = 0
    """When a push was last found."""
    probe: str = ""
    """The GraphQL fingerprint that this cursor is known to be up to date with."""
    listed: str = ""
    """The item's stamp when its comments and reviews were last read in full."""
    pages: dict[str, list[SeenPage]] = {}
    comments: dict[int, str] = {}
    inline: dict[int, str] = {}
    unmatched: list[int] = []
    """Inline comments that were put off once, as their review was not listed yet."""
    reviews: dict[int, SeenReview] = {}
    threads: dict[str, int] | None = None
    """How often each thread was resolved or reopened, so odd is resolved. None until first read."""
    checks: SeenChecks = msgspec.field(default_factory=SeenChecks)
    gaps: dict[str, str] = {}


class EventRef(Struct, frozen=True, omit_defaults=True):
    """What an event carries for `zero reply`, and for telling whether the task caused it."""

    kind: Literal["words", "push", "merge", "thread", "standing", "other"] = "other"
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
    events: list[Event] = field(default_factory=list)
    withdraw: list[str] = field(default_factory=list)
    hurry: list[str] = field(default_factory=list)

    def add(self, other: "EventChanges") -> None:
        self.events += other.events
        self.withdraw += other.withdraw
        self.hurry += other.hurry


def digest(text: str) -> str:
    """A short hash that ignores differences in white space."""
    words = " ".join(text.split()).encode(errors="replace")
    return hashlib.blake2b(words, digest_size=6).hexdigest()


def dump(value: GitHubCursor | EventRef) -> str:
    return msgspec.json.encode(value).decode()


def load(text: str) -> GitHubCursor:
    return msgspec.json.decode(text, type=GitHubCursor)


def ref_of(event: Event) -> EventRef:
    return msgspec.json.decode(event.ref or "{}", type=EventRef)
