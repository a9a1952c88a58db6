"""Following GitLab's stand-in: how soon a task is woken, and the share of gitlab.com's limits."""

from contextlib import contextmanager
from functools import partial

from benchmarks._forges import POLL, change_to_turn, forge_hub, label_to_turn
from benchmarks.harness import report
from tests.support.github import tick
from tests.support.gitlab import GitLabStandIn

A_MINUTE = 2000
FREE_A_MINUTE, FREE_AN_HOUR = 100, 5000
"""Announced for the Free plan, and not yet in force."""
SPAN = 360
"""Each active merge request gets one comment in it, which is ten an hour."""


@contextmanager
def following(count):
    """In five projects or more. Each has a comment and a pipeline that has passed."""
    with GitLabStandIn() as lab, forge_hub(lab.env, gitlab=lab.settings) as (hub, answered):
        lab.now, lab.per_minute, task = lambda: hub.now() - 3600, A_MINUTE, hub.spawn()
        projects = [lab.project(f"acme/team/app{n}") for n in range(max(5, count // 50))]
        requests = [projects[n % len(projects)].merge_request() for n in range(count)]
        for each in requests:
            each.comment("bob", "Some earlier words.")
            each.pipeline().job("tests", "success")
        lab.now = hub.now
        for start in range(0, count, 50):
            hub.ok("follow", *(each.url for each in requests[start : start + 50]), task=task)
            lab.requests.clear()  # The limit is for what follows.
        yield hub, answered, lab, requests, task


def a_minute(hub, answered, lab, active):
    """The requests in a minute, and the seconds from one look at an item to the next."""
    for _ in range(3):
        lab.requests.clear()
        tick(hub, 70)
    answered.clear()
    start, waiting = hub.now(), list(active)
    while (passed := hub.now() - start) < SPAN:
        while len(waiting) > len(active) * (1 - passed / SPAN):
            waiting.pop().comment("bob", "Words")
        lab.requests.clear()  # No 429 hides what the hub would ask.
        tick(hub, POLL)
    rate = len(answered) * 60 / (hub.now() - start)
    tick(hub, (due := next_look(hub)) - hub.now() + 0.01)
    return rate, next_look(hub) - due


def next_look(hub):
    return max(row["nextRead"] for row in hub.data("following")["follows"])


def shares(count):
    with following(count) as (hub, answered, lab, requests, _):
        report(f"{count:,} followed: requests to start each", f"{len(answered) / count:.0f}")
        limits = {
            "today's limit": (A_MINUTE, A_MINUTE),
            "Free's": (FREE_A_MINUTE, FREE_AN_HOUR / 60),
        }
        for name, (lab.per_minute, limit) in limits.items():
            rate, period = a_minute(hub, answered, lab, requests[:25])
            figure = f"{rate / limit:.0%}; {rate:.0f} a minute; a look every {period:.0f} s"
            report(f"  share of {name}, 25 active", figure, "25%", rate <= limit / 4)


def detection():
    with following(25) as (hub, answered, _, requests, task):
        for each in requests:
            each.comment("bob", "Now active")
        hub.news(task)
        changes = [
            partial(requests[0].comment, "bob", "New"),
            partial(requests[0].comment, "bob", "And again"),
            partial(requests[1].inline, "bob", "Here"),
        ]
        took = max(change_to_turn(hub, task, answered, "graphql", each) for each in changes)
        report("Comment to turn, worst case of 25 active", f"{took:.1f} s", "8 s", took <= 8)
    with GitLabStandIn() as lab, forge_hub(lab.env, gitlab=lab.settings) as (hub, answered):
        lab.per_minute, project = A_MINUTE, lab.project()
        project.labels.add("agent")
        search, label = f"{lab.host}/{project.path} label:agent", project.issue().label
        label_to_turn(hub, answered, search, "issues?", partial(label, "agent"))


def run():
    detection()
    for count in (25, 200, 1000):
        shares(count)
