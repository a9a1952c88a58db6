"""The real Gitea. The hub reaches its API through a relay, which records and can interfere."""

import json
import shlex
from contextlib import suppress
from types import SimpleNamespace

from tests.forges.adapters.interface import (
    COLLEAGUE,
    PERSON,
    ForgeAdapter,
    IssueAdapter,
    PullAdapter,
)
from tests.support.gitea_relay import GiteaRelay
from zero_hub.testing import wait_for


class GiteaAdapter(ForgeAdapter):
    name = "gitea"
    can_resolve = False

    def __init__(self, request):
        self._gitea = gitea = request.getfixturevalue("gitea")
        self._repo = repo = gitea.repo(actions=True)
        repo.protect(approvals=1)
        repo.label("agent")
        self.host, self.token, self.requests = gitea.host, gitea.tokens[PERSON], []
        self._canned, self._before_merge = [], []
        relay = GiteaRelay(gitea, self._intercept)
        request.addfinalizer(relay.close)
        self.env = {"GITEA_TOKEN": self.token}
        self.settings = {"hosts": {self.host: {"api_url": relay.api_url}}}
        where = f"{self.host}/{repo.name}"
        self.label_target = f"{where} label:agent"
        self.mention_target = f"{where} mentions:@me"
        self.branch_target = f"{where}@main"

    def attach(self, hub):
        """Gitea keeps its own time, so the hub's clock runs ahead of it."""

    def clone(self, hub):
        self._repo.clone(hub.folder)

    def issue(self, title="It breaks", author=PERSON, body=""):
        return GiteaIssueAdapter(self._repo.issue(title, author, body))

    def pull(self, title="Add a thing", author=PERSON, body="", branch=None):
        return GiteaPullAdapter(self._repo.pull(title, author, body, branch=branch))

    def push_to_main(self, passed, log=""):
        sha = self._repo.commit("main", {"notes.txt": self._repo.head()})
        self._repo.runner.job(sha).finish(passed, log)

    def answer_once(self, status, headers):
        self._canned.append((status, headers, b"{}"))

    def just_before_merge(self, action):
        self._before_merge.append(action)

    def open_command(self, pull):
        api = f"{self._gitea.url}/api/v1/repos/{self._repo.name}/pulls"
        return f"curl -sn {api} -d title=Fix -d base=main", json.dumps(pull.item.read())

    def _intercept(self, method, path, headers):
        self.requests.append(SimpleNamespace(method=method, path=path, headers=headers))
        with suppress(IndexError):
            return self._canned.pop()
        if method == "POST" and path.endswith("/merge") and self._before_merge:
            self._before_merge.pop()()
        return None


class GiteaIssueAdapter(IssueAdapter):
    def __init__(self, item):
        self.item, self.url, self.number = item, item.url, item.number
        self.topic = f"{item.repo.gitea.host}/{item.repo.name}#{item.number}"
        self.spellings = [
            f"{item.url}/files?style=split#diff-0a1b",
            f"{item.repo.url.replace('acme', 'Acme')}/issues/{item.number}",
            self.topic,
        ]

    def comment(self, by, text):
        return self.item.comment(by, text)["html_url"]

    def edit(self, link, text):
        self.item.edit(self._comment_at(link), text)

    def delete(self, link):
        self.item.delete(self._comment_at(link))

    def comments(self):
        return [(each["user"]["login"], each["body"]) for each in self.item.comments()]

    def label(self):
        self.item.label("agent")

    def unlabel(self):
        self.item.unlabel("agent")

    def close(self):
        self.item.change(state="closed")

    def _comment_at(self, link):
        return next(each for each in self.item.comments() if each["html_url"] == link)


class GiteaPullAdapter(GiteaIssueAdapter, PullAdapter):
    @property
    def head(self):
        return self.item.head

    @property
    def merged(self):
        return self.item.read()["merged"]

    def approve(self, by=COLLEAGUE):
        self.item.review(by, "APPROVED")

    def request_changes(self, text):
        self.item.review(COLLEAGUE, "REQUEST_CHANGES", text)

    def comment_on_line(self, by, line, text):
        self.item.review(by, inline=[("cache.py", line, text)])
        return self._on(line)[-1]["html_url"]

    def thread(self, line):
        return [(each["user"]["login"], each["body"]) for each in self._on(line)]

    def resolve(self, line):
        self.item.resolve(self._on(line)[0])

    def is_resolved(self, line):
        return bool(self._on(line)[0]["resolver"])

    def push(self, message="Change it"):
        self.item.push(message)

    def finish_job(self, passed, log=""):
        self.item.repo.runner.job(self.head).finish(passed, log)

    def conflict(self):
        self.item.wait_until_mergeable()
        self.item.repo.commit("main", {"cache.py": "Another cache\n"})
        wait_for(lambda: not self.item.read()["mergeable"])

    def wait_until_mergeable(self):
        self.item.wait_until_mergeable()

    def merge(self):
        self.item.merge()

    def comment_command(self, text, link):
        repo = self.item.repo
        api = f"{repo.gitea.url}/api/v1/repos/{repo.name}/issues/{self.number}/comments"
        sent = shlex.quote(json.dumps({"body": text}))
        return f"curl -sn {api} --json {sent}", json.dumps(self._comment_at(link))

    def comment_with_webhook(self, text, url, secret):
        self.item.repo.webhook(url, secret)
        self.comment(COLLEAGUE, text)

    def _on(self, line):
        return [each for each in self.item.inline() if each["position"] == line]
