"""Reads the commits beside the head: the base branch's, and after a merge, the merge commit."""

import contextlib
import time
from urllib.parse import quote

from zero_github.client.models import RestCommit
from zero_github.cursor import GitHubChecks, GitHubCursor
from zero_github.poll.checks import CheckReader
from zero_github.snapshots.item import commit_snapshot
from zero_hub.api import forges
from zero_hub.api.forges import ApiRefusal, CheckSnapshot, EventChanges, PullDetails

_PAGE_SIZE = 100
_MOST_PAGES = 10


async def read_base(reader: CheckReader, cursor: GitHubCursor) -> EventChanges:
    """The ETags alone are kept, as the branch names another commit with each push."""
    state = GitHubChecks(pages=dict(cursor.base_pages), denied=reader.denied)
    changed = any((await reader.changed(cursor.item.base, state)).values())
    found = await reader.every(cursor.item.base, branch=True) if changed else []
    cursor.base_pages = state.pages
    return forges.base_recovered(cursor, found)


async def read_merge_commit(reader: CheckReader, cursor: GitHubCursor, sha: str) -> EventChanges:
    if cursor.checks.sha != sha:
        cursor.checks = GitHubChecks(sha, denied=cursor.checks.denied)
    state, pages = cursor.checks, dict(cursor.checks.pages)
    lists = await reader.changed(sha, state)
    read_pages, state.pages = state.pages, pages
    broken: list[CheckSnapshot] = []
    if failed := [c for c in forges.checks_to_explain(state.seen, lists) if c.outcome == "failed"]:
        parent: list[CheckSnapshot] = []
        with contextlib.suppress(ApiRefusal):
            commit = await reader.api.get(f"/repos/{reader.repo}/commits/{sha}", RestCommit)
            parent = await reader.every(commit.parents[0].sha) if commit.parents else []
        broken = forges.broken_by_merge(failed, await reader.every(cursor.item.head), parent)
    evidence = await reader.evidence(broken)
    state.pages = read_pages
    return forges.update_merge_commit(cursor, lists, broken, evidence)


async def read_reverts(
    reader: CheckReader, cursor: GitHubCursor, pull: PullDetails
) -> EventChanges:
    """The base branch's commits, newest first, back to those that the last look saw."""
    since = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(pull.merged_at))
    path = f"/repos/{reader.repo}/commits?sha={quote(cursor.item.base)}&since={since}"
    path += f"&per_page={_PAGE_SIZE}"
    response = await reader.api.rest(path, cursor.base_etag)
    if response.status == 304:
        return EventChanges()
    commits = reader.api.decode(response, list[RestCommit])
    for page in range(1, _MOST_PAGES):
        if len(commits) < page * _PAGE_SIZE or any(c.sha == cursor.base_tip for c in commits):
            break
        commits += await reader.api.get(f"{path}&page={page + 1}", list[RestCommit])
    cursor.base_etag = response.headers.get("etag", "")
    cursor.base_tip = commits[0].sha if commits else ""
    return forges.revert_events(cursor, map(commit_snapshot, commits))
