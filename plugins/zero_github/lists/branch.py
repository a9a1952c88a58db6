"""One read of a branch's checks."""

from collections.abc import Sequence
from urllib.parse import quote

import msgspec
from msgspec import Struct

from zero_github.client.api import GitHubApi
from zero_github.client.models import RestParent
from zero_github.cursor import GitHubChecks
from zero_github.poll.checks import CheckReader
from zero_hub.api import Batch
from zero_hub.api.forges import BranchHealth, BranchTarget, CheckSnapshot, dump

_ABOUT_THE_CODE = ("push", "schedule", "workflow_dispatch", "merge_group", "pull_request")
"""Runs for other events, such as a stranger's comment, are also listed on the default branch."""


class WatchedCommit(Struct):
    number: int
    checks: GitHubChecks
    ended: bool = False


class BranchCursor(Struct, omit_defaults=True):
    health: BranchHealth = msgspec.field(default_factory=BranchHealth)
    etag: str = ""
    commits: list[WatchedCommit] = []
    """Oldest first. The last is the head."""


class GitRef(Struct):
    object: RestParent


async def read_branch(
    api: GitHubApi, target: BranchTarget, stored: str | None, now: float
) -> Batch:
    cursor = msgspec.json.decode(stored, type=BranchCursor) if stored else BranchCursor()
    await _read_head(api, target, cursor)
    health, head = cursor.health, cursor.commits[-1]
    failed_before, failures = health.failing, list[tuple[str, CheckSnapshot]]()
    for commit in cursor.commits:
        reader, state = CheckReader(api, target.repo, commit.checks.denied), commit.checks
        unread = not state.pages
        lists = await reader.changed(state.sha, state)
        if any(each is not None for each in lists.values()):
            checks = [check for each in lists.values() for check in each or ()]
            if None in lists.values() and not unread:
                checks = await reader.every(state.sha)
            checks = _about_the_code(checks, state)
            failures += [(state.sha, each) for each in health.note(commit.number, checks, now)]
            commit.ended = bool(checks) and all(each.outcome != "running" for each in checks)
    cursor.commits = [c for c in cursor.commits if c is head or not c.ended][-health.MOST_COMMITS :]
    new = [check for _, check in failures if check.name not in failed_before]
    evidence = await CheckReader(api, target.repo, head.checks.denied).evidence(new)
    url = f"https://{target.host}/{target.repo}/commits/{quote(target.branch)}"
    events = health.events(target.topic, url, failures, evidence, failed_before)
    commits = [commit.checks.sha for commit in cursor.commits]
    return health.batch(target, events, dump(cursor), commits, first=not stored)


async def _read_head(api: GitHubApi, target: BranchTarget, cursor: BranchCursor) -> None:
    path = f"/repos/{target.repo}/git/ref/heads/{quote(target.branch)}"
    response = await api.rest(path, cursor.etag)
    if response.status == 304:
        return
    cursor.etag, sha = response.headers.get("etag", ""), api.decode(response, GitRef).object.sha
    last = cursor.commits[-1] if cursor.commits else WatchedCommit(0, GitHubChecks())
    if last.checks.sha != sha:
        checks = GitHubChecks(sha, denied=last.checks.denied)
        cursor.commits.append(WatchedCommit(last.number + 1, checks))


def _about_the_code(checks: Sequence[CheckSnapshot], state: GitHubChecks) -> list[CheckSnapshot]:
    """The second word of an Actions check's identity is its workflow's id."""
    others = {str(run.workflow_id) for run in state.flows}
    others -= {str(run.workflow_id) for run in state.flows if run.event in _ABOUT_THE_CODE}
    return [check for check in checks if check.identity.split(" ")[1] not in others]
