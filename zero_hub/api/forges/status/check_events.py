"""Events for the head's checks: failures, findings, recoveries and how they ended."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from msgspec import structs

from zero_hub.api.forges.cursor import EventChanges, SeenCheck, SeenItem
from zero_hub.api.forges.markup import printable, visible
from zero_hub.api.forges.snapshot import CheckEvidence, CheckSnapshot
from zero_hub.api.forges.status import check_results
from zero_hub.api.forges.status.check_results import GOOD, PENDING, is_required, name_checks, tally
from zero_hub.api.forges.status.cursor import ForgeCursor
from zero_hub.api.forges.status.item_events import BLOCKING
from zero_hub.api.sources import NEVER, Event
from zero_hub.api.text import one_line, shorten

CheckLists = Mapping[str, Sequence[CheckSnapshot] | None]
"""A commit's checks, by the first letter of their keys. A list that is None has not changed."""
_LONGEST_WAIT = 300
_RERUNS_REPORTED = 3
_SUMMARY_CHARACTERS = 2000
_KNOWN_AS = {"failed": ("failed", "cancelled"), "neutral": ("neutral", "passed")}
"""Version 0.1.0 stored a job that timed out as cancelled, and a neutral one as passed."""


def checks_to_explain(seen: Mapping[str, SeenCheck], read: CheckLists) -> list[CheckSnapshot]:
    """The checks that have newly failed or have findings, and so need their `CheckEvidence`."""
    now, fresh = advance(seen, read)
    return [check for check in fresh if now[check.key].failures <= 1]


def update_checks(
    cursor: ForgeCursor,
    read: CheckLists,
    evidence: Mapping[str, CheckEvidence],
    now: float,
    settle: float,
) -> EventChanges:
    """Move `cursor.checks` to what was read, and give the events. Call it in each read.

    A forge lists a job only once it starts, so a good result is held until a read at least
    `settle` seconds later finds the same.
    """
    state, item = cursor.checks, cursor.item
    before, each = state.seen, f"checks/{item.head}/each"
    untold = state.told is None
    if untold:
        state.told, state.moved = check_results.result(cursor, 0), state.moved or now
    state.seen, fresh = advance(before, read)
    moved = _progress(before) != _progress(state.seen)
    if untold and before and not moved:  # The same attempts, which version 0.1.0 named otherwise.
        state.told = check_results.result(cursor, 0)
    if moved:
        state.moved = now
    news = EventChanges()
    patience = _LONGEST_WAIT if any(seen.failures for seen in before.values()) else 0
    for check in fresh:
        found = evidence.get(check.key, CheckEvidence())
        if found.on_base or found.was_on_base:
            state.seen[check.key] = structs.replace(state.seen[check.key], on_base=check.identity)
        elif found.runs_on_base:
            state.seen[check.key] = structs.replace(
                state.seen[check.key], awaits_base=check.identity
            )
        news.events += _check_events(cursor, check, found, patience)
    result = check_results.result(cursor, now)
    for key, was in before.items():
        if was.failures and key in state.seen and not state.seen[key].failures:
            news.withdraw.append(f"{each}/{key}")
            if result != "passed":
                text = f"{'A check' if item.foreign else was.name} now passes on {item.head[:7]}"
                name = f"check/{cursor.serial}/{key}/passed"
                news.events.append(Event(name, text, subject=f"{each}/{key}", patience=NEVER))
    ended_runs = [] if result else list(_ended_runs(cursor, before))
    news.events += ended_runs
    if ended_runs or (moved and result in ("failed", "pending")):
        news.hurry.append(each)
    news.add(_result_events(cursor, result, now, settle, moved=moved))
    return news


def base_recovered(cursor: ForgeCursor, base: Sequence[CheckSnapshot]) -> EventChanges:
    """Given the base branch's checks, tell of those that failed there too and now pass."""
    seen, item = cursor.checks.seen, cursor.item
    ended = {check.identity: check.outcome for check in base if check.outcome != "running"}
    for key, check in seen.items():
        if check.awaits_base in ended:
            on_base = check.awaits_base if ended[check.awaits_base] == "failed" else ""
            seen[key] = structs.replace(check, on_base=on_base, awaits_base="")
    passing = {check.identity for check in base if check.outcome == "passed"}
    mended = [key for key, check in seen.items() if check.on_base in passing]
    if not mended:
        return EventChanges()
    for key in mended:
        seen[key] = structs.replace(seen[key], on_base="")
    names = name_checks((structs.replace(seen[k], note="") for k in mended), named=not item.foreign)
    text = f"{names} now {'passes' if len(mended) == 1 else 'pass'} on {item.base}"
    if not any(check.outcome == "failed" for check in base):
        text = f"The base is green again: {text}"
    event = Event(
        f"base/{cursor.serial}/{item.head}",
        printable(f"{text}. Merge it or rebase to run the checks with the fix"),
        url=item.url,
        subject=f"checks/{item.head}/base/{cursor.serial}",
    )
    return EventChanges([event])


def advance(
    seen: Mapping[str, SeenCheck], read: CheckLists
) -> tuple[dict[str, SeenCheck], list[CheckSnapshot]]:
    """The updated checks, and those that newly failed or newly have findings."""
    now = {key: each for key, each in seen.items() if read.get(key[0]) is None}
    fresh = []
    for check in (check for checks in read.values() for check in checks or ()):
        before = seen.get(check.key, SeenCheck("", "running", ""))
        good = check.outcome in GOOD
        failures = 0 if good else before.failures
        if (known_as := _KNOWN_AS.get(check.outcome)) and not (
            before.outcome in known_as and before.attempt == check.attempt
        ):
            failures += check.outcome == "failed"
            fresh.append(check)
        now[check.key] = SeenCheck(
            check_name(check),
            check.outcome,
            check.attempt,
            failures,
            check.context,
            check.note,
            check.rerun,
            check.may_stall,
            "" if good else before.on_base,
            "" if good else before.awaits_base,
        )
    return now, fresh


def check_name(check: CheckSnapshot) -> str:
    return one_line(printable(check.name), 120)


def explained(
    blank: Event, item: SeenItem, check: CheckSnapshot, evidence: CheckEvidence, what: str
) -> list[Event]:
    """An event that `what` happened to a check. A stranger's name and log for it are held."""
    details = evidence.log or shorten(visible(check.summary), _SUMMARY_CHARACTERS)
    body = "\n".join(filter(None, (evidence.findings, details)))
    whole = replace(blank, text=f"Check {check_name(check)} {what}", body=body, url=check.url)
    if not item.foreign:
        return [whole]
    held = replace(
        whole,
        key=f"{blank.key}/log",
        author=item.author,
        trusted=False,
        subject=f"{blank.subject}/log",
    )
    text = f"A check {what}. Its name and log come from a stranger's code"
    return [replace(whole, text=text, body=""), held]


def _progress(seen: Mapping[str, SeenCheck]) -> dict[str, tuple[str, ...]]:
    """What tells that a check has moved. A finished one moves only by another attempt."""
    return {
        key: (each.outcome, each.note, str(each.may_stall))
        if each.outcome in PENDING
        else (each.attempt, str(each.failures))
        for key, each in seen.items()
    }


def _check_events(
    cursor: ForgeCursor, check: CheckSnapshot, evidence: CheckEvidence, patience: float
) -> list[Event]:
    item, seen = cursor.item, cursor.checks.seen[check.key]
    sha, reruns = item.head[:7], seen.failures - 1
    blank = Event(
        f"check/{cursor.serial}/{check.key}/{check.attempt}",
        "",
        url=check.url,
        subject=f"checks/{item.head}/each/{check.key}",
        patience=patience,
        priority=BLOCKING,
    )
    if check.outcome == "neutral":
        blank = replace(
            blank,
            subject=f"checks/{item.head}/findings/{check.key}",
            patience=_LONGEST_WAIT if check.findings else NEVER,
            priority=0,
        )
        what = f"has findings on {sha} (neutral)" if check.findings else f"is neutral on {sha}"
        return explained(blank, item, check, evidence, what)
    if reruns > _RERUNS_REPORTED:
        return []
    if reruns:
        text = f"{'A check' if item.foreign else f'Check {seen.name}'} failed again on {sha}"
        if reruns == _RERUNS_REPORTED:
            text += ". This is the last failure of it that will be reported on this commit"
        return [replace(blank, text=text, subject=f"{blank.subject}/again")]
    sentences = [f"failed on {sha} ({check.note})" if check.note else f"failed on {sha}"]
    if evidence.on_base:
        sentences.append(f"It also fails on {item.base}")
    elif evidence.was_on_base:
        sentences.append(f"It also failed on {item.base} when this commit was made")
    if not is_required(seen, cursor):
        sentences.append("It is not required")
    return explained(blank, item, check, evidence, ". ".join(sentences))


def _still_reported(check: SeenCheck) -> bool:
    return check.outcome == "failed" and check.failures <= _RERUNS_REPORTED + 1


def _ended_runs(cursor: ForgeCursor, before: Mapping[str, SeenCheck]) -> Iterator[Event]:
    """A failed job can be rerun only once its run has ended, which other runs need not have."""
    item, now = cursor.item, cursor.checks.seen.values()
    ended = {each.rerun for each in before.values() if each.outcome in PENDING}
    ended -= {each.rerun for each in now if each.outcome in PENDING}
    told = {each.rerun for each in before.values() if each.rerun and _still_reported(each)}
    for number, command in enumerate(sorted(ended & told)):
        failed = [each for each in now if each.rerun == command and each.outcome == "failed"]
        if failed:
            yield Event(
                f"run/{cursor.serial}/{item.head}/{number}",
                f"The run with {name_checks(failed, named=not item.foreign)} has ended on "
                f"{item.head[:7]}, while other checks go on",
                f"To rerun what failed: {command}",
                subject=f"checks/{item.head}/each/run/{command}",
            )


def _result_events(
    cursor: ForgeCursor, result: str, now: float, settle: float, *, moved: bool
) -> EventChanges:
    state, item, news = cursor.checks, cursor.item, EventChanges()
    ending = f"checks/{item.head}/end"
    # Checks that were held up are told of again only if work has gone on in between.
    at_work = any(each.outcome == "running" and not each.may_stall for each in state.seen.values())
    if result != state.told and (result or at_work or state.told != "pending"):
        news.withdraw.append(ending)
        if result == "passed":
            news.withdraw.append(f"checks/{item.head}/each")
        state.told = result
        state.ended = now if result not in ("", "failed") else 0
        if result:
            news.events.append(_result_event(cursor, result, f"{ending}/verdict"))
    elif moved:
        if state.ended and not result:  # It was not held up after all, and nobody has heard so.
            news.withdraw.append(ending)
            state.told = ""
        state.ended = now if result not in ("", "failed") else 0
    elif state.ended and abs(now - state.ended) >= settle:
        state.ended = 0
        news.hurry.append(ending)
    return news


def _result_event(cursor: ForgeCursor, result: str, subject: str) -> Event:
    item, checks = cursor.item, cursor.checks.seen.values()
    sha, named = item.head[:7], not item.foreign
    which = "checks that can be read" if cursor.checks.partial else "checks"
    finished = [each for each in checks if each.outcome not in PENDING]
    skipped = sum(each.outcome == "skipped" for each in checks)
    counts = tally(finished, named=named)
    if result == "passed":
        also = f", and {skipped} skipped" if skipped else ""
        text = f"All {which} passed on {sha} ({len(checks) - skipped}{also})"
    elif result == "skipped":
        text = f"All {which} were skipped on {sha} ({skipped}), so nothing was tested"
    elif result == "pending":
        text = f"The {which} are held up on {sha}: {counts or 'none has ended'}"
    else:
        text = f"The {which} have ended on {sha}: {counts}"
    pending = [each for each in checks if each.outcome in PENDING]
    busy = {each.rerun for each in pending}
    reruns = sorted({each.rerun for each in checks if _still_reported(each)} - busy - {""})
    details = {
        "Still pending": name_checks(pending, named=named),
        "Required, and not started": ", ".join(check_results.not_started(cursor)),
        "To rerun what failed": "; ".join(reruns),
    }
    patience: float = _LONGEST_WAIT
    if result == "failed":
        patience = 0 if any(map(_still_reported, checks)) else NEVER
    return Event(
        f"checks/{cursor.serial}/{item.head}/{result}",
        text,
        "\n".join(f"{name}: {detail}" for name, detail in details.items() if detail),
        url=item.pull.checks_url if item.pull else item.url,
        subject=subject,
        patience=patience,
        priority=1,
    )
