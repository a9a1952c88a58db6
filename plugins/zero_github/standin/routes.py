"""The REST endpoints of one repository, under the names that GitHub's description gives them."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from zero_github.standin import rest_json
from zero_github.standin.state import ACTIONS, FakeIssue, FakePull, FakeRepo, FakeReview

T = TypeVar("T")


@dataclass
class Served:
    """A body that is not bytes goes as JSON."""

    body: Any
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)

    def send(self, body: bytes, write: Callable[[bytes], object]) -> None:
        write(body)


class Denied(Exception):
    def __init__(self, status: int = 404, message: str = "Not Found") -> None:
        self.reply = Served({"message": message}, status)


@dataclass(frozen=True)
class RestCall:
    repo: FakeRepo
    viewer: str | None
    query: Mapping[str, str]
    sent: Any
    logs_url: str

    def issue(self, number: str) -> FakeIssue:
        item = first_or_404(each for each in self.repo.items if str(each.number) == number)
        if item.deleted:
            raise Denied(410, "This issue was deleted")
        return item

    def pull(self, number: str) -> FakePull:
        return first_or_404(pull for pull in self.repo.pulls if str(pull.number) == number)

    def sha(self, ref: str) -> str:
        known = (sha for sha in self.repo.commits if sha == ref)
        return self.repo.main if ref == "main" else first_or_404(known)

    def sees(self, review: FakeReview | None) -> bool:
        return review is None or review.state != "PENDING" or review.author == self.viewer


@dataclass(frozen=True)
class RestRoute:
    method: str
    template: str
    pattern: re.Pattern[str]
    answer: Callable[..., Served]


ROUTES: list[RestRoute] = []


def route(
    method: str, path: str, table: list[RestRoute] = ROUTES
) -> Callable[[Callable[..., Served]], None]:
    pattern = re.compile(re.sub(r"\{\w+\}", "([^/]+)", path))
    template = "/repos/{owner}/{repo}" + path
    return lambda answer: table.append(RestRoute(method, template, pattern, answer))


@route("GET", "")
def _repository(call: RestCall) -> Served:
    return Served(rest_json.repository(call.repo))


@route("GET", "/issues/{issue_number}")
def _issue(call: RestCall, number: str) -> Served:
    return Served(rest_json.issue(call.issue(number)))


@route("GET", "/collaborators/{username}/permission")
def _role(call: RestCall, login: str) -> Served:
    writers = call.repo.members | call.repo.private_members
    if call.viewer not in writers:
        raise Denied(403, "Must have push access to view collaborator permission.")
    role = "write" if login in writers else "read"
    return Served({"permission": role, "role_name": role})


@route("GET", "/issues/{issue_number}/comments")
def _comments(call: RestCall, number: str) -> Served:
    item = call.issue(number)
    return Served([rest_json.comment(item, each) for each in item.comments])


@route("POST", "/issues/{issue_number}/comments")
def _post_comment(call: RestCall, number: str) -> Served:
    item = call.issue(number)
    return Served(rest_json.comment(item, item.comment(call.viewer, call.sent["body"])), 201)


@route("GET", "/pulls/{pull_number}")
def _pull(call: RestCall, number: str) -> Served:
    return Served(rest_json.pull(call.pull(number)))


@route("GET", "/pulls/{pull_number}/reviews")
def _reviews(call: RestCall, number: str) -> Served:
    pull = call.pull(number)
    return Served([rest_json.review(pull, each) for each in pull.reviews if call.sees(each)])


@route("GET", "/pulls/{pull_number}/comments")
def _inline_comments(call: RestCall, number: str) -> Served:
    pull = call.pull(number)
    return Served([rest_json.comment(pull, each) for each in pull.inline if call.sees(each.review)])


@route("POST", "/pulls/{pull_number}/comments/{comment_id}/replies")
def _post_reply(call: RestCall, number: str, comment: str) -> Served:
    pull = call.pull(number)
    root = first_or_404(each for each in pull.inline if str(each.id) == comment and not each.root)
    return Served(rest_json.comment(pull, pull.reply(call.viewer, root, call.sent["body"])), 201)


@route("GET", "/commits/{ref}/check-runs")
def _check_runs(call: RestCall, ref: str) -> Served:
    sha = call.sha(ref)
    runs = [rest_json.check_run(call.repo, r) for r in reversed(call.repo.runs) if r.sha == sha]
    return Served({"total_count": len(runs), "check_runs": runs})


@route("GET", "/commits/{ref}/status")
def _no_statuses(call: RestCall, ref: str) -> Served:
    return Served({"state": "pending", "total_count": 0, "statuses": []})


@route("GET", "/actions/runs")
def _workflow_runs(call: RestCall) -> Served:
    suites = [s for s in call.repo.suites if (s.sha, s.app) == (call.query["head_sha"], ACTIONS)]
    runs = [rest_json.workflow_run(call.repo, suite) for suite in reversed(suites)]
    return Served({"total_count": len(runs), "workflow_runs": runs})


@route("GET", "/actions/jobs/{job_id}/logs")
def _log(call: RestCall, job: str) -> Served:
    run = first_or_404(run for run in call.repo.runs if str(run.id) == job and run.log)
    return Served(b"", 302, {"location": f"{call.logs_url}/logs/{run.id}"})


def first_or_404(found: Iterable[T]) -> T:
    for each in found:
        return each
    raise Denied
