import contextlib
import json
import re

import psutil
import pytest

from tests.support.census import census
from tests.support.feed import Feed
from zero_hub.api import ToolCall
from zero_hub.store import pruning
from zero_hub.store.database import Store
from zero_hub.testing import wait_for

DAY = 86400
LEAK = 10
"""Whatever stays of each day passes this in twenty, and work that is still ending does not."""


def count(hub, sql):
    return hub.inside(lambda services: services[Store].execute(sql).fetchone()[0])


def comings_and_goings(hub, feed, lead, day):
    """A worker with a follow, a watch, a schedule and asks of its own, which is then deleted."""
    topic = f"feed:{day}"
    worker = hub.spawn("A chore", "--follow", topic, task=lead)
    hub.ok("follow", topic, task=lead)
    for argv in (
        ["watch", "--file", f"{day}.log", "--alert", "ERROR"],
        ["schedule", "Later", "--in", "9d"],
        ["ask", "Unanswered?", "--async"],
        ["send", lead, "Halfway"],
    ):
        hub.ok(*argv, task=worker)
    feed.post("news", topic=topic)
    hub.poll()
    event = re.search(r"\be_\d+", hub.ok("why", worker))[0]
    hub.ok("reply", event, "Seen", task=lead)
    hub.ok("answer", hub.ok("ask", "Which?", "--async", task=worker), "This")
    hub.ok("notify", worker, "Built")
    hub.ok("unfollow", topic, task=lead)
    hub.ok("archive", worker)
    hub.ok("tasks", "--all")
    hub.ok("delete", worker, "--confirm")


@pytest.mark.slow
def test_a_month_leaves_the_hub_flat_and_loses_nothing_that_matters(start_hub, monkeypatch):
    monkeypatch.setattr(pruning, "KEYS_KEPT", 100)
    feed = Feed()
    # Nobody speaks to the lead all month, and what the breaker keeps back is never pruned.
    wake = {"settle_seconds": 0, "max_rounds": 100}
    hub = start_hub({"feed": feed}, hub={"keep_days": 7}, wake=wake)

    def work(turn):
        turn.host.report(ToolCall(turn.prompt.id, "Bash", "make", "done"))
        return f"{'Nothing to do. ' * 200}\n[zero: waiting]"

    hub.agent.script = work
    busy = hub.spawn("My own words", "--follow", "feed:a")
    hub.ok("schedule", "Look", "--every", "1d", task=busy)
    paused = hub.spawn("x", "--follow", "feed:quiet")
    hub.ok("pause", paused)
    feed.post("undelivered", topic="feed:quiet")
    feed.post("held", topic="feed:quiet", trusted=False)

    def held():
        # The stand-ins remember everything, which is not the hub's doing.
        hub.agent._turns.clear()
        counts = census()
        counts["Event"] -= sum(map(len, feed.events.values()))
        counts["files"] = psutil.Process().num_fds()
        return counts

    events = []
    for day in range(30):
        comings_and_goings(hub, feed, busy, day)
        for number in range(30):
            feed.post(f"{day}-{number}", body="words " * 200)
        hub.news(busy)
        hub.advance(DAY)
        old = f"SELECT count(*) FROM events WHERE text != '' AND at < {hub.now() - 7 * DAY}"
        wait_for(lambda old=old: count(hub, old) <= 2)
        # The schedule adds a key a day, and is still far from having `KEYS_KEPT` of them.
        events.append(count(hub, "SELECT count(*) FROM events WHERE source != 'schedule'"))
        if day == 9:
            early = held()

    def leaks():
        return {name: more for name, more in (held() - early).items() if more >= LEAK}

    with contextlib.suppress(AssertionError):
        wait_for(lambda: not leaks(), 10)
    assert not leaks(), leaks()
    assert min(events[-5:]) <= max(events[10:15])
    assert "My own words" in hub.ok("transcript", busy)
    hub.news(busy)
    feed.post("20-0")
    feed.events["feed:a"] += feed.events["feed:a"][-80:-70]
    assert hub.news(busy)[0].count("[e_") == 1  # the newest keys are kept, and older ones are not
    hub.ok("answer", hub.next_ask()["id"], "--yes")
    hub.ok("unpause")
    wake = hub.agent.turn(paused, 1).text
    assert ("> undelivered" in wake, "> held" in wake) == (True, True)


def test_a_conversation_is_kept_whole(start_hub):
    feed = Feed()
    hub = start_hub({"feed": feed}, wake={"settle_seconds": 0})

    def work(turn):
        turn.host.report(ToolCall(turn.prompt.id, "Bash", "make the-target", "done"))
        return "The worker's report"

    hub.agent.script = work
    lead = hub.spawn("Lead", "--follow", "feed:a")
    hub.spawn("A chore", task=lead)
    hub.ok("notify", lead, "A script's words")
    ask = hub.ok("ask", "Never mind?", "--async", task=lead)
    hub.ok("withdraw", ask, task=lead)
    feed.post("An event")
    hub.news(lead)
    before = hub.ok("transcript", lead, "--json")
    assert all(each in before for each in ("the-target", "script's words", "An event"))
    messages = "SELECT count(*) FROM mailbox WHERE kind IN ('script', 'report')"
    assert count(hub, messages) == 2
    hub.advance(15 * DAY)
    wait_for(lambda: count(hub, "SELECT count(*) FROM events WHERE text != ''") == 0)
    assert hub.data("transcript", lead) == json.loads(before)["data"]
    assert count(hub, messages) == 2
    assert ask in hub.ok("list", "--all", "--json")
