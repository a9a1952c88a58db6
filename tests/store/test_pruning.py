import contextlib
import re

import psutil
from hypothesis import given
from hypothesis import strategies as st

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


def test_a_month_leaves_the_hub_flat_and_loses_nothing_that_matters(start_hub, monkeypatch):
    monkeypatch.setattr(pruning, "KEYS_KEPT", 100)
    monkeypatch.setattr(pruning, "SAYINGS_KEPT", 5)
    feed = Feed()
    hub = start_hub({"feed": feed}, hub={"keep_days": 7}, wake={"settle_seconds": 0})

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

    pages = []
    for day in range(30):
        comings_and_goings(hub, feed, busy, day)
        for number in range(30):
            feed.post(f"{day}-{number}", body="words " * 200)
        hub.news(busy)
        hub.advance(DAY)
        old = f"SELECT count(*) FROM events WHERE text != '' AND at < {hub.now() - 8 * DAY}"
        wait_for(lambda old=old: count(hub, old) <= 2)
        pages.append(count(hub, "PRAGMA page_count"))
        if day == 9:
            early = held()

    def leaks():
        return {name: more for name, more in (held() - early).items() if more >= LEAK}

    with contextlib.suppress(AssertionError):
        wait_for(lambda: not leaks(), 10)
    assert not leaks(), leaks()
    assert pages[-1] <= pages[14] * 1.1
    assert "My own words" in hub.ok("transcript", busy)
    hub.news(busy)
    feed.post("20-0")
    feed.events["feed:a"] += feed.events["feed:a"][-80:-70]
    assert hub.news(busy)[0].count("[e_") == 1  # the newest keys are kept, and older ones are not
    hub.ok("answer", hub.next_ask()["id"], "--yes")
    hub.ok("unpause")
    wake = hub.agent.turn(paused, 1).text
    assert ("> undelivered" in wake, "> held" in wake) == (True, True)


def test_only_what_an_agent_said_to_nobody_goes(start_hub, monkeypatch):
    monkeypatch.setattr(pruning, "SAYINGS_KEPT", 1)
    hub = start_hub(hub={"keep_days": 100}, wake={"settle_seconds": 0})
    hub.agent.script = lambda turn: f"<{len(hub.agent.turns(turn.task))}>"
    task = hub.spawn()

    def turn(how, days):
        hub.advance(days * DAY)
        hub.ok(how, task, "Words")
        hub.ok("wait", task)

    turn("notify", 0.5)  # 2: may still be the answer to the first words
    turn("notify", 1)
    turn("notify", 1)  # 4: what the person came back to
    turn("send", 9)
    turn("notify", 2)
    turn("notify", 1)  # 7: what led to an ask that they answered
    ask = hub.ok("ask", "Which?", "--async", task=task)
    hub.ok("answer", ask, "This")
    hub.ok("wait", task)
    turn("notify", 2)
    turn("notify", 1)  # 10: the last result
    assert "<9>" in hub.ok("transcript", task)
    hub.advance(101 * DAY)
    wait_for(lambda: "<9>" not in hub.ok("transcript", task))
    text = hub.ok("transcript", task)
    assert [n for n in range(1, 11) if f"<{n}>" in text] == [1, 2, 4, 5, 7, 8, 10]
    assert hub.ok("result", task) == "<10>"


@given(st.lists(st.floats(0, 30 * DAY), max_size=3), st.integers(0, 900), st.floats(0, 40 * DAY))
def test_thinning_again_takes_no_more(visits, many, before):
    visits.sort()
    sayings = [(n, n * 3000.0) for n in range(many)]
    gone = set(pruning.unattended(sayings, visits, before))
    kept = [saying for saying in sayings if saying[0] not in gone]
    assert pruning.unattended(kept, visits, before) == []
    assert kept[-pruning.SAYINGS_KEPT :] == sayings[-pruning.SAYINGS_KEPT :]
    assert not any(0 <= sayings[n][1] - visit <= DAY for n in gone for visit in visits)
    assert all(sayings[n][1] < before for n in gone)
