"""An evening's tasks for the README's picture, run by the real Claude Code, `gh` and git.

The model is scripted and GitHub is the stand-in. All that the window shows is what they reported.
"""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from tests.support import tools
from tests.support.git import commit, git
from tests.support.github_standin import FullStandIn
from tests.support.github_standin.gh import real_gh
from tests.support.model import ScriptedModel
from tests.support.steps import Hold, Shell, Tool
from zero_github.standin import FakePull
from zero_hub.testing import Hub, wait_for

_CHARGE = """\
def charge(order, gateway):
    for attempt in range(3):
        key = new_key()
        if gateway.charge(order.total, key):
            return True
    return False
"""
_LOG = """\
2027-01-01T09:00:01.0000000Z ##[group]Run pytest -q
2027-01-01T09:00:04.0000000Z FAILED test_charge.py::test_retry - charged 2 times
2027-01-01T09:00:04.0000000Z ##[error]Process completed with exit code 1.
"""


class RealRun:
    def __init__(self, hub: Hub, github: FullStandIn, model: ScriptedModel) -> None:
        self.hub, self.github, self.model = hub, github, model
        self.project = hub.root / "shop"
        self.shown = ""
        """The task that the picture is of."""

    def play(self) -> None:
        git(self.hub.root, "init", "--bare", "--initial-branch=main", "origin.git")
        git(self.hub.root, "clone", "origin.git", "shop")
        for name, value in (("user.name", "Test"), ("user.email", "test@example.com")):
            git(self.project, "config", name, value)
        commit(self.project, "charge.py", _CHARGE)
        git(self.project, "push", "origin", "HEAD:main")

        task, pull = self._open_pull("Cache product pages", "cache-pages")
        self.model.script("It is green and approved.\n[zero: waiting]", when="Cache product pages")
        pull.check("tests", "success")
        pull.review("bob", "", "APPROVED")
        self._hear(task, "ready")

        task, pull = self._open_pull("Upgrade to Python 3.13", "python-3-13")
        self.model.script("Merged.\n[zero: done]", when="Upgrade to Python 3.13")
        pull.merge("bob")
        self._hear(task, "done")

        self._review()
        question = "'What currency do old orders get?' --option EUR --option 'By country'"
        ask = Shell(f"zero ask {question} --async")
        self._settle(self._spawn("Migrate the orders table", ask, "I asked.\n[zero: waiting]"))
        self._settle(self._spawn("Fix the flaky login test", "Shall I raise the timeout?"))
        working = Hold()
        self._spawn("Speed up search", Shell("zero note 'Profiling the query'"), working)
        working.wait()

    def _review(self) -> None:
        label = "Retry failed payments"
        self.shown, pull = self._open_pull(label, "retry-payments")
        file = f"{self.hub.row(self.shown)['folder']}/charge.py"
        old = "    for attempt in range(3):\n        key = new_key()\n"
        new = "    key = order.payment_key or new_key()\n    for attempt in range(3):\n"

        def pushed(request: object) -> str:
            """The stand-in has no git of its own, so it is told of the push."""
            pull.push("Keep one key for an order")
            pull.check("tests")
            return (
                "Each retry made a new key, so the gateway saw a new charge. "
                "I pushed a fix that keeps one key.\n[zero: waiting]"
            )

        self.model.script(
            Tool("Read", {"file_path": file}),
            Tool("Edit", {"file_path": file, "old_string": old, "new_string": new}),
            Shell("git commit -qam 'Keep one key for an order' && git push -q"),
            pushed,
            when=label,
        )
        with self.github.lock:
            pull.check("tests", "failure", log=_LOG)
            comments = [("charge.py", 3, "Could this charge a card twice?")]
            pull.review("bob", "One worry.", "CHANGES_REQUESTED", comments)
        self.hub.poll()
        wait_for(lambda: "one key" in self.hub.row(self.shown)["reason"], 90)
        self.hub.poll()

    def _open_pull(self, label: str, branch: str) -> tuple[str, FakePull]:
        task = self._spawn(
            label,
            Shell(f"git switch -qc {branch} && git push -qu origin HEAD"),
            Shell(f"gh pr create -R acme/shop --head {branch} --title '{label}' --body ''"),
            "I opened the pull request.\n[zero: waiting]",
        )
        wait_for(lambda: self.hub.row(task)["pull"], 90)
        self._settle(task)
        return task, self.github.repo("acme/shop").pulls[-1]

    def _spawn(self, label: str, *steps: object) -> str:
        self.model.script(*steps, when=label)
        place = (f"--cwd={self.project}", "--worktree=fresh")
        return self.hub.ok("spawn", label, f"--label={label}", *place, "--permissions=accept-edits")

    def _settle(self, task: str) -> None:
        """`zero wait` would count as the person having seen it."""
        wait_for(lambda: (row := self.hub.row(task))["endedAt"] and row["state"] != "working", 90)

    def _hear(self, task: str, group: str) -> None:
        self.hub.poll()
        wait_for(lambda: self.hub.row(task)["group"] == group, 90)


@contextlib.contextmanager
def real_run(root: Path) -> Iterator[RealRun]:
    with (
        FullStandIn() as github,
        real_gh(github) as gh,
        contextlib.closing(ScriptedModel()) as model,
    ):
        hub = Hub(root, env={"HOME": str(root), "COLORTERM": "truecolor"})
        hub.env |= {name: value for name, value in gh.env.items() if name not in hub.env}
        hub.env["PATH"] += f":{Path(tools.program('gh')).parent}"
        hub.configure(github=github.settings, desktop={"enabled": False})
        model.install(hub, "claude", allow=["Bash(git *)", "Bash(gh *)", "Bash(zero *)"])
        hub.start()
        try:
            run = RealRun(hub, github, model)
            run.play()
            yield run
        finally:
            hub.stop()
