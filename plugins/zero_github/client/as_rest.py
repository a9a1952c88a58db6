"""The preload query's answer in the shapes of REST, so that one reader serves both. It is pure."""

from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]
_GOOD = ("SUCCESS", "SKIPPED")


def answers(root: str, number: int, probe: Any, merge: Any, whole: Any) -> Json:
    """By path. A list that did not come whole is left out."""
    found: Json = {}
    threads = whole["reviewThreads"]
    inline = [comment for thread in threads["nodes"] for comment in _inline(thread)]
    # Naming a team takes the `read:org` scope in GraphQL, and none in REST.
    if all(each["requestedReviewer"] for each in whole["reviewRequests"]["nodes"]):
        found[f"{root}/pulls/{number}"] = _pull(probe, merge, whole, len(inline))
    if _is_whole(whole["comments"]):
        found[f"{root}/issues/{number}/comments"] = list(map(_comment, whole["comments"]["nodes"]))
    if _is_whole(whole["reviews"]):
        found[f"{root}/pulls/{number}/reviews"] = list(map(_review, whole["reviews"]["nodes"]))
    if _is_whole(threads) and all(_is_whole(each["comments"]) for each in threads["nodes"]):
        found[f"{root}/pulls/{number}/comments"] = sorted(inline, key=lambda each: each["id"])
    return found | _checks(root, probe, whole)


def _is_whole(connection: Any) -> bool:
    return bool(connection["totalCount"] == len(connection["nodes"]))


def _authored(node: Any) -> Json:
    """GraphQL names an app without its `[bot]`."""
    user = None
    if author := node["author"]:
        login = f"{author['login']}[bot]" if author["__typename"] == "Bot" else author["login"]
        user = {"login": login, "type": author["__typename"]}
    said = {"body": node["body"], "html_url": node["url"]}
    return {"user": user, "author_association": node["authorAssociation"], **said}


def _pull(probe: Any, merge: Any, whole: Any, inline: int) -> Json:
    def branch(name: str, sha: str, repo: Any) -> Json:
        where = repo and {
            "full_name": repo["nameWithOwner"],
            "private": repo["isPrivate"],
            "clone_url": f"{repo['url']}.git",
        }
        return {"ref": name, "sha": sha, "repo": where}

    return _authored(whole) | {
        "node_id": whole["id"],
        "state": "open",
        "title": whole["title"],
        "created_at": whole["createdAt"],
        "updated_at": probe["updatedAt"],
        "comments": whole["comments"]["totalCount"],
        "review_comments": inline,
        "labels": whole["labels"]["nodes"],
        "assignees": whole["assignees"]["nodes"],
        "requested_reviewers": [r["requestedReviewer"] for r in whole["reviewRequests"]["nodes"]],
        "head": branch(whole["headRefName"], probe["headRefOid"], whole["headRepository"]),
        "base": branch(probe["baseRefName"], whole["baseRefOid"], whole["baseRepository"]),
        "draft": probe["isDraft"],
        "merged": False,
        "merged_at": None,
        "merged_by": None,
        "mergeable": {"MERGEABLE": True, "CONFLICTING": False}.get(whole["mergeable"]),
        "maintainer_can_modify": merge["maintainerCanModify"],
        "additions": whole["additions"],
        "deletions": whole["deletions"],
    }


def _comment(node: Any) -> Json:
    return _authored(node) | {"id": int(node["fullDatabaseId"]), "updated_at": node["updatedAt"]}


def _review(node: Any) -> Json:
    return _authored(node) | {
        "id": int(node["fullDatabaseId"]),
        "state": node["state"],
        "submitted_at": node["submittedAt"],
        "commit_id": (node["commit"] or {}).get("oid"),
    }


def _inline(thread: Any) -> Iterator[Json]:
    comments = thread["comments"]["nodes"]
    for each in comments:
        review = each["pullRequestReview"]
        yield _comment(each) | {
            "in_reply_to_id": None if each is comments[0] else int(comments[0]["fullDatabaseId"]),
            "pull_request_review_id": review and int(review["fullDatabaseId"]),
            "diff_hunk": each["diffHunk"],
            "original_commit_id": (each["originalCommit"] or {}).get("oid", ""),
            "path": thread["path"],
            "line": thread["line"],
            "start_line": thread["startLine"],
            "original_line": thread["originalLine"],
            "original_start_line": thread["originalStartLine"],
            "side": thread["diffSide"],
            "start_side": thread["startDiffSide"],
            "subject_type": thread["subjectType"].lower(),
        }


def _checks(root: str, probe: Any, whole: Any) -> Json:
    """Check runs only if all are green and the rollup omits no run. The rest need REST's detail."""
    sha = probe["headRefOid"]
    contexts = (whole["statusCheckRollup"] or {}).get("contexts") or {"totalCount": 0, "nodes": []}
    if not _is_whole(contexts):
        return {}
    runs = [each for each in contexts["nodes"] if each["__typename"] == "CheckRun"]
    statuses = [
        {
            "id": n,
            "context": each["context"],
            "state": each["state"].lower(),
            "description": each["description"],
            "target_url": each["targetUrl"],
        }
        for n, each in enumerate(contexts["nodes"])
        if each["__typename"] == "StatusContext" and each["state"] != "EXPECTED"
    ]
    found: Json = {f"{root}/commits/{sha}/status": {"statuses": statuses}}
    shown = {run["checkSuite"]["databaseId"]: run["checkSuite"]["workflowRun"] for run in runs}
    # Installed apps leave empty suites queued for ever, and those have no workflow run.
    if all(run["conclusion"] in _GOOD for run in runs) and all(
        _is_whole(suites := last["commit"]["checkSuites"])
        and all(
            suite["databaseId"] in shown and suite["conclusion"] in _GOOD
            for suite in suites["nodes"]
            if suite["workflowRun"]
        )
        for last in probe["commits"]["nodes"]
    ):
        flows = [_workflow_run(suite, run) for suite, run in shown.items() if run]
        found[f"{root}/actions/runs"] = {"workflow_runs": flows}
        found[f"{root}/commits/{sha}/check-runs"] = {"check_runs": [_run(r, sha) for r in runs]}
    return found


def _run(node: Any, sha: str) -> Json:
    return {
        "id": node["databaseId"],
        "name": node["name"],
        "head_sha": sha,
        "status": "completed",
        "conclusion": node["conclusion"].lower(),
        "completed_at": node["completedAt"],
        "html_url": node["url"],
        "output": {},
        "app": node["checkSuite"]["app"],
        "check_suite": {"id": node["checkSuite"]["databaseId"]},
    }


def _workflow_run(suite: int, node: Any) -> Json:
    return {
        "id": node["databaseId"],
        "workflow_id": node["workflow"]["databaseId"],
        "name": node["workflow"]["name"],
        "event": node["event"],
        "status": "completed",
        "conclusion": "success",
        "html_url": node["url"],
        "check_suite_id": suite,
    }
