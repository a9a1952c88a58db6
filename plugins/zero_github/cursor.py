"""What is remembered of a topic between reads: enough to tell what changed, but no text."""

import msgspec
from msgspec import Struct

from zero_github.client.models import WorkflowRun
from zero_hub.api.forges import ForgeCursor, SeenChecks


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


class GitHubChecks(SeenChecks, omit_defaults=True):
    workflows: dict[int, SeenWorkflow | None] = {}
    """The workflow of each check suite, by the suite's id."""
    pages: dict[str, list[SeenPage]] = {}
    denied: bool = False
    """The token may not read check runs, so workflow runs stand in for them."""
    flows: list[WorkflowRun] = []
    timeouts: dict[int, bool] = {}
    """Whether each cancelled job had timed out, by its id."""


class GitHubCursor(ForgeCursor, omit_defaults=True):
    etag: str = ""
    probe: str = ""
    """The GraphQL fingerprint that this cursor is known to be up to date with."""
    preloaded: bool = False
    """Whether it has been read only by GraphQL, so that it has no ETags and a sweep is charged."""
    listed: str = ""
    """The item's stamp when its comments and reviews were last read in full."""
    pages: dict[str, list[SeenPage]] = {}
    unmatched: list[int] = []
    """Inline comments that were put off once, as their review was not listed yet, or reviews
    that were, as their commit was not the head yet."""
    texts_kept: bool = False
    """False in a cursor of version 0.1.0, whose comments are fetched once more for their texts."""
    outsiders: list[str] = []
    """The logins that have written on it and may be strangers', whose words an app may repeat."""
    thumbs: list[int] = []
    """The ids of the 👍 reactions on it."""
    started: float = 0
    """When it was first read. An older reaction is no news."""
    checks: GitHubChecks = msgspec.field(default_factory=GitHubChecks)
    signs: str = ""
    """A digest of what the slow query shows of `merge`."""
    base_pages: dict[str, list[SeenPage]] = {}
    base_etag: str = ""
    base_tip: str = ""


def load(text: str) -> GitHubCursor:
    return msgspec.json.decode(text, type=GitHubCursor)
