"""What is remembered of a topic between reads: enough to tell what changed, and no bodies."""

import hashlib
from dataclasses import dataclass, field
from typing import Literal

import msgspec
from msgspec import Struct

from zero_hub.api import Event

Outcome = Literal["running", "passed", "failed", "cancelled"]
DELETED = ""
"""In place of a comment's digest."""


class Page(Struct, frozen=True, array_like=True):
    """An ETag covers one page. `next` is the query of the page after it."""

    etag: str
    next: str = ""
    ids: tuple[int, int] = (0, 0)
    """The lowest and the highest on it."""


class Item(Struct, frozen=True, omit_defaults=True):
    """The pull request or issue itself."""

    node: str
    url: str
    repo: str
    number: int
    state: Literal["open", "closed", "merged"]
    title: str
    body: str
    """A digest."""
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
    outcome: Outcome
    attempt: str
    failures: int = 0
    """Since it last passed."""


class Workflow(Struct, frozen=True, array_like=True):
    id: int
    event: str
    name: str


class Checks(Struct, omit_defaults=True):
    """Of one commit."""

    sha: str = ""
    seen: dict[str, SeenCheck] = {}
    workflows: dict[int, Workflow | None] = {}
    """By check suite."""
    pages: dict[str, list[Page]] = {}
    denied: bool = False
    """The token may not read check runs, so workflow runs stand in for them."""
    ended: float = 0
    """When they were found to have ended with no failure, until a later read has confirmed it."""


class Cursor(Struct, omit_defaults=True):
    item: Item
    etag: str = ""
    serial: int = 0
    """Counts the reads that found news. In a key, it makes a state that comes back news again."""
    changed: float = 0
    turned: float = 0
    """When a change of state, draft, base, labels or assignees was last found."""
    pushed: float = 0
    """When a push was last found."""
    probe: str = ""
    """The GraphQL fingerprint that this cursor is known to be up to date with."""
    listed: str = ""
    """The item's stamp when its comments and reviews were last read in full."""
    pages: dict[str, list[Page]] = {}
    comments: dict[int, str] = {}
    inline: dict[int, str] = {}
    unmatched: list[int] = []
    """Inline comments that were put off once, as their review was not listed yet."""
    reviews: dict[int, SeenReview] = {}
    threads: dict[str, int] | None = None
    """How often each thread has changed sides: odd is resolved. None until they can be read."""
    checks: Checks = msgspec.field(default_factory=Checks)
    gaps: dict[str, str] = {}


class Ref(Struct, frozen=True, omit_defaults=True):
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
    """What changed in its standing, in the words of `gh`: `close`, `--add-label bug`."""
    viewer: str = ""
    """Whom `@me` means in those."""
    ours: bool = False
    """Whether the author is the token's own user."""
    edit: bool = False


@dataclass
class News:
    events: list[Event] = field(default_factory=list)
    withdraw: list[str] = field(default_factory=list)
    hurry: list[str] = field(default_factory=list)

    def add(self, other: "News") -> None:
        self.events += other.events
        self.withdraw += other.withdraw
        self.hurry += other.hurry


def digest(text: str) -> str:
    """Short, and the same however the text's spaces and line ends fall."""
    words = " ".join(text.split()).encode(errors="replace")
    return hashlib.blake2b(words, digest_size=6).hexdigest()


def dump(value: Cursor | Ref) -> str:
    return msgspec.json.encode(value).decode()


def load(text: str) -> Cursor:
    return msgspec.json.decode(text, type=Cursor)


def ref_of(event: Event) -> Ref:
    return msgspec.json.decode(event.ref or "{}", type=Ref)
