import subprocess

import psutil
import pytest

from tests.support import clis


@pytest.fixture(params=clis.NAMES)
def cli(request, hub, model):
    """Each real CLI in turn, as the hub's default provider."""
    model.install(hub, request.param)
    return request.param


@pytest.fixture
def talk(hub):
    # Claude Code saves rules at the root of a repository, so none may lie further up.
    subprocess.run(["git", "init", "-q"], cwd=hub.folder, env=hub.env, check=True)
    return Talk(hub)


class Talk:
    """Short ways to drive one task."""

    def __init__(self, hub):
        self.hub = hub

    def begin(self, *options):
        self.task = self.hub.ok("spawn", "Remember the word quince", *options)
        return self

    def send(self, text="Go on", *options):
        self.hub.ok("send", self.task, text, *options)
        return self

    def rest(self):
        """Wait until the task stops working, and give its row."""
        self.hub.ok("wait", self.task, "--timeout", "2")
        return self.hub.row(self.task)

    def result(self):
        assert self.rest()["state"] not in ("failed", "needs-you"), self.hub.data("list")
        return self.hub.ok("result", self.task)

    def card(self):
        (ask,) = self.rest()["asks"]
        return next(each for each in self.hub.data("list")["asks"] if each["id"] == ask)

    def answer(self, *how):
        """Answer the task's next card, and give the card."""
        card = self.card()
        self.hub.ok("answer", card["id"], *how)
        return card

    def entries(self, kind):
        messages = self.hub.data("read", self.task, "--limit", 1000)["messages"]
        return [
            each["data"] if kind == "tool" else each["text"]
            for each in messages
            if each["kind"] == kind
        ]

    def files(self):
        """The names in the task's folder, less the hidden ones."""
        return sorted(path.name for path in self.hub.folder.glob("[!.]*"))

    def processes(self):
        """Those that run for the task, oldest first."""
        found = psutil.process_iter(["environ", "cmdline", "create_time"])
        ours = [p for p in found if (p.info["environ"] or {}).get("ZERO_TASK") == self.task]
        return sorted(ours, key=lambda each: (each.info["create_time"], each.pid))

    def runs(self, *argv):
        return any(p.info["cmdline"] == list(argv) for p in self.processes())
