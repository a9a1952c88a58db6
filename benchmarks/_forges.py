"""Times and counts for any forge on the shared driver, with the default settings."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from benchmarks.harness import report
from tests.support.github import tick
from zero_hub.api import ForgeSettings
from zero_hub.api.forges import ForgeClient
from zero_hub.testing import Hub, wait_for

POLL = ForgeSettings().poll_seconds
SETTLE = 2
QUIET_SPAN = 240


@contextmanager
def forge_hub(env, **settings) -> Iterator[tuple[Hub, list[str]]]:
    """A hub, and the address of each request that it has had an answer to."""
    answered, exchange = [], ForgeClient.exchange

    async def noted(api, method, url, *more, **how):
        response = await exchange(api, method, url, *more, **how)
        answered.append(url)
        return response

    with tempfile.TemporaryDirectory() as root, patch.object(ForgeClient, "exchange", noted):
        hub = Hub(Path(root), env=env)
        hub.configure(wake={"settle_seconds": SETTLE}, **settings)
        hub.start()
        try:
            yield hub, answered
        finally:
            hub.stop()


def wait_for_request(answered, look):
    answered.clear()
    wait_for(lambda: any(look in url for url in list(answered)), 120)


def seconds_from_a_miss(answered, look, change, has_arrived):
    """In real time, for a change made just after the request with `look` in it has missed it."""
    wait_for_request(answered, look)
    change()
    start = time.perf_counter()
    wait_for(has_arrived, 120)
    return time.perf_counter() - start


def change_to_turn(hub, task, answered, look, change):
    hub.ok("wait", task)
    turns = len(hub.agent.turns(task))
    return seconds_from_a_miss(answered, look, change, lambda: hub.agent.turns(task)[turns:])


def label_to_turn(hub, answered, search, look, label):
    """The folder is no repository, so no worktree is set up."""

    def started():
        return [row for row in hub.data("tasks")["tasks"] if hub.agent.turns(row["id"])]

    hub.ok("rule", "add", "fix", "Fix this", "--on", search)
    wait_for_request(answered, look)  # The wait after the first poll can be short.
    took = seconds_from_a_miss(answered, look, label, started)
    report("Label to first turn, worst case", f"{took:.1f} s", "15 s", took <= 15)


def quiet_polls(hub, answered, links):
    """On a moved clock, once nothing has happened to them for a quarter of an hour."""
    hub.advance(1200)
    hub.ok("follow", *links, task=hub.spawn())
    for _ in range(5):  # Each is read once more after its first poll.
        tick(hub, POLL)
    counts = []
    for _ in range(int(QUIET_SPAN / POLL)):
        answered.clear()
        tick(hub, POLL)
        counts.append(len(answered))
    usual = (
        f"{sum(counts) / len(counts):.1f} on average, {sum(counts) * 60 / QUIET_SPAN:.0f} a minute"
    )
    report(f"Requests in a quiet poll, {len(links)} followed", usual)
