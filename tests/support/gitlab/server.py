"""The stand-in's HTTP side: tokens, routing, paging, ETags and the rate limit."""

import hashlib
import itertools
import json
import re
import threading
import time
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, unquote, urlencode

from tests.support.answering import Answering
from tests.support.gitlab import graphql
from tests.support.gitlab.projects import FakeProject
from tests.support.gitlab.routes import ROUTES, GitLabAnswer, GitLabCall, one, refuse

TOKEN = "glpat-stand-in-token-of-alice"


@dataclass
class FakeTodo:
    id: int
    login: str
    action: str
    author: str
    item: Any
    note: Any
    at: float
    state: str = "pending"
    issue_type: str = "Issue"
    """Some versions say `WorkItem` for what was written on a work item's page."""
    in_group: bool = False


@dataclass
class GitLabRequest:
    method: str
    path: str
    headers: dict
    token: str | None
    at: float
    template: str = ""
    given: Any = None
    body: Any = None
    """What it was answered."""


class GitLabStandIn(Answering):
    """The token in `env` is alice's. Anyone who is no member of a project is a stranger."""

    def __init__(self, now=time.time, host="gitlab.com", scheme="https"):
        super().__init__()
        self.url, self.now = self.url.removesuffix("/api/"), now
        self.host = host or self.url.removeprefix("http://")
        self.web = f"{scheme}://{self.host}"
        self.ids, self.lock = itertools.count(1000), threading.RLock()
        self.projects, self.todos, self.requests = [], [], []
        self.users, self.tokens = {}, {TOKEN: "alice"}
        self.env = {"GITLAB_TOKEN": TOKEN}
        self.per_minute, self.has_graphql, self.traces_elsewhere = None, True, False
        self.broken = {}
        """The status with which to answer each request whose path matches."""
        self._cues = []
        self._storage = _ObjectStorage(self)
        self.storage_url = self._storage.url.removesuffix("/api/")

    @property
    def settings(self):
        """The `gitlab` section that points a hub here."""
        return {"hosts": {self.host: {"api_url": f"{self.url}/api/v4"}}}

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.close()
        self._storage.close()

    def project(self, path="acme/tools/app"):
        return self.find(path, "alice") or FakeProject(self, path)

    def just_before(self, pattern, action):
        """Do this once, as the next request whose path matches comes in. It may raise an answer."""
        self._cues.append((pattern, action))

    def user_id(self, login):
        return self.users.setdefault(login, len(self.users) + 1)

    def visible(self, viewer):
        return [it for it in self.projects if it.visibility == "public" or viewer in it.members]

    def find(self, name, viewer):
        """By id, or by a path that it has or had, in any letter case."""
        for it in self.visible(viewer):
            if name.lower() in map(str.lower, (str(it.id), it.path, *it.old_paths)):
                return it
        return None

    def mention(self, item, author, text, note=None):
        for login in set(re.findall(r"(?<!\w)@([\w-]+)", text)):
            action = "directly_addressed" if text.startswith(f"@{login}") else "mentioned"
            self.todos.append(
                FakeTodo(next(self.ids), login, action, author, item, note, self.now())
            )

    def answer(self, path, headers, body):
        token = headers.get("private-token") or headers.get("authorization", "")[7:] or None
        request = GitLabRequest(headers.method, path, dict(headers), token, self.now())
        with self.lock:
            if path.startswith("/pushed/"):
                pushed = one(it for it in self.projects if path == f"/pushed/{it.id}")
                return 200, {}, pushed.received(body.decode().splitlines()).encode()
            self.requests.append(request)
            is_json = "json" in headers.get("content-type", "")
            request.given = dict(parse_qsl(path.partition("?")[2]))
            request.given |= (
                json.loads(body or "{}") or {} if is_json else dict(parse_qsl(body.decode()))
            )
            try:
                reply = GitLabAnswer(200, self._routed(request))
            except GitLabAnswer as raised:
                reply = raised
        if reply.status == 200 and isinstance(reply.body, list):
            self._page(request, reply)
        if self.per_minute:
            left = max(self.per_minute - self._used(request), 0)
            reply.headers |= {"ratelimit-limit": self.per_minute, "ratelimit-remaining": left}
        request.body = reply.body
        if (request.method, reply.status) == ("GET", 200) and not isinstance(reply.body, bytes):
            etag = f'W/"{hashlib.sha256(json.dumps(reply.body).encode()).hexdigest()[:32]}"'
            reply.headers["etag"] = etag
            if headers.get("if-none-match") == etag:
                return 304, reply.headers, b""
        return reply.status, reply.headers, reply.body

    def _routed(self, request):
        path, viewer = request.path.partition("?")[0], self.tokens.get(request.token)
        self._admit(request)
        if request.token and not viewer:
            raise refuse(401, "401 Unauthorized")
        if path == "/api/graphql" and self.has_graphql:
            request.template = "graphql"
            given = request.given
            return graphql.answer(self, viewer, given["query"], given.get("variables"))
        for method, template, pattern, answer in ROUTES:
            if method == request.method and (found := pattern.fullmatch(path[len("/api/v4/") :])):
                request.template, values = template, [unquote(each) for each in found.groups()]
                call = GitLabCall(self, viewer, dict(request.given))
                if template.startswith("projects/"):
                    call.project = self._project_for(request, values.pop(0), viewer)
                if kind := re.search(r"/(issues|merge_requests)/%d", template):
                    iid = int(values.pop(0))
                    call.item = one(it for it in getattr(call.project, kind[1]) if it.iid == iid)
                return answer(call, *values)
        raise GitLabAnswer(404, {"error": "404 Not Found"})

    def _project_for(self, request, name, viewer):
        """Under an earlier path, a read is redirected and a write is refused."""
        found = one(filter(None, [self.find(name, viewer)]), "Project")
        if name.lower() in (str(found.id), found.path.lower()):
            return found
        if request.method != "GET":
            raise refuse(405, "Non GET methods are not allowed for moved projects")
        path = re.sub(r"/projects/[^/?]+", f"/projects/{found.id}", request.path, count=1)
        raise GitLabAnswer(301, headers={"location": self.url + path})

    def _admit(self, request):
        for cue in [cue for cue in self._cues if re.search(cue[0], request.path)]:
            self._cues.remove(cue)
            cue[1]()
        for pattern, status in self.broken.items():
            if re.search(pattern, request.path):
                raise refuse(status, f"{status} Broken")
        if self.per_minute and self._used(request) > self.per_minute:
            wait = {"retry-after": int(60 - request.at % 60) + 1}
            raise GitLabAnswer(429, b"Retry later\n", wait | {"content-type": "text/plain"})

    def _used(self, request):
        return sum(each.at // 60 == request.at // 60 for each in self.requests)

    def _page(self, request, reply):
        """The links name the public host, whatever address the request came to."""
        size = min(int(request.given.get("per_page", 20)), 100)
        page, total = int(request.given.get("page", 1)), len(reply.body)
        reply.body, more = reply.body[(page - 1) * size : page * size], page * size < total
        reply.body = [each for each in reply.body if each is not None]
        reply.headers |= {"x-page": page, "x-per-page": size, "x-total": total}
        reply.headers["x-next-page"] = page + 1 if more else ""
        if more:
            query = urlencode(request.given | {"page": page + 1})
            link = f"{self.web}{request.path.partition('?')[0]}?{query}"
            reply.headers["link"] = f'<{link}>; rel="next"'


class _ObjectStorage(Answering):
    """Another host, to which a download may be redirected. No token may reach it."""

    def __init__(self, lab):
        super().__init__()
        self._lab = lab

    def answer(self, path, headers, body):
        if headers.get("private-token") or headers.get("authorization"):
            return 400, {}, b"A token was sent to the storage."
        jobs = (j for it in self._lab.projects for p in it.pipelines for j in p.attempts)
        return 200, {}, next(job.trace for job in jobs if path == f"/traces/{job.id}")
