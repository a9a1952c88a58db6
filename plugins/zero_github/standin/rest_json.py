"""The stand-in's objects as REST JSON. They hold a part of GitHub's fields, and no others."""

import time
import zlib
from typing import Any

from zero_github.standin import state

Json = dict[str, Any]


def moment(at: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(at))


def node_id(item: state.FakeIssue) -> str:
    return f"{'PR' if isinstance(item, state.FakePull) else 'I'}_{item.id}"


def user(login: str | None) -> Json | None:
    return {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"} if login else None


def repository(repo: state.FakeRepo) -> Json:
    return {
        "id": repo.id,
        "full_name": repo.name,
        "private": repo.private,
        "clone_url": f"https://{repo.world.host}/{repo.name}.git",
        "stargazers_count": repo.stars,
    }


def issue(item: state.FakeIssue) -> Json:
    return {
        **_authored(item.repo, item.author or "ghost", item.body),
        "id": item.id,
        "node_id": node_id(item),
        "number": item.number,
        "html_url": item.url,
        "state": item.state,
        "title": item.title,
        "created_at": moment(item.created),
        "updated_at": moment(item.updated),
        "comments": len(item.comments),
        "labels": [{"name": name} for name in item.labels],
        "assignees": [user(login) for login in item.assignees],
    }


def pull(item: state.FakePull) -> Json:
    home = repository(item.repo)
    name = f"{item.author}/fork"
    fork = {**home, "full_name": name, "clone_url": f"https://{item.repo.world.host}/{name}.git"}
    return {
        **issue(item),
        "head": {"ref": item.branch, "sha": item.head, "repo": fork if item.fork else home},
        "base": {"ref": item.base, "sha": item.repo.main, "repo": home},
        "draft": item.draft,
        "merged": item.merged_by is not None,
        "merged_at": item.merged_at and moment(item.merged_at),
        "merged_by": user(item.merged_by),
        "closed_at": moment(item.merged_at or item.updated) if item.state == "closed" else None,
        "merge_commit_sha": item.merge_commit,
        "mergeable": item.mergeable,
        "mergeable_state": item.merge_state,
        "auto_merge": {"merge_method": "squash"} if item.auto_merge else None,
        "maintainer_can_modify": item.maintainer_can_modify,
        "requested_reviewers": [user(login) for login in item.requested],
        "additions": item.additions,
        "deletions": item.deletions,
        "review_comments": sum(1 for c in item.inline if c.review and c.review.at is not None),
    }


def comment(item: state.FakeIssue, said: state.FakeComment) -> Json:
    shape = {
        **_authored(item.repo, said.author, said.body),
        "id": said.id,
        "html_url": item.link(said),
        "created_at": moment(said.created),
        "updated_at": moment(said.updated),
    }
    if said.review is None:
        return shape
    lines = range(said.start or said.line, said.line + 1)
    sign = "-" if said.side == "LEFT" else "+"
    hunk = [f"@@ -{lines[0]},0 +{lines[0]},{len(lines)} @@"]
    hunk += [sign + (said.code or f"line {n} of {said.path}") for n in lines]
    return {
        **shape,
        "pull_request_review_id": said.review.id,
        "path": said.path,
        # GitHub sends null here, which its own description does not allow.
        **({} if said.outdated else {"line": said.line}),
        "start_line": None if said.outdated else said.start,
        "original_start_line": said.start,
        "original_commit_id": said.review.commit,
        "side": said.side,
        "subject_type": "file" if said.whole_file else "line",
        "original_line": said.line,
        "diff_hunk": "\n".join(hunk),
        **({"in_reply_to_id": said.root} if said.root else {}),
    }


def review(item: state.FakePull, said: state.FakeReview) -> Json:
    return {
        **_authored(item.repo, said.author, said.body),
        "id": said.id,
        "html_url": item.link(said),
        "state": said.state,
        "commit_id": said.commit,
        **({"submitted_at": moment(said.at)} if said.at else {}),
    }


def check_run(repo: state.FakeRepo, run: state.FakeRun) -> Json:
    return {
        **job(run),
        "head_sha": run.sha,
        "completed_at": moment(run.at) if run.conclusion else None,
        "html_url": f"{_run_url(repo, run.suite)}/job/{run.id}",
        "output": {
            "title": None,
            "summary": run.summary or None,
            "text": None,
            "annotations_count": len(run.annotations),
        },
        "app": {"slug": run.suite.app},
        "check_suite": {"id": run.suite.id},
    }


def job(run: state.FakeRun) -> Json:
    status = "completed" if run.conclusion else run.status
    return {"id": run.id, "name": run.name, "status": status, "conclusion": run.conclusion}


def workflow_run(repo: state.FakeRepo, suite: state.FakeSuite) -> Json:
    ends = {run.conclusion for run in repo.runs if run.suite == suite}
    worst = next((end for end in (None, "failure", "cancelled") if end in ends), "success")
    status, conclusion = suite.state or ("completed" if worst else "in_progress", worst)
    return {
        "id": suite.id,
        "name": suite.workflow,
        "workflow_id": zlib.crc32(suite.workflow.encode()) >> 1,
        "check_suite_id": suite.id,
        "event": "pull_request",
        "path": f".github/workflows/{suite.workflow.lower()}.yml",
        "status": status,
        "conclusion": conclusion,
        "html_url": _run_url(repo, suite),
    }


def _authored(repo: state.FakeRepo, login: str | None, body: str) -> Json:
    association = "MEMBER" if login in repo.members else "NONE"
    return {"user": user(login), "author_association": association, "body": body}


def _run_url(repo: state.FakeRepo, suite: state.FakeSuite) -> str:
    return f"https://{repo.world.host}/{repo.name}/actions/runs/{suite.id}"
