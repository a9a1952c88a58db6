import heapq
from collections import Counter

import pytest

from tests.support.clocks import stop_the_clock
from tests.support.slack import Refusal
from zero_slack.client.rate_limits import Limiter, polling_interval


@pytest.fixture
def hub(hub):
    return stop_the_clock(hub)


class Limit:
    """Lets `count` reads through, then answers 429 until the minute is over."""

    def __init__(self, now, count):
        self.now, self.count = now, count
        self.since, self.used, self.early = now(), 0, 0

    def __call__(self, method, params):
        if method == "conversations.replies":
            if self.now() >= self.since + 60:
                self.since, self.used = self.now(), 0
            self.used += 1
            if self.used > self.count:
                wait = int(self.since + 61 - self.now())
                raise Refusal("ratelimited", 429, {"Retry-After": wait})


def told(hub, task):
    messages = hub.data("why", task, "--limit", 1000)["messages"]
    return sum(message["kind"] == "event" for message in messages)


def minutes_until(hub, done):
    for minute in range(1, 60):
        hub.advance(61)
        hub.poll()
        if done():
            return minute
    raise AssertionError("it never came")


def test_twenty_threads_each_get_their_turn_through_429s(hub, slack, task):
    hub.configure(slack={"poll_seconds": 15, "requests_per_minute": 50})
    roots = [slack.post(f"thread {number}") for number in range(20)]
    hub.ok("follow", *(f"slack:CREVIEWS/{root}" for root in roots), task=task)
    for root in roots:
        slack.post("news", thread=root)
    slack.before_call = limit = Limit(hub.now, 0)
    hub.poll()
    assert limit.used <= 4, "only the requests that were already on their way"
    assert hub.ok("following").count("rate limit for conversations.replies is used up") == 20
    limit.count = 4
    minutes_until(hub, lambda: told(hub, task) == 20)
    assert "read every 30s to share Slack's rate limit" in hub.ok("following")


def test_a_long_read_ends_even_at_one_short_page_a_minute(hub, slack, task):
    root = slack.post("root")
    hub.ok("follow", slack.link("CREVIEWS", root), task=task)
    for number in range(9):
        slack.post(f"reply {number}", thread=root)
    slack.page_size, slack.before_call = 3, Limit(hub.now, 1)
    assert minutes_until(hub, lambda: told(hub, task) == 9) <= 3


def test_a_channel_goes_on_while_its_threads_wait_even_across_a_restart(hub, slack, task):
    root = slack.post("root")
    hub.ok("follow", "#reviews", task=task)
    slack.before_call = limit = Limit(hub.now, 0)
    slack.post("a reply", thread=root)
    slack.post("a message")
    [news] = hub.news(task)
    assert ("a message" in news, "a reply" in news) == (True, False)
    assert "threads waiting their turn: 1" in hub.ok("following")
    hub.stop()
    limit.count = 100
    hub.start()
    assert "a reply" in hub.agent.turn(task, 3).text


def test_an_unfollowed_topic_gives_up_its_place(hub, slack, task):
    first, second = (f"slack:CREVIEWS/{slack.post('root')}" for _ in range(2))
    hub.ok("follow", first, second, task=task)
    slack.before_call = limit = Limit(hub.now, 0)
    hub.poll()
    other = f"slack:CREVIEWS/{slack.post('root')}"
    assert "Try again in" in hub.fails("follow", other, task=task)
    hub.advance(61)
    hub.poll()
    hub.ok("unfollow", "--all", task=task)
    limit.count = 100
    hub.advance(61)
    hub.ok("follow", other, task=task)
    slack.post("news", thread=other.partition("/")[2])
    assert "news" in hub.news(task)[0]


@pytest.mark.parametrize(("topics", "allowed"), [(3, 50), (20, 50), (200, 50), (20, 5), (5, 1)])
def test_an_hour_is_shared_evenly_and_little_of_the_limit_is_wasted(topics, allowed):
    pace, interval = Limiter(50), polling_interval(15, topics, 50)
    due, used, reads = [(0.0, str(topic)) for topic in range(topics)], Counter(), Counter()
    heapq.heapify(due)
    while due[0][0] < 3600:
        now, topic = heapq.heappop(due)
        wait = pace.take(topic, now)
        if not wait and used[now // 60] >= allowed:
            wait = 60 - now % 60
            pace.refused(topic, now, wait)
        elif not wait:
            used[now // 60] += 1
            reads[topic] += 1
        heapq.heappush(due, (now + (max(wait, 1) if wait else interval), topic))
    fair_share = min(3600 / interval, 60 * allowed / topics)
    assert len(reads) == topics
    assert min(reads.values()) >= 0.8 * fair_share
    assert max(reads.values()) - min(reads.values()) <= max(1, fair_share / 20)
