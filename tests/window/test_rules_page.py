import pytest

from tests.support.tracker import Tracker, add_rule, fates, rule_row, started


@pytest.fixture
def tracker():
    return Tracker()


@pytest.fixture
def hub(start_hub, tracker):
    return start_hub({"feed": tracker})


def test_the_page_has_each_rules_health_tasks_queue_and_cost(hub, tracker, sit):
    add_rule(hub, "--per-day=1")
    tracker.label(1)
    tracker.label(2)
    fates(hub)
    hub.ok("wait", task := started(hub, 1)[0])
    hub.ok("config", "set", "window.keys.rules", "f10")
    person = sit()
    person.press("f10")
    person.see("fix: 0 at work, 1 queued, $0.00", "waiting. It has started", task, "e_2 Issue 2")
    person.press("p")
    person.see("Paused.")
    assert rule_row(hub)["health"] == "paused"
    person.press("d")
    person.see("Remove the rule")
    person.press("y")
    person.see("There are no rules.")
