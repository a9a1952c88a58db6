"""The cursor of a pull request or an issue."""

import msgspec
from msgspec import Struct

from zero_hub.api.forges.comments import SeenConversation
from zero_hub.api.forges.cursor import SeenCheck, SeenItem
from zero_hub.api.forges.snapshot import MergeSnapshot
from zero_hub.api.pulls import Blocker, WaitsFor


class SeenChecks(Struct, omit_defaults=True):
    """The checks of one commit, as they were last read."""

    sha: str = ""
    seen: dict[str, SeenCheck] = {}
    ended: float = 0
    """When they were found to have ended with no failure, until a later read has confirmed it."""
    moved: float = 0
    """When they last changed, or the commit was first seen."""
    told: str | None = None
    """The result that was last reported. None takes the result of `seen` as known."""
    partial: bool = False
    """Whether some of them cannot be read."""


class SeenVerdict(Struct, frozen=True, omit_defaults=True):
    """Whether a commit could be merged, as it was last worked out."""

    head: str
    blockers: tuple[Blocker, ...] = ()
    waits_for: WaitsFor = ""
    since: float = 0
    told: str = ""
    """A digest of what was last reported."""


class ForgeCursor(SeenConversation, omit_defaults=True):
    """A topic's cursor. A plugin's subclass adds what it needs for reading, such as ETags."""

    item: SeenItem
    serial: int = 0
    """Counts the reads that found events. Event keys hold it, so a state that returns is new."""
    changed: float = 0
    """When a read last found events."""
    turned: float = 0
    """When a change of state, draft, base, labels or assignees was last found."""
    pushed: float = 0
    """When a push was last found."""
    checks: SeenChecks = msgspec.field(default_factory=SeenChecks)
    """Those of the head, and after a merge those of the merge commit."""
    merge: MergeSnapshot = MergeSnapshot()
    ejected: str = ""
    """The head that the merge queue last refused."""
    verdict: SeenVerdict | None = None
    looked: float = 0
    """When the base branch or the merge commit was last read."""
    gaps: dict[str, str] = {}
    """Why a part cannot be read, by the part's name."""
    read_stamp: str = ""
    """The item's stamp at the last read, unless a part of that failed."""
    conflict_since: float = 0
    """When the forge first showed a conflict that is not believed yet."""
