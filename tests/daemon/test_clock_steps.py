"""Setting the clock back makes nothing wait for it to come round again."""

import pytest

from tests.support.feed import Feed
from zero_github.client.rate_limits import RateLimits, Urgency
from zero_hub.api.agents import Ending, Outcome
from zero_hub.api.forges import RatePause
from zero_hub.asks.inbox import Inbox
from zero_hub.tasks.repository import Tasks
from zero_hub.testing import wait_for
from zero_slack.client.rate_limits import Limiter

HOUR, DAY = 3600, 86400
MONTH = 30 * DAY


def fired(hub, task):
    return sum("Scheduled:" in turn.text for turn in hub.agent.turns(task))


def set_back(hub, seconds, *, stopped=False):
    if stopped:
        hub.stop()
    hub.advance(-seconds)
    if stopped:
        hub.start()


def test_polling_goes_on(start_hub):
    hub = start_hub({"feed": (feed := Feed())})
    task = hub.spawn("Watch", "--follow", "feed:a")
    set_back(hub, HOUR)
    feed.post("news")
    hub.advance(feed.interval + 1)
    assert "> news" in hub.agent.turn(task, 2).text


@pytest.mark.parametrize("stopped", [False, True])
def test_queued_messages_retries_and_asks_keep_their_waits(hub, stopped):
    paused = hub.spawn()
    hub.ok("pause", paused)
    hub.ok("send", paused, "queued")
    hub.agent.script = lambda turn: (
        "ok" if "queued" in turn.text else Outcome(Ending.FAILED, "down")
    )
    failed = hub.ok("spawn", "fails")
    wait_for(lambda: hub.inside(lambda services: services[Tasks][failed].failure))
    ask = hub.ok("ask", "Which?", "--async", "--ttl", "10m")
    set_back(hub, HOUR, stopped=stopped)
    hub.ok("unpause", paused)
    assert hub.agent.turn(paused, 2).text == "queued"
    hub.advance(31)
    hub.agent.turn(failed, 2)
    assert hub.inside(lambda services: services[Inbox].get(ask).state) == "open"
    hub.advance(600)
    wait_for(lambda: hub.inside(lambda services: services[Inbox].get(ask).state) == "expired")


def test_a_pause_still_stops_its_agent_after_five_minutes(hub):
    hub.agent.hold()
    task = hub.ok("spawn", "work")
    hub.agent.turn(task, 1)
    hub.ok("pause", task)
    set_back(hub, HOUR)
    wait_for(lambda: hub.inside(lambda services: services[Tasks][task].paused_at) <= hub.now())
    hub.advance(301)
    wait_for(lambda: "Interrupted." in hub.ok("transcript", task))


@pytest.mark.parametrize("when", [("--every", "1d"), ("--cron", "0 9 * * *"), ("--every", "7h")])
@pytest.mark.parametrize("stopped", [False, True])
def test_a_schedule_goes_on_after_a_month_forward_and_back(hub, when, stopped):
    task = hub.spawn()
    hub.ok("schedule", "report", *when, task=task)
    hub.advance(MONTH)
    hub.news(task)
    set_back(hub, MONTH, stopped=stopped)
    hub.news(task)
    assert fired(hub, task) == 1
    hub.advance(DAY)
    wait_for(lambda: fired(hub, task) == 2)


def test_an_hour_back_neither_repeats_a_time_of_day_nor_delays_a_reminder(hub):
    task = hub.spawn()
    hub.ok("schedule", "daily", "--every", "1d", task=task)
    hub.advance(DAY + 60)
    hub.news(task)
    hub.ok("remind", "10", "tea", task=task)
    set_back(hub, HOUR)
    hub.poll()
    hub.advance(601)
    assert "Scheduled: tea" in hub.agent.turn(task, 3).text
    hub.advance(2 * HOUR)
    hub.news(task)
    assert fired(hub, task) == 2


def test_rate_limits_do_not_wait_for_the_clock_to_come_round():
    github, pause, slack, now = RateLimits(), RatePause(), Limiter(60), 10 * MONTH
    for _ in range(1000):
        github.sent(now)
    pause.block(30, now)
    slack.take("topic", now)
    slack.refused("topic", now, 30)
    assert github.has_room(Urgency.SCHEDULED, now - HOUR, 10)
    assert pause.blocked_for(now - HOUR) == slack.take("topic", now - HOUR) == 30
