"""The hub that tests drive."""

import asyncio

from tests.support.feed import Feed
from tests.support.phone import Pager
from zero_hub.testing import wait_for


class SlowFeed(Feed):
    delay = 0

    async def poll(self, topic, cursor, ctx):
        batch = await super().poll(topic, cursor, ctx)
        await asyncio.sleep(self.delay)
        return batch


def begin_a_read(start_hub, delay):
    hub = start_hub({"feed": (feed := SlowFeed())})
    task = hub.spawn("Watch", "--follow", "feed:a")
    feed.delay, before = delay, feed.reads
    hub.advance(feed.interval + 1)
    wait_for(lambda: feed.reads > before)
    return hub, feed, task


def test_a_read_under_way_does_not_use_up_the_time_that_is_advanced(start_hub):
    hub, feed, task = begin_a_read(start_hub, 0.1)
    feed.post("news")
    hub.advance(feed.interval + 1)
    assert "> news" in hub.agent.turn(task, 2).text


def test_a_read_that_hangs_does_not_keep_the_clock_from_moving(start_hub):
    hub, _, _ = begin_a_read(start_hub, 1000)
    before = hub.now()
    hub.advance(3600)
    assert hub.now() >= before + 3600


def test_a_restart_does_not_repeat_a_card_that_the_test_has_seen(start_hub):
    class SlowPager(Pager):
        async def notify(self, notice, ctx):
            receipt = await super().notify(notice, ctx)
            await asyncio.sleep(0.05)
            return receipt

    hub = start_hub({"pager": (pager := SlowPager())})
    pager.pair(hub)
    hub.ok("ask", "First?", "--async")
    pager.notice("First?")
    hub.restart()
    hub.ok("ask", "Last?", "--async")
    pager.notice("Last?")
    assert [notice.text.split("\n")[0] for notice in pager.sent] == ["First?", "Last?"]
