"""GitLab's stand-in, with a project in a subgroup on a paid tier, which can require approvals."""

import shlex

import httpx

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
from tests.support.gitlab import TOKEN, GitLabStandIn
from tests.support.gitlab.routes import GitLabAnswer

PATH = "acme/tools/app"


class GitLabAdapter(ForgeAdapter):
    name, host, token = "gitlab", "gitlab.com", TOKEN
    label_target = f"gitlab.com/{PATH} label:agent"
    has_hunks = False
    mention_target = "gitlab:@me"
    branch_target = f"gitlab.com/{PATH}@main"

    def __init__(self, request):
        self._lab = lab = GitLabStandIn()
        request.addfinalizer(lab.__exit__)
        self._project = project = lab.project(PATH)
        project.premium, project.approvals_required, project.labels = True, 1, {"agent"}
        self.env, self.settings, self.requests = lab.env, lab.settings, lab.requests

    def attach(self, hub):
        self._lab.now = hub.now

    def clone(self, hub):
        remote = LocalForge(hub, host=self.host, name=PATH)
        git(remote.bare, "branch", "--move", "trunk", "main")
        remote.git(hub.folder, "fetch")
        self._project.serve_from(remote.bare)

    def issue(self, title="It breaks", author=PERSON, body=""):
        with self._lab.lock:
            return GitLabIssue(self._project.issue(title, author, body=body))

    def pull(self, title="Add a thing", author=PERSON, body="", branch=None):
        with self._lab.lock:
            source = self._project.fork(author) if author == STRANGER else None
            made = self._project.merge_request(title, author, branch, body=body, source=source)
        return GitLabPull(made)

    def push_to_main(self, passed, log=""):
        with self._lab.lock:
            self._project.commit()
            self._project.pipeline().job("tests", "success" if passed else "failed", log)

    def answer_once(self, status, headers):
        def answer():
            raise GitLabAnswer(status, b"", headers)

        self._lab.just_before("", answer)

    def just_before_merge(self, action):
        self._lab.just_before("/merge$", action)

    def open_command(self, pull):
        return "glab mr create --fill --yes", f"{pull.url}\n"


class GitLabIssue(IssueAdapter):
    def __init__(self, item):
        self._item, self._lock = item, item.lab.lock
        self.url, self.number = item.url, item.iid
        self.topic = f"gitlab.com/{PATH}{item.sign}{item.iid}"
        self.spellings = [f"{item.url}/diffs?w=1#0a1b_3_3", f"Acme/Tools/App{item.sign}{item.iid}"]

    def comment(self, by, text):
        with self._lock:
            return self._item.comment(by, text).url

    def edit(self, link, text):
        self._note_at(link).edit(text)

    def delete(self, link):
        with self._lock:
            self._note_at(link).delete()

    def comments(self):
        return [(n.author, n.body) for n in self._item.notes if not (n.system or n.position)]

    def label(self):
        with self._lock:
            self._item.label("agent")

    def unlabel(self):
        self._item.label("agent", action="remove")

    def close(self):
        with self._lock:
            self._item.close()

    def _note_at(self, link):
        return next(each for each in self._item.notes if each.url == link)


class GitLabPull(GitLabIssue, PullAdapter):
    @property
    def head(self):
        return self._item.head

    @property
    def merged(self):
        return self._item.state == "merged"

    def approve(self, by=COLLEAGUE):
        """GitLab does not let a stranger approve."""
        with self._lock:
            if by != STRANGER and by not in self._item.approvers:
                self._item.approve(by)

    def request_changes(self, text):
        with self._lock:
            self._item.request_changes(COLLEAGUE, text)

    def comment_on_line(self, by, line, text):
        with self._lock:
            if thread := self._on(line):
                return thread[0].reply(by, text).url
            return self._item.inline(by, text, "cache.py", line).url

    def thread(self, line):
        return [(each.author, each.body) for each in self._on(line)[0].thread]

    def resolve(self, line):
        with self._lock:
            self._on(line)[0].resolve(COLLEAGUE)

    def is_resolved(self, line):
        return bool(self._on(line)[0].resolved_by)

    def push(self, message="Change it"):
        with self._lock:
            self._item.push(message)

    def finish_job(self, passed, log=""):
        with self._lock:
            self._item.pipeline().job("tests", "success" if passed else "failed", log)

    def conflict(self):
        self._item.conflicts = True

    def merge(self):
        with self._lock:
            self._item.merge()

    def comment_command(self, text, link):
        return f"glab mr note {self.number} -m {shlex.quote(text)}", f"{link}\n"

    def comment_with_webhook(self, text, url, secret):
        self.comment(COLLEAGUE, text)
        said = {
            "object_kind": "note",
            "project": {"web_url": self._item.project.url, "path_with_namespace": PATH},
            "object_attributes": {"note": "Only in the delivery"},
            "merge_request": {"iid": self.number},
        }
        headers = {"X-Gitlab-Token": secret}
        assert httpx.post(url, json=said, headers=headers, verify=False).status_code == 202

    def _on(self, line):
        return [n for n in self._item.notes if n.position and n.position["new_line"] == line]
