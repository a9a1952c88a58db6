"""Events for a commit's checks: failures, recoveries and the overall verdict."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from zero_github.client.models import CheckRun, RestStatus, WorkflowRun
from zero_github.cursor import SeenWorkflow
from zero_hub.api import NEVER, Event, one_line, shorten
from zero_hub.api.forges import (
    CheckOutcome,
    EventChanges,
    SeenCheck,
    SeenItem,
    digest,
    printable,
    visible,
)

ACTIONS = "github-actions"
RUN, STATUS = "r", "s"
"""A key starts with one of these, as the two kinds are read apart."""
LONGEST_WAIT = 300
RERUNS_REPORTED = 3
_PASSED = ("success", "neutral", "skipped")
_CANCELLED = ("cancelled", "stale")


@dataclass(frozen=True, slots=True)
class Check:
    key: str
    """The same for each attempt at it."""
    identity: str
    """The same on any commit, so that the check can be found on the base branch."""
    name: str
    conclusion: str | None
    attempt: str
    url: str = ""
    summary: str = ""
    job: int = 0
    workflow_run: int = 0

    @property
    def outcome(self) -> CheckOutcome:
        if self.conclusion is None:
            return "running"
        if self.conclusion in _PASSED:
            return "passed"
        return "cancelled" if self.conclusion in _CANCELLED else "failed"


@dataclass(frozen=True, slots=True)
class Evidence:
    log: str = ""
    on_base: bool = False


def from_runs(
    runs: Iterable[CheckRun], workflows: Mapping[int, SeenWorkflow | None]
) -> list[Check]:
    """Workflows share job names, and a workflow's earlier runs on a commit stay listed."""
    newest = {(flow.id, flow.event): suite for suite, flow in sorted(workflows.items()) if flow}
    checks = []
    namesakes: Counter[str] = Counter()
    for run in sorted(runs, key=lambda run: run.id):
        app, suite = run.app.slug if run.app else "", run.check_suite.id if run.check_suite else 0
        flow = workflows.get(suite)
        if flow and newest[flow.id, flow.event] != suite:
            continue
        identity = f"{app} {flow.id if flow else ''} {run.name}"
        key = f"{identity} {flow.event if flow else suite}"
        namesakes[key] += 1
        output = (run.output.title, run.output.summary, run.output.text)
        checks.append(
            Check(
                RUN + digest(f"{key} {namesakes[key]}"),
                identity,
                _name(f"{flow.name} / {run.name}" if flow and flow.name else run.name),
                run.conclusion if run.status == "completed" else None,
                # Not its id: a rerun of one job lists the others again, under new ones.
                digest(run.completed_at or str(run.id)),
                run.html_url or "",
                shorten("\n".join(filter(None, map(visible, output))), 2000),
                job=run.id if app == ACTIONS else 0,
            )
        )
    return checks


def from_workflow_runs(runs: Iterable[WorkflowRun]) -> list[Check]:
    newest = {(run.workflow_id, run.event): run for run in sorted(runs, key=lambda run: run.id)}
    return [
        Check(
            RUN + digest(f"{run.workflow_id} {run.event}"),
            f"workflow {run.workflow_id}",
            _name(run.name or "A workflow"),
            run.conclusion if run.status == "completed" else None,
            f"{run.id}.{run.run_attempt}",
            run.html_url,
            workflow_run=run.id,
        )
        for run in newest.values()
    ]


def from_statuses(statuses: Iterable[RestStatus]) -> list[Check]:
    return [
        Check(
            STATUS + digest(each.context.lower()),
            f"status {each.context.lower()}",
            _name(each.context),
            None if each.state == "pending" else each.state,
            # Not its id: some services post the same status again without having run anything.
            digest(f"{each.state} {each.target_url} {each.description}"),
            each.target_url or "",
            visible(each.description),
        )
        for each in statuses
    ]


def advance(
    seen: Mapping[str, SeenCheck], runs: Sequence[Check] | None, statuses: Sequence[Check] | None
) -> tuple[dict[str, SeenCheck], list[Check]]:
    """The updated checks, and those that newly failed. A kind read as None is unchanged."""
    read = {RUN: runs, STATUS: statuses}
    now = {key: each for key, each in seen.items() if read[key[0]] is None}
    failed = []
    for check in (check for checks in read.values() for check in checks or ()):
        before = seen.get(check.key)
        failures = before.failures if before and check.outcome != "passed" else 0
        known = before and (before.outcome, before.attempt) == ("failed", check.attempt)
        if check.outcome == "failed" and not known:
            failures += 1
            failed.append(check)
        now[check.key] = SeenCheck(check.name, check.outcome, check.attempt, failures)
    return now, failed


def verdict(seen: Mapping[str, SeenCheck]) -> CheckOutcome:
    outcomes = {each.outcome for each in seen.values()}
    worst: tuple[CheckOutcome, ...] = ("running", "failed", "cancelled", "passed")
    return next((outcome for outcome in worst if outcome in outcomes), "running")


def tally(seen: Mapping[str, SeenCheck], *, named: bool) -> str:
    parts = []
    for outcome in ("failed", "cancelled", "running", "passed"):
        names = [each.name for each in seen.values() if each.outcome == outcome]
        shown = named and outcome in ("failed", "cancelled")
        if names:
            parts.append(
                f"{len(names)} {outcome}"
                + (f" ({shorten(', '.join(names), 100)})" if shown else "")
            )
    return ", ".join(parts)


def verdict_subject(head: str) -> str:
    """The parent subject of the event that says how a commit's checks ended."""
    return f"checks/{head}/end"


def to_events(
    before: Mapping[str, SeenCheck],
    now: Mapping[str, SeenCheck],
    failed: Sequence[tuple[Check, Evidence]],
    item: SeenItem,
    serial: int,
    *,
    partial: bool,
) -> EventChanges:
    sha, found = item.head[:7], EventChanges()
    each, ending = f"checks/{item.head}/each", verdict_subject(item.head)
    patience = LONGEST_WAIT if any(seen.failures for seen in before.values()) else 0
    for check, evidence in failed:
        key = f"check/{serial}/{check.key}/{check.attempt}"
        blank = Event(key, "", url=check.url, subject=f"{each}/{check.key}", patience=patience)
        found.events += _failure(blank, check, evidence, now[check.key].failures - 1, item)
    ended = verdict(now)
    for key, was in before.items():
        if was.failures and key in now and not now[key].failures:
            found.withdraw.append(f"{each}/{key}")
            if ended != "passed":
                text = f"{'A check' if item.foreign else was.name} now passes on {sha}"
                subject = f"{each}/{key}"
                found.events.append(
                    Event(f"check/{serial}/{key}/passed", text, subject=subject, patience=NEVER)
                )
    counts = tally(now, named=not item.foreign)
    if ended == "running":
        found.withdraw += [ending] if verdict(before) != "running" else []
    elif ended != verdict(before):
        which = "checks that can be read" if partial else "checks"
        text = f"The {which} have ended on {sha}: {counts}"
        text = f"All {which} passed on {sha} ({len(now)})" if ended == "passed" else text
        found.withdraw += [ending, each] if ended == "passed" else [ending]
        found.events.append(
            Event(
                f"checks/{serial}/{item.head}/{ended}",
                text,
                url=f"{item.url}/checks",
                subject=f"{ending}/verdict",
                patience=NEVER if ended == "failed" else LONGEST_WAIT,
            )
        )
    if ended == "failed" and now != before:
        found.hurry.append(each)
    return found


def _failure(
    blank: Event, check: Check, evidence: Evidence, reruns: int, item: SeenItem
) -> list[Event]:
    sha = item.head[:7]
    name = "A check" if item.foreign else f"Check {check.name}"
    if reruns > RERUNS_REPORTED:
        return []
    if reruns:
        last = ". This is the last failure of it that will be reported on this commit"
        text = f"{name} failed again on {sha}{last if reruns == RERUNS_REPORTED else ''}"
        return [replace(blank, text=text, subject=f"{blank.subject}/again")]
    how = "" if check.conclusion == "failure" else f" ({check.conclusion})".replace("_", " ")
    text = f"{name} failed on {sha}{how}" + (
        f". It also fails on {item.base}" if evidence.on_base else ""
    )
    body = evidence.log or check.summary
    if not item.foreign:
        return [replace(blank, text=text, body=body)]
    held = replace(
        blank,
        key=f"{blank.key}/log",
        text=f"Check {check.name} failed on {sha}",
        body=body,
        author=item.author,
        trusted=False,
        subject=f"{blank.subject}/log",
    )
    return [replace(blank, text=f"{text}. Its name and log come from a stranger's code"), held]


def _name(text: str) -> str:
    return one_line(printable(text), 120)
