"""A provider or source that misbehaves costs its own task at most."""

import asyncio
import json
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from tests.support.feed import Feed
from zero_hub.agents.supervisor import AgentSupervisor
from zero_hub.agents.worker_reports import WorkerReports
from zero_hub.api import ToolCall
from zero_hub.api.agents import (
    Asked,
    Card,
    Ending,
    Granted,
    Limit,
    Outcome,
    Outside,
    OwnTurn,
    Said,
    SessionId,
    Typed,
    Usage,
)
from zero_hub.store import backlog
from zero_hub.store.database import Store
from zero_hub.tasks.repository import Tasks
from zero_hub.testing import wait_for
from zero_hub.turns import own_events
from zero_hub.turns.prompt_builder import PromptBuilder

WRONG_REPORTS = [
    SessionId(42),
    Usage(cost="0.02"),
    Usage(limits=(Limit("day", "half"),)),
    Usage(limits=(Limit("day", float("nan")),)),
    Said(None),
    ToolCall("1", "Bash", {"command": "ls"}),
    Granted("everything"),
    Asked(Card("riddle", "Why?")),
    OwnTurn(Outcome(Ending.COMPLETED, None)),
    "done",
]


def stored(hub, task):
    return hub.inside(lambda services: services[Tasks][task])


def test_wrong_reports_are_left_out_and_named_and_the_hub_starts_again(hub):
    def script(turn):
        for report in WRONG_REPORTS:
            turn.host.report(report)
        return "the answer"

    hub.agent.script = script
    task = hub.spawn()
    assert "reported str, which is not a Report" in hub.zero("doctor").stdout
    hub.restart()
    assert "the answer" in hub.ok("read", task)
    assert (stored(hub, task).session, stored(hub, task).cost) == (f"session-{task}", None)
    assert hub.inside(lambda services: services[Store].bad_rows) == []


def test_a_wrong_conversation_or_refusal_is_the_plugins_fault_and_makes_no_task(hub):
    sound = Outside("a-session-id", hub.folder, "A title", [Typed("Hello"), Said("Hi")])
    changes = [{"id": 42}, {"folder": None}, {"title": None}, {"history": None}]
    changes += [{"history": [entry]} for entry in ("Hi", Said(7), ToolCall("1", "Bash", ["ls"]))]
    for wrong in ["a-session-id", *(replace(sound, **change) for change in changes)]:
        hub.agent.outside = lambda *_, wrong=wrong: wrong
        assert "gave a conversation" in hub.fails("migrate", sound.id, "--provider", "recorder")
    hub.agent.refusal = lambda profile: None
    assert "gave a refusal" in hub.fails("spawn", "Plan", "--profile", "planner")
    assert hub.data("tasks")["tasks"] == []

    hub.agent.outside = lambda *_: sound
    assert "Hello" in hub.ok("transcript", hub.ok("migrate", sound.id, "--provider", "recorder"))


def test_rows_that_cannot_be_loaded_are_set_aside_and_named(start_hub):
    hub = start_hub({"feed": Feed()})
    mended, broken, sound = hub.spawn(), hub.spawn(), hub.spawn("Watch", "--follow", "feed:a")
    worker = hub.spawn(task=broken)
    ask = hub.ok("ask", "Which?", "--async")
    hub.stop()
    with closing(sqlite3.connect(hub.home / "data/hub.db")) as store, store:
        for table, key, path in [
            ("tasks", mended, "$.session"),
            ("tasks", broken, "$.permission"),
            ("topics", "feed:a", "$.source"),
            ("asks", ask, "$.card.question"),
        ]:
            store.execute(
                f"UPDATE {table} SET data = json_set(data, ?, 42) WHERE id = ?", (path, key)
            )
    hub.start()
    assert {task["id"] for task in hub.data("tasks")["tasks"]} == {mended, sound}
    findings = json.loads(hub.zero("doctor", "--json").stdout)["data"]["findings"]
    named = " ".join(each["text"] for each in findings if each["subject"] == "store")
    assert all(key in named for key in (mended, broken, worker, "feed:a", ask))
    assert "session was 42" in named
    hub.ok("following")
    hub.ok("send", mended, "again")
    assert hub.agent.turn(mended, 2).text == "again"


@pytest.mark.parametrize("fault", ["outcome", "recording", "composing"])
def test_a_turn_that_cannot_end_well_fails_with_the_usual_backoff(hub, monkeypatch, fault):
    with monkeypatch.context() as patch:
        if fault == "outcome":
            patch.setattr(hub.agent, "script", lambda turn: Outcome(Ending.COMPLETED, None))
        elif fault == "recording":
            patch.setattr(WorkerReports, "turn_ended", lambda *_, **__: 1 / 0)
        else:
            patch.setattr(PromptBuilder, "compose", lambda *_: 1 / 0)
        task = hub.ok("spawn", "the work")
        failure = wait_for(lambda: stored(hub, task).failure)
    assert (
        "an Outcome that is not valid" if fault == "outcome" else "ZeroDivision"
    ) in failure.text
    assert (failure.tries, round(failure.retry_at - stored(hub, task).ended_at)) == (1, 30)
    hub.advance(31)
    wait_for(lambda: stored(hub, task).failure is None)
    assert hub.agent.turns(task)[-1].text.endswith("the work")


def test_a_made_by_that_hangs_has_one_deadline_for_all_events(start_hub, monkeypatch):
    class Hanging(Feed):
        asked = 0

        async def made_by(self, event, doings, ctx):
            self.asked += 1
            await asyncio.Event().wait()

    monkeypatch.setattr(own_events, "_JUDGE_SECONDS", 0.3)
    hub = start_hub({"feed": (feed := Hanging())})
    task = hub.spawn("Watch", "--follow", "feed:a")
    hub.agent.turn(task, 1).host.report(ToolCall("1", "Bash", "ls", "ok"))
    for number in range(20):
        feed.post(f"event-{number}", maybe_own=True)
    (text,) = hub.news(task)
    assert (feed.asked, text.count("> event-")) == (1, 20)


def test_a_flood_of_reports_is_held_back_batched_and_kept_whole(hub):
    statements, waiting = [], []
    writes = hub.inside(lambda services: services[AgentSupervisor].backlog)._writes

    def script(turn):
        for number in range(30_000):
            turn.host.report(Said(str(number)))
            waiting.append(len(writes))
        return Outcome(Ending.COMPLETED, "over")

    hub.agent.script = script
    hub.inside(lambda services: services[Store]._connection.set_trace_callback(statements.append))
    hub.spawn()
    query = "SELECT text FROM transcript WHERE kind = 'said' ORDER BY id"
    said = hub.inside(lambda services: services[Store].execute(query).fetchall())
    assert [int(text) for (text,) in said] == list(range(30_000))
    assert statements.count("COMMIT") < 3000
    assert max(waiting) < 2 * backlog._MOST_WAITING
