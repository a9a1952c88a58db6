"""The real Gitea on loopback, and what people do on it.

    def test_it(gitea):                     # one server for each test process
        repo = gitea.repo()                 # acme/app-N, with one commit on main
        pull = repo.pull()
        pull.review(COLLEAGUE, "REQUEST_CHANGES", "Not yet", inline=[("cache.py", 2, "Why?")])

All but the stranger can push, and only `ADMIN` administers.
"""

import base64
import itertools
import os
import subprocess

import httpx

from tests.support import tools
from tests.support.gitea_runner import WORKFLOW, Runner
from tests.support.ports import reserved_port
from zero_hub.testing import wait_for

ADMIN, PERSON, COLLEAGUE, BOT, STRANGER = "keeper", "alice", "bob", "ci-bot", "mallory"
_PASSWORD = "a-dummy-password"
_SETTINGS = """\
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[indexer]
ISSUE_INDEXER_TYPE = db
[webhook]
ALLOWED_HOST_LIST = loopback
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
"""


class Gitea:
    def __init__(self, folder):
        port = reserved_port()
        self.folder, self.host = folder, f"127.0.0.1:{port}"
        self.url = f"http://{self.host}"
        self.http = httpx.Client(base_url=self.url, trust_env=False, timeout=120)
        self._numbers = itertools.count(1)
        (folder / "custom/conf").mkdir(parents=True)
        (folder / "custom/conf/app.ini").write_text(_SETTINGS.format(port=port))
        argv = [tools.program("gitea"), "--work-path", folder]
        how = {"cwd": folder, "env": {"PATH": tools.SEARCHED, "HOME": str(folder), "USER": "git"}}
        with (folder / "server.log").open("w") as log:
            self._process = subprocess.Popen([*argv, "web"], stdout=log, stderr=log, **how)
        try:
            wait_for(self._is_up, 120)
            about = ["--username", ADMIN, "--password", _PASSWORD, "--email", "a@example.com"]
            create = [*argv, "admin", "user", "create", "--admin", *about]
            subprocess.run(create, check=True, capture_output=True, **how)
            self.tokens = {ADMIN: self.new_token(ADMIN)}
            for login in (PERSON, COLLEAGUE, BOT, STRANGER):
                self.add_user(login)
            self.api(ADMIN, "POST", "/orgs", username="acme")
        except BaseException:
            self.close()
            raise

    def close(self):
        self._process.kill()
        self._process.wait()
        self.http.close()

    def api(self, login, method, path, **sent):
        """Call `/api/v1` as that user, and give the JSON. For a GET, `sent` is the query."""
        answer = self.http.request(
            method,
            f"/api/v1{path}",
            headers={"Authorization": f"token {self.tokens[login]}"},
            **{"params" if method == "GET" else "json": sent or None},
        )
        assert answer.is_success, f"{method} {path}: {answer.status_code} {answer.text}"
        return answer.json() if answer.content else None

    def add_user(self, login):
        about = {"email": f"{login}@example.com", "must_change_password": False}
        self.api(ADMIN, "POST", "/admin/users", username=login, password=_PASSWORD, **about)
        self.tokens[login] = self.new_token(login)

    def new_token(self, login, scopes=("all",)):
        wanted = {"name": f"token-{next(self._numbers)}", "scopes": scopes}
        path = f"/api/v1/users/{login}/tokens"
        made = self.http.post(path, json=wanted, auth=(login, _PASSWORD))
        return made.raise_for_status().json()["sha1"]

    def repo(self, *, private=False, actions=False, files=None):
        """A new repository. With `actions`, each pull request and push to main queues a job."""
        name = f"app-{next(self._numbers)}"
        about = {"private": private, "default_branch": "main", "auto_init": True}
        self.api(ADMIN, "POST", "/orgs/acme/repos", name=name, readme="Default", **about)
        repo = GiteaRepo(self, f"acme/{name}")
        for login in (PERSON, COLLEAGUE, BOT):
            repo.api(ADMIN, "PUT", f"/collaborators/{login}", permission="write")
        if actions:
            repo.runner = Runner(repo, ADMIN)
            files = {".gitea/workflows/ci.yml": WORKFLOW, **(files or {})}
        if files:
            repo.commit("main", files, "Start")
        return repo

    def _is_up(self):
        assert self._process.poll() is None, (self.folder / "server.log").read_text()
        try:
            return self.http.get("/api/healthz").is_success
        except httpx.TransportError:
            return False


class GiteaRepo:
    runner: Runner

    def __init__(self, gitea, name):
        self.gitea, self.name = gitea, name
        self.url = f"{gitea.url}/{name}"
        self._branches = (f"change-{number}" for number in itertools.count(1))

    def api(self, login, method, path="", **sent):
        return self.gitea.api(login, method, f"/repos/{self.name}{path}", **sent)

    def clone(self, folder, login=PERSON):
        """A checkout that pushes as that user. The token is in its settings, not in its remote."""
        header = f"http.{self.gitea.url}/.extraHeader=Authorization: token "
        settings = [
            header + self.gitea.tokens[login],
            f"user.name={login}",
            f"user.email={login}@example.com",
        ]
        env = {"PATH": tools.SEARCHED, "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.devnull}
        options = [f"--config={each}" for each in settings]
        argv = [tools.program("git"), "clone", "-q", *options, f"{self.url}.git", folder]
        subprocess.run(argv, env=env, check=True)
        return folder

    def commit(self, branch, files, message="Change it", *, by=COLLEAGUE, start=None):
        """Write files to a branch, or with `start` to a new one, and give the commit."""
        tree = self.api(by, "GET", f"/git/trees/{start or branch}", recursive=True)["tree"]
        old = {entry["path"]: entry["sha"] for entry in tree}
        changes = [
            {
                "operation": "update" if path in old else "create",
                "path": path,
                "sha": old.get(path),
                "content": base64.b64encode(text.encode()).decode(),
            }
            for path, text in files.items()
        ]
        where = {"branch": start, "new_branch": branch} if start else {"branch": branch}
        made = self.api(by, "POST", "/contents", files=changes, message=message, **where)
        return made["commit"]["sha"]

    def head(self, branch="main"):
        return self.api(ADMIN, "GET", f"/git/commits/{branch}")["sha"]

    def status(self, sha, name, state, description="", url=""):
        """`state` is pending, success, failure, error, warning or skipped."""
        about = {"description": description, "target_url": url}
        self.api(BOT, "POST", f"/statuses/{sha}", context=name, state=state, **about)

    def protect(self, *, approvals=0, checks=(), **more):
        rules = {"required_approvals": approvals, "status_check_contexts": checks, **more}
        about = {"rule_name": "main", "enable_push": True, "enable_status_check": bool(checks)}
        self.api(ADMIN, "POST", "/branch_protections", **about, **rules)

    def label(self, name):
        """The label's id. It is made if need be."""
        found = [each for each in self.api(ADMIN, "GET", "/labels") if each["name"] == name]
        made = found or [self.api(ADMIN, "POST", "/labels", name=name, color="#336699")]
        return made[0]["id"]

    def webhook(self, url, secret):
        events = ["issues", "issue_comment", "pull_request", "pull_request_review", "status"]
        config = {"url": url, "secret": secret, "content_type": "json"}
        self.api(ADMIN, "POST", "/hooks", type="gitea", active=True, events=events, config=config)

    def issue(self, title="It breaks", author=PERSON, body=""):
        return GiteaIssue(self, self.api(author, "POST", "/issues", title=title, body=body))

    def pull(self, title="Add a thing", author=PERSON, body="", *, branch=None, files=None):
        """With `branch` and no `files`, it is from a branch that is there. A stranger forks."""
        source, head = self, branch or next(self._branches)
        if author == STRANGER:
            fork = self.api(author, "POST", "/forks", name=None)
            source = GiteaRepo(self.gitea, fork["full_name"])
        if files or not branch:
            files = files or {"cache.py": "".join(f"line {n}\n" for n in range(1, 21))}
            source.commit(head, files, title, by=author, start="main")
        wait_for(lambda: head in [each["name"] for each in source.api(author, "GET", "/branches")])
        named = head if source is self else f"{author}:{head}"
        made = self.api(author, "POST", "/pulls", title=title, body=body, head=named, base="main")
        return GiteaPull(self, made, source)

    def pulls(self):
        """Every pull request, whoever opened it."""
        found = self.api(ADMIN, "GET", "/pulls", state="all", sort="oldest")
        return [GiteaPull(self, each, self) for each in found]


class GiteaIssue:
    def __init__(self, repo, made):
        self.repo, self.number, self.url = repo, made["number"], made["html_url"]
        self.author = made["user"]["login"]
        self._issue = f"/issues/{self.number}"

    def read(self):
        return self.repo.api(ADMIN, "GET", self._issue)

    def change(self, by=COLLEAGUE, **fields):
        """Such as `title`, `body`, `assignees` or `state="closed"`."""
        self.repo.api(by, "PATCH", self._issue, **fields)

    def label(self, name, by=COLLEAGUE):
        self.repo.api(by, "POST", f"{self._issue}/labels", labels=[self.repo.label(name)])

    def unlabel(self, name, by=COLLEAGUE):
        self.repo.api(by, "DELETE", f"{self._issue}/labels/{self.repo.label(name)}")

    def comment(self, by, body):
        return self.repo.api(by, "POST", f"{self._issue}/comments", body=body)

    def comments(self):
        return self.repo.api(ADMIN, "GET", f"{self._issue}/comments")

    def edit(self, comment, body):
        by = comment["user"]["login"]
        self.repo.api(by, "PATCH", f"/issues/comments/{comment['id']}", body=body)

    def delete(self, comment):
        self.repo.api(ADMIN, "DELETE", f"/issues/comments/{comment['id']}")


class GiteaPull(GiteaIssue):
    def __init__(self, repo, made, source):
        super().__init__(repo, made)
        self.branch, self._source = made["head"]["ref"], source
        self._pull = f"/pulls/{self.number}"

    def read(self):
        return self.repo.api(ADMIN, "GET", self._pull)

    @property
    def head(self):
        return self.read()["head"]["sha"]

    def push(self, message="Change it", files=None, by=None):
        """Commit to its branch, wait until Gitea has taken that in, and give the commit."""
        files = files or {"notes.txt": f"{message} after {self.head}\n"}
        sha = self._source.commit(self.branch, files, message, by=by or self.author)
        timeline = f"{self._issue}/timeline"
        wait_for(lambda: [e for e in self.repo.api(ADMIN, "GET", timeline) if sha in e["body"]])
        wait_for(lambda: self.head == sha)
        return sha

    def status(self, name, state, description="", url=""):
        self.repo.status(self.head, name, state, description, url)

    def review(self, by, state="COMMENT", body="", inline=()):
        """`state` is APPROVED, REQUEST_CHANGES or COMMENT. `inline` has (path, line, text)."""
        comments = [{"path": path, "new_position": n, "body": text} for path, n, text in inline]
        sent = {"event": state, "body": body, "comments": comments}
        return self.repo.api(by, "POST", f"{self._pull}/reviews", **sent)

    def reviews(self):
        return self.repo.api(ADMIN, "GET", f"{self._pull}/reviews")

    def inline(self):
        """Every comment on the diff, oldest first."""
        paths = (f"{self._pull}/reviews/{review['id']}/comments" for review in self.reviews())
        found = (each for path in paths for each in self.repo.api(ADMIN, "GET", path))
        return sorted(found, key=lambda each: each["id"])

    def dismiss(self, review, why=""):
        self.repo.api(ADMIN, "POST", f"{self._pull}/reviews/{review['id']}/dismissals", message=why)

    def request_review(self, login, by=COLLEAGUE):
        self.repo.api(by, "POST", f"{self._pull}/requested_reviewers", reviewers=[login])

    def resolve(self, comment, by=COLLEAGUE):
        """As the button does, since the API has no call for it."""
        with httpx.Client(base_url=self.repo.gitea.url, trust_env=False, timeout=120) as browser:
            browser.post("/user/login", data={"user_name": by, "password": _PASSWORD})
            browser.get("/")
            form = {"action": "Resolve", "comment_id": comment["id"], "origin": "timeline"}
            form["_csrf"] = browser.cookies["_csrf"]
            path = f"/{self.repo.name}/issues/resolve_conversation"
            browser.post(path, data=form).raise_for_status()

    def wait_until_mergeable(self):
        """Gitea looks for conflicts after each push, and meanwhile calls it not mergeable."""
        wait_for(lambda: self.read()["mergeable"])

    def merge(self, by=COLLEAGUE, method="merge"):
        """Gitea may start a new look for conflicts after it has called it mergeable."""

        def merged():
            self.wait_until_mergeable()
            try:
                self.repo.api(by, "POST", f"{self._pull}/merge", Do=method)
            except AssertionError as refusal:
                if "try again later" not in str(refusal).lower():
                    raise
                return False
            return True

        wait_for(merged)
