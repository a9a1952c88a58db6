"""The stand-in's HTTP side: routing, ETags and quotas."""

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
from urllib.parse import parse_qsl, unquote

from zero_github.standin import rest_json
from zero_github.standin.routes import ROUTES, Denied, RestCall, Served, first_or_404
from zero_github.standin.state import FakePull, FakeRepo, GitHubState

TOKEN = "stand-in-token-of-alice"
_REPO = re.compile(r"/repos/([^/]+/[^/]+)(.*)")


@dataclass
class FakeRequest:
    method: str
    path: str
    headers: Mapping[str, str]
    sent: Any
    template: str = ""
    """The endpoint that it reached, as GitHub's description names it."""


class StandIn(GitHubState):
    """The token in `env` is alice's. She and bob are members of every repository."""

    routes = ROUTES

    def __init__(self, now: Callable[[], float] = time.time, host: str = "github.com") -> None:
        super().__init__(now, host)
        self.env = {"GH_TOKEN": TOKEN}
        self.limits = {"core": 5000, "graphql": 5000, "anonymous": 60}
        self.used: Counter[str] = Counter()
        self.lock = threading.RLock()
        """Hold it to make several changes as one."""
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

    def pull(self, name: str, title: str) -> FakePull:
        """Alice's pull request in a new repository."""
        self.repos.append(repo := FakeRepo(self, next(self.ids), name))
        return FakePull(repo, title, "alice")

    def just_before(self, pattern: str, action: Callable[[], object]) -> None:
        """Do something once, as the next request whose path matches comes in."""
        self._cues.append((pattern, action))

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

    def _answer(self, request: FakeRequest) -> Served:
        with self.lock:
            for cue in [cue for cue in self._cues if re.search(cue[0], request.path)]:
                self._cues.remove(cue)
                cue[1]()
            return self._metered(request)

    def _answer_log(self, request: FakeRequest) -> Served:
        logs = (r.log for repo in self.repos for r in repo.runs if request.path == f"/logs/{r.id}")
        return Served(next(logs, "").encode(), headers={"content-type": "text/plain"})

    def _metered(self, request: FakeRequest) -> Served:
        reply = self._rest(request, "alice")
        reply.headers |= self.spend("core", int(reply.status != 304))
        return reply

    def _rest(self, request: FakeRequest, viewer: str | None) -> Served:
        try:
            reply = self._routed(request, viewer)
        except Denied as denied:
            return denied.reply
        if reply.status == 200:
            seed = json.dumps([reply.body, request.headers.get("authorization")])
            reply.headers["etag"] = f'W/"{hashlib.sha256(seed.encode()).hexdigest()}"'
            if request.headers.get("if-none-match") == reply.headers["etag"]:
                return Served(b"", 304, {"etag": reply.headers["etag"]})
        return reply

    def _routed(self, request: FakeRequest, viewer: str | None) -> Served:
        path, _, query = request.path.partition("?")
        if path == "/user" and viewer:
            request.template = path
            return Served(rest_json.user(viewer))
        repo, rest = self._repo_at(request, viewer)
        for each in self.routes:
            if each.method == request.method and (given := each.pattern.fullmatch(rest)):
                request.template = each.template
                call = RestCall(repo, viewer, dict(parse_qsl(query)), request.sent, self._logs_url)
                return each.answer(call, *map(unquote, given.groups()))
        raise Denied

    def _repo_at(self, request: FakeRequest, viewer: str | None) -> tuple[FakeRepo, str]:
        """The repository that a request names, and the rest of its path."""
        if not (found := _REPO.fullmatch(request.path.partition("?")[0])):
            raise Denied
        return first_or_404(r for r in self.repos if r.name.lower() == found[1].lower()), found[2]


class _LoopbackServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, answer: Callable[[FakeRequest], Served]) -> None:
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
        sent = json.loads(self.rfile.read(int(headers.get("content-length", 0))) or "null")
        reply = self.server.answer(FakeRequest(self.command, self.path, headers, sent))
        raw = isinstance(reply.body, bytes)
        body = reply.body if raw else json.dumps(reply.body).encode()
        kind = "text/html" if raw else "application/json"
        self.send_response(reply.status)
        own = {"content-type": kind, "content-length": len(body)}
        for name, value in {**own, **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        reply.send(body, self.wfile.write)

    do_POST = do_PUT = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        pass
