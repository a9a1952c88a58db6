"""Reads a pipeline's jobs, those of the pipelines that it triggers, and commit statuses."""

from functools import partial

from zero_gitlab.client import GitLabClient, project_path
from zero_gitlab.items import GitLabSnapshot
from zero_gitlab.models import GitLabCommit, GitLabJob, GitLabPipeline
from zero_hub.api import forges
from zero_hub.api.forges import CheckOutcome, CheckSnapshot

_OUTCOMES: dict[str, CheckOutcome] = {
    "success": "passed",
    "failed": "failed",
    "canceled": "cancelled",
    "skipped": "skipped",
    "manual": "waiting",
}
_IF_OPTIONAL: dict[CheckOutcome, CheckOutcome] = {
    "failed": "neutral",
    "cancelled": "skipped",
    "waiting": "skipped",
}
_DEEPEST = 3
_PARENTS_SECONDS = 86400


async def head_pipeline(api: GitLabClient, item: GitLabSnapshot) -> GitLabPipeline | None:
    """After a push, `head_pipeline` is the old head's until the new one has a pipeline."""
    pipeline = item.raw.head_pipeline
    if pipeline and pipeline.is_train:  # Its failures are the train's, and not the head's.
        path = f"{project_path(item.repo)}/merge_requests/{item.number}/pipelines"
        listed = await api.get(path, list[GitLabPipeline])
        pipeline = next((each for each in listed if not each.is_train), None)
    if not pipeline or pipeline.sha == item.head:
        return pipeline
    if pipeline.ref != f"refs/merge-requests/{item.number}/merge":
        return None
    # One on merged results runs on a commit that GitLab made from the head and the base.
    path = f"{project_path(item.repo)}/repository/commits/{pipeline.sha}"
    commit = await api.keep(path, _PARENTS_SECONDS, partial(api.get, path, GitLabCommit))
    return pipeline if item.head in (commit.parent_ids or ()) else None


async def commit_pipeline(api: GitLabClient, repo: str, sha: str) -> GitLabPipeline | None:
    """A commit may also have pipelines for a tag, a schedule or a branch that starts from it.

    Schedules add to them without end, so only the earliest are read.
    """
    path = f"{project_path(repo)}/pipelines?sha={sha}&sort=asc&per_page=100"
    found = await api.get(path, list[GitLabPipeline])
    main = (await api.project(repo)).default_branch if len(found) > 1 else ""
    return max(found, key=lambda p: (p.source != "schedule", p.ref == main, p.id), default=None)


async def pipeline_checks(api: GitLabClient, pipeline: GitLabPipeline) -> list[CheckSnapshot]:
    checks, ids = await _jobs(api, pipeline, ())
    root = project_path(pipeline.project_id)
    path = f"{root}/repository/commits/{pipeline.sha}/statuses?pipeline_id={pipeline.id}"
    # That list has the jobs too, among them any that was retried a moment ago.
    names = {each.name for each in checks}
    checks += [
        _check("s", each, pipeline, ())
        for each in await _listed(api, path)
        if each.id not in ids and each.name not in names and each.pipeline_id in (None, pipeline.id)
    ]
    return checks + _unexplained(pipeline, checks, "pipeline")


async def _jobs(
    api: GitLabClient, pipeline: GitLabPipeline, parents: tuple[str, ...]
) -> tuple[list[CheckSnapshot], set[int]]:
    """The checks, and the ids of the pipeline's own jobs and bridges."""
    path = f"{project_path(pipeline.project_id)}/pipelines/{pipeline.id}"
    jobs, bridges = await _listed(api, f"{path}/jobs"), await _listed(api, f"{path}/bridges")
    checks = [_check("j", each, pipeline, parents) for each in reversed(jobs)]
    for bridge in bridges:
        own, child, below = _check("b", bridge, pipeline, parents), bridge.downstream_pipeline, []
        if child and len(parents) < _DEEPEST and not bridge.allow_failure:
            below = (await _jobs(api, child, (*parents, bridge.name)))[0]
            below += _unexplained(child, below, own.name)
        told = below and own.outcome in ("passed", *(each.outcome for each in below))
        checks += below if told else [*below, own]
    return checks, {each.id for each in (*jobs, *bridges)}


async def _listed(api: GitLabClient, path: str) -> list[GitLabJob]:
    """A private fork's pipeline, or another project's, may show no more than its status."""
    with forges.if_visible():
        return await api.get_all(path, GitLabJob)
    return []


def _check(
    letter: str, job: GitLabJob, pipeline: GitLabPipeline, parents: tuple[str, ...]
) -> CheckSnapshot:
    name, outcome = " / ".join([*parents, job.name]), _OUTCOMES.get(job.status, "running")
    note = (job.failure_reason or "").removeprefix("script_failure").replace("_", " ")
    if job.status == "created" and pipeline.status == "manual":
        outcome, note = "waiting", "after a manual job"
    elif job.status == "manual":
        note = "someone must start it"
    if job.allow_failure:
        outcome = _IF_OPTIONAL.get(outcome, outcome)
    root = f"projects/{pipeline.project_id}"
    return CheckSnapshot(
        key=f"{letter}/{name}",
        identity=name,
        name=name,
        context=name,
        outcome=outcome,
        attempt=str(job.id),
        note=note,
        url=job.web_url or job.target_url or pipeline.web_url,
        summary="It failed, and is allowed to." if outcome == "neutral" else job.description or "",
        rerun="" if letter == "s" else f"glab api -X POST {root}/pipelines/{pipeline.id}/retry",
        may_stall=letter != "j" or job.status != "running",
        ref=f"{root}/jobs/{job.id}/trace" if letter == "j" else "",
    )


def _unexplained(
    pipeline: GitLabPipeline, checks: list[CheckSnapshot], name: str
) -> list[CheckSnapshot]:
    """A pipeline that is not green counts as a check if no job shows why, as with bad YAML."""
    outcome = _OUTCOMES.get(pipeline.status, "running")
    if checks and outcome in ("passed", "skipped", *(each.outcome for each in checks)):
        return []
    if any(each.outcome == "running" for each in checks):  # A job has been retried since.
        return []
    return [
        CheckSnapshot(
            key=f"p/{name}",
            identity=name,
            name=name,
            outcome=outcome,
            attempt=str(pipeline.id),
            url=pipeline.web_url,
            summary=pipeline.yaml_errors or "",
            may_stall=True,
        )
    ]
