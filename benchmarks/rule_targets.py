"""Rules on GitHub: from a label to the task's first turn, and the quota that ten rules use."""

import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from benchmarks.github import LATENCY, SETTLE
from benchmarks.harness import report
from tests.support.github import tick
from tests.support.github_standin.lists import SearchStandIn
from zero_hub.testing import Hub, wait_for

SPAN = 600


@contextmanager
def hub_and_github():
    with tempfile.TemporaryDirectory() as root, SearchStandIn() as github:
        hub = Hub(Path(root), env=github.env)
        hub.configure(github=github.settings, wake={"settle_seconds": SETTLE})
        github.now = hub.now
        github.repo()
        hub.start()
        try:
            yield hub, github
        finally:
            hub.stop()


def label_to_turn(what, target):
    """In real time. The folder is no repository, so no worktree is set up."""
    with hub_and_github() as (hub, github):
        hub.ok("rule", "add", "fix", "Fix this", "--on", target)
        github.latency, issue = LATENCY, github.issue()
        github.requests.clear()
        wait_for(lambda: any(each.status for each in list(github.requests)))  # just after a read
        start = time.perf_counter()
        github.label(issue)
        (row,) = wait_for(lambda: hub.data("tasks")["tasks"], 60)
        hub.agent.turn(row["id"], 1)
        took = time.perf_counter() - start
    report(f"Label to first turn, worst case, {what}", f"{took:.1f} s", "15 s", took <= 15)


def quota():
    """Each rule's target changes once in the span. The rules are paused, so no task follows."""
    with hub_and_github() as (hub, github):
        repos = [github.repo(f"acme/app{n}") for n in range(10)]
        targets = [f"{repo.name} label:agent" for repo in repos[:6]]
        targets += [f"{repo.name} is:pr review-requested:@me" for repo in repos[6:8]]
        targets += [f"{repo.name}@main" for repo in repos[8:]]
        for n, target in enumerate(targets):
            hub.ok("rule", "add", f"rule{n}", "Look", "--on", target)
            hub.ok("rule", "pause", f"rule{n}")
        github.requests.clear()
        for second in range(0, SPAN, 2):
            n, rest = divmod(second, SPAN // 10)
            if not rest and n < 6:
                github.label(github.issue(repos[n].name))
            elif not rest and n < 8:
                github.request_review(github.pull(repos[n].name))
            elif not rest:
                repos[n].check(repos[n].push(), "tests", "failure")
            tick(hub, 2)
        asked = list(github.requests)
        queued = sum(rule["queued"] for rule in hub.data("rule", "list")["rules"])
    scale = 3600 / SPAN / 5000
    points = sum(each.cost for each in asked if each.path == "/graphql")
    shares = {
        "REST": (sum(each.cost for each in asked) - points) * scale,
        "GraphQL": points * scale,
        "search": sum(each.path.startswith("/search") for each in asked) / (SPAN / 60 * 30),
    }
    for name, share in shares.items():
        most = 0.5 if name == "search" else 0.25
        report(
            f"Ten rules: share of the {name} limit", f"{share:.1%}", f"{most:.0%}", share <= most
        )
    report("  changes that reached their rule", f"{queued} of 10", "10", queued == 10)


def run():
    label_to_turn("one repository", "acme/app label:agent")
    label_to_turn("a search", "org:acme label:agent")
    quota()
