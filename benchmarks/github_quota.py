"""What following costs of GitHub's two hourly quotas, on the hub's moved clock."""

import itertools
import random

from benchmarks.github import (
    BASELINE_TICK,
    BASELINES,
    POLL,
    Baseline,
    align,
    following,
    make_pulls,
    seconds_to_turn,
)
from benchmarks.harness import report
from tests.support.github import tick
from tests.support.github_standin import FullStandIn

SPAN = 900  # longer than the slowest thing that the hub does regularly


def activity(pulls, period):
    """Each changes ten times an hour. Each repository's own figures move once a minute."""
    chance = random.Random(1)
    changes = [
        lambda pull: pull.comment("bob", "Words"),
        lambda pull: pull.review("bob", "Words", comments=[("a.py", 1, "Here")]),
        lambda pull: pull.status(f"ci{chance.random()}", "failure"),
    ]
    for second in itertools.count(0, period):
        for n, pull in enumerate(pulls):
            pull.repo.stars += second % 60 == 0
            if (second + n * 360 // len(pulls)) % 360 < period:
                chance.choice(changes)(pull)
        yield


def spent(github):
    """The shares of the REST and the GraphQL quota, and the REST requests, since the last look."""
    rest = [each.cost for each in github.requests if each.path != "/graphql"]
    points = sum(each.cost for each in github.requests) - sum(rest)
    github.requests.clear()
    return sum(rest) / 5000, points / 5000, len(rest)


def hourly(hub, github, active, period, span=SPAN):
    """What an hour costs at the rate of one span, once those pull requests are active."""
    for pull in active:
        pull.comment("bob", "Now active")
    for _ in range(2):
        tick(hub, max(row["nextRead"] for row in rows(hub, active)) - hub.now() + 0.001)
    waking, start = spent(github), hub.now()
    for _ in itertools.takewhile(lambda _: hub.now() < start + span, activity(active, period)):
        align(hub, period)
    rest, graphql, rate = (each * 3600 / (hub.now() - start) for each in spent(github))
    return (rest, graphql, rate / 60), waking


def rows(hub, pulls):
    topics = {f"github.com/{pull.repo.name}#{pull.number}" for pull in pulls}
    return [row for row in hub.data("following")["follows"] if row["topic"] in topics]


def shares(what, rest, graphql, more=""):
    report(what, f"{rest:.1%} REST, {graphql:.1%} GraphQL{more}", "25%", max(rest, graphql) <= 0.25)


def quiet_one(hub, task, pull, target):
    hub.ok("wait", task)
    tick(hub, rows(hub, [pull])[0]["nextRead"] - hub.now() + 0.001)  # just after a read
    hub.ok("wait", task)
    start = hub.now()
    pull.comment("bob", "Quiet no more")
    tick(hub, rows(hub, [pull])[0]["nextRead"] - start - 1)
    while "Quiet no more" not in hub.agent.turns(task)[-1].text:
        seconds_to_turn(hub, task, lambda: None, 0.5)
    took = hub.now() - start
    report(
        "  a comment on a quiet one to turn, worst case",
        f"{took:.0f} s",
        f"{target} s",
        took <= target,
    )


def few():
    with following(25) as (hub, github, pulls, _):
        (rest, graphql, _), _ = hourly(hub, github, pulls, int(POLL))
        slowest = max(row["nextRead"] for row in rows(hub, pulls)) - hub.now()
    shares(
        "Hourly quota, 25 active pull requests", rest, graphql, f"; next look in {slowest:.0f} s"
    )


def many():
    with following(200) as (hub, github, pulls, task):
        (rest, graphql, rate), _ = hourly(hub, github, pulls[::10], 10)
        more = f"; {rate:.0f} requests a minute"
        shares("Hourly quota, 200 pull requests, 20 active", rest, graphql, more)
        quiet_one(hub, task, pulls[1], 35)
    for name, conditional in BASELINES.items():
        with FullStandIn() as github:
            github.limits["core"] = 10**9  # so that it can be measured past the limit
            pulls = make_pulls(github, 200)
            baseline, changes = Baseline(github, pulls, conditional), activity(pulls[::10], 30)
            github.requests.clear()
            for _ in itertools.islice(changes, 2):
                baseline.tick()
            rest, _, rate = (each * 3600 / (2 * BASELINE_TICK) for each in spent(github))
        figure = f"{rest:.0%} REST; {rate / 60:.0f} requests a minute (GitHub allows 900)"
        report(f"  {name}", figure)


def run():
    few()
    many()
