"""Check runs, workflow runs and commit statuses as checks."""

from collections import Counter
from collections.abc import Iterable, Sequence

from zero_github.client.models import Annotation, CheckRun, RestStatus, WorkflowRun
from zero_github.cursor import GitHubChecks
from zero_hub.api import one_line
from zero_hub.api.forges import CheckOutcome, CheckSnapshot, digest, printable

ACTIONS = "github-actions"
RUN, STATUS = "r", "s"
"""A key starts with one of these, as the two kinds are read apart."""
_ANNOTATIONS_SHOWN = 10
_OUTCOMES: dict[str | None, CheckOutcome] = {
    "success": "passed",
    "neutral": "passed",
    "skipped": "skipped",
    "cancelled": "cancelled",
    "stale": "cancelled",
}
_INVALID = "GitHub could not start it, most likely as the workflow file is invalid"


def from_runs(runs: Iterable[CheckRun], state: GitHubChecks, where: str) -> list[CheckSnapshot]:
    """Workflows share job names, and a workflow's earlier runs on a commit stay listed.

    `where` names the repository to `gh`.
    """
    workflows = state.workflows
    newest = {(flow.id, flow.event): suite for suite, flow in sorted(workflows.items()) if flow}
    flows = {flow.check_suite_id: flow for flow in state.flows}
    checks = []
    namesakes: Counter[str] = Counter()
    jobs: dict[int, list[CheckRun]] = {}
    for run in sorted(runs, key=lambda run: run.id):
        app, suite = run.app.slug if run.app else "", run.check_suite.id if run.check_suite else 0
        jobs.setdefault(suite, []).append(run)
        flow = workflows.get(suite)
        if flow and newest[flow.id, flow.event] != suite:
            continue
        identity = f"{app} {flow.id if flow else ''} {run.name}"
        key = f"{identity} {flow.event if flow else suite}"
        namesakes[key] += 1
        summary = "\n".join(filter(None, (run.output.title, run.output.summary, run.output.text)))
        conclusion = "timed_out" if state.timeouts.get(run.id) else run.conclusion
        outcome, note = _outcome(run.status, conclusion)
        if conclusion == "neutral" and (summary or run.output.annotations_count):
            outcome = "neutral"
        checks.append(
            CheckSnapshot(
                key=RUN + digest(f"{key} {namesakes[key]}"),
                identity=identity,
                name=f"{flow.name} / {run.name}" if flow and flow.name else run.name,
                outcome=outcome,
                # Not its id: a rerun of one job lists the others again, under new ones.
                attempt=digest(run.completed_at or str(run.id)),
                context=run.name,
                note=note,
                url=run.html_url or "",
                summary=summary,
                findings=run.output.annotations_count,
                rerun=_rerun(flows[suite], where) if suite in flows else "",
                # Actions ends a job that runs too long. Nothing ends another app's.
                may_stall=app != ACTIONS or run.status != "in_progress",
                ref=f"{'job' if app == ACTIONS else 'check'} {run.id}",
            )
        )
    for run_of_workflow in _newest(state.flows):
        listed = jobs.get(run_of_workflow.check_suite_id, [])
        if _is_unaccounted_for(run_of_workflow, listed):
            checks.append(_from_workflow_run(run_of_workflow, where, jobless=not listed))
    return checks


def from_workflow_runs(runs: Iterable[WorkflowRun], where: str) -> list[CheckSnapshot]:
    """For a token that may not read check runs."""
    return [_from_workflow_run(run, where, jobless=False) for run in _newest(runs)]


def from_statuses(statuses: Iterable[RestStatus]) -> list[CheckSnapshot]:
    checks = []
    for each in statuses:
        outcome, note = _outcome(
            "in_progress" if each.state == "pending" else "completed", each.state
        )
        checks.append(
            CheckSnapshot(
                key=STATUS + digest(each.context.lower()),
                identity=f"status {each.context.lower()}",
                name=each.context,
                outcome=outcome,
                # Not its id: some services post the same status again without having run anything.
                attempt=digest(f"{each.state} {each.target_url} {each.description}"),
                context=each.context,
                note=note,
                url=each.target_url or "",
                summary=each.description or "",
                may_stall=True,
            )
        )
    return checks


def tell_of_timeout(annotations: Iterable[Annotation]) -> bool:
    """A job that times out concludes `cancelled`, and only an annotation says why."""
    return any("exceeded the maximum execution time" in (a.message or "") for a in annotations)


def annotation_lines(annotations: Sequence[Annotation]) -> list[str]:
    """The gravest first. Actions puts those that are about no file on `.github`."""
    lines = []
    for each in sorted(annotations, key=lambda each: each.annotation_level != "failure"):
        place = "" if each.path == ".github" else f"{each.path}:{each.start_line}: "
        words = ": ".join(filter(None, (each.title, each.message)))
        lines.append(one_line(printable(place + words), 400))
    more = [f"… and {len(lines) - _ANNOTATIONS_SHOWN} more"] if lines[_ANNOTATIONS_SHOWN:] else []
    return lines[:_ANNOTATIONS_SHOWN] + more


def _outcome(status: str | None, conclusion: str | None) -> tuple[CheckOutcome, str]:
    if status == "waiting":
        return "waiting", "a deployment awaits approval"
    if status != "completed" or conclusion is None:
        return "running", "" if status in ("in_progress", "completed") else "queued"
    if conclusion in _OUTCOMES:
        return _OUTCOMES[conclusion], ""
    return "failed", "" if conclusion == "failure" else conclusion.replace("_", " ")


def _newest(runs: Iterable[WorkflowRun]) -> Iterable[WorkflowRun]:
    return {(r.workflow_id, r.event): r for r in sorted(runs, key=lambda r: r.id)}.values()


def _is_unaccounted_for(run: WorkflowRun, jobs: Sequence[CheckRun]) -> bool:
    """Whether its jobs do not show how it stands, as when they are still to be listed."""
    if run.status != "completed":
        return all(job.status == "completed" for job in jobs)
    return not jobs and run.conclusion not in ("success", "neutral")


def _from_workflow_run(run: WorkflowRun, where: str, *, jobless: bool) -> CheckSnapshot:
    outcome, note = _outcome(run.status, run.conclusion)
    if "action_required" in (run.status, run.conclusion):
        outcome, note = "waiting", "a maintainer must approve the run"
    elif run.conclusion == "startup_failure" or (jobless and run.conclusion == "failure"):
        note = _INVALID
    elif jobless and outcome == "running":
        note = "queued, with no jobs yet"
    return CheckSnapshot(
        key=RUN + digest(f"{run.workflow_id} {run.event}"),
        identity=f"workflow {run.workflow_id}",
        name=run.name or "A workflow",
        outcome=outcome,
        attempt=f"{run.id}.{run.run_attempt}",
        note=note,
        url=run.html_url,
        summary=f"The file is {run.path}. The run's page has the error."
        if note == _INVALID
        else "",
        rerun="" if note == _INVALID else _rerun(run, where),
        may_stall=jobless or run.status != "in_progress",
        ref="" if jobless else f"run {run.id}",
    )


def _rerun(run: WorkflowRun, where: str) -> str:
    return f"gh run rerun {run.id} --failed -R {where}"
