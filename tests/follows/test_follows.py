import asyncio

import pytest

from tests.support.feed import Feed
from zero_hub.api import NEVER, Trouble, TryLater
from zero_hub.follows.manager import FollowManager, OpenedTopic
from zero_hub.follows.model import Filters, Topics
from zero_hub.testing import wait_for


def test_following_starts_from_now_and_gives_the_present_state(hub, feed):
    feed.post("old")
    task = hub.spawn("Watch it", "--follow", "FEED:A")
    first = hub.agent.turn(task, 1).text
    assert first.index("Watch it") < first.index("> 1 so far")
    assert hub.news(task) == []
    feed.post("new", "A comment", body="Please fix", author="ann", url="https://feed.test/1")
    (wake,) = hub.news(task)
    assert "> A comment · by ann · https://feed.test/1\n> Please fix" in wake
    assert "old" not in wake


@pytest.mark.parametrize(
    "argv",
    [
        ["follow", "--print", "feed:slow", "feed:bad"],
        ["spawn", "Look", "--follow", "feed:slow", "--follow", "feed:bad"],
    ],
)
def test_a_target_that_fails_ends_the_reads_of_the_others(start_hub, argv):
    began, cancelled = asyncio.Event(), []

    class Stuck(Feed):
        timeout = 3600

        async def poll(self, topic, cursor, ctx):
            if topic == "feed:bad":
                await began.wait()
                raise Trouble("It is not there.")
            began.set()
            try:
                await asyncio.Future()
            finally:
                cancelled.append(topic)

    assert "It is not there" in start_hub({"feed": Stuck()}).fails(*argv)
    assert wait_for(lambda: cancelled) == ["feed:slow"]


def test_a_second_follower_gets_nothing_from_before_it_followed(hub, feed, task):
    late = hub.spawn()
    feed.post("between")
    assert "> 1 so far" in hub.ok("follow", "feed:a", task=late)
    assert "between" in hub.agent.turn(task, 2).text
    assert hub.news(late) == []


def test_ten_tasks_on_one_topic_cost_one_read_and_none_once_it_is_over(hub, feed):
    tasks = [hub.spawn("Watch", "--follow", "feed:a") for _ in range(10)]
    feed.post("merged")
    feed.extra, feed.reads = {"done": True}, 0
    hub.poll()
    assert all("merged" in hub.agent.turn(task, 2).text for task in tasks)
    hub.advance(3600)
    assert hub.data("following")["follows"] == []
    assert feed.reads == 1
    assert "is over" in hub.ok("follow", "feed:a", task=tasks[0])


def test_a_burst_is_one_wake_up_and_a_repeated_key_is_dropped(hub, feed, task):
    for number in [*range(30), 3]:
        feed.post(f"comment-{number}.")
    (wake,) = hub.news(task)
    assert [wake.count(f"comment-{n}.") for n in range(30)] == [1] * 30


def test_topics_are_read_when_due(hub, feed, task):
    feed.post("later")
    hub.advance(feed.interval)
    assert "later" in hub.agent.turn(task, 2).text


def test_the_digest_is_built_at_delivery(hub, feed, task):
    hub.ok("interrupt", task)
    feed.post("c1", "first wording", subject="comment/1")
    feed.post("f1", "lint failed", subject="checks/abc/lint")
    feed.post("f2", "other failed", subject="checks/abcd/lint")
    hub.poll()
    feed.post("c1b", "second wording", subject="comment/1")
    feed.extra = {"withdraw": ["checks/abc"]}
    hub.poll()
    hub.ok("resume", task)
    wake = hub.agent.turn(task, 2).text
    assert "second wording" in wake
    assert "other failed" in wake
    assert "first wording" not in wake
    assert "lint failed" not in wake
    assert "out of date" in hub.ok("why", "e_1")


def test_patient_events_wait_for_company_or_their_time(hub, feed, task):
    feed.post("started", patience=NEVER)
    feed.post("second failure", patience=300)
    assert hub.news(task) == []
    hub.advance(301)
    wake = hub.agent.turn(task, 2).text
    assert wake.index("started") < wake.index("second failure")


def test_a_flood_is_bounded_and_the_rest_can_be_printed(hub, feed, task):
    hub.ok("follow", "feed:b", task=task)
    hub.ok("interrupt", task)
    for number in range(2000):
        feed.post(f"line-{number}.", body="x\n" * 200)
    feed.post("the quiet topic", topic="feed:b")
    hub.poll()
    hub.ok("resume", task)
    turn = hub.agent.turn(task, 2)
    assert len(turn.text) <= 16_000
    assert all(part in turn.text for part in ("the quiet topic", "line-0.", "line-1999."))
    shown = turn.text.count("\n[e_")
    assert f"{2001 - shown:,} more did not fit: `zero why {turn.prompt.id}`" in turn.text
    assert hub.ok("why", turn.prompt.id, task=task).count("[e_") == 2001


def test_changes_made_while_the_hub_was_down_arrive(hub, feed, task):
    hub.stop()
    feed.post("meanwhile")
    hub.start()
    assert "meanwhile" in hub.agent.turn(task, 2).text


def test_keys_may_start_again_after_a_topic_was_dropped(hub, feed, task):
    feed.post("1", "first time")
    hub.news(task)
    hub.ok("unfollow", "FEED:a", task=task)
    feed.events.clear()
    hub.ok("follow", "feed:a", task=task)
    feed.post("1", "second time")
    assert "second time" in hub.news(task)[0]


def test_each_cause_of_trouble_is_told_once_and_so_is_recovery(hub, feed, task):
    for message in ("The token was refused.", "It was not found."):
        feed.failure = Trouble(message, "Do this.")
        (told,) = hub.news(task)
        assert f"{message} Do this." in told
        assert hub.news(task) == []
        assert f"Trouble: {message} Do this." in hub.ok("following", task=task)
    feed.failure = None
    feed.post("made meanwhile")
    (told,) = hub.news(task)
    assert "made meanwhile" in told
    assert "can be read again" in told
    assert "Trouble" not in hub.ok("following")


def test_a_blip_wakes_nobody_and_an_outage_does(hub, feed, task):
    feed.failure = TryLater("It is down.")
    assert hub.news(task) == []
    assert "It is down." in hub.ok("following")
    feed.failure = None
    assert hub.news(task) == []
    feed.failure = TryLater("It is down.")
    hub.poll()
    hub.advance(301)
    assert "It is down." in hub.agent.turn(task, 2).text


def test_a_requested_wait_is_kept_even_against_a_push(hub, feed, task):
    feed.failure = TryLater("Slow down.", after=100)
    hub.poll()
    feed.failure, feed.reads = None, 0
    hub.poll()
    assert feed.reads == 0
    hub.advance(101)
    wait_for(lambda: feed.reads)


def test_filters_match_whole_words_and_what_the_task_follows_now(hub, feed, task):
    hub.ok("follow", "feed:chat", "--mine", "--about", "deploy, Red Alert", task=task)
    said = ["redeployed", "a DEPLOY!", "red\nalert", "see feed/a.", "see feed/ab", "nothing"]
    for number, body in enumerate(said):
        feed.post(f"k{number}", topic="feed:chat", body=body)
    (wake,) = hub.news(task)
    assert [n for n in range(len(said)) if f"> k{n}" in wake] == [1, 2, 3]
    hub.ok("unfollow", "feed:a", task=task)
    feed.post("k9", topic="feed:chat", body="see feed/a")
    assert hub.news(task) == []


def test_print_needs_no_task(hub, feed):
    printing = hub.begin("follow", "--print", "--once", "feed:a", "--json")
    wait_for(lambda: hub.data("following")["follows"])
    feed.post("k", "news")
    hub.poll()
    assert "> news" in printing.result(30).envelope["data"]["digest"]
    assert hub.data("following")["follows"] == []


def test_bad_targets_change_nothing(hub, feed, task):
    assert "Try one like" in hub.fails("follow", "feed:b", "gopher://x", task=task)
    assert "No source can follow" in hub.fails("spawn", "x", "--follow", "gopher://x")
    assert "--session" in hub.fails("follow", "feed:b")
    assert "does not follow" in hub.fails("unfollow", "feed:b", task=task)
    feed.failure = Trouble("It does not exist.", "Check the link.")
    assert "Check the link." in hub.fails("spawn", "x", "--follow", "feed:c")
    assert [row["topic"] for row in hub.data("following")["follows"]] == ["feed:a"]
    assert len(hub.data("tasks")["tasks"]) == 1


def test_a_follow_outlives_its_plugin(hub, feed, task):
    del hub.plugins["feed"]
    hub.restart()
    assert "plugin for feed is not loaded" in hub.agent.turn(task, 2).text
    hub.ok("wait", task)
    feed.post("waited")
    hub.plugins["feed"] = feed
    hub.restart()
    assert "waited" in hub.agent.turn(task, 3).text


def test_recovery_is_told_even_if_the_last_trouble_never_was(hub, feed, task):
    feed.failure = Trouble("Signed out.", "Sign in.")
    assert "Signed out." in hub.news(task)[0]
    hub.ok("pause", task)
    for failure in (Trouble("Not found.", "Check the link."), None):
        feed.failure = failure
        hub.poll()
    hub.ok("unpause", task)
    assert "It can be read again" in hub.agent.turn(task, 3).text


def test_a_topic_that_ends_while_a_follow_is_being_made_still_tells_its_end(hub, feed, task):
    late = hub.spawn()
    opening = OpenedTopic(hub.inside(lambda services: services[Topics]["feed:a"]))
    feed.post("merged")
    feed.extra = {"done": True}
    hub.poll()
    hub.inside(lambda services: services[FollowManager].add(late, opening, Filters()))
    assert "merged" in hub.agent.turn(late, 2).text


def test_a_task_that_is_put_away_cannot_follow(hub, task):
    hub.ok("archive", task)
    for argv in (["follow", "feed:b"], ["remind", "5", "Look"]):
        assert "zero unarchive" in hub.fails(*argv, "--session", task)


def test_a_reply_made_for_a_task_does_not_wake_it(hub, feed, task):
    feed.post("question")
    hub.news(task)
    hub.ok("reply", "e_1", "On its behalf", "--session", task)
    assert hub.news(task) == []
