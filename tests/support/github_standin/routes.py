"""The stand-in's REST endpoints that only tests need."""

from functools import partial

from tests.support.github_standin.state import FakeStatus
from zero_github.standin import rest_json, routes
from zero_github.standin.rest_json import Json
from zero_github.standin.routes import Denied, RestCall, Served, first_or_404
from zero_github.standin.state import FakeCommit, FakePull, FakeReview

TEST_ROUTES = []
route = partial(routes.route, table=TEST_ROUTES)


@route("GET", "/actions/runs/{run_id}/jobs")
def _jobs(call: RestCall, suite: str) -> Served:
    jobs = [rest_json.job(run) for run in call.repo.runs if str(run.suite.id) == suite]
    return Served({"total_count": len(jobs), "jobs": jobs})


@route("GET", "/actions/jobs/{job_id}")
def _job(call: RestCall, job: str) -> Served:
    """A test gives a run `steps`: the name, conclusion, start and end of each."""
    run = first_or_404(run for run in call.repo.runs if str(run.id) == job)
    keys = ("name", "conclusion", "started_at", "completed_at")
    steps = [dict(zip(keys, step, strict=True)) for step in getattr(run, "steps", ())]
    return Served(rest_json.job(run) | {"steps": steps})


@route("GET", "/issues/comments/{comment_id}")
def _comment(call: RestCall, number: str) -> Served:
    found = ((i, c) for i in call.repo.items for c in i.comments if str(c.id) == number)
    return Served(rest_json.comment(*first_or_404(found)))


@route("GET", "/pulls/comments/{comment_id}")
def _inline_comment(call: RestCall, number: str) -> Served:
    found = ((p, c) for p in call.repo.pulls for c in p.inline if str(c.id) == number)
    return Served(rest_json.comment(*first_or_404(found)))


@route("GET", "/issues/{issue_number}/events")
def _events(call: RestCall, number: str) -> Served:
    pull = call.pull(number)
    events = [_dismissal_json(r, *r.dismissal) for r in pull.reviews if r.dismissal]
    if pull.closer:
        actor, commit = rest_json.user(pull.closer[0]), pull.closer[1]
        events.append({"id": pull.id, "event": "closed", "actor": actor, "commit_id": commit})
    return Served(events)


@route("GET", "/check-runs/{check_run_id}/annotations")
def _annotations(call: RestCall, number: str) -> Served:
    run = first_or_404(run for run in call.repo.runs if str(run.id) == number)
    level = {"annotation_level": "failure", "title": None}
    return Served(
        [
            {"path": path, "start_line": n, "message": text, **level}
            for path, n, text in run.annotations
        ]
    )


@route("GET", "/commits")
def _commits(call: RestCall) -> Served:
    found, sha = [], call.sha(call.query["sha"])
    while sha:
        at = rest_json.moment(call.repo.commits[sha].committed)
        if call.query.get("since", at) <= at <= call.query.get("until", at):
            found.append(_commit_json(sha, call.repo.commits[sha]))
        sha = call.repo.commits[sha].parent
    return Served(found)


@route("GET", "/commits/{ref}")
def _commit(call: RestCall, ref: str) -> Served:
    return Served(_commit_json(sha := call.sha(ref), call.repo.commits[sha]))


@route("GET", "/issues/{issue_number}/reactions")
def _reactions(call: RestCall, number: str) -> Served:
    return Served(
        [
            {"id": n, "user": {"login": login, "type": "User"}, "created_at": rest_json.moment(at)}
            for n, login, content, at in call.pull(number).reactions
            if call.query.get("content", content) == content
        ]
    )


@route("GET", "/pulls/{pull_number}/reviews/{review_id}")
def _review(call: RestCall, number: str, review: str) -> Served:
    pull = call.pull(number)
    return Served(
        rest_json.review(pull, first_or_404(r for r in pull.reviews if str(r.id) == review))
    )


@route("PUT", "/pulls/{pull_number}/merge")
def _merge(call: RestCall, number: str) -> Served:
    pull, method = call.pull(number), call.sent.get("merge_method", "merge")
    if call.sent.get("sha", pull.head) != pull.head:
        raise Denied(409, "Head branch was modified. Review and try the merge again.")
    if pull.state != "open" or not pull.mergeable:
        raise Denied(405, "Pull Request is not mergeable")
    if method not in call.repo.methods:
        raise Denied(405, f"{method.capitalize()} merges are not allowed on this repository.")
    unmet = call.repo.merge_queue or pull.merge_state in ("blocked", "behind")
    if unmet and call.viewer not in call.repo.admins:
        raise Denied(405, "Repository rule violations found")
    pull.merge(call.viewer)
    pull.merge_method = method
    return Served({"sha": pull.merge_commit, "merged": True, "message": "Merged"})


@route("GET", "/pulls")
def _pulls(call: RestCall) -> Served:
    owner, _, branch = call.query.get("head", "").partition(":")
    return Served(
        [
            _listed_pull_json(pull)
            for pull in reversed(call.repo.pulls)
            if pull.branch == branch
            and owner == (pull.author if pull.fork else call.repo.name.partition("/")[0])
            and call.query.get("state", "open") in ("all", pull.state)
        ]
    )


@route("GET", "/commits/{ref}/status")
def _statuses(call: RestCall, ref: str) -> Served:
    sha = call.sha(ref)
    found = [_status_json(each) for each in call.repo.statuses if each.sha == sha]
    states = {each["state"] for each in found} or {"pending"}
    state = "failure" if states & {"failure", "error"} else min(states)
    return Served({"state": state, "total_count": len(found), "statuses": found})


@route("GET", "/compare/{basehead}")
def _compare(call: RestCall, span: str) -> Served:
    def history(sha: str) -> list[str]:
        return [*history(call.repo.commits[sha].parent), sha] if sha else []

    base, head = (history(call.sha(ref)) for ref in span.split("..."))
    new = [_commit_json(sha, call.repo.commits[sha]) for sha in head if sha not in base]
    status = "ahead" if base[-1] in head else "diverged" if new else "behind"
    return Served({"status": status, "total_commits": len(new), "commits": new})


def _listed_pull_json(item: FakePull) -> Json:
    listed = ("number", "state", "head", "html_url", "created_at")
    return {key: rest_json.pull(item)[key] for key in listed}


def _dismissal_json(of: FakeReview, by: str, why: str | None) -> Json:
    dismissed = {"review_id": of.id, "dismissal_message": why}
    return {
        "id": of.id,
        "event": "review_dismissed",
        "actor": rest_json.user(by),
        "dismissed_review": dismissed,
    }


def _commit_json(sha: str, made: FakeCommit) -> Json:
    author, committer = ({"date": rest_json.moment(at)} for at in (made.authored, made.committed))
    return {
        "sha": sha,
        "parents": [{"sha": made.parent}] if made.parent else [],
        "commit": {"message": made.message, "author": author, "committer": committer},
    }


def _status_json(said: FakeStatus) -> Json:
    return {
        "id": said.id,
        "context": said.context,
        "state": said.state,
        "description": said.description or None,
        "target_url": said.url or f"https://ci.example.com/{said.id}",
        "created_at": rest_json.moment(said.at),
    }
