import random
import re
from contextlib import contextmanager

import pytest

from tests.support.slack import Refusal
from zero_hub.testing import check_source, wait_for

DAY = 86400


def bodies(hub, task):
    """What came of a poll: each event's own text, in order."""
    lines = "\n".join(hub.news(task)).split("\n")
    return [line[2:] for line in lines if line.startswith("> ") and "slack.com" not in line]


def test_a_thread_starts_from_now_and_gives_what_was_said_so_far(hub, slack, task):
    root = slack.post("Please review, <@UALICE>")
    for number in range(7):
        slack.post(f"old {number}", thread=root)
    slack.post("a guest's orders", "UGUEST", thread=root)
    state = hub.ok("follow", slack.link("CREVIEWS", root), task=task)
    assert all(part in state for part in ["#reviews", "Bob: Please review, @alice", "Bob: old 6"])
    assert "orders" not in state
    assert "old 2" not in state
    assert hub.news(task) == []
    reply = slack.post("Looks good &lt;3", thread=root)
    slack.post("elsewhere in the channel")
    [news] = hub.news(task)
    link = f"{slack.link('CREVIEWS', reply)}?thread_ts={root}"
    assert f"> Bob replied in a thread in #reviews · {link}\n> Looks good <3" in news
    assert "elsewhere" not in news
    assert hub.news(task) == []


def test_every_spelling_is_one_topic_and_one_read(hub, slack, task):
    slack.page_size = 1
    root = slack.post("root")
    reply = slack.post("reply", thread=root)
    links = [slack.link("CREVIEWS", root), slack.link("CREVIEWS", reply), "#Reviews"]
    for follower in (task, hub.spawn()):
        found = hub.data("follow", *links, slack.link("CREVIEWS"), task=follower)["topics"]
        assert [each["topic"] for each in found] == [f"slack:CREVIEWS/{root}", "slack:CREVIEWS"]
    slack.calls.clear()
    hub.poll()
    assert slack.count("conversations.history") == 1
    assert "no channel #nowhere in Acme" in hub.fails("follow", "#nowhere", task=task)
    hub.ok("unfollow", "#reviews", links[1], task=task)


def test_a_channel_brings_messages_files_and_replies_to_old_threads_but_no_noise(hub, slack, task):
    old, bare = slack.post("old parent"), slack.post("no replies yet")
    slack.post("old reply", thread=old)
    hub.ok("follow", "#reviews", task=task)
    slack.post("<@UBOB> has joined the channel", subtype="channel_join")
    slack.post("set the topic", subtype="channel_topic")
    assert hub.news(task) == []
    slack.post("see <#CGENERAL> and <#CSECRET|>")
    slack.post("", subtype="file_share", files=[{"name": "trace<1>.log"}])
    slack.post("new reply", thread=old)
    slack.post("first reply", thread=bare)
    slack.post("for everyone", thread=old, subtype="thread_broadcast")
    assert bodies(hub, task) == [
        "see #general and #CSECRET",
        "[file: trace<1>.log]",
        "new reply",
        "first reply",
        "for everyone",
    ]
    assert hub.news(task) == []


@pytest.mark.parametrize("following", ["channel", "thread"])
@pytest.mark.parametrize("reply", [False, True])
def test_each_edit_is_news_and_a_link_preview_is_not(hub, slack, task, following, reply):
    ts = root = slack.post("A")
    hub.ok("follow", slack.link("CREVIEWS", root * (following == "thread")), task=task)
    if reply:
        ts = slack.post("A", thread=root)
        assert bodies(hub, task) == ["A"]
    slack.change(ts, attachments=[{"from_url": "https://example.com", "title": "Preview"}])
    assert hub.news(task) == []
    for text in "BAB":
        slack.change(ts, text=text)
        [news] = hub.news(task)
        assert "Bob edited a message" in news
        assert f"\n> {text}\n" in news


def test_what_is_edited_or_deleted_during_a_turn_arrives_as_it_now_is(hub, slack, task):
    hub.ok("follow", "#reviews", task=task)
    hub.agent.hold()
    hub.ok("send", task, "Work")
    hub.agent.turn(task, 2)
    typo, regret, parent = slack.post("teh fix"), slack.post("oops"), slack.post("my parent")
    slack.post("an orphan", thread=parent)
    hub.poll()
    slack.change(typo, text="the fix")
    slack.delete(regret)
    slack.change(parent, subtype="tombstone", text="This message was deleted.")
    hub.poll()
    hub.agent.release()
    news = hub.agent.turn(task, 3).text
    words = ["the fix", "orphan", "teh", "oops", "my parent", "deleted"]
    assert [news.count(word) for word in words] == [1, 1, 0, 0, 0, 0]


def test_following_a_channel_and_its_thread_brings_each_reply_once(hub, slack, task):
    root, narrow, other = slack.post("root"), hub.spawn(), hub.spawn()
    hub.ok("follow", "#reviews", task=task)
    hub.ok("follow", "#reviews", "--about", "deploy", task=narrow)
    for follower in (task, narrow, other):
        hub.ok("follow", slack.link("CREVIEWS", root), task=follower)

    def heard(follower):
        hub.news(follower)
        return re.findall(r"^> (\w+)$", "".join(t.text for t in hub.agent.turns(follower)), re.M)

    ts = slack.post("A", thread=root)
    for text in "ABA":
        slack.change(ts, text=text)
        for follower in (task, narrow, other):
            heard(follower)
    slack.post("orders", "UGUEST", thread=root)
    assert heard(task) == heard(narrow) == heard(other) == ["A", "B", "A"]
    assert [m["fate"] for m in hub.data("why", task)["messages"]].count("repeated") == 4
    while asks := [ask for ask in hub.data("list")["asks"] if ask["state"] == "open"]:
        hub.ok("answer", asks[0]["id"], "--yes")
    assert heard(task) == ["A", "B", "A", "orders"]


def test_a_day_offline_loses_nothing_however_much_was_said(hub, slack, task):
    old = slack.post("old parent")
    hub.ok("follow", "#reviews", task=task)
    hub.stop()
    parents = [slack.post(f"message {number}") for number in range(250)]
    for parent in [old, *parents[:12]]:
        slack.post("reply", thread=parent)
    slack.page_size = 40
    hub.advance(DAY)
    hub.start()
    for _ in range(2):
        hub.poll()
    told = [m["text"] for m in hub.data("why", task, "--limit", 1000)["messages"]]
    assert told.count("Bob wrote in #reviews") == 250
    assert told.count("Bob replied in a thread in #reviews") == 13


def test_a_busy_channel_brings_replies_to_the_threads_of_the_last_week(hub, slack, task):
    early, bare = slack.post("asked before the follow"), slack.post("unanswered")
    slack.post("not news", thread=early)
    for number in range(150):
        slack.post(f"filler {number}")
    hub.ok("follow", "#reviews", "--about", "answer", task=task)
    late = slack.post("asked since")
    slack.post("answer 0", thread=late)
    for number in range(150):
        slack.post(f"filler {number}")
    assert bodies(hub, task) == ["answer 0"]
    for day in (1, 2):
        hub.advance(DAY)
        hub.poll()
        slack.calls.clear()
        for root in (early, bare, late):
            slack.post(f"answer {day}", thread=root)
        assert hub.news(task) == []
        assert len(slack.calls) == 1
        hub.advance(300)
        hub.news(task)
    heard = "".join(turn.text for turn in hub.agent.turns(task))
    assert re.findall(r"> answer (\d)", heard) == list("0111222")
    told = hub.data("why", task, "--limit", 1000)["messages"]
    assert sum("replied" in message["text"] for message in told) == 7


def test_a_quiet_channel_costs_one_small_request(hub, slack, task):
    posts = [slack.post(f"message {number}") for number in range(150)]
    slack.post("reply", thread=posts[-1])
    hub.ok("follow", "#reviews", task=task)
    hub.advance(8 * DAY)
    hub.poll()
    slack.calls.clear()
    assert hub.news(task) == []
    assert [(m, p["oldest"]) for m, p in slack.calls] == [("conversations.history", posts[-21])]


def test_trouble_is_shown_and_told_once_and_nothing_is_lost(hub, slack, task):
    hub.ok("follow", "#reviews", task=task)
    for error, shown in [
        ("token_revoked", "zero auth slack"),
        ("not_in_channel", "invite the bot"),
        ("channel_not_found", "Check the link"),
    ]:
        slack.before_call = lambda *_, error=error: refuse(error)
        slack.post(f"during {error}")
        [news] = hub.news(task)
        assert shown in news
        assert shown in hub.ok("following", task=task)
        assert hub.news(task) == []
    slack.before_call = lambda *_: None
    news = "".join(hub.news(task))
    assert "can be read again" in news
    assert news.count("during") == 3


@pytest.mark.parametrize(
    "answer",
    [
        (503, {}, b"down"),
        (200, {}, b"<html>Sign in</html>"),
        (200, {}, {"ok": True}),
        (200, {}, []),
    ],
)
def test_an_outage_is_never_read_as_no_news(hub, slack, task, answer):
    hub.ok("follow", "#reviews", task=task)
    slack.post("meanwhile")
    outage = Refusal("")
    outage.answer = answer

    def fail(*_):
        raise outage

    slack.before_call = fail
    assert hub.news(task) == []
    [follow] = hub.data("following")["follows"]
    assert "Slack's" in follow["trouble"]
    slack.before_call = lambda *_: None
    assert bodies(hub, task) == ["meanwhile"]


def test_a_deleted_thread_is_trouble_and_can_be_unfollowed_by_its_link(hub, slack, task):
    root = slack.post("root")
    link = slack.link("CREVIEWS", root)
    hub.ok("follow", link, task=task)
    slack.delete(root)
    assert "no such thread" in hub.news(task)[0]
    hub.ok("unfollow", link, task=task)
    assert "no such thread" in hub.fails("follow", link, task=task)


def test_polling_needs_no_push(hub, slack, task):
    hub.configure(slack={"poll_seconds": 15})
    hub.ok("follow", "#reviews", task=task)
    slack.post("hello")
    hub.advance(15)
    assert "hello" in wait_for(lambda: hub.agent.turns(task)[1:])[0].text


@pytest.mark.parametrize("thread", [False, True])
def test_it_keeps_the_contract_of_a_source(hub, slack, thread):
    root, words = slack.post("root"), iter(["alpha", "beta", "gamma"])

    def change():
        slack.post(word := next(words), thread=root)
        return word

    @contextmanager
    def outage():
        slack.before_call = lambda *_: refuse("internal_error")
        yield
        slack.before_call = lambda *_: None

    check_source(hub, slack.link("CREVIEWS", root * thread), change, outage)


def test_every_message_arrives_once_whichever_requests_fail(hub, slack, task):
    chance, faults = random.Random(1), random.Random(2)
    roots = [slack.post("old")]
    hub.ok("follow", "#reviews", task=task)
    slack.page_size = 25
    slack.before_call = lambda *_: faults.random() < 0.1 and refuse("internal_error")
    for number in range(200):
        if chance.random() < 0.6:
            roots.append(slack.post(f"m{number}."))
        else:
            also = chance.choice([None, None, "thread_broadcast"])
            slack.post(f"m{number}.", thread=chance.choice(roots[-15:]), subtype=also)
        if chance.random() < 0.1:
            hub.poll()
    slack.before_call = lambda *_: None
    for _ in range(4):
        hub.news(task)
    deliveries = [turn.prompt.id for turn in hub.agent.turns(task)]
    heard = "".join(hub.ok("why", delivery) for delivery in deliveries)
    assert sorted(map(int, re.findall(r"> m(\d+)\.", heard))) == list(range(200))


def refuse(error):
    raise Refusal(error)
