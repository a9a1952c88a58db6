import asyncio
import threading

from tests.support.feed import Feed
from zero_hub.testing import wait_for
from zero_hub.turns.scheduler import TurnScheduler


def test_a_reply_that_a_poll_sees_before_it_returns_wakes_nobody(start_hub):
    posted, finish = threading.Event(), threading.Event()

    class Slow(Feed):
        async def reply(self, *given, **options):
            done = await super().reply(*given, **options)
            posted.set()
            await asyncio.to_thread(finish.wait, 60)
            return done

    feed = Slow()
    hub = start_hub({"feed": feed})
    task = hub.spawn("Watch it", "--follow", "feed:a")
    feed.post("question")
    hub.news(task)
    replying = hub.begin("reply", "e_1", "My own words", "--session", task)
    assert posted.wait(60)
    feed.post("theirs")
    hub.poll()
    wait_for(
        lambda: hub.inside(lambda s: task in s[TurnScheduler]._turns) or hub.agent.turns(task)[2:]
    )
    finish.set()
    assert replying.result(60).code == 0
    text = hub.agent.turn(task, 3).text
    assert "theirs" in text
    assert "My own words" not in text
