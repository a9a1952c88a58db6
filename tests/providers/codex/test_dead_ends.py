import asyncio
from pathlib import Path

import pytest

from tests.support import clis
from tests.support.steps import Hold, Refuse, Shell, Tool
from zero_codex.thread import CodexThread
from zero_hub.testing import wait_for

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("method", "same"), [("thread/archive", True), ("thread/resume", False)])
def test_a_thread_that_is_archived_or_open_elsewhere_goes_on(hub, model, talk, method, same):
    model.install(hub, "codex")
    session = talk.begin().rest()["session"]
    hub.restart()
    with clis.other_codex(Path(hub.env["HOME"]), model.url, method, {"threadId": session}):
        talk.send().result()
    assert (hub.row(talk.task)["session"] == session) is same
    assert "quince" in model.request(2).text
    assert "could not be resumed" not in model.request(2).text


def test_a_subagent_that_outlasts_its_turn_is_tracked_heard_and_stopped(hub, model, talk):
    def start_one(answer):
        model.script(Tool("spawn_agent", {"message": "Count"}, "multi_agent_v1"), when="quince")
        model.script(answer, when="quince")
        model.script(hold := Hold("There are 42"), when="Count")
        talk.send() if hasattr(talk, "task") else talk.begin()
        hold.wait()
        wait_for(lambda: hub.zero("result", talk.task).stdout.strip() == answer, 30)
        return hold

    model.install(hub, "codex")
    hold = start_one("Started")
    hub.advance(3600)  # far past the time when an idle agent is stopped
    assert hub.row(talk.task)["state"] == "working"
    model.default = "It found 42"
    hold.release()
    assert "has finished:\n> There are 42" in model.heard("Your subagent").new
    assert talk.result() == "It found 42"

    start_one("Started again")
    agent = talk.processes()[0]
    assert hub.data("interrupt", talk.task)["interrupted"]
    assert hub.row(talk.task)["state"] != "working"
    assert agent.is_running()  # the subagent stopped when asked


@pytest.mark.parametrize(
    "turn_ends", ["before the yes", "before the steer", "before its receipt", "later"]
)
def test_the_person_judges_what_the_reviewer_cannot(hub, model, talk, monkeypatch, turn_ends):
    steer = CodexThread.steer

    async def slow_steer(thread, text):
        heard = turn_ends == "before its receipt" and await steer(thread, text)
        hold.release()
        while thread.turn:
            await asyncio.sleep(0.01)
        return heard or await steer(thread, text)

    if turn_ends != "later":
        monkeypatch.setattr(CodexThread, "steer", slow_steer)
    model.install(hub, "codex")
    outside = hub.root / "home" / "outside"
    touch = Shell(f"touch {outside}", escalate=True)
    model.aside = lambda _: Refuse(500)
    model.script(touch, hold := Hold("It was refused"), touch, "Done")
    talk.begin()
    hold.wait()
    if turn_ends == "before the yes":
        hold.release()
        wait_for(lambda: hub.zero("result", talk.task).stdout.strip() == "It was refused", 30)
    (card,) = wait_for(lambda: hub.data("list")["asks"], 30)
    assert (card["kind"], card["code"]) == ("permission", touch.command)
    assert "reviewer gave no verdict" in card["body"]
    assert not outside.exists()
    assert [row["group"] for row in hub.data("board")["tasks"]] == ["needs-you"]
    hub.ok("answer", card["id"], "--yes")
    if turn_ends == "later":
        hold.release()
    model.heard("Your person said yes. Make the same call again.")
    assert talk.result() == "Done"
    assert outside.exists()

    model.aside, reviews = None, len(model.asides)
    model.script(touch, "Judged again")
    assert talk.send().result() == "Judged again"
    assert len(model.asides) == reviews + 1
