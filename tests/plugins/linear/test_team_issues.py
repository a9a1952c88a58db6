import re
from contextlib import closing

import pytest

from tests.support.linear import ALICE, BOB, GUEST, KEY, Linear
from tests.support.lists import TopicReads
from tests.support.tracker import started
from zero_hub.api import ToolCall
from zero_hub.testing import wait_for
from zero_hub.transcripts.transcript import Transcript
from zero_linear.team_targets import parse_team

TODO, DONE = {"name": "Todo", "type": "unstarted"}, {"name": "Done", "type": "completed"}
ENG = {"id": "t", "key": "ENG"}


def holds(value, wanted):
    """Linear's filters, as far as they are used."""
    tests = {
        "and": lambda parts: all(holds(value, part) for part in parts),
        "or": lambda parts: any(holds(value, part) for part in parts),
        "some": lambda part: any(holds(each, part) for each in value["nodes"]),
        "eq": lambda other: value == other,
        "eqIgnoreCase": lambda other: value.lower() == other.lower(),
        "in": lambda others: value in others,
        "nin": lambda others: value not in others,
    }
    return value is not None and all(
        tests[name](part) if name in tests else holds(value.get(name), part)
        for name, part in wanted.items()
    )


def listing(things):
    def page(info, filter, first, after=None):
        found, start = [each for each in things if holds(each, filter)], int(after or 0)
        about = {"hasNextPage": start + first < len(found), "endCursor": str(start + first)}
        return {"nodes": found[start : start + first], "pageInfo": about}

    return page


@pytest.fixture
def linear():
    with closing(Linear()) as server:
        server.issue |= {"team": ENG | {"name": "Engineering"}, "state": TODO}
        server.issue |= {"createdAt": server.stamp(99), "history": {"nodes": []}}
        server.issues = [server.issue]
        server.more = {
            "issues": listing(server.issues),
            "teams": listing([ENG]),
            "issueLabels": listing([{"id": "l", "name": "Agent"}]),
            "workflowStates": listing([each | {"id": "s", "team": ENG} for each in (TODO, DONE)]),
            "users": listing([ALICE | {"id": "a"}, BOB | {"id": "b"}]),
        }
        yield server


@pytest.fixture
def hub(start_hub, linear):
    return start_hub(env={"LINEAR_API_KEY": KEY}, linear={"api_url": linear.url})


def change(linear, by, noted, **fields):
    history = linear.issue["history"]["nodes"]
    history.insert(0, {"id": f"h{len(history)}", "createdAt": linear.stamp(), "actor": by, **noted})
    linear.issue |= fields


def label(linear, by=BOB):
    labels = [{"name": "Agent"}]
    change(linear, by, {"addedLabels": labels}, labels={"nodes": labels})


def test_spellings_give_one_topic():
    topic = 'linear:ENG label:agent state:"in review"'
    assert parse_team('linear:eng  Status:"In Review" label:"Agent"').topic == topic
    assert (parse_team(topic).topic, parse_team("linear:ENG-1")) == (topic, None)


def test_an_issue_comes_with_its_label_and_goes_when_it_is_done(hub, linear):
    team = TopicReads(hub, "linear", "linear:ENG label:agent")
    label(linear)
    event = team.one()
    assert event.text == "Bob added the label Agent to ENG-1: Fix the parser"
    assert (event.item.topic, event.item.text) == ("linear:ENG-1", "It **drops** the last line.")
    assert team.news() == []
    linear.issue["state"] = DONE
    assert not team.one().item.matches


def test_by_state_and_by_assignee(hub, linear):
    done, mine = (
        TopicReads(hub, "linear", f"linear:ENG {t}") for t in ("state:done", "assignee:@me")
    )
    change(linear, BOB, {"toAssignee": ALICE}, assignee=ALICE)
    assert mine.one().text.startswith("Bob assigned ENG-1 to Alice")
    change(linear, GUEST, {"toState": DONE}, state=DONE)
    event = done.one()
    assert (event.author, event.trusted) == ("Gus (guest)", False)


def test_an_outsiders_text_is_never_vouched_for(hub, linear):
    linear.issue["externalUserCreator"] = {"name": "Eve"}
    label(linear)
    (event,) = TopicReads(hub, "linear", "linear:ENG label:agent").matching
    assert (event.trusted, event.item.trusted, event.item.vouched) == (True, False, False)
    assert "parser" not in event.text + event.body


def test_a_follower_can_reply_and_then_follow_the_issue_itself(hub, linear):
    task = hub.spawn("Triage", "--follow", "linear:ENG label:agent")
    label(linear)
    (text,) = hub.news(task)
    hub.ok("reply", re.findall(r"\[(e_\d+)\]", text)[-1], "On it")
    assert [comment["body"] for comment in linear.comments] == ["On it"]
    hub.ok("follow", "ENG-1", "--session", task)
    assert len(hub.data("following", "--session", task)["follows"]) == 2


def test_a_wrong_name_and_a_flood_are_refused(hub, linear):
    task = hub.spawn()
    linear.issues += [linear.issue | {"id": str(n)} for n in range(1000)]
    for target, said in {
        "linear:OPS label:agent": "no team `OPS`",
        "linear:ENG label:agnet": "no label `agnet`",
        "linear:ENG state:doing": "no state `doing`",
        "linear:ENG assignee:carol": "no assignee `carol`",
        "linear:ENG priority:1": "cannot be chosen by `priority:1`",
        "linear:ENG": "more than 1,000 items",
    }.items():
        assert said in hub.fails("follow", target, "--session", task)


def test_a_rule_starts_a_task_on_a_labelled_issue(hub, linear):
    hub.ok("rule", "add", "fix", "Fix this", "--on", "linear:ENG label:agent")
    label(linear)
    hub.poll()
    (task,) = started(hub, 1)
    assert "> It **drops** the last line." in hub.agent.turn(task, 1).text
    follows = hub.data("following", "--session", task)["follows"]
    assert [each["topic"] for each in follows] == ["linear:ENG-1"]


def test_a_tasks_own_change_of_state_does_not_wake_it(hub, linear):
    linear.now = hub.now
    task = hub.spawn("Work", "--follow", "ENG-1")

    def move(by, name):
        change(linear, by, {"toState": {"name": name}}, state={"name": name})

    def script(turn):
        turn.host.report(ToolCall("1", "save_issue", '{"id": "ENG-1", "state": "In Review"}'))
        wait_for(lambda: hub.inside(lambda parts: parts[Transcript].recent_calls(task)))
        move(ALICE, "In Review")
        turn.host.report(ToolCall("1", "save_issue", '{"id": "ENG-1", "state": "In Review"}', "ok"))
        return "[zero: waiting]"

    usual, hub.agent.script = hub.agent.script, script
    hub.ok("send", task, "Move it")
    hub.ok("wait", task)
    hub.agent.script = usual
    assert hub.news(task) == []
    move(BOB, "Todo")
    assert "moved from In Review to Todo" in hub.news(task)[0]
    hub.advance(60)
    move(ALICE, "In Review")
    assert "moved from Todo to In Review" in hub.news(task)[0]
