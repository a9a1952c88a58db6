"""Reads a commit's check runs, workflow runs and statuses, and the evidence for each failure."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from urllib.parse import quote

from zero_github.client import models
from zero_github.client.api import GitHubApi
from zero_github.cursor import GitHubChecks, SeenWorkflow
from zero_github.poll.logs import read_job_log
from zero_github.settings import DOT_COM
from zero_github.snapshots import checks as snapshots
from zero_github.snapshots.checks import ACTIONS, RUN, STATUS
from zero_hub.api import ZeroError
from zero_hub.api.forges import ApiRefusal, CheckEvidence, CheckSnapshot, gather_evidence

_EXPLAINED_IN_A_READ = 10


@dataclass(frozen=True)
class CheckReader:
    """Each list is None if it has not changed, and updates `state` only once it is read whole."""

    api: GitHubApi
    repo: str
    denied: bool = False
    """Whether check runs are known to be refused. Each refusal is charged."""

    async def runs(
        self, ref: str, state: GitHubChecks, *, retry: bool = False, light: bool = False
    ) -> list[CheckSnapshot] | None:
        """`retry` asks again for what was refused. `light` takes unchanged jobs for no change."""
        where = self.repo if self.api.host == DOT_COM else f"{self.api.host}/{self.repo}"
        path = f"/repos/{self.repo}/commits/{quote(ref)}/check-runs"
        listing = None
        if retry or not state.denied:
            try:
                listing = await self.api.whole(path, models.CheckRuns, state.pages.get("runs", ()))
            except ApiRefusal as refusal:
                if refusal.status != 403:
                    raise
        if listing and light and not listing.changed:
            return None
        sha = (
            ref if ref == state.sha or not (listing and listing.sent) else listing.sent[0].head_sha
        )
        known = state.pages.get("workflows", ()) if state.denied == (listing is None) else ()
        flows = None
        # With no jobs to name its commit, a branch's workflow runs cannot be asked for.
        if sha == state.sha or sha != ref:
            try:
                asked = f"/repos/{self.repo}/actions/runs?head_sha={quote(sha)}"
                flows = await self.api.whole(asked, models.WorkflowRuns, known)
            except ApiRefusal as refusal:
                if refusal.status not in (403, 404):
                    raise
        changed = flows is not None and flows.changed
        if listing and changed and not listing.changed:
            listing = await self.api.pages(path, models.CheckRuns)
        if listing:
            await self._learn_timeouts(listing.sent, state)
        if flows and changed:
            state.flows, state.pages["workflows"] = flows.sent, flows.pages
        state.denied = listing is None
        if listing is None:  # A fine-grained token may not read check runs, and may read Actions.
            state.pages.pop("runs", None)
            return snapshots.from_workflow_runs(state.flows, where) if changed else None
        state.pages["runs"] = listing.pages
        _learn_workflows(listing.sent, state)
        return snapshots.from_runs(listing.sent, state, where) if listing.changed else None

    async def statuses(self, ref: str, state: GitHubChecks) -> list[CheckSnapshot] | None:
        path = f"/repos/{self.repo}/commits/{quote(ref)}/status"
        try:
            known = state.pages.get("statuses", ())
            listing = await self.api.whole(path, models.CombinedStatus, known)
        except ApiRefusal as refusal:
            if refusal.status == 404:  # The commit exists, so this server has no statuses at all.
                return None
            raise
        state.pages["statuses"] = listing.pages
        return snapshots.from_statuses(listing.sent) if listing.changed else None

    async def changed(self, ref: str, state: GitHubChecks) -> dict[str, list[CheckSnapshot] | None]:
        """Both lists. The ETags move only if both were read."""
        pages = dict(state.pages)
        try:
            return {RUN: await self.runs(ref, state), STATUS: await self.statuses(ref, state)}
        except BaseException:
            state.pages = pages
            raise

    async def every(self, ref: str, *, branch: bool = False) -> list[CheckSnapshot]:
        lists = await self.changed(ref, GitHubChecks("" if branch else ref, denied=self.denied))
        return [check for checks in lists.values() for check in checks or ()]

    async def evidence(
        self, checks: Sequence[CheckSnapshot], base: str = "", head: str = ""
    ) -> dict[str, CheckEvidence]:
        """By check key. What cannot be read in time is left out."""
        if not base:
            return await gather_evidence(checks, self._explain)
        shared = replace(self, api=self.api.remembering())
        now = partial(shared.every, base, branch=True)
        then = partial(shared._of_base_then, base, head)
        return await gather_evidence(checks, self._explain, now, then)

    async def _explain(self, check: CheckSnapshot) -> CheckEvidence:
        log, remarks = "", list[str]()
        with contextlib.suppress(ZeroError):  # Logs need a token.
            if check.outcome == "failed" and self.api.token and (job := await self._job(check)):
                log = await read_job_log(self.api, self.repo, job)
        # A failed job's annotations repeat its log, unless it was stopped from outside.
        if check.findings and (check.note or not log):
            with contextlib.suppress(ZeroError):
                found = await self._annotations(int(check.ref.split()[1]))
                remarks = snapshots.annotation_lines(found)
        return CheckEvidence(log, findings="\n".join(remarks))

    async def _of_base_then(self, base: str, head: str) -> list[CheckSnapshot]:
        """Checks run on a merge with the base as it was, which may have been mended since."""
        path = f"/repos/{self.repo}/commits"
        tip = f"{path}?sha={quote(base)}&per_page=1"
        made = _committed_at(await self.api.get(f"{path}/{head}", models.RestCommit))
        moved = [_committed_at(each) for each in await self.api.get(tip, list[models.RestCommit])]
        if not (made and any(at and at > made for at in moved)):
            return []  # The base has not moved since, and its checks have just been read.
        then = await self.api.get(f"{tip}&until={made:%Y-%m-%dT%H:%M:%SZ}", list[models.RestCommit])
        return await self.every(then[0].sha) if then else []

    async def _job(self, check: CheckSnapshot) -> int:
        kind, _, number = check.ref.partition(" ")
        if kind != "run":
            return int(number) if kind == "job" else 0
        path = f"/repos/{self.repo}/actions/runs/{number}/jobs"
        jobs = (await self.api.pages(path, models.JobList)).sent
        return next((job.id for job in jobs if job.conclusion == "failure"), 0)

    async def _annotations(self, run: int) -> list[models.Annotation]:
        path = f"/repos/{self.repo}/check-runs/{run}/annotations?per_page=100"
        return await self.api.get(path, list[models.Annotation])

    async def _learn_timeouts(self, runs: Sequence[models.CheckRun], state: GitHubChecks) -> None:
        """One failure can cancel a whole matrix, so only the first jobs to end are asked about."""
        cancelled = [r for r in runs if r.conclusion == "cancelled" and r.output.annotations_count]
        new = [run for run in cancelled if run.id not in state.timeouts]
        new.sort(key=lambda run: run.completed_at or "")
        for run in new[:_EXPLAINED_IN_A_READ]:
            with contextlib.suppress(ApiRefusal):
                state.timeouts[run.id] = snapshots.tell_of_timeout(await self._annotations(run.id))
        state.timeouts = dict.fromkeys((run.id for run in new), False) | state.timeouts


def _committed_at(commit: models.RestCommit) -> datetime | None:
    signed = commit.commit.committer
    return signed.date if signed else None


def _learn_workflows(runs: Sequence[models.CheckRun], state: GitHubChecks) -> None:
    """What is known of a suite never changes, or its checks would get new keys."""
    suites = [r.check_suite.id for r in runs if r.check_suite and r.app and r.app.slug == ACTIONS]
    listed = {
        run.check_suite_id: SeenWorkflow(run.workflow_id, run.event, run.name or "")
        for run in state.flows
    }
    state.workflows = dict.fromkeys(suites) | listed | state.workflows
