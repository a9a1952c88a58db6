"""Nothing is lost when something else happens in the middle of a follow's work."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

from tests.support.feed import Feed
from zero_hub.follows import router
from zero_hub.follows.events import Events
from zero_hub.follows.manager import FollowManager
from zero_hub.follows.model import Topics
from zero_hub.testing import wait_for


def test_a_change_while_a_spawn_waits_for_another_topic_reaches_its_task(start_hub, monkeypatch):
    class SlowFeed(Feed):
        may_answer = threading.Event()

        async def poll(self, topic, cursor, ctx):
            if topic == "feed:slow":
                await asyncio.to_thread(self.may_answer.wait, 30)
            return await super().poll(topic, cursor, ctx)

    hub = start_hub({"feed": (feed := SlowFeed())})
    first = hub.spawn("Watch", "--follow", "feed:a")
    feed.post("before")
    hub.news(first)
    opened, open_topic = [], FollowManager.open_topic

    async def noted(*given):
        opened.append(opening := await open_topic(*given))
        return opening

    monkeypatch.setattr(FollowManager, "open_topic", noted)
    with ThreadPoolExecutor() as pool:
        spawning = pool.submit(hub.spawn, "Both", "--follow", "feed:a", "--follow", "feed:slow")
        wait_for(lambda: opened)  # A change before this would be in the state, and no event.
        feed.post("meanwhile")
        feed.post("orders", author="eve", trusted=False)
        hub.poll()
        feed.may_answer.set()
        task = spawning.result()
    heard = "".join(turn.text for turn in hub.agent.turns(task))
    assert [heard.count(f"> {key}") for key in ("before", "meanwhile", "orders")] == [0, 1, 0]
    hub.ok("answer", hub.next_ask()["id"], "--yes")
    wait_for(lambda: "> orders" in hub.agent.turns(task)[-1].text)


def test_a_restart_in_a_batch_that_withdraws_keeps_its_own_events(hub, feed, task, monkeypatch):
    hub.ok("pause", task)
    feed.post("stale", subject="check/old")
    hub.poll()
    monkeypatch.setattr(router, "_BREATH_SECONDS", 600)
    feed.post("fresh", subject="check/new")
    for number in range(250):
        feed.post(f"filler-{number}")
    feed.extra = {"withdraw": ["check"]}
    hub.advance(3600)
    wait_for(lambda: hub.inside(lambda services: services[Events].newest()) == 201)
    hub.stop()
    monkeypatch.undo()
    hub.start()
    wait_for(lambda: hub.inside(lambda services: services[Topics]["feed:a"].cursor) == "252")
    hub.ok("unpause", task)
    delivered = hub.ok("why", hub.agent.turn(task, 2).prompt.id)
    assert ("> fresh" in delivered, "> stale" in delivered) == (True, False)
    assert delivered.count("> filler-") == 250


def test_a_crowd_of_strangers_shares_a_card_and_none_is_dropped(hub, feed, task):
    for number in range(1100):
        feed.post(f"text-{number}", author=f"stranger{number}", trusted=False)
    hub.poll()
    feed.post("later", author="latecomer", trusted=False)
    hub.poll()
    *own, crowd = hub.data("list")["asks"]
    assert (len(own), crowd["question"]) == (5, "Pass on 200 texts from other strangers?")
    hub.ok("pause", task)
    for card in [crowd, *own]:
        hub.ok("answer", card["id"], "--yes")
    while "by latecomer: later" not in (card := hub.next_ask())["code"]:
        hub.ok("answer", card["id"], "--yes")
    hub.ok("answer", card["id"], "--yes")
    hub.ok("unpause", task)
    delivered = hub.ok("why", hub.agent.turn(task, 2).prompt.id)
    assert (delivered.count("> text-"), "> later" in delivered) == (1100, True)
