"""Whether a pull request is ready to merge, or what blocks it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from zero_hub.api.forges.cursor import EventChanges, digest
from zero_hub.api.forges.snapshot import ReviewStance
from zero_hub.api.forges.status import check_results
from zero_hub.api.forges.status.check_results import GOOD, is_required, name_checks, tally
from zero_hub.api.forges.status.cursor import ForgeCursor, SeenVerdict
from zero_hub.api.forges.status.item_events import BLOCKING, item_event
from zero_hub.api.pulls import Blocker, CheckSummary, PullStatus, ReviewSummary, WaitsFor
from zero_hub.api.sources import NEVER
from zero_hub.plurals import counted

_FIRST_CHECK_SECONDS = 120
_WHO_FIRST: tuple[WaitsFor, ...] = ("queue", "author", "checks", "reviewers", "maintainer")
_READY = "ready"
_NO_CHECK_YET = Blocker("checks", "no check has reported yet", "checks")
_UNREAD = Blocker("other", "a part of it could not be read", "checks")


def update_verdict(cursor: ForgeCursor, now: float, *, complete: bool = True) -> EventChanges:
    """Work out the verdict, last in each read. One that is not `complete` makes nothing ready.

    Becoming ready wakes a task, as does a blocker that no other event has told of.
    """
    item, before = cursor.item, cursor.verdict
    if item.state != "open":
        cursor.verdict = SeenVerdict(item.head)
        return EventChanges(withdraw=["verdict"] if before and before.told else [])
    old = before if before and before.head == item.head else SeenVerdict(item.head)
    blockers = tuple(_blockers(cursor, now))
    if not (blockers or complete or old.told == _READY):
        blockers = (_UNREAD,)
    waiting = {each.waits_for for each in blockers}
    waits_for: WaitsFor = next((who for who in _WHO_FIRST if who in waiting), "maintainer")
    since = old.since if waits_for == old.waits_for else now
    if before is None:
        since = min(cursor.changed or now, now)
    # While checks run the verdict changes with each of them, and is not worth its tokens.
    settled = not waiting & {"checks", "queue"}
    told = digest(_list(blockers)) if blockers else _READY
    if not settled and old.told != _READY:
        told = old.told if _UNREAD in blockers else ""
    cursor.verdict = SeenVerdict(item.head, blockers, waits_for, since, told)
    news = EventChanges()
    if before and before.told and (told, item.head) != (before.told, before.head):
        news.withdraw.append("verdict")
    if told == old.told or (before is None and blockers) or "queue" in waiting:
        return news
    if settled or old.told == _READY:
        text = verdict_text(cursor)
        if old.told == _READY:
            text = text.replace("Not ready", "No longer ready", 1)
        wakes = all(each.kind in ("behind", "threads") for each in blockers)
        event = item_event(item, cursor.serial, "verdict", text, 0 if wakes else NEVER)
        news.events.append(replace(event, priority=BLOCKING))
    return news


def next_change(cursor: ForgeCursor) -> float | None:
    """When the topic needs a read though the forge shows no change, as time alone will tell."""
    state = cursor.checks
    if cursor.item.state == "merged":
        return None
    blockers = cursor.verdict.blockers if cursor.verdict else ()
    times = [
        state.ended or None,
        state.moved if _UNREAD in blockers else None,
        state.moved + _FIRST_CHECK_SECONDS if _NO_CHECK_YET in blockers else None,
        None if state.told in ("pending", "failed") else check_results.stalls_at(cursor),
    ]
    return min((at for at in times if at is not None), default=None)


def pull_status(cursor: ForgeCursor) -> PullStatus | None:
    """The value for `Batch.pull`. None for an issue, and before `update_verdict` has run."""
    item, pull, verdict = cursor.item, cursor.item.pull, cursor.verdict
    if pull is None or verdict is None:
        return None
    checks = cursor.checks.seen.values() if cursor.checks.sha == item.head else ()
    outcomes = Counter(each.outcome for each in checks)
    failing = tuple(each.name for each in checks if each.outcome in ("failed", "cancelled"))
    return PullStatus(
        url=item.url,
        number=item.number,
        title=item.title if item.trusted else "",
        state=item.state,
        draft=item.draft,
        head=item.head,
        head_ref=pull.head_ref,
        head_branch=pull.head_branch,
        head_clone_url=pull.head_clone_url,
        base_branch=item.base,
        base_clone_url=pull.base_clone_url,
        fork=pull.fork,
        can_push=pull.can_push if cursor.merge.can_push is None else cursor.merge.can_push,
        author=item.author,
        trusted=item.trusted,
        created=pull.created,
        additions=pull.additions,
        deletions=pull.deletions,
        checks=CheckSummary(
            outcomes["passed"] + outcomes["neutral"],
            len(failing),
            outcomes["running"] + outcomes["waiting"],
            outcomes["skipped"],
            () if item.foreign else failing,
            sum(each.outcome == "failed" and bool(each.on_base) for each in checks),
        ),
        reviews=ReviewSummary(
            tuple(each.author for each in stances(cursor) if each.approves),
            tuple(each.author for each in stances(cursor) if not each.approves),
            pull.requested,
            unresolved_threads(cursor),
        ),
        ready=item.state == "open" and not verdict.blockers,
        blockers=verdict.blockers,
        waits_for=verdict.waits_for,
        waiting_since=verdict.since,
    )


def verdict_text(cursor: ForgeCursor) -> str:
    item = cursor.item
    if cursor.verdict and cursor.verdict.blockers:
        return f"Not ready to merge at {item.head[:7]}: {_list(cursor.verdict.blockers)}"
    counts = tally(cursor.checks.seen.values(), named=not item.foreign)
    none = "its checks cannot be read" if cursor.checks.partial else "it has no checks"
    facts = [f"checks: {counts}" if counts else none]
    if approvals := [_approver(each, item.head) for each in stances(cursor) if each.approves]:
        facts.append(f"approved by {', '.join(approvals)}")
    if threads := unresolved_threads(cursor):
        facts.append(f"{counted(threads, 'unresolved thread')}, which no rule forbids")
    return f"Ready to merge at {item.head[:7]}: {'; '.join(facts)}"


def stances(cursor: ForgeCursor) -> Sequence[ReviewStance]:
    if cursor.merge.stances is not None:
        return cursor.merge.stances
    decided = ("APPROVED", "CHANGES_REQUESTED", "DISMISSED")
    last = {each.author: each.state for each in cursor.reviews.values() if each.state in decided}
    return [ReviewStance(who, how == "APPROVED") for who, how in last.items() if how != "DISMISSED"]


def unresolved_threads(cursor: ForgeCursor) -> int:
    return sum(flips % 2 == 0 for flips in (cursor.threads or {}).values())


def _blockers(cursor: ForgeCursor, now: float) -> Iterator[Blocker]:
    item, merge = cursor.item, cursor.merge
    if merge.queued:
        yield Blocker("other", "it is in the merge queue", "queue")
        return
    if item.conflict == item.head:
        yield Blocker("conflict", f"it conflicts with {item.base}")
    if cursor.ejected == item.head and merge.queue_exit:
        yield Blocker("ejected", f"the merge queue removed it ({merge.queue_exit.reason})")
    causes = [*_check_blockers(cursor, now), *_review_blockers(cursor)]
    yield from causes
    if merge.state == "behind":
        yield Blocker("behind", f"it is behind {item.base}, which must be merged in first")
    if item.draft:
        yield Blocker("draft", "it is a draft")
    elif not causes and item.conflict != item.head:
        if merge.state == "blocked":
            text = f"a rule of {item.base} is not met, and the forge does not say which"
            yield Blocker("other", merge.reason or text, "maintainer")
        elif merge.state == "unknown":
            yield Blocker("other", "the forge is still working out whether it can merge", "checks")


def _check_blockers(cursor: ForgeCursor, now: float) -> Iterator[Blocker]:
    state, named = cursor.checks, not cursor.item.foreign
    required = [each for each in state.seen.values() if is_required(each, cursor)]
    last = cursor.verdict
    was_ready = last is not None and (last.told, last.head) == (_READY, state.sha)
    stalled = state.told == "pending" and check_results.stalls_at(cursor) is not None
    pending: WaitsFor = "maintainer" if stalled else "checks"
    kinds: list[tuple[str, str, WaitsFor]] = [
        ("failed", "failed", "author"),
        ("cancelled", "cancelled", "author"),
        ("waiting", "held up", "maintainer"),
        ("running", "pending", pending),
    ]
    for outcome, word, who in kinds:
        if checks := [each for each in required if each.outcome == outcome]:
            text = f"{counted(len(checks), 'check')} {word}: {name_checks(checks, named=named)}"
            if outcome == "failed" and all(each.on_base for each in checks):
                text += f", as on {cursor.item.base}"
            yield Blocker("checks", text, who)
    if missing := check_results.not_started(cursor):
        text = f"{counted(len(missing), 'required check')} not started: {', '.join(missing)}"
        coming = state.told != "failed" and not stalled
        yield Blocker("checks", text, "checks" if coming else "maintainer")
    elif state.partial and cursor.merge.state == "unstable":
        yield Blocker("checks", "not every check is green, and some cannot be read", "checks")
    elif not state.seen and now < state.moved + _FIRST_CHECK_SECONDS:
        yield _NO_CHECK_YET
    elif state.ended and not was_ready and all(each.outcome in GOOD for each in required):
        yield Blocker("checks", "the checks have only just ended", "checks")


def _review_blockers(cursor: ForgeCursor) -> Iterator[Blocker]:
    merge, reviews = cursor.merge, stances(cursor)
    asked = cursor.item.pull.requested if cursor.item.pull else ()
    if objectors := [each.author for each in reviews if not each.approves]:
        who: WaitsFor = "reviewers" if set(objectors) <= set(asked) else "author"
        yield Blocker("review", f"changes requested by {', '.join(objectors)}", who)
    approvals = [each for each in reviews if each.approves]
    # The forge has the last word, as it may count an approval that it does not list.
    short = (
        merge.rules.approvals - len(approvals) if merge.state not in ("clear", "unstable") else 0
    )
    if short > 0 or merge.review_required:
        text = f"it needs {counted(max(short, 1), 'more approval' if approvals else 'approval')}"
        if asked:
            text += f", asked of {', '.join(asked)}"
        if approvals:
            names = ", ".join(_approver(each, cursor.item.head) for each in approvals)
            text += f", after that of {names}"
        yield Blocker("review", text, "reviewers")
    if merge.rules.resolved_threads and (threads := unresolved_threads(cursor)):
        yield Blocker("threads", f"{counted(threads, 'thread')} must be resolved")


def _approver(stance: ReviewStance, head: str) -> str:
    if stance.commit in ("", head):
        return stance.author
    return f"{stance.author} (for the older commit {stance.commit[:7]})"


def _list(blockers: Sequence[Blocker]) -> str:
    return "; ".join(each.text for each in blockers)
