"""GitHub's stand-in, with each answer checked against GitHub's own descriptions."""

import shlex

from tests.forges.adapters.interface import (
    COLLEAGUE,
    PERSON,
    STRANGER,
    ForgeAdapter,
    IssueAdapter,
    PullAdapter,
)
from tests.support.forge import LocalForge
from tests.support.git import git
from tests.support.github import REPOSITORY, deliver
from tests.support.github_standin.lists import SearchStandIn
from tests.support.github_standin.openapi import check_rest
from zero_github.standin.server import TOKEN


class GitHubAdapter(ForgeAdapter):
    name, host, token = "github", "github.com", TOKEN
    label_target = "acme/app label:agent"
    mention_target = "github:@me"
    branch_target = "acme/app@main"

    def __init__(self, request):
        self._github = github = SearchStandIn().__enter__()
        self._repo, self._faults = github.repo(), check_rest(github)
        self.env, self.settings, self.requests = github.env, github.settings, github.requests
        request.addfinalizer(self._close)

    def _close(self):
        self._github.__exit__()
        assert self._faults == []

    def attach(self, hub):
        self._github.now = hub.now

    def clone(self, hub):
        self._remote = LocalForge(hub, host=self.host)
        git(self._remote.bare, "branch", "--move", "trunk", "main")
        self._remote.git(hub.folder, "fetch")

    def issue(self, title="It breaks", author=PERSON, body=""):
        return GitHubIssue(self._github.issue(title=title, author=author, body=body))

    def pull(self, title="Add a thing", author=PERSON, body="", branch=None):
        about = {"body": body, "branch": branch or "topic", "fork": author == STRANGER}
        pull = self._github.pull(title=title, author=author, **about)
        if branch:
            git(self._remote.bare, "update-ref", f"refs/pull/{pull.number}/head", branch)
        return GitHubPull(pull)

    def push_to_main(self, passed, log=""):
        with self._github.lock:
            _finish_job(self._repo, self._repo.push(), passed, log)

    def answer_once(self, status, headers):
        self._github.fail("", status, {}, headers=headers, times=1)

    def just_before_merge(self, action):
        self._github.just_before("/merge$", action)

    def open_command(self, pull):
        return "gh pr create --fill", f"{pull.url}\n"


class GitHubIssue(IssueAdapter):
    def __init__(self, item):
        self._item, self._lock = item, item.repo.world.lock
        self.url, self.number = item.url, item.number
        self.topic = f"github.com/acme/app#{item.number}"
        self.spellings = [f"{item.url}/files?w=1#diff-0a1b", f"Acme/App#{item.number}"]

    def comment(self, by, text):
        with self._lock:
            return self._item.link(self._item.comment(by, text))

    def edit(self, link, text):
        with self._lock:
            self._item.edit(self._comment_at(link), text)

    def delete(self, link):
        with self._lock:
            self._item.delete(self._comment_at(link))

    def comments(self):
        return [(each.author, each.body) for each in self._item.comments]

    def label(self):
        self._item.repo.world.label(self._item)

    def unlabel(self):
        self._item.change(labels=[])

    def close(self):
        self._item.change(state="closed")

    def _comment_at(self, link):
        return next(each for each in self._item.comments if self._item.link(each) == link)


class GitHubPull(GitHubIssue, PullAdapter):
    @property
    def head(self):
        return self._item.head

    @property
    def merged(self):
        return bool(self._item.merged_by)

    def approve(self, by=COLLEAGUE):
        with self._lock:
            self._item.review(by, "", "APPROVED")

    def request_changes(self, text):
        with self._lock:
            self._item.review(COLLEAGUE, text, "CHANGES_REQUESTED")

    def comment_on_line(self, by, line, text):
        with self._lock:
            root = next((each.id for each in self._on(line)), None)
            return self._item.link(self._item.comment_on(by, "cache.py", line, text, root))

    def thread(self, line):
        comments = self._on(line)
        assert {each.root for each in comments[1:]} <= {comments[0].id}
        return [(each.author, each.body) for each in comments]

    def resolve(self, line):
        self._on(line)[0].resolved_by = COLLEAGUE

    def is_resolved(self, line):
        return bool(self._on(line)[0].resolved_by)

    def push(self, message="Change it"):
        with self._lock:
            self._item.push(message)

    def finish_job(self, passed, log=""):
        with self._lock:
            _finish_job(self._item.repo, self.head, passed, log)

    def conflict(self):
        self._item.mergeable = False

    def merge(self):
        with self._lock:
            self._item.merge()

    def comment_command(self, text, link):
        return f"gh pr comment {self.number} --body {shlex.quote(text)}", f"{link}\n"

    def comment_with_webhook(self, text, url, secret):
        self.comment(COLLEAGUE, text)
        said = {"issue": {"number": self.number}, "comment": {"body": "Only in the delivery"}}
        assert deliver(url, {"repository": REPOSITORY, **said}, secret) == 202

    def _on(self, line):
        return [each for each in self._item.inline if each.line == line]


def _finish_job(repo, sha, passed, log):
    lines = ["##[group]Run make test", "##[endgroup]", *log.splitlines()]
    if not passed:
        lines.append("##[error]Process completed with exit code 2.")
    stamped = "".join(f"2026-05-01T10:00:00.1234567Z {line}\n" for line in lines)
    repo.check(sha, "tests", "success" if passed else "failure", log=stamped)
