"""What is remembered of a topic between reads: enough to tell what changed, but no text."""

import msgspec
from msgspec import Struct

from zero_hub.api.forges import SeenCheck, SeenConversation, SeenItem


class SeenPage(Struct, frozen=True, array_like=True):
    """An ETag covers one page. `next` is the query of the page after it."""

    etag: str
    next: str = ""
    ids: tuple[int, int] = (0, 0)
    """The lowest and the highest id on the page."""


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


class GitHubCursor(SeenConversation, omit_defaults=True):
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
    unmatched: list[int] = []
    """Inline comments that were put off once, as their review was not listed yet."""
    texts_kept: bool = False
    """False in a cursor of version 0.1.0, whose comments are fetched once more for their texts."""
    thumbs: list[int] = []
    """The ids of the 👍 reactions on it."""
    started: float = 0
    """When it was first read. An older reaction is no news."""
    checks: SeenChecks = msgspec.field(default_factory=SeenChecks)
    gaps: dict[str, str] = {}

    @property
    def checks_ended(self) -> bool:
        """Whether none is running, and their result has gone out."""
        running = any(check.outcome == "running" for check in self.checks.seen.values())
        return not (running or self.checks.ended)


def load(text: str) -> GitHubCursor:
    return msgspec.json.decode(text, type=GitHubCursor)
