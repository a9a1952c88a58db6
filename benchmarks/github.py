"""Following GitHub: how soon and how often a task is woken, beside two plain pollers.

All three read the same stand-in, whose GraphQL runs on GitHub's schema and is charged by GitHub's
formula. Long spans are simulated by moving the hub's clock. A request takes no time unless its
row says so.
"""

import http.client
import math
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import psutil

from benchmarks.harness import memory_mib, report, scratch_hub
from tests.support.github import REPOSITORY, SECRET, deliver, tick
from tests.support.github_standin import FullStandIn
from tests.support.github_standin.graphql_api import serve_graphql
from zero_github.settings import GitHubSettings
from zero_github.standin.server import TOKEN
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.testing import Hub, wait_for

BASELINES = {"six plain requests each 30 s": False, "conditional requests each 30 s": True}
BASELINE_TICK = 30
SETTLE = 2
LATENCY = 0.25
POLL = GitHubSettings().poll_seconds


class Baseline:
    """Asks for each pull request's six resources, and wakes an agent if any has changed."""

    def __init__(self, github, pulls, conditional):
        self._connection = http.client.HTTPConnection(github.url.removeprefix("http://"))
        self._pulls = pulls
        self._conditional = conditional
        self._etags = {}
        self.tick()

    def tick(self):
        changed = False
        for pull in self._pulls:
            own, commit = f"pulls/{pull.number}", f"commits/{pull.head}"
            lists = [f"issues/{pull.number}/comments", f"{own}/reviews", f"{own}/comments"]
            for path in [own, *lists, f"{commit}/check-runs", f"{commit}/status"]:
                url = f"/repos/{pull.repo.name}/{path}?per_page=100"
                headers = {"authorization": f"Bearer {TOKEN}"}
                if self._conditional and url in self._etags:
                    headers["if-none-match"] = self._etags[url]
                self._connection.request("GET", url, headers=headers)
                response = self._connection.getresponse()
                response.read()
                changed |= self._etags.get(url) != response.headers["etag"]
                self._etags[url] = response.headers["etag"]
        return changed


@contextmanager
def following(count, settle=3) -> Iterator[tuple[Hub, FullStandIn, list, str]]:
    """A hub with default settings, whose task follows that many pull requests with some history."""
    with tempfile.TemporaryDirectory() as root, FullStandIn() as github:
        serve_graphql(github)
        hub = Hub(Path(root), env={**github.env, "GITHUB_WEBHOOK_SECRET": SECRET})
        hub.configure(github=github.settings, wake={"settle_seconds": SETTLE})
        github.now = lambda: hub.now() - 86400
        pulls = make_pulls(github, count)
        github.now = hub.now
        hub.start()
        try:
            task = hub.spawn()
            hub.ok("follow", *(pull.url for pull in pulls), task=task)
            for _ in range(settle):
                tick(hub, 60)
            yield hub, github, pulls, task
        finally:
            hub.stop()


def make_pulls(github, count):
    pulls = [github.pull(f"acme/app{n // 10 or ''}") for n in range(count)]
    for pull in pulls:
        pull.comment("bob", "Some earlier words.")
        pull.review("bob", "A review", comments=[("a.py", n, "A point") for n in range(1, 4)])
        for name in ("lint", "tests", "docs"):
            pull.check(name, "success")
    return pulls


def align(hub, period):
    tick(hub, period - hub.now() % period + 0.001)


def seconds_to_turn(hub, task, change, grain):
    """On the hub's clock, which goes on running between the steps."""
    turns, start = len(hub.agent.turns(task)), hub.now()
    change()
    while len(hub.agent.turns(task)) == turns:
        step(hub, task, grain)
    return hub.now() - start


def step(hub, task, seconds):
    """Move the clock, and let a turn that falls due run."""
    tick(hub, seconds)
    if hub.inside(lambda services: services[Mailbox].due.get(task, math.inf)) <= hub.now():
        hub.ok("wait", task)


def detection():
    with following(25) as (hub, github, pulls, task):

        def worst(period, change, grain=0.1):
            align(hub, period)  # just after a read
            github.latency = LATENCY * (grain < 1)
            took = seconds_to_turn(hub, task, change, grain)
            github.latency = 0
            return took

        for pull in pulls:
            pull.comment("bob", "Now active")
        for _ in range(20):
            step(hub, task, POLL)
        changes = [
            lambda: pulls[0].comment("bob", "New"),
            lambda: pulls[0].comment("bob", "And again"),
            lambda: pulls[1].review("bob", "New", comments=[("a.py", 1, "Here")]),
        ]
        took = max(worst(POLL, change) for change in changes)
        what = "Comment to turn, worst case of 25, at 250 ms a request"
        report(what, f"{took:.1f} s", "8 s", took <= 8)
        report("  both baselines, by their period", f"{BASELINE_TICK + SETTLE} s")
        took = worst(50, lambda: setattr(pulls[3], "mergeable", False), 1)
        report("Conflict to turn, worst case", f"{took:.0f} s", "60 s", took <= 60)
        took = worst(50, lambda: setattr(pulls[4].inline[0], "resolved_by", "bob"), 1)
        report("Resolved thread to turn, worst case", f"{took:.0f} s", "60 s", took <= 60)
        hub.poll()
        took = worst(10, lambda: pulls[5].edit(pulls[5].inline[0], "Edited"), 30) / 60
        report("Silent edit to turn, worst case", f"{took:.1f} min", "15 min", took <= 15)

        with hub.popen("webhook", "serve", "--port", 0) as serving:
            url = serving.stdout.readline().split()[-1]
            align(hub, POLL)
            turns, start = len(hub.agent.turns(task)), time.perf_counter()
            pulls[0].comment("bob", "Pushed")
            deliver(url, {"repository": REPOSITORY, "issue": {"number": 1}})
            while len(hub.agent.turns(task)) == turns:
                time.sleep(0.005)
            took = time.perf_counter() - start - SETTLE
            serving.terminate()
        report(
            "With a webhook, beyond the settle time (real time)", f"{took:.2f} s", "1 s", took <= 1
        )


def wake_ups():
    def review(pull, second):
        if second == 0:
            pull.review("bob", "Many", comments=[("a.py", n, "Point") for n in range(1, 31)])

    def failures(pull, second):
        if second == 0:
            pull.push()
            for n in range(5):
                pull.check(f"job{n}")
        if second in range(60, 301, 60):
            pull.check(f"job{second // 60 - 1}", "failure", log="FAILED")

    stories = [
        ("a review with 30 comments", review, 0, 1),
        ("5 checks failing over 4 min", failures, 60, 2),
    ]
    for name, story, start, target in stories:
        with following(1) as (hub, github, pulls, task):
            baseline, theirs = Baseline(github, pulls, True), 0
            for second in range(0, 420, 10):
                if second == start:  # what sets the scene is not counted
                    before, theirs = len(hub.agent.turns(task)), 0
                story(pulls[0], second)
                step(hub, task, 10)
                theirs += second % BASELINE_TICK == 0 and baseline.tick()
            ours = len(hub.agent.turns(task)) - before
        report(f"Wake-ups for {name}", f"{ours} (baselines: {theirs})", str(target), ours == target)


def at_rest():
    with FullStandIn() as github, scratch_hub(github.env) as daemon:
        serve_graphql(github)
        daemon.add_agent("sh", "cat >/dev/null")
        daemon.configure(github=github.settings)
        task = daemon.ok("spawn", "Wait")
        daemon.ok("follow", "--session", task, *(pull.url for pull in make_pulls(github, 25)))
        hub = psutil.Process(daemon.pid)
        # Two polls confirm what the first read found.
        wait_for(lambda: sum(r.template.endswith("/status") for r in github.requests) >= 75, 120)
        time.sleep(2)
        before, seconds = sum(hub.cpu_times()[:2]), 30
        time.sleep(seconds)
        share, size = (sum(hub.cpu_times()[:2]) - before) / seconds, memory_mib(hub.pid)
    return [
        ("Hub at rest, following 25 pull requests", f"{size:.1f} MiB", "57 MiB", size <= 57),
        ("  of a core (real time)", f"{share:.2%}", "0.5%", share < 0.005),
    ]


def run():
    with ThreadPoolExecutor() as beside:  # it is another process that is measured, and it idles
        resting = beside.submit(at_rest)
        detection()
        wake_ups()
        for row in resting.result():
            report(*row)
