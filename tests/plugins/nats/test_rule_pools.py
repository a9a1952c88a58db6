from tests.support.nats_server import join
from tests.support.tracker import Tracker, add_rule, fates, rule_row, started, task_ids
from zero_hub.rules.runner import RuleRunner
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


def test_the_person_takes_an_item_from_a_hub_that_is_gone_and_one_hub_gets_it(start_hub, server):
    tracker = Tracker()
    gone, first, second = hubs = [start_hub({"feed": tracker}) for _ in range(3)]
    for hub, computer in zip(hubs, ["lost", "first", "second"], strict=True):
        join(hub, server, computer)
        add_rule(hub, "--pool=build")
    for hub in (first, second):
        hub.ok("rule", "pause", "fix")
    tracker.label(1)
    tracker.label(2)
    gone.poll()
    started(gone, 2)
    gone.stop()
    for hub in (first, second):
        hub.ok("rule", "resume", "fix")
        wait_for(lambda hub=hub: fates(hub) == ["started nothing: lost has its item"] * 2)
    tracker.unlabel(2)
    fates(first)
    (left,) = first.data("rule", "show", "fix")["elsewhere"]
    assert (left["computer"], left["title"]) == ("lost", "Issue 1")
    assert "No other computer has 'e_2'" in first.fails("rule", "resume", "fix", "--take=e_2")
    first.ok("rule", "resume", "fix", "--take", left["event"])
    assert "The text of 1." in first.agent.turn(started(first, 1)[0], 1).text
    assert "first has already taken" in second.fails("rule", "resume", "fix", "--take", left["url"])
    assert task_ids(second) == []


def test_a_card_tells_of_a_silent_hub_that_has_an_unfinished_item(start_hub, server):
    def progress(hub):
        return hub.inside(
            lambda s: [i.progress for i in s[RuleRunner].records.started.of_rule("fix")]
        )

    tracker = Tracker()
    gone, other = hubs = [start_hub({"feed": tracker}) for _ in range(2)]
    for hub, computer in zip(hubs, ["lost", "other"], strict=True):
        join(hub, server, computer)
        add_rule(hub, "--pool=build")
    other.ok("rule", "pause", "fix")
    tracker.label(1)
    tracker.label(2)
    gone.poll()
    gone.ok("archive", started(gone, 2)[0])
    wait_for(lambda: gone.advance(60) or progress(gone) == ["finished", "working"])
    gone.stop()
    other.ok("rule", "resume", "fix")
    (card,) = wait_for(lambda: other.advance(120) or other.data("list")["asks"])
    assert "from lost, with 1 item unfinished" in card["body"]
    assert [each["silent"] for each in other.data("rule", "show", "fix")["elsewhere"]] == [
        True,
        False,
    ]
    gone.advance(other.now() - gone.now() + 86400)
    gone.start()
    wait_for(lambda: other.advance(60) or not other.data("list")["asks"])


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
