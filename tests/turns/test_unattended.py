"""What could stall a team that nobody is watching, or lose its work."""

import pytest

from zero_hub.api.agents import Background, Ending, Outcome, OwnTurn
from zero_hub.lifecycle import Lifecycle
from zero_hub.tasks.activity import Activity
from zero_hub.testing import wait_for
from zero_hub.testing.daemon import running


@pytest.fixture
def lead(hub):
    return hub.spawn("Lead")


def waits(hub, task):
    wait_for(lambda: hub.inside(lambda services: services[Activity].awaited_by([task])))


def test_a_result_that_the_lead_has_not_read_outlives_the_workers_next_turn(hub, lead):
    hub.ok("interrupt", lead)
    hub.agent.script = lambda turn: "The result.\n[zero: done]"
    worker = hub.ok("spawn", "w", task=lead)
    hub.ok("wait", worker)
    for answer in ("First event.", "Second event."):
        hub.agent.script = lambda turn, answer=answer: f"{answer}\n[zero: waiting]"
        hub.ok("notify", worker, "an event")
        hub.ok("wait", worker)
    hub.ok("resume", lead)
    wake = hub.agent.turn(lead, 2).text
    assert "finished, in an earlier turn:\n> The result." in wake
    assert ("First event." in wake, "Second event." in wake) == (False, True)


def test_a_wait_that_stands_in_for_a_report_has_its_words(hub, lead):
    def script(turn):
        ask = hub.ok("ask", "Which?", "--async", task=turn.task)
        return f"Half of it works.\n[zero: asked {ask}]"

    hub.configure(wake={"settle_seconds": 600})
    hub.agent.script = script
    assert "Half of it works." in hub.ok("wait", hub.ok("spawn", "w", task=lead), task=lead)


def test_tasks_cannot_wait_for_each_other(hub, lead):
    hub.agent.hold()
    first, second, third = (hub.ok("spawn", name) for name in "abc")
    calls = [hub.begin("wait", second, task=first), hub.begin("wait", third, task=second)]
    waits(hub, first)
    waits(hub, second)
    assert "neither wait would end" in hub.fails("wait", first, task=third)
    hub.ok("wait", first, lead, "--any", task=third)
    hub.agent.release()
    assert [call.result(30).code for call in calls] == [0, 0]


def test_making_way_lets_a_turn_have_the_worker_that_it_waits_for(hub, lead):
    hub.agent.turn(lead, 1).host.report(Background(True))
    started = []

    def script(turn):
        if turn.text == "Go":
            hub.inside(lambda services: services[Lifecycle].request_restart())
            started.extend(hub.ok("spawn", name, task=lead) for name in ("needed", "later"))
            hub.ok("wait", started[0], task=lead)
        return "[zero: done]"

    hub.agent.script = script
    hub.ok("send", lead, "Go")
    wait_for(lambda: not (hub.home / "run/hub.sock").exists())
    assert [len(hub.agent.turns(worker)) for worker in started] == [1, 0]


def test_an_agents_own_turn_that_fails_is_tried_again(hub, lead):
    host = hub.agent.turn(lead, 1).host
    host.report(OwnTurn(Outcome(Ending.FAILED, "Limit.", resets_at=hub.now() + 600)))
    assert "will be tried again" in hub.row(lead)["detail"]
    assert "next try" in hub.ok("notify", lead, "news")
    hub.ok("queue", "delete", lead, hub.data("why", lead)["messages"][-1]["id"])
    hub.advance(610)
    assert "Your last turn failed" in hub.agent.turn(lead, 2).text


def test_an_interrupt_does_not_cut_a_turn_that_began_after_it(hub, lead):
    hub.agent.turn(lead, 1).host.report(Background(True))
    interrupting = hub.begin("interrupt", lead)
    wait_for(lambda: "Interrupted" in hub.row(lead)["detail"])
    hub.agent.hold()
    hub.ok("send", lead, "Do this instead")
    hub.agent.turn(lead, 2)
    assert interrupting.result(30).code == 0
    assert hub.row(lead)["state"] == "working"
    assert lead in hub.inside(lambda services: services[Activity].in_background)


def test_a_restart_for_new_permissions_says_what_it_ended(hub, lead):
    hub.agent.turn(lead, 1).host.report(Background(True))
    hub.ok("send", lead, "Carefully", "--permissions", "plan")
    assert "ended what you had running" in hub.agent.turn(lead, 3).text


def test_a_held_task_cannot_get_round_that_with_a_new_worker(hub, lead):
    hub.ok("pause", lead)
    worker = hub.ok("spawn", "w", task=lead)
    assert (hub.row(worker)["state"], hub.agent.turns(worker)) == ("paused", [])
    hub.ok("unpause", lead)
    hub.agent.turn(worker, 1)
    hub.ok("archive", lead)
    assert "is archived" in hub.fails("spawn", "w", task=lead)


@pytest.mark.parametrize("how", ["archive", "delete --confirm"])
def test_a_command_that_the_hub_runs_for_a_task_goes_with_it(hub, lead, how):
    ask = hub.ok("run", "echo $$ > p; mv p pid; sleep 600", "--why", "x", "--async", task=lead)
    hub.ok("answer", ask, "--yes")
    wait_for((hub.folder / "pid").exists)
    hub.ok(*how.split(), lead)
    assert not running(int((hub.folder / "pid").read_text()))
    wait_for(lambda: "running" not in hub.ok("list", "--all"))
    assert (ask in hub.ok("list", "--all")) == (how == "archive")


def test_a_worker_outside_its_leads_sandbox_needs_the_person(hub):
    hub.agent.sandboxed = True
    lead = hub.spawn("Lead", "--permissions", "accept-edits")
    (hub.folder / "sub").mkdir()
    hub.ok("spawn", "w", "--cwd", "sub", task=lead)
    call = hub.begin("spawn", "w", "--cwd", hub.root, task=lead)
    hub.ok("answer", hub.next_ask()["id"], "--no")
    assert "did not allow" in call.result(30).stderr


def test_a_sender_is_told_that_the_breaker_has_stopped_it(hub, lead):
    for _ in range(11):
        hub.ok("send", lead, "again", task=lead)
        hub.ok("wait", lead)
    assert "breaker" in hub.ok("send", lead, "again", task=lead)
