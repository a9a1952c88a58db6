"""The parts of a task's row: its name, pull request, size, cost, age and reason."""

from enum import StrEnum
from typing import Literal, NamedTuple, Protocol

from zero_hub.board.pull_view import PullView

Style = Literal["", "bold", "dim", "red", "green", "yellow", "magenta", "cyan"]
Span = tuple[str, Style]
"""A piece of text with its style, in the form that Rich's `Text.assemble` takes."""
UNREAD: Span = ("●", "cyan")


class Group(StrEnum):
    """Most pressing first."""

    NEEDS_YOU = "needs-you"
    READY = "ready"
    STALLED = "stalled"
    WORKING = "working"
    WAITING = "waiting"
    IDLE = "idle"
    DONE = "done"


PRESSING = (Group.NEEDS_YOU, Group.READY, Group.STALLED)
"""The groups in which the next move is the person's."""
HEADINGS: dict[Group, Span] = {
    Group.NEEDS_YOU: ("Needs you", "red"),
    Group.READY: ("Ready to merge", "green"),
    Group.STALLED: ("Stalled", "yellow"),
    Group.WORKING: ("Working", "cyan"),
    Group.WAITING: ("Waiting", "bold"),
    Group.IDLE: ("Idle", "dim"),
    Group.DONE: ("Done", "dim"),
}
SUMMARY_HEADINGS: dict[str, Span] = {
    "needsYou": HEADINGS[Group.NEEDS_YOU],
    "ready": HEADINGS[Group.READY],
    "stalled": HEADINGS[Group.STALLED],
    "merged": ("Merged", "magenta"),
    "done": HEADINGS[Group.DONE],
    "going": ("Still going", "cyan"),
}
"""By the names of the lists in `zero summary --json`."""


class RowFacts(Protocol):
    @property
    def label(self) -> str: ...
    @property
    def reason(self) -> str: ...
    @property
    def pull(self) -> PullView | None: ...
    @property
    def cost(self) -> float | None: ...
    @property
    def cost_estimated(self) -> bool: ...
    @property
    def created(self) -> float: ...
    @property
    def ended_at(self) -> float | None: ...


class RowCells(NamedTuple):
    """A cell with nothing to show has no spans."""

    label: list[Span]
    pull: list[Span]
    size: list[Span]
    cost: list[Span]
    age: list[Span]
    reason: list[Span]


def cells(row: RowFacts, now: float) -> RowCells:
    pull = row.pull
    sized = pull and (pull.additions or pull.deletions)
    # The label of a task that took over a pull request starts with the number that follows it here.
    label = row.label.removeprefix(f"#{pull.number} ") if pull else row.label
    age = now - (row.ended_at or row.created)
    return RowCells(
        [(label, "bold")],
        pull_spans(pull) if pull else [],
        size_spans(pull.additions, pull.deletions) if pull and sized else [],
        [(f"{'~' if row.cost_estimated else ''}{dollars(row.cost)}", "")] if row.cost else [],
        [(short_duration(age) if age >= 60 else "now", "dim")],
        [(row.reason, "")] if row.reason else [],
    )


def pull_spans(pull: PullView) -> list[Span]:
    """How a pull request stands: `#3 ✗ tests · changes requested`."""
    spans: list[Span] = [(f"#{pull.number}", "")]
    for place, part in enumerate(_standing(pull)):
        spans += [(" · " if place else " ", "dim"), part]
    return spans


def dollars(cost: float) -> str:
    return "<$0.01" if 0 < cost < 0.005 else f"${cost:,.2f}"


def short_duration(seconds: float) -> str:
    """A length of time in its largest unit."""
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= size:
            return f"{int(seconds // size)}{unit}"
    return f"{max(int(seconds), 0)}s"


def size_spans(additions: int, deletions: int) -> list[Span]:
    return [(f"+{additions}", "green"), (f" −{deletions}", "red")]


def _standing(pull: PullView) -> list[Span]:
    if pull.state != "open":
        return [(pull.state, "magenta" if pull.state == "merged" else "dim")]
    checks, reviews = pull.checks, pull.reviews
    kinds = {blocker.kind for blocker in pull.blockers}
    parts: list[Span] = []
    if checks.failed:
        more = f" +{checks.failed - 1}" if checks.failed > 1 else ""
        named = f"{checks.failing[0]}{more}" if checks.failing else f"{checks.failed} failed"
        parts.append((f"✗ {named}", "red"))
    elif checks.pending or "checks" in kinds:
        parts.append(("◌ checks", "yellow"))
    elif checks.passed:
        parts.append(("✓", "green"))
    if reviews.changes_requested:
        parts.append(("changes requested", "red"))
    elif "review" in kinds:
        parts.append(("in review", "yellow"))
    elif reviews.approved:
        parts.append(("approved", "green"))
    parts += [(kind, "yellow") for kind in ("conflict", "behind", "draft") if kind in kinds]
    if "threads" in kinds:
        parts.append((f"{reviews.unresolved_threads} unresolved", "yellow"))
    return parts
