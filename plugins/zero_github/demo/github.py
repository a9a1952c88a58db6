"""The demo's GitHub: the stand-in, with a real git repository behind its pull requests."""

import subprocess
from collections.abc import Mapping
from pathlib import Path

from zero_github.standin import FakePull, StandIn, rest_json
from zero_github.standin.routes import ROUTES, RestCall, RestRoute, Served, route
from zero_github.standin.server import FakeRequest
from zero_github.standin.state import FakeCommit, FakeIssue, FakeRepo

REPO, LABEL = "acme/app", "agent"
_DEMO_ROUTES: list[RestRoute] = []
_UPLOAD = "def upload(file, server):\n    return server.put(file)\n"


class DemoGitHub(StandIn):
    """It has one repository, whose default branch is checked out in `folder`."""

    def __init__(self, folder: Path, git_env: Mapping[str, str]) -> None:
        super().__init__()
        self.routes = [*_DEMO_ROUTES, *ROUTES]
        self.folder, self._git_env = folder, git_env
        self.repos.append(repo := FakeRepo(self, next(self.ids), REPO))
        self.repo = repo
        folder.mkdir()
        (folder / "upload.py").write_text(_UPLOAD)
        self.git("init", "--initial-branch=main")
        self.git("add", ".")
        self.git("commit", "-m", "Start")
        repo.main = self.tip("main")

    def git(self, *argv: str) -> str:
        return subprocess.check_output(
            ["git", *argv], cwd=self.folder, env=self._git_env, stderr=subprocess.STDOUT, text=True
        )

    def tip(self, branch: str, parent: str = "") -> str:
        """The commit that a branch is at, which the stand-in then knows."""
        sha = (self.folder / ".git/refs/heads" / branch).read_text().strip()
        self.repo.commits.setdefault(sha, FakeCommit(parent, "", self.now(), self.now()))
        return sha

    def pull_for(self, issue: FakeIssue) -> FakePull | None:
        return next((p for p in self.repo.pulls if p.body == f"Fixes #{issue.number}"), None)

    def notice_push(self, pull: FakePull) -> None:
        if (pushed := self.tip(pull.branch, pull.head)) != pull.head:
            lines = self.git("diff", "--numstat", f"main...{pushed}").split()
            pull.change(head=pushed, additions=int(lines[0]), deletions=int(lines[1]))
            pull.check("tests")

    def _answer(self, request: FakeRequest) -> Served:
        with self.lock:
            for pull in self.repo.pulls:
                self.notice_push(pull)
            return super()._answer(request)

    def _routed(self, request: FakeRequest, viewer: str | None) -> Served:
        # This query has no REST form. The others are refused, so the plugin does without them.
        if request.path == "/graphql" and request.sent["query"].startswith("query Listed"):
            ids = request.sent["variables"]["ids"]
            nodes = [_listed(item) for item in self.repo.items if rest_json.node_id(item) in ids]
            return Served({"data": {"nodes": nodes}})
        return super()._routed(request, viewer)


def _github(call: RestCall) -> DemoGitHub:
    assert isinstance(call.repo.world, DemoGitHub)
    return call.repo.world


@route("GET", "/labels", _DEMO_ROUTES)
def _labels(call: RestCall) -> Served:
    return Served([{"id": 1, "name": LABEL}])


@route("GET", "/issues", _DEMO_ROUTES)
def _labelled(call: RestCall) -> Served:
    found = (item for item in call.repo.items if item.labels and item.state == "open")
    return Served([rest_json.issue(item) for item in found])


@route("POST", "/pulls", _DEMO_ROUTES)
def _open_pull(call: RestCall) -> Served:
    pull = FakePull(call.repo, call.sent["title"], "alice", call.sent["body"])
    pull.branch, pull.head = call.sent["head"], call.repo.main
    _github(call).notice_push(pull)
    return Served(rest_json.pull(pull), 201)


@route("PUT", "/pulls/{pull_number}/merge", _DEMO_ROUTES)
def _merge(call: RestCall, number: str) -> Served:
    github, pull, before = _github(call), call.pull(number), call.repo.main
    github.git("merge", "--squash", call.sent["sha"])
    github.git("commit", "-m", pull.title)
    pull.merge("alice")
    call.repo.main = pull.merge_commit = github.tip("main", before)
    call.issue(pull.body.partition("#")[2]).change(state="closed")
    return Served({"sha": pull.merge_commit, "merged": True})


def _listed(issue: FakeIssue) -> rest_json.Json:
    author, at = {"__typename": "User", "login": issue.author}, rest_json.moment(issue.created)
    labelled = {"id": f"L_{issue.id}", "createdAt": at, "actor": author, "label": {"name": LABEL}}
    return {
        "__typename": "Issue",
        "id": rest_json.node_id(issue),
        "url": issue.url,
        "number": issue.number,
        "title": issue.title,
        "body": issue.body,
        "closed": issue.state != "open",
        "author": author,
        "authorAssociation": "MEMBER",
        "createdAt": at,
        "lastEditedAt": None,
        "repository": {"nameWithOwner": REPO, "isPrivate": False},
        "labels": {"nodes": [{"name": LABEL}]},
        "timelineItems": {"nodes": [{"__typename": "LabeledEvent", **labelled}]},
    }
