from tests.support.nats_server import join
from tests.support.tracker import Tracker, add_rule, fates, rule_row, task_ids
from zero_hub.testing import wait_for


def test_hubs_with_the_same_rule_start_one_task_for_an_item_between_them(start_hub, server):
    tracker = Tracker()
    hubs = [start_hub({"feed": tracker}) for _ in range(2)]
    for hub in hubs:
        join(hub, server, "laptop")
        add_rule(hub, "--pool=build")
    for number in range(6):
        tracker.label(number)
    tracker.post("alert")
    for hub in hubs:
        hub.poll()
    for hub in hubs:
        wait_for(lambda hub=hub: fates(hub) and not rule_row(hub)["queued"])
    labels = sorted(hub.row(task)["label"] for hub in hubs for task in task_ids(hub))
    assert labels == ["fix: Fix this", *(f"fix: Issue {number}" for number in range(6))]
    skipped = [why for hub in hubs for why in fates(hub) if "nothing" in why]
    assert skipped == ["started nothing: laptop has its item"] * 7


def test_with_the_server_down_an_item_waits(start_hub, server):
    tracker = Tracker()
    hub = start_hub({"feed": tracker})
    join(hub, server, "laptop")
    add_rule(hub, "--pool=build")
    server.kill()
    tracker.label(1)
    hub.poll()
    wait_for(lambda: any(each["failure"] for each in hub.data("rule", "show", "fix")["queue"]))
    assert task_ids(hub) == []
    server.start()
    hub.advance(31)
    wait_for(lambda: task_ids(hub))
