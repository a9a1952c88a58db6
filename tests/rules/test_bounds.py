"""Limits, and the failures that users of other tools report."""

import pytest

from tests.support.tracker import add_rule, fates, rule_row, started, task_ids
from zero_hub.agents.turn_outcomes import RETRY_SECONDS
from zero_hub.api.agents import Ending, Outcome, Spent
from zero_hub.testing import wait_for


def labels(hub, tasks):
    return [hub.row(task)["label"].split()[-1] for task in tasks]


def test_five_at_once_do_not_take_the_machine_and_wait_in_order_across_a_restart(hub, tracker):
    add_rule(hub)
    hub.agent.hold()
    for number in range(5):
        tracker.label(number)
    fates(hub)
    hub.agent.turn(started(hub, 2)[1], 1)
    hub.restart()
    assert len(fates(hub)) == 5
    row = rule_row(hub)
    assert (row["working"], row["queued"], row["health"]) == (2, 3, "waiting")
    assert "Queue (3):\ne_3  Issue 2" in hub.ok("rule", "show", "fix")
    hub.agent.release()
    assert labels(hub, started(hub, 5)) == list("01234")


def test_news_for_many_tasks_at_once_wakes_only_max_but_the_person_goes_through(hub, tracker):
    add_rule(hub, "--max=1")
    for number in range(3):
        tracker.label(number)
    hub.poll()
    hub.ok("wait", *(tasks := started(hub, 3)))
    hub.agent.hold()
    for number in range(3):
        tracker.post("conflict", topic=f"feed:{number}")
    hub.poll()
    hub.advance(1)

    def waiting():
        return [task for task in tasks if len(hub.agent.turns(task)) == 1]

    wait_for(lambda: len(waiting()) < 3)
    hub.ok("send", last := waiting()[-1], "You first")
    hub.agent.turn(last, 2)
    assert len(waiting()) == 1
    hub.agent.release()
    wait_for(lambda: not waiting())


def test_a_days_allowance_is_for_any_24_hours(hub, tracker):
    add_rule(hub, "--per-day=2")
    for number in range(3):
        tracker.label(number)
    hub.poll()
    started(hub, 2)
    hub.advance(23 * 3600)
    fates(hub)
    assert "The next starts in " in hub.ok("rule", "list")
    started(hub, 2)
    hub.advance(3601)
    started(hub, 3)


def test_what_stopped_matching_while_the_machine_slept_does_not_start(hub, tracker):
    tracker.interval = 10 * 86400
    add_rule(hub, "--per-day=1")
    for number in range(3):
        tracker.label(number)
    hub.poll()
    started(hub, 1)
    tracker.unlabel(1)
    hub.advance(86401)
    assert labels(hub, started(hub, 2)) == ["0", "2"]


def test_a_dead_worker_is_tried_again_then_frees_its_place_and_gets_no_second_task(hub, tracker):
    add_rule(hub, "--max=1")
    hub.agent.script = lambda t: Outcome(Ending.FAILED, "Killed") if "#1" in t.text else "ok"
    tracker.label(1)
    tracker.label(2)
    hub.poll()
    (dead,) = started(hub, 1)
    for tries, seconds in enumerate(RETRY_SECONDS, 1):
        hub.agent.turn(dead, tries)
        wait_for(lambda: hub.row(dead)["state"] == "failed")
        started(hub, 1)
        hub.advance(seconds)
    started(hub, 2)
    assert hub.row(dead)["group"] == "needs-you"
    tracker.label(1)
    assert dead in fates(hub)[-1]
    hub.agent.script = lambda turn: "ok"
    hub.ok("resume", dead)
    assert "The text of 1." in hub.agent.turn(dead, len(RETRY_SECONDS) + 2).text
    started(hub, 2)


def test_an_item_is_not_dispatched_again_without_limit(hub, tracker):
    hub.configure(wake={"max_rounds": 3})
    add_rule(hub)
    for _ in range(7):
        tracker.label(1)
        fates(hub)
        hub.zero("wait", started(hub, 1)[0])
    assert hub.next_ask()["kind"] == "breaker"
    assert len(hub.agent.turns(started(hub, 1)[0])) == 4


@pytest.mark.parametrize(
    ("pause", "resume"),
    [(["pause"], ["unpause"]), (["rule", "pause", "fix"], ["rule", "resume", "fix"])],
)
def test_a_pause_holds_and_loses_nothing(hub, tracker, pause, resume):
    add_rule(hub)
    assert "the rule fix" in hub.ok(*pause)
    tracker.label(1)
    fates(hub)
    hub.restart()
    fates(hub)
    assert (rule_row(hub)["health"], rule_row(hub)["queued"], task_ids(hub)) == ("paused", 1, [])
    hub.ok(*resume)
    started(hub, 1)


def test_a_pause_of_everything_holds_a_task_that_comes_back_from_the_archive(hub, tracker):
    add_rule(hub)
    tracker.label(1)
    hub.poll()
    (task,) = started(hub, 1)
    for argv in (["wait", task], ["archive", task], ["pause"]):
        hub.ok(*argv)
    tracker.label(1)
    fates(hub)
    assert hub.row(task)["state"] == "paused"
    hub.ok("unpause")
    assert "#1 was labelled" in hub.agent.turn(task, 2).text


def test_unpausing_everything_leaves_a_rule_that_was_paused_by_name(hub):
    add_rule(hub)
    for argv in (["rule", "pause", "fix"], ["pause"], ["unpause"]):
        hub.ok(*argv)
    assert rule_row(hub)["health"] == "paused"


def test_the_days_budget_holds_the_queue_and_the_cost_outlasts_a_task(hub, tracker):
    hub.configure(budget={"day": 1})
    add_rule(hub, "--max=1")
    hub.agent.script = lambda turn: turn.host.report(Spent(1.5, 10)) or "ok"
    tracker.label(1)
    tracker.label(2)
    hub.poll()
    wait_for(lambda: rule_row(hub)["reason"] == "Today's budget is used up.")
    assert rule_row(hub)["cost"] == 1.5
    hub.ok("delete", started(hub, 1)[0], "--confirm")
    assert (rule_row(hub)["cost"], rule_row(hub)["queued"]) == (1.5, 1)
    hub.advance(86400)
    started(hub, 1)


def test_a_cron_rule_skips_while_its_last_task_is_unfinished(hub):
    said = hub.ok("rule", "add", "deps", "Update", "--cron", "0 3 * * 1", env={"TZ": "Asia/Tokyo"})
    assert "Next due Mon" in said
    assert "03:00 JST" in said
    assert hub.data("schedule", "list")["schedules"] == []
    hub.stop()
    hub.advance(21 * 86400)
    hub.start()
    (task,) = started(hub, 1)
    hub.ok("wait", task)
    hub.advance(7 * 86400)
    assert fates(hub, "deps")[-1] == f"started nothing: its last task, {task}, is not finished"
    hub.agent.script = lambda turn: "All is current.\n[zero: done]"
    hub.ok("send", task, "Finish")
    hub.ok("wait", task)
    hub.advance(7 * 86400)
    started(hub, 2)
