"""Slack may give any read as short pages, and limits some apps to one page a minute."""

import re

import pytest

from tests.support.clocks import stop_the_clock


@pytest.fixture
def hub(hub):
    return stop_the_clock(hub)


def heard_within(minutes, hub, task):
    for _ in range(minutes):
        hub.advance(61)
        hub.news(task)
    return re.findall(r"^> (\w+ reply)$", "".join(t.text for t in hub.agent.turns(task)), re.M)


@pytest.mark.parametrize("limited", [False, True])
def test_a_reply_to_a_thread_beyond_the_first_page_arrives_and_old_ones_do_not(
    hub, slack, task, limited
):
    quiet, answered, bare = slack.post("quiet"), slack.post("answered"), slack.post("bare")
    slack.post("old reply", thread=quiet)
    slack.post("old reply", thread=answered)
    for number in range(30):
        slack.post(f"filler {number}")
    slack.post("old reply", thread=answered)
    slack.page_size = 15
    hub.advance(60)
    if limited:
        slack.limit_as_outside_the_marketplace()
    hub.ok("follow", "#reviews", task=task)
    slack.post("first reply", thread=answered)
    assert heard_within(3 if limited else 1, hub, task) == ["first reply"]
    assert slack.count("conversations.replies") <= 2, "the quiet thread is not read"
    slack.post("second reply", thread=bare)
    assert heard_within(6 if limited else 1, hub, task) == ["first reply", "second reply"]


def test_a_long_history_is_read_only_as_far_back_as_is_promised(hub, slack, task):
    posts = [slack.post(f"filler {number}") for number in range(1500)]
    slack.page_size = 200
    hub.ok("follow", "#reviews", task=task)
    slack.post("far reply", thread=posts[-990])
    assert heard_within(1, hub, task) == ["far reply"]
    assert slack.count("conversations.history") == 1 + 5


def test_a_search_by_name_goes_on_from_where_the_limit_stopped_it(hub, slack, task):
    many = {f"C{n}X": {"name": f"c{n}", "is_private": False} for n in range(26 * 15)}
    slack.channels = many | slack.channels
    slack.page_size, slack.per_minute = 15, {"conversations.list": 20}
    for _ in range(4):
        if not (failure := hub.zero("follow", "#reviews", "#general", task=task).stderr):
            break
        assert "goes on from here" in failure
        hub.advance(61)
    assert len(hub.data("following")["follows"]) == 2
    assert sum(m == "conversations.list" and "cursor" not in p for m, p in slack.calls) == 2


def test_a_long_thread_can_be_followed_at_one_page_a_minute(hub, slack, task):
    root = slack.post("The question")
    for _ in range(100):
        slack.post("old reply", thread=root)
    slack.limit_as_outside_the_marketplace()
    link = slack.link("CREVIEWS", root)
    assert "Try again in" in hub.fails("follow", link, task=task)
    hub.advance(61)
    state = hub.ok("follow", link, task=task)
    assert "Bob: The question" in state
    assert "replies are left out" in state
    slack.post("new reply", thread=root)
    assert heard_within(1, hub, task) == ["new reply"]


def test_at_one_page_a_minute_a_long_history_does_not_hold_up_news_for_an_hour(hub, slack, task):
    posts = [slack.post(f"filler {number}") for number in range(1000)]
    slack.limit_as_outside_the_marketplace()
    hub.ok("follow", "#reviews", task=task)
    slack.post("new reply", thread=posts[-90])
    assert heard_within(7, hub, task) == ["new reply"]
