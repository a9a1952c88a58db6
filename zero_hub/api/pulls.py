"""How a pull request stands, in the same terms for every forge."""

from typing import Literal

from msgspec import Struct

BlockerKind = Literal[
    "draft", "conflict", "behind", "checks", "review", "threads", "ejected", "other"
]
"""What sort of thing keeps a pull request from being merged.

`ejected`: the merge queue removed this commit. If that is all, `zero merge` may queue it again.
"""
WaitsFor = Literal["", "author", "checks", "reviewers", "maintainer", "queue"]
"""Who must act next. A pull request that is ready waits for a maintainer to merge it."""


class Blocker(Struct, frozen=True):
    """One reason why a pull request cannot be merged."""

    kind: BlockerKind
    text: str
    """In plain words, such as `changes requested by bob`. It holds no untrusted text."""
    waits_for: WaitsFor = "author"
    """Who can remove it."""


class CheckSummary(Struct, frozen=True, omit_defaults=True):
    """The checks on the head commit, required or not."""

    passed: int = 0
    failed: int = 0
    """Cancelled ones count too."""
    pending: int = 0
    skipped: int = 0
    failing: tuple[str, ...] = ()
    """The names of the failed ones. Empty if the code is a stranger's, who chose the names."""
    failed_on_base: int = 0
    """How many of the failed ones fail on the base branch too."""


class ReviewSummary(Struct, frozen=True, omit_defaults=True):
    """Each reviewer's latest stance, by login."""

    approved: tuple[str, ...] = ()
    changes_requested: tuple[str, ...] = ()
    requested: tuple[str, ...] = ()
    """The people and teams whose review is awaited."""
    unresolved_threads: int = 0


class PullStatus(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A pull request as it was last read. A source gives it as `Batch.pull`."""

    url: str
    number: int
    title: str = ""
    """Empty if the author is not trusted."""
    state: Literal["open", "merged", "closed"] = "open"
    draft: bool = False
    head: str = ""
    """The head commit, in full. All that is said of checks and readiness is about this commit."""
    head_ref: str = ""
    """The ref in the base repository that has the head, such as `refs/pull/12/head`."""
    head_branch: str = ""
    """In an untrusted author's fork, this and the clone URL are a stranger's text."""
    head_clone_url: str = ""
    """Empty if the fork has been deleted."""
    base_branch: str = ""
    base_clone_url: str = ""
    fork: bool = False
    """Whether the head branch is in another repository than the base."""
    can_push: bool = False
    """Whether the token's user may push to the head branch."""
    author: str = ""
    trusted: bool = False
    """Whether the author is trusted."""
    created: float = 0
    """When it was opened, in seconds since 1970."""
    additions: int = 0
    deletions: int = 0
    checks: CheckSummary = CheckSummary()
    reviews: ReviewSummary = ReviewSummary()
    ready: bool = False
    """Whether it is open and nothing blocks its merge."""
    blockers: tuple[Blocker, ...] = ()
    """The most pressing first."""
    waits_for: WaitsFor = ""
    """Empty once it is merged or closed."""
    waiting_since: float = 0
    """Since when it has waited for them, on the hub's clock."""
