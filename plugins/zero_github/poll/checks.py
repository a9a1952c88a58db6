"""Reads a commit's check runs and statuses, and the evidence for each failure."""

import asyncio
import contextlib
from urllib.parse import quote

from zero_github.client.api import ApiRefusal, GitHubApi
from zero_github.client.models import CheckRun, CheckRuns, CombinedStatus, JobList, WorkflowRuns
from zero_github.cursor import SeenChecks, SeenWorkflow
from zero_github.events import check_events
from zero_github.events.check_events import Check, Evidence, from_runs
from zero_github.poll.logs import read_job_log
from zero_hub.api import ZeroError
from zero_hub.api.forges import SeenItem

_LOGS_IN_A_READ = 10
_EVIDENCE_SECONDS = 20


async def read_runs(
    api: GitHubApi, repo: str, ref: str, state: SeenChecks, *, retry: bool
) -> list[Check] | None:
    """None if nothing has changed. `state` is updated only once all has been read."""
    if retry or not state.denied:
        path = f"/repos/{repo}/commits/{quote(ref)}/check-runs"
        try:
            listing = await api.whole(path, CheckRuns, state.pages.get("runs", ()))
        except ApiRefusal as refusal:
            if refusal.status != 403:
                raise
            state.pages.pop("runs", None)
            state.denied = True
        else:
            await _learn_workflows(api, repo, listing.sent, state)
            state.pages.pop("workflows", None)
            state.pages["runs"], state.denied = listing.pages, False
            return from_runs(listing.sent, state.workflows) if listing.changed else None
    # A fine-grained token may not read check runs, and may well read Actions.
    try:
        path = f"/repos/{repo}/actions/runs?head_sha={quote(ref)}"
        flows = await api.whole(path, WorkflowRuns, state.pages.get("workflows", ()))
    except ApiRefusal:
        return None
    state.pages["workflows"] = flows.pages
    return check_events.from_workflow_runs(flows.sent) if flows.changed else None


async def read_statuses(
    api: GitHubApi, repo: str, ref: str, state: SeenChecks
) -> list[Check] | None:
    path = f"/repos/{repo}/commits/{quote(ref)}/status"
    try:
        listing = await api.whole(path, CombinedStatus, state.pages.get("statuses", ()))
    except ApiRefusal as refusal:
        if refusal.status == 404:  # a server with no statuses at all: the commit is known to exist
            return None
        raise
    state.pages["statuses"] = listing.pages
    return check_events.from_statuses(listing.sent) if listing.changed else None


async def gather_evidence(
    api: GitHubApi, item: SeenItem, failed: list[Check]
) -> dict[str, Evidence]:
    """Logs and base-branch results by check key. What cannot be read in time is left out."""
    logs: dict[str, str] = {}
    on_base: set[str] = set()

    async def read_log(check: Check) -> None:
        with contextlib.suppress(ZeroError):
            if job := check.job or await _failed_job(api, item.repo, check.workflow_run):
                logs[check.key] = await read_job_log(api, item.repo, job)

    async def read_base() -> None:
        with contextlib.suppress(ZeroError):
            found: list[Check] = []
            if any(check.key[0] == check_events.STATUS for check in failed):
                found += await read_statuses(api, item.repo, item.base, SeenChecks()) or ()
            if any(check.key[0] == check_events.RUN and not check.workflow_run for check in failed):
                found += await read_runs(api, item.repo, item.base, SeenChecks(), retry=True) or ()
            on_base.update(check.identity for check in found if check.outcome == "failed")

    wanted = failed[:_LOGS_IN_A_READ] if api.token else []  # logs always need a token
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(_EVIDENCE_SECONDS):
            await asyncio.gather(read_base(), *map(read_log, wanted))
    return {c.key: Evidence(logs.get(c.key, ""), c.identity in on_base) for c in failed}


async def _learn_workflows(
    api: GitHubApi, repo: str, runs: list[CheckRun], state: SeenChecks
) -> None:
    suites = {
        run.check_suite.id
        for run in runs
        if run.check_suite and run.app and run.app.slug == check_events.ACTIONS
    }
    if suites <= state.workflows.keys():
        return
    known: dict[int, SeenWorkflow] = {}
    with contextlib.suppress(ApiRefusal):
        path = f"/repos/{repo}/actions/runs?head_sha={quote(runs[0].head_sha)}"
        for run in (await api.pages(path, WorkflowRuns)).sent:
            known[run.check_suite_id] = SeenWorkflow(run.workflow_id, run.event, run.name or "")
    # What is known of a suite never changes, or its checks would get new keys.
    state.workflows = {suite: known.get(suite) for suite in suites} | state.workflows


async def _failed_job(api: GitHubApi, repo: str, run: int) -> int:
    if not run:
        return 0
    jobs = (await api.pages(f"/repos/{repo}/actions/runs/{run}/jobs", JobList)).sent
    return next((job.id for job in jobs if job.conclusion == "failure"), 0)
