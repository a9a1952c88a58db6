"""The demo's stand-in GitHub with what tests add: tokens, paging, a request log and faults."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, urlencode

from tests.support.github_standin.routes import TEST_ROUTES
from tests.support.github_standin.state import FullIssue, FullPull, FullRepo
from zero_github.standin.routes import ROUTES, Denied, Served
from zero_github.standin.server import TOKEN, FakeRequest, StandIn

_REPO = re.compile(r"/(?:repos/([^/]+/[^/]+)|repositories/(\d+))(.*)")


@dataclass
class LoggedRequest(FakeRequest):
    """One request that was answered."""

    at: float = 0
    status: int = 0
    cost: int = 0


@dataclass
class InjectedFault:
    pattern: str
    reply: Served
    times: int | None


class Dripped(Served):
    """An answer that comes a byte at a time, so that no single read times out."""

    def send(self, body, write):
        for byte in body:
            write(bytes([byte]))
            time.sleep(0.02)


class FullStandIn(StandIn):
    routes = [*TEST_ROUTES, *ROUTES]

    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.tokens = {TOKEN: "alice"}
        self.requests: list[LoggedRequest] = []
        self.faults: list[InjectedFault] = []
        self.graphql: Callable[[str | None, Any], tuple[Any, int]] | None = None
        """Gives a query's answer and its cost. Without it, GraphQL is refused."""
        self.observe: Callable[[LoggedRequest, Served], None] = lambda exchange, reply: None
        self.latency = 0.0
        """Real seconds that each answer takes."""
        self.needs_sso: set[str] = set()
        """Tokens that the organisation has not authorised."""
        self.most_nodes = 100
        """A GraphQL query about more times out."""

    def repo(self, name="acme/app"):
        """The repository of that name, made if need be."""
        if not (found := [repo for repo in self.repos if repo.name == name]):
            self.repos += (found := [FullRepo(self, next(self.ids), name)])
        return found[0]

    def pull(
        self, repo: str = "acme/app", title: str = "Add a thing", author: str = "alice", **more: Any
    ) -> FullPull:
        return FullPull(self.repo(repo), title, author, **more)

    def issue(
        self, repo: str = "acme/app", title: str = "It breaks", author: str = "alice", **more: Any
    ) -> FullIssue:
        return FullIssue(self.repo(repo), title, author, **more)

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

    def drip(self, pattern: str = "") -> None:
        self.faults.append(InjectedFault(pattern, Dripped(b" " * 100_000), None))

    def clear_faults(self) -> None:
        """Drop the faults and the actions that are still to come."""
        with self.lock:
            self.faults.clear()
            self._cues.clear()

    def _answer(self, request):
        time.sleep(self.latency)
        return super()._answer(request)

    def _answer_log(self, request):
        self.requests.append(LoggedRequest(**vars(request), at=self.now(), status=200))
        return super()._answer_log(request)

    def _metered(self, request):
        self.requests.append(exchange := LoggedRequest(**vars(request), at=self.now()))
        reply = self._fault(exchange.path) or self._charged(exchange)
        exchange.status = reply.status
        return reply

    def _fault(self, path: str) -> Served | None:
        for fault in self.faults:
            if fault.times != 0 and re.search(fault.pattern, path):
                fault.times = None if fault.times is None else fault.times - 1
                return fault.reply
        return None

    def _charged(self, exchange: LoggedRequest) -> Served:
        token = exchange.headers.get("authorization", " ").partition(" ")[2]
        viewer = self.tokens.get(token)
        if not viewer and (token or exchange.method != "GET"):
            return self._bad_credentials()
        if token in self.needs_sso and exchange.path.startswith("/repos/"):
            reply = Denied(403, "Resource protected by organization SAML enforcement.").reply
            link = f"https://{self.host}/orgs/acme/sso?authorization_request={next(self.ids)}"
            reply.headers["x-github-sso"] = f"required; url={link}"
            return reply
        if len(((exchange.sent or {}).get("variables") or {}).get("ids", ())) > self.most_nodes:
            said = "Something went wrong. This may be the result of a timeout."
            return Served({"data": None, "errors": [{"message": said}]}, 502)
        asks_graphql = exchange.path == "/graphql" and self.graphql is not None
        resource = "graphql" if asks_graphql else "core" if viewer else "anonymous"
        if self.spend(resource, 0)["x-ratelimit-remaining"] == "0":
            said = {"message": "API rate limit exceeded"}
            refusal = {"errors": [{"type": "RATE_LIMITED", **said}]}
            reply = Served(refusal) if asks_graphql else Served(said, 403)
        elif asks_graphql and self.graphql:
            answer, exchange.cost = self.graphql(viewer, exchange.sent)
            reply = Served(answer)
        else:
            reply = self._rest(exchange, viewer)
            if reply.status < 300:
                self.observe(exchange, reply)
            exchange.cost = int(reply.status != 304 or not viewer)
        reply.headers |= self.spend(resource, exchange.cost)
        return reply

    def _bad_credentials(self) -> Served:
        """It draws on the anonymous quota, and has that one's headers."""
        reply = Denied(401, "Bad credentials").reply
        if self.used["anonymous"] >= self.limits["anonymous"]:
            reply = Denied(403, "API rate limit exceeded for 127.0.0.1.").reply
        reply.headers |= self.spend("anonymous", 1)
        return reply

    def _routed(self, request, viewer):
        reply = super()._routed(request, viewer)
        if reply.status == 200:
            path, _, query = request.path.partition("?")
            _page(reply, self.url + path, dict(parse_qsl(query)))
        return reply

    def _repo_at(self, request, viewer):
        path, mark, tail = request.path.partition("?")
        name, number, rest = found.groups() if (found := _REPO.fullmatch(path)) else ("", "", "")
        for repo in self.repos:
            if repo.private and viewer not in repo.members:
                continue
            if (name or "").lower() in map(str.lower, repo.old_names):
                moved = Denied(301 if request.method == "GET" else 307, "Moved Permanently")
                moved.reply.headers["location"] = (
                    f"{self.url}/repositories/{repo.id}{rest}{mark}{tail}"
                )
                raise moved
            if (name or "").lower() == repo.name.lower() or number == str(repo.id):
                return repo, rest
        raise Denied


def _page(reply: Served, url: str, query: dict[str, str]) -> None:
    items = reply.body
    if "total_count" in items:
        (items,) = (each for each in items.values() if isinstance(each, list))
    if isinstance(items, list):
        size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
        if len(items) > size * page:
            reply.headers["link"] = f'<{url}?{urlencode({**query, "page": page + 1})}>; rel="next"'
        items[:] = items[size * (page - 1) : size * page]
