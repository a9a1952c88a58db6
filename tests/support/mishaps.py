"""Tasks with mishaps and pull requests, and ways to see what the person is shown of them."""

import contextlib
import os
import termios

from tests.support.feed import Feed
from zero_hub.api import (
    Blocker,
    CheckSummary,
    Notifier,
    OwnTopic,
    PullStatus,
    ReviewSummary,
    ToolCall,
    hookimpl,
)
from zero_hub.api.agents import Spent
from zero_hub.testing import wait_for

RED = {
    "checks": CheckSummary(passed=2, failed=1, failing=("tests",)),
    "reviews": ReviewSummary(changes_requested=("bob",)),
    "blockers": (Blocker("checks", "tests failed"), Blocker("review", "changes requested by bob")),
    "waits_for": "author",
}
IN_REVIEW = {
    "checks": CheckSummary(passed=3),
    "reviews": ReviewSummary(requested=("bob",)),
    "blockers": (Blocker("review", "a review is required", "reviewers"),),
    "waits_for": "reviewers",
}
READY = {
    "checks": CheckSummary(passed=3),
    "reviews": ReviewSummary(approved=("bob",)),
    "ready": True,
    "waits_for": "maintainer",
}
MERGED = {"state": "merged"}


class Forge(Feed):
    """The call `make feed:N` opens pull request N, which stands as `set` last said."""

    own_pattern = "make "

    def __init__(self):
        super().__init__()
        self.pulls = {}

    def set(self, hub, number, standing):
        self.pulls[f"feed:{number}"] = PullStatus(
            url=f"https://feed.test/{number}",
            number=number,
            additions=42,
            deletions=7,
            waiting_since=hub.now(),
            **standing,
        )
        hub.poll()

    def open(self, hub, task, number, standing):
        self.set(hub, number, standing)
        hub.agent.turn(task, 1).host.report(ToolCall("1", "Bash", f"make feed:{number}", "ok"))
        wait_for(lambda: hub.data("following", task=task)["follows"])
        hub.poll()

    async def find_own(self, doings, known, ctx):
        return [OwnTopic(call.input.removeprefix("make "), "0") for call in doings.calls]

    async def poll(self, topic, cursor, ctx):
        pull = self.pulls.get(topic)
        self.extra = {"pull": pull, "done": bool(pull) and pull.state != "open"}
        return await super().poll(topic, cursor, ctx)


class Notices(Notifier):
    def __init__(self):
        self.sent = []

    async def notify(self, notice, ctx):
        self.sent.append((notice.title, notice.text))

    @hookimpl
    def zero_notifiers(self):
        return [self]


def at_rest(hub, task):
    """Its row once it stops working. `zero wait` would count as the person having seen it."""
    return wait_for(lambda: (row := hub.row(task))["state"] != "working" and row)


def run(hub, answer, *argv, **how):
    """Start a task whose every turn gives `answer`, and wait until it stops."""
    hub.agent.script = answer if callable(answer) else lambda turn: answer
    task = hub.ok("spawn", "Work", *argv, **how)
    at_rest(hub, task)
    return task


def trial_night(hub, forge):
    """Ten tasks, each with a mishap or none, as they stand eight hours later. Gives ids by name."""
    plays = {}
    hub.agent.script = lambda turn: plays[hub.row(turn.task)["label"]](turn)

    def start(name, answer, *command):
        def play(turn):
            turn.host.report(Spent(0.31))
            if command and (name == "poller" or len(hub.agent.turns(turn.task)) == 1):
                hub.ok(*(word or turn.task for word in command), task=turn.task)
            return answer

        plays[name] = play
        task = hub.ok("spawn", "Work", "--label", name)
        at_rest(hub, task)
        return task

    waiting = "\n[zero: waiting]"
    tasks = {
        "importer": start("importer", "Next is the orders table.\n[zero: working]"),
        "schema": start("schema", "I found two ways. Shall I drop the old column?"),
        "deploy": start("deploy", "The staging database is down.\n[zero: blocked]"),
        "docs": start("docs", "The guide is rewritten.\n[zero: done]"),
        "flaky-test": start("flaky-test", f"I will wait for CI.{waiting}"),
        "cleanup": start(
            "cleanup",
            f"I could not run it.{waiting}",
            "run",
            "rm -r build",
            "--why=Stale",
            "--async",
        ),
        "poller": start("poller", f"Not yet.{waiting}", "notify", "", "Look again"),
    }
    for number, name, standing in [(3, "cache-ttl", RED), (4, "retry", READY), (5, "typo", READY)]:
        tasks[name] = start(name, f"Pushed a fix.{waiting}")
        forge.open(hub, tasks[name], number, standing)
    hub.advance(7 * 3600)
    plays["typo"] = lambda turn: "It is merged.\n[zero: done]"
    forge.post("merged", topic="feed:5")
    forge.set(hub, 5, MERGED | {"title": "Fix a typo in the README"})
    hub.agent.turn(tasks["cleanup"], 2)
    for task in tasks.values():
        at_rest(hub, task)
    hub.advance(3000)
    return tasks


def on_terminal(hub, width, *argv, env=None):
    """What the real `zero` prints on a terminal of that width."""
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, width))
    printed = b""
    with hub.popen(*argv, stdout=theirs, stderr=theirs, env=env), open(ours, "rb", 0) as screen:
        os.close(theirs)
        with contextlib.suppress(OSError):  # how Linux says that the other end has closed
            while more := screen.read(1 << 16):
                printed += more
    return printed.decode().replace("\r\n", "\n")
