"""Tasks with pull requests of their own, and a record of the notices that a hub sends."""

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
