"""The stand-in's HTTP side: tokens, quotas, paging, ETags and injected faults."""

import contextlib
import hashlib
import json
import re
import socket
import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from zero_github.standin import rest_json
from zero_github.standin.routes import ROUTES, Denied, RestCall, Served
from zero_github.standin.state import FakeIssue, FakePull, GitHubState

TOKEN = "stand-in-token-of-alice"
_REPO = re.compile(r"/(?:repos/([^/]+/[^/]+)|repositories/(\d+))(.*)")


@dataclass
class LoggedRequest:
    """One request that was answered."""

    method: str
    path: str
    headers: Mapping[str, str]
    at: float
    status: int = 0
    template: str = ""
    cost: int = 0


@dataclass
class InjectedFault:
    pattern: str
    reply: Served
    times: int | None


class StandIn(GitHubState):
    """The token in `env` is alice's. She and bob are members of every repository."""

    def __init__(self, now: Callable[[], float] = time.time, host: str = "github.com") -> None:
        super().__init__(now, host)
        self.tokens = {TOKEN: "alice"}
        self.env = {"GH_TOKEN": TOKEN}
        self.limits = {"core": 5000, "graphql": 5000, "anonymous": 60}
        self.used: Counter[str] = Counter()
        self.requests: list[LoggedRequest] = []
        self.faults: list[InjectedFault] = []
        self.graphql: Callable[[str | None, Any], tuple[Any, int]] | None = None
        """Gives a query's answer and its cost. Without it, GraphQL is refused."""
        self.observe: Callable[[LoggedRequest, Served], None] = lambda exchange, reply: None
        self.lock = threading.RLock()
        """Hold it to make several changes as one."""
        self.latency = 0.0
        """Real seconds that each answer takes."""
        self._reset = 0
        self._cues: list[tuple[str, Callable[[], object]]] = []
        # Logs are on a second port, as GitHub keeps them on another host.
        self._servers = [_LoopbackServer(self._answer), _LoopbackServer(self._answer_log)]
        self.url, self._logs_url = (f"http://127.0.0.1:{s.server_port}" for s in self._servers)

    @property
    def settings(self) -> dict[str, Any]:
        """The `github` section that points a hub here."""
        return {"hosts": {self.host: {"api_url": self.url}}}

    def __enter__(self) -> Self:
        for server in self._servers:
            server.thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        for server in self._servers:
            server.stop()

    def pull(
        self, repo: str = "acme/app", title: str = "Add a thing", author: str = "alice", **more: Any
    ) -> FakePull:
        return FakePull(self.repo(repo), title, author, **more)

    def issue(
        self, repo: str = "acme/app", title: str = "It breaks", author: str = "alice", **more: Any
    ) -> FakeIssue:
        return FakeIssue(self.repo(repo), title, author, **more)

    def fail(
        self,
        pattern: str = "",
        status: int = 502,
        body: Any = b"<html>Bad gateway</html>",
        *,
        headers: dict[str, str] | None = None,
        times: int | None = None,
    ) -> None:
        """Give this answer where the path matches: so many times, or until `faults` is cleared."""
        self.faults.append(InjectedFault(pattern, Served(body, status, headers or {}), times))

    def just_before(self, pattern: str, action: Callable[[], object]) -> None:
        """Do something once, as the next request whose path matches comes in."""
        self._cues.append((pattern, action))

    def clear_faults(self) -> None:
        """Drop the faults and the actions that are still to come."""
        with self.lock:
            self.faults.clear()
            self._cues.clear()

    def spend(self, resource: str, cost: int) -> dict[str, str]:
        """Charge a quota, and give the headers that tell of it."""
        if self.now() >= self._reset:
            self._reset = int(self.now()) + 3600
            self.used.clear()
        self.used[resource] += cost
        return {
            "x-ratelimit-limit": str(self.limits[resource]),
            "x-ratelimit-remaining": str(max(self.limits[resource] - self.used[resource], 0)),
            "x-ratelimit-reset": str(self._reset),
        }

    def _answer(self, method: str, path: str, headers: Mapping[str, str], sent: bytes) -> Served:
        time.sleep(self.latency)
        with self.lock:
            for cue in [cue for cue in self._cues if re.search(cue[0], path)]:
                self._cues.remove(cue)
                cue[1]()
            exchange = LoggedRequest(method, path, headers, self.now())
            self.requests.append(exchange)
            reply = self._fault(path) or self._metered(exchange, json.loads(sent or "null"))
            exchange.status = reply.status
            return reply

    def _answer_log(
        self, method: str, path: str, headers: Mapping[str, str], sent: bytes
    ) -> Served:
        self.requests.append(LoggedRequest(method, path, headers, self.now(), 200))
        logs = (r.log for repo in self.repos for r in repo.runs if path == f"/logs/{r.id}")
        return Served(next(logs, "").encode(), headers={"content-type": "text/plain"})

    def _fault(self, path: str) -> Served | None:
        for fault in self.faults:
            if fault.times != 0 and re.search(fault.pattern, path):
                fault.times = None if fault.times is None else fault.times - 1
                return fault.reply
        return None

    def _metered(self, exchange: LoggedRequest, sent: Any) -> Served:
        token = exchange.headers.get("authorization", " ").partition(" ")[2]
        viewer = self.tokens.get(token)
        if not viewer and (token or exchange.method != "GET"):
            return Denied(401, "Bad credentials").reply
        asks_graphql = exchange.path == "/graphql" and self.graphql is not None
        resource = "graphql" if asks_graphql else "core" if viewer else "anonymous"
        if self.spend(resource, 0)["x-ratelimit-remaining"] == "0":
            said = {"message": "API rate limit exceeded"}
            refusal = {"errors": [{"type": "RATE_LIMITED", **said}]}
            reply = Served(refusal) if asks_graphql else Served(said, 403)
        elif asks_graphql and self.graphql:
            answer, exchange.cost = self.graphql(viewer, sent)
            reply = Served(answer)
        else:
            reply = self._rest(exchange, viewer, sent)
            exchange.cost = int(reply.status != 304 or not viewer)
        reply.headers |= self.spend(resource, exchange.cost)
        return reply

    def _rest(self, exchange: LoggedRequest, viewer: str | None, sent: Any) -> Served:
        url = urlsplit(exchange.path)
        query = dict(parse_qsl(url.query))
        try:
            reply = self._routed(exchange, viewer, query, sent)
        except Denied as denied:
            return denied.reply
        if reply.status == 200:
            _page(reply, self.url + url.path, query)
            seed = json.dumps([reply.body, exchange.headers.get("authorization")])
            reply.headers["etag"] = f'W/"{hashlib.sha256(seed.encode()).hexdigest()}"'
            if exchange.headers.get("if-none-match") == reply.headers["etag"]:
                return Served(b"", 304, {"etag": reply.headers["etag"]})
        self.observe(exchange, reply)
        return reply

    def _routed(
        self, exchange: LoggedRequest, viewer: str | None, query: dict[str, str], sent: Any
    ) -> Served:
        path, mark, tail = exchange.path.partition("?")
        if path == "/user" and viewer:
            exchange.template = path
            return Served(rest_json.user(viewer))
        name, number, rest = found.groups() if (found := _REPO.fullmatch(path)) else ("", "", "")
        for repo in self.repos:
            if repo.private and viewer not in repo.members:
                continue
            if (name or "").lower() in map(str.lower, repo.old_names):
                moved = f"{self.url}/repositories/{repo.id}{rest}{mark}{tail}"
                status = 301 if exchange.method == "GET" else 307
                return Served({"message": "Moved Permanently"}, status, {"location": moved})
            if (name or "").lower() == repo.name.lower() or number == str(repo.id):
                for each in ROUTES:
                    if each.method == exchange.method and (given := each.pattern.fullmatch(rest)):
                        exchange.template = each.template
                        call = RestCall(repo, viewer, query, sent, self._logs_url)
                        return each.answer(call, *map(unquote, given.groups()))
        raise Denied


def _page(reply: Served, url: str, query: dict[str, str]) -> None:
    items = reply.body[reply.paged] if reply.paged else reply.body
    if isinstance(items, list):
        size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
        if len(items) > size * page:
            reply.headers["link"] = f'<{url}?{urlencode({**query, "page": page + 1})}>; rel="next"'
        items[:] = items[size * (page - 1) : size * page]


class _LoopbackServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, answer: Callable[[str, str, Mapping[str, str], bytes], Served]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer = answer
        self.thread = threading.Thread(target=self._serve, daemon=True)
        self._stopping = False

    def stop(self) -> None:
        """At once, where `shutdown` would wait for the next look of `serve_forever`."""
        self._stopping = True
        socket.create_connection(("127.0.0.1", self.server_port)).close()
        self.thread.join()
        self.server_close()

    def _serve(self) -> None:
        while not self._stopping:
            self.handle_request()


class _Handler(BaseHTTPRequestHandler):
    server: _LoopbackServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # a hub that was stopped or killed
            super().handle()

    def do_GET(self) -> None:
        headers = {name.lower(): value for name, value in self.headers.items()}
        sent = self.rfile.read(int(headers.get("content-length", 0)))
        reply = self.server.answer(self.command, self.path, headers, sent)
        raw = isinstance(reply.body, bytes)
        body = reply.body if raw else json.dumps(reply.body).encode()
        kind = "text/html" if raw else "application/json"
        self.send_response(reply.status)
        own = {"content-type": kind, "content-length": len(body)}
        for name, value in {**own, **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        pass
