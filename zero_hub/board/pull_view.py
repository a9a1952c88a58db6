"""A pull request as a board row shows it. Unlike what is stored, it always has every field."""

import msgspec


class ChecksView(msgspec.Struct, frozen=True):
    passed: int
    failed: int
    pending: int
    skipped: int
    failing: tuple[str, ...]


class ReviewsView(msgspec.Struct, frozen=True, rename="camel"):
    approved: tuple[str, ...]
    changes_requested: tuple[str, ...]
    requested: tuple[str, ...]
    unresolved_threads: int


class BlockerView(msgspec.Struct, frozen=True):
    kind: str
    text: str


class PullView(msgspec.Struct, frozen=True, rename="camel"):
    url: str
    number: int
    title: str
    state: str
    draft: bool
    head_branch: str
    base_branch: str
    additions: int
    deletions: int
    checks: ChecksView
    reviews: ReviewsView
    ready: bool
    blockers: tuple[BlockerView, ...]
    waits_for: str
    waiting_since: float
