"""What a commit's checks add up to."""

from collections.abc import Collection, Iterable

from zero_hub.api.forges.cursor import SeenCheck
from zero_hub.api.forges.snapshot import CheckOutcome
from zero_hub.api.forges.status.cursor import ForgeCursor
from zero_hub.api.text import shorten

GOOD = ("passed", "neutral", "skipped")
PENDING = ("running", "waiting")
STALL_SECONDS = 300
"""How long checks that may never end are given, before the result of the rest is told."""
LONE_STALL_SECONDS = 1800
"""The same where there is no result to tell, as with one status for a long build."""
_WORST_FIRST: tuple[CheckOutcome, ...] = (
    "failed",
    "cancelled",
    "waiting",
    "running",
    "neutral",
    "passed",
    "skipped",
)
_NOTED = {"waiting": "awaits approval"}


def checks_ended(cursor: ForgeCursor) -> bool:
    """Whether the head's checks have ended or are held up, and their result has gone out."""
    state = cursor.checks
    running = [each for each in state.seen.values() if each.outcome == "running"]
    held_up = state.told == "pending" and all(each.may_stall for each in running)
    return not state.ended and (held_up or not running)


def is_required(check: SeenCheck, cursor: ForgeCursor) -> bool:
    """A run with no jobs has no context. It counts while it may hold a missing required job."""
    required = {name.lower() for name in cursor.merge.rules.checks}
    if not required or cursor.checks.partial:
        return True
    return check.context.lower() in required if check.context else bool(not_started(cursor))


def not_started(cursor: ForgeCursor) -> list[str]:
    """The required checks that have not reported."""
    reported = {each.context.lower() for each in cursor.checks.seen.values()}
    required = () if cursor.checks.partial else cursor.merge.rules.checks
    return [name for name in required if name.lower() not in reported]


def stalls_at(cursor: ForgeCursor) -> float | None:
    """When what is pending counts as held up. None if nothing is, or something is at work."""
    checks = cursor.checks.seen.values()
    running = [each for each in checks if each.outcome == "running"]
    if not all(each.may_stall for each in running) or not (running or not_started(cursor)):
        return None
    lone = len(running) == len(checks) and not any(each.note for each in running) and running
    return cursor.checks.moved + (LONE_STALL_SECONDS if lone else STALL_SECONDS)


def result(cursor: ForgeCursor, now: float) -> str:
    """An outcome, `pending` if the rest is held up, or nothing while it is too early to say."""
    outcomes = {each.outcome for each in cursor.checks.seen.values()}
    stalled = (at := stalls_at(cursor)) is not None and now >= at
    if "running" in outcomes:
        return "pending" if stalled else ""
    if "failed" in outcomes:
        return "failed"
    if "waiting" in outcomes or stalled:
        return "pending"
    if not_started(cursor):
        return ""
    return next((outcome for outcome in _WORST_FIRST if outcome in outcomes), "")


def tally(checks: Collection[SeenCheck], *, named: bool) -> str:
    """Such as `1 failed (CI / tests), 2 passed`."""
    parts = []
    for outcome in _WORST_FIRST:
        if group := [each for each in checks if each.outcome == outcome]:
            shown = named and outcome in ("failed", "cancelled", "neutral")
            listed = f" ({shorten(', '.join(each.name for each in group), 100)})" if shown else ""
            parts.append(f"{len(group)} {outcome}{listed}")
    return ", ".join(parts)


def name_checks(checks: Iterable[SeenCheck], *, named: bool) -> str:
    """Their names, each with its note. A stranger's code chooses the names, so those are hidden."""
    names = []
    for check in checks:
        name, note = check.name if named else "a check", check.note or _NOTED.get(check.outcome)
        names.append(f"{name} ({note})" if note else name)
    more = f" and {len(names) - 3} more" if len(names) > 3 else ""
    return ", ".join(names[:3]) + more
