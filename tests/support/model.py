"""A scripted model on loopback, for the real Claude Code, Codex, OpenCode and Gemini CLI.

    def test_it(hub, model):                # or `daemon`
        model.install(hub, "claude")        # the first CLI named is the default provider
        model.script(Shell("zero note hi"), "Noted.")
        task = hub.spawn("Leave a note")
        hub.ok("send", task, "Thanks")
        assert "Thanks" in model.request(3).new

The steps are in `steps.py`. To run a CLI without a hub, see `clis.py`.
"""

import contextlib
import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.support import clis
from tests.support.dialects import DIALECTS
from tests.support.steps import Hold, Refuse, UsageLimit
from zero_hub.testing import wait_for


@dataclass
class Request:
    """One request of a CLI's."""

    dialect: object = field(repr=False)
    body: dict = field(repr=False)
    at: float
    """When it began to arrive, by `time.perf_counter`."""
    headers: object = field(default=None, repr=False)

    @property
    def cli(self):
        return self.dialect.cli

    @property
    def text(self):
        """All that the model is shown, less the tools' descriptions."""
        return _strings({key: value for key, value in self.body.items() if key != "tools"})

    @property
    def new(self):
        """What came after the model's last answer: a prompt, or a tool's result."""
        history = self.body[self.dialect.history]
        own = [
            place
            for place, entry in enumerate(history, 1)
            if entry.get("role") in ("assistant", "model")
            or entry.get("type", "").endswith("_call")
        ]
        return _strings(history[max(own, default=0) :])

    @property
    def tools(self):
        """The names of the tools on offer."""
        flat = [
            each
            for tool in self.body.get("tools", ())
            for each in tool.get("tools") or tool.get("functionDeclarations") or [tool]
        ]
        return [tool.get("function", tool).get("name") for tool in flat]

    @property
    def model(self):
        return self.body["model"]

    @property
    def effort(self):
        return self.dialect.effort(self.body)


class ScriptedModel:
    def __init__(self):
        self.requests = []
        self.asides = []
        self.default = "ok\n[zero: waiting]"
        """The step for a request that no script covers."""
        self.aside = None
        """Gives the step for a request that a CLI makes for its own ends; None for the usual."""
        self.limits = None
        """`(used, resets_at)` of the five-hour window, to send with each answer."""
        self._scripts = []
        self._holds = []
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def install(self, hub, *names, **options):
        """Make those CLIs the providers of a `Hub` or `Daemon`. `options` are `clis.set_up`'s."""
        home = Path(hub.env["HOME"])
        providers = {
            name: {
                "command": [clis.path(name)],
                "env": clis.set_up(name, home, self.url, **options),
            }
            for name in names
        }
        hub.configure(default_provider=names[0], providers=providers)

    def script(self, *steps, cli=None, when=""):
        """Answer the next requests with these, one each. A function of the `Request` gives a step.

        With `cli`, only that CLI's requests take them; with `when`, only those that hold that text.
        """
        with self._lock:
            self._scripts.append((cli, when, list(steps)))

    def request(self, number):
        """Wait for a request, counting from 1."""
        return wait_for(lambda: self.requests[number - 1 :], 90)[0]

    def heard(self, text, cli=None):
        """Wait for a request that has `text` in what is new, and give the first."""
        return wait_for(
            lambda: [r for r in self.requests if cli in (None, r.cli) and text in r.new], 90
        )[0]

    def close(self):
        for hold in self._holds:
            hold.release()
        self._server.shutdown()
        self._server.server_close()

    def step_for(self, request):
        if aside := request.dialect.aside(request.body):
            self.asides.append(request)
            return (self.aside and self.aside(request)) or aside
        with self._lock:
            self.requests.append(request)
            fitting = (
                steps
                for cli, when, steps in self._scripts
                if steps and cli in (None, request.cli) and (not when or when in request.text)
            )
            step = next(fitting, [self.default]).pop(0)
        if isinstance(step, Hold):
            self._holds.append(step)
            step.reached.set()
            step.released.wait()
            step = step.then
        return step(request) if callable(step) else step


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_POST(self):
        at, model = time.perf_counter(), self.server.model
        raw = self.rfile.read(int(self.headers.get("content-length", 0)))
        # Google's API has the model in the path, before a colon and the method.
        named, _, method = self.path.partition("?")[0].rpartition(":")
        dialect = DIALECTS.get(method)
        if dialect is None:
            return self._answer(404, {}, {})
        body = json.loads(raw) | ({"model": named.rpartition("/")[2]} if named else {})
        match step := model.step_for(Request(dialect, body, at, self.headers)):
            case Refuse(status, message, headers, code):
                error = dialect.error(status, message)
                error["error"] = ({"type": code, "code": code} if code else {}) | error["error"]
                return self._answer(status, error, headers)
            case UsageLimit(resets_at):
                error = dialect.error(429, "The usage limit is reached", resets_at)
                return self._answer(429, error, dialect.limits(1.0, resets_at))
        headers = dialect.limits(*model.limits) if model.limits else {}
        return self._answer(200, dialect.stream(dialect.tool(step), body), headers)

    def _answer(self, status, content, headers):
        streamed = isinstance(content, str)
        data = (content if streamed else json.dumps(content)).encode()
        kind = "text/event-stream" if streamed else "application/json"
        with contextlib.suppress(OSError):  # the CLI was interrupted, or has gone
            self.send_response(status)
            for name, value in {"content-type": kind, "content-length": len(data)}.items():
                self.send_header(name, str(value))
            for name, value in headers.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass


def _strings(value):
    if isinstance(value, dict | list):
        parts = map(_strings, value.values() if isinstance(value, dict) else value)
        return "\n".join(filter(None, parts))
    return value if isinstance(value, str) else ""
