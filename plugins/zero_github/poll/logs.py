"""Fetches the log of a failed Actions job, and cuts it down to the cause."""

import asyncio
import contextlib
from datetime import datetime

from msgspec import Struct

from zero_github.client.api import GitHubApi
from zero_github.settings import DOT_COM
from zero_hub.api import ZeroError
from zero_hub.api.forges import FailedStep

_STEPS_SECONDS = 3


class _JobStep(Struct):
    name: str
    conclusion: str | None = None
    started_at: datetime | None = None
    completed_at: datetime | None = None


class _JobSteps(Struct):
    steps: list[_JobStep] = []


async def read_job_log(api: GitHubApi, repo: str, job: int) -> str:
    """The excerpt, and a command that prints the whole log. Empty if the job has no log."""
    path = f"/repos/{repo}/actions/jobs/{job}"
    # `gh run view --log` refuses until the job's whole run has ended.
    where = "" if api.host == DOT_COM else f" --hostname {api.host}"
    whole = f"gh api{where} {path[1:]}/logs"
    return await api.read_log(f"{path}/logs", whole, await _failed_step(api, path))


async def _failed_step(api: GitHubApi, path: str) -> FailedStep | None:
    """A step with `continue-on-error` concludes `success`, and one that timed out `cancelled`."""
    with contextlib.suppress(TimeoutError, ZeroError):
        async with asyncio.timeout(_STEPS_SECONDS):
            for step in (await api.get(path, _JobSteps)).steps:
                if step.conclusion in ("failure", "cancelled", "timed_out"):
                    return FailedStep(step.name, step.started_at, step.completed_at)
    return None
