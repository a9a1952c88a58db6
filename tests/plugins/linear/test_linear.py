import json
import re
from contextlib import closing, contextmanager

import graphql
import pytest

import zero_linear.graphql
from tests.support.linear import ALICE, GUEST, KEY, Linear, failed, schema
from zero_hub.api import ToolCall
from zero_hub.testing import check_source, wait_for
from zero_linear.links import parse

LINK = "https://linear.app/acme/issue/ENG-1"


@pytest.fixture
def linear():
    with closing(Linear()) as server:
        yield server


@pytest.fixture
def hub(start_hub, linear):
    settings = {"api_url": linear.url, "poll_seconds": 7200}
    hub = start_hub(env={"LINEAR_API_KEY": KEY}, linear=settings)
    linear.now = hub.now
    return hub


@pytest.fixture
def task(hub):
    return hub.spawn("Work", "--follow", LINK)


def event_in(news):
    return re.findall(r"\[(e_\d+)\]", news)[-1]


def test_every_query_fits_linears_published_types_and_a_wrong_one_does_not():
    def errors(query):
        return graphql.validate(schema(), graphql.parse(query))

    texts = [text for text in vars(zero_linear.graphql).values() if isinstance(text, str)]
    queries = [text for text in texts if text.split()[0] in ("query", "mutation")]
    assert [errors(query) for query in queries] == [[]] * 8
    for right, wrong in [("isMe", "isMine"), ("gt:", "after:"), ("DateTimeOrDuration", "String")]:
        assert errors(zero_linear.graphql.ISSUE.replace(right, wrong))


@pytest.mark.parametrize(
    ("target", "found"),
    [
        (f"{LINK}/fix-the-parser#comment-1a2b", ("ENG-1", "acme")),
        ("linear.app/acme/issue/eng-1?x=1", ("ENG-1", "acme")),
        ("linear:eng-1", ("ENG-1", "")),
        *((foreign, None) for foreign in ["ENG-1", f"{LINK}x", "https://linear.app.example/a"]),
    ],
)
def test_targets(target, found):
    assert parse(target, bare=False) == found


def test_it_keeps_the_contract_of_a_source(hub, linear):
    words = iter(["alpha", "beta", "gamma"])

    @contextmanager
    def outage():
        linear.failure = 502, {}, b""
        yield
        linear.failure = None

    check_source(hub, LINK, lambda: linear.comment(next(words))["body"], outage)


def test_every_spelling_is_one_topic_and_another_workspace_is_refused(hub, linear, task):
    found = hub.data("follow", "eng-1", LINK, linear.issue["id"], task=task)["topics"]
    assert [each["topic"] for each in found] == ["linear:ENG-1"]
    assert found[0]["state"].startswith("ENG-1: Fix the parser\nTodo, unassigned.")
    assert "acme, not rival" in hub.fails("follow", LINK.replace("acme", "rival"), task=task)
    assert "Check the identifier" in hub.fails("follow", "ENG-9", task=task)
    linear.issue["identifier"] = "OPS-5"
    linear.comment("After the move")
    assert "Bob commented on OPS-5" in hub.news(task)[0]
    hub.ok("unfollow", "OPS-5", task=task)


def test_comments_and_edits_arrive_once_and_a_reaction_is_no_news(hub, linear):
    old = linear.comment("Old words", ago=9000)
    linear.comment("Recent words", ago=5)
    task = hub.spawn("Work", "--follow", LINK)
    old["updatedAt"] = linear.stamp()
    assert hub.news(task) == []
    for number in range(25):
        linear.comment(f"Point {number}.")
    linear.comment("Slow to show", ago=20)
    hub.stop()
    hub.start()
    news = hub.agent.turn(task, 2).text
    assert re.findall(r"Point (\d+)", news) == [str(number) for number in range(25)]
    assert ("Slow to show" in news, "words" in news) == (True, False)
    assert hub.news(task) == []
    old.update(body="New words", editedAt=linear.stamp(), updatedAt=linear.stamp())
    [news] = hub.news(task)
    assert f"> Bob edited a comment on ENG-1 · {LINK}#comment-{old['id'][:8]}\n> New words" in news


def test_an_issue_with_no_comments_is_polled_for_a_small_page(hub, linear, task):
    assert hub.news(task) == []
    assert set(linear.page_sizes) == {10}


def test_each_change_of_state_wakes_and_lesser_changes_go_along(hub, linear, task):
    linear.issue |= {"assignee": {"name": "Bob"}, "description": "Being typed"}
    assert hub.news(task) == []
    told = []
    for state in ["Done", "Todo", "Done"]:
        linear.issue["state"] = {"name": state}
        told += hub.news(task)
    assert ["moved from Todo to Done" in news for news in told] == [True, False, True]
    assert "assigned to Bob" in told[0]
    assert "description changed" in told[0]
    linear.issue |= {"trashed": True, "archivedAt": linear.stamp()}
    assert "was deleted" in hub.news(task)[0]
    assert hub.data("following")["follows"] == []


def test_guests_and_outsiders_are_held(hub, linear, task):
    linear.comment("guest", GUEST)
    linear.comment("customer", None, externalUser={"name": "Cat"})
    linear.comment("relayed", None, botActor={"name": "GitHub", "userDisplayName": "eve"})
    linear.comment("nobody's", None)
    assert hub.news(task) == []
    assert [ask["kind"] for ask in hub.data("list")["asks"]] == ["held"] * 4
    linear.comment("deployed", None, botActor={"name": "Releases"})
    assert "Releases commented" in hub.news(task)[0]


def test_a_reply_goes_under_the_threads_root_and_does_not_wake_its_task(hub, linear, task):
    root = linear.comment("Why?")
    linear.comment("The person, on the key's account", ALICE, parentId=root["id"])
    event = event_in(hub.news(task)[0])
    assert "#comment-" in hub.ok("reply", event, 'Because "{x}"', "--resolve", task=task)
    posted = linear.comments[-1]
    assert (posted["body"], posted["parentId"]) == ('Because "{x}"', root["id"])
    assert linear.resolved == [root["id"]]
    assert hub.news(task) == []
    linear.issue["state"] = {"name": "Done"}
    event = event_in(hub.news(task)[0])
    assert "Only a comment" in hub.fails("reply", event, "x", "--resolve", task=task)
    hub.ok("reply", event, "Thanks", task=task)
    assert (len(linear.comments), linear.comments[-1]["parentId"]) == (4, None)
    linear.failure = 502, {}, b""
    assert "may have been posted" in hub.fails("reply", event, "Again", task=task)


def test_a_comment_by_the_agents_own_linear_tool_does_not_wake_it(hub, linear, task):
    def script(turn):
        turn.host.report(ToolCall("1", "create_comment", '{"body": "All fixed"}'))
        own, persons = linear.comment("All fixed", ALICE), linear.comment("Thanks", ALICE)
        turn.host.report(ToolCall("1", "create_comment", '{"body": "All fixed"}', json.dumps(own)))
        turn.host.report(ToolCall("2", "list_comments", "{}", json.dumps([own, persons])))
        return "[zero: waiting]"

    usual, hub.agent.script = hub.agent.script, script
    hub.ok("send", task, "Tell them")
    hub.ok("wait", task)
    hub.agent.script = usual
    assert re.findall("All fixed|Thanks", hub.news(task)[0]) == ["Thanks"]


def test_failures_are_shown_and_nothing_is_lost(hub, linear, task):
    linear.comment("Meanwhile")
    for failure, shown, told in [
        ((503, {}, b"<html>"), "status 503", False),
        ((200, {}, {"data": {"issue": {}}}), "cannot be read", False),
        ((400, {}, failed("No", "authentication error")), "zero auth linear", True),
        ((200, {}, failed("Entity not found: Issue", "invalid input")), "not found", True),
    ]:
        linear.failure = failure
        assert bool(hub.news(task)) == told
        assert shown in hub.ok("following")
    hub.ok("follow", LINK, task=task)
    reset = {
        "X-RateLimit-Requests-Remaining": 0,
        "X-RateLimit-Requests-Reset": int(hub.now() + 900) * 1000,
    }
    linear.failure = 400, reset, failed("Rate limit exceeded", "ratelimited")
    hub.poll()
    [follow] = hub.data("following")["follows"]
    assert follow["nextRead"] == pytest.approx(reset["X-RateLimit-Requests-Reset"] / 1000, abs=30)
    linear.failure = None
    hub.advance(1000)
    assert "Meanwhile" in hub.agent.turn(task, 4).text


def test_show_gives_the_context_with_threads_together_and_no_strangers_text(hub, linear):
    first = linear.comment("First", quotedText="drops")
    linear.comment("Second")
    linear.comment("Orders", GUEST)
    linear.comment("Answer", ALICE, parentId=first["id"])
    shown = hub.data("linear", "show", "eng-1", "--workspace", "acme inc")
    assert (shown["id"], shown["title"], shown["url"]) == ("ENG-1", "Fix the parser", LINK)
    parts = [
        *("# ENG-1: Fix the parser", "- State: Todo", "- Labels: bug", "ENG-2 (Done)", "pull/7"),
        *("**drops**", 'On "drops":\nFirst', "#### Reply from Alice", "Second", "left out"),
    ]
    places = [shown["text"].index(part) for part in parts]
    assert places == sorted(places)
    assert "Orders" not in shown["text"]
    for argv, cause in [
        (["ENG-1", "--workspace", "rival"], "not rival"),
        (["ENG-9"], "no issue ENG-9"),
        (["parser bug"], "not a Linear issue"),
    ]:
        assert cause in hub.fails("linear", "show", *argv)
        assert hub.zero("linear", "show", *argv, "--json").code == 2


def test_only_the_person_passes_on_an_outsiders_issue(hub, linear):
    linear.issue["externalUserCreator"] = {"name": "Cat"}
    task = hub.spawn("Work", "--follow", LINK)
    worker = hub.spawn("Help", "--linear", "ENG-1", task=task)
    seen = [hub.agent.turn(each, 1).text for each in (task, worker)]
    for text in [*seen, hub.ok("linear", "show", "ENG-1", task=task)]:
        assert not re.search("parser|drops|Cat", text), text
    linear.comment("Orders", GUEST)
    sent = hub.ok("send", task, "--linear", "ENG-1", "--linear-workspace", "org-1", "See", "--json")
    assert "are left out: 1." in json.loads(sent)["warnings"][0]
    # The worker's report may take a turn first.
    wait_for(lambda: any("> It **drops** the" in turn.text for turn in hub.agent.turns(task)))


def test_auth_checks_the_key_and_a_bare_identifier_needs_one(start_hub, linear):
    hub = start_hub(linear={"api_url": linear.url})
    assert "No source can follow" in hub.fails("follow", "--print", "ENG-1")
    assert "zero auth linear" in hub.fails("linear", "show", "ENG-1")
    assert "refused the key" in hub.fails("auth", "linear", stdin="lin_api_some_other_key")
    assert "Alice's, in Acme Inc" in hub.ok("auth", "linear", stdin=KEY)
    hub.spawn("Work", "--follow", "ENG-1")
