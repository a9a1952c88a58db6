"""Rounds that a task sets off itself end, by any route and at any pace."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.mishaps import RED, Forge, at_rest, run
from zero_hub.api import ToolCall
from zero_hub.api.agents import Ending, Outcome, OwnTurn
from zero_hub.follows.print_follows import PrintFollows
from zero_hub.tasks.repository import Tasks
from zero_hub.testing import wait_for
from zero_hub.transcripts.transcript import Transcript

ROUTES = {
    "notify": lambda task: ["notify", task, "Again"],
    "send": lambda task: ["send", task, "Again"],
    "watch": lambda task: ["watch", "--", "false"],
    "timer": lambda task: ["schedule", "Again", "--in", "9m"],
    "ask": lambda task: ["ask", "Again?", "--async", "--ttl", "1"],
}


@pytest.fixture
def forge():
    return Forge()


@pytest.fixture
def hub(start_hub, forge):
    hub = start_hub({"feed": forge})
    hub.configure(wake={"max_rounds": 3, "settle_seconds": 0})
    return hub


@pytest.fixture
def task(hub):
    return run(hub, "[zero: waiting]", "--label", "cache")


def cards(hub):
    return [ask for ask in hub.data("list")["asks"] if ask["kind"] == "breaker"]


def turns(hub, task):
    at_rest(hub, task)
    return len(hub.agent.turns(task))


def post(hub, forge, task, count, **fields):
    for _ in range(count):
        hub.advance(420)
        forge.post(f"event {hub.now()}", topic="feed:3", **fields)
        hub.poll()
        at_rest(hub, task)


@pytest.mark.parametrize("route", ROUTES)
def test_every_route_trips_it(hub, route):
    def again(turn):
        hub.ok(*ROUTES[route](turn.task), task=turn.task)
        return "[zero: waiting]"

    hub.agent.script = again
    task = hub.ok("spawn", "Go")
    wait_for(lambda: hub.advance(200) or cards(hub))
    assert (turns(hub, task), hub.row(task)["group"]) == (4, "needs-you")


def test_slow_red_checks_trip_it_and_the_card_names_the_task_rounds_and_cost(hub, forge, task):
    forge.open(hub, task, 3, RED)
    hub.inside(lambda parts: parts[Tasks].update(task, cost=1.0))
    post(hub, forge, task, 3)
    hub.inside(lambda parts: parts[Tasks].update(task, cost=2.55))
    hub.restart()
    post(hub, forge, task, 2)
    (card,) = cards(hub)
    assert card["question"] == "Let cache go on?"
    assert card["title"] == "Stopped after 3 rounds that it set off itself, which cost $1.55"
    assert turns(hub, task) == 4
    hub.ok("answer", card["id"], "--yes")
    assert hub.agent.turn(task, 5).text.count("> event") == 2


def test_a_humans_word_starts_the_count_again_and_lifts_a_stop(hub, forge, task):
    forge.open(hub, task, 3, RED)
    post(hub, forge, task, 3)
    post(hub, forge, task, 1, cause="human")
    post(hub, forge, task, 3)
    hub.ok("send", task, "Keep at it")
    at_rest(hub, task)
    post(hub, forge, task, 3)
    assert (cards(hub), turns(hub, task)) == ([], 12)
    post(hub, forge, task, 1)
    assert len(cards(hub)) == 1
    post(hub, forge, task, 1, cause="human")
    assert (cards(hub), hub.agent.turn(task, 13).text.count("> event")) == ([], 2)


def test_a_no_leaves_it_stopped_and_in_view(hub, forge, task):
    forge.open(hub, task, 3, RED)
    post(hub, forge, task, 4)
    hub.ok("answer", cards(hub)[0]["id"], "--no")
    post(hub, forge, task, 1)
    assert (cards(hub), turns(hub, task), hub.row(task)["group"]) == ([], 4, "stalled")


def test_a_healthy_night_goes_on(hub, forge, task):
    hub.ok("follow", "feed:3", task=task)
    post(hub, forge, task, 4)
    hub.agent.script = lambda turn: "[zero: waiting]" if turn.task == task else "[zero: done]"
    for worker in [hub.ok("spawn", task=task) for _ in range(4)]:
        had = turns(hub, task)
        hub.ok("send", worker, "Help")
        hub.agent.turn(task, had + 1)
    for when in (["--in", "10m"],) * 4 + (["--every", "5m"],) + ([],) * 3:
        had = turns(hub, task)
        if when:
            hub.ok("schedule", "Look", *when, task=task)
        hub.advance(601)
        hub.agent.turn(task, had + 1)
    assert cards(hub) == []


def test_turns_that_the_agent_starts_by_itself_count_and_it_is_stopped(hub, task):
    host = hub.agent.turn(task, 1).host
    for _ in range(3):
        host.report(OwnTurn())
        host.report(OwnTurn(Outcome(Ending.COMPLETED, "[zero: waiting]")))
    host.report(OwnTurn())
    (card,) = wait_for(lambda: cards(hub))
    assert turns(hub, task) == 1
    hub.ok("answer", card["id"], "--yes")
    assert "Zero stopped a possible loop" in hub.agent.turn(task, 2).text
    assert hub.agent.started == 2


@pytest.mark.parametrize(
    ("command", "later", "trips"),
    [("make", 0, True), ("(sleep 400; make >> app.log) &", 400, True), ("cat app.log", 400, False)],
)
def test_alerts_count_if_the_task_may_have_written_them(hub, task, command, later, trips):
    def calls(parts):
        return parts[Transcript].recent_calls(task)

    hub.ok("watch", "--file=app.log", "--alert=ERROR", task=task)
    for number in range(1, 5):
        hub.advance(600)
        host = hub.agent.turn(task, number).host
        host.report(ToolCall(str(number), "Bash", command, "ok"))
        wait_for(lambda n=number: len(hub.inside(calls)) == n)
        hub.advance(later)
        with (hub.folder / "app.log").open("a") as log:
            log.write("ERROR\n")
        hub.poll()
        at_rest(hub, task)
    assert (len(cards(hub)), turns(hub, task)) == ((1, 4) if trips else (0, 5))


def orders(hub, task, *, on):
    """Give the task a worker, and have it send that an order in each turn that has `on` in it."""
    hub.agent.script = lambda turn: "[zero: done]"
    worker = hub.ok("spawn", "Help", "--label=helper", task=task)
    hub.agent.turn(task, 2)
    at_rest(hub, task)

    def play(turn):
        if turn.task == task and any(words in turn.text for words in on):
            hub.ok("send", worker, "Once more", task=task)
        return "[zero: done]"

    hub.agent.script = play
    return worker


def test_an_endless_exchange_of_orders_and_reports_trips_it(hub, task):
    worker = orders(hub, task, on=("Go on", "Your worker"))
    hub.ok("send", task, "Go on")
    (card,) = wait_for(lambda: cards(hub))
    assert (card["question"], turns(hub, worker)) == ("Let cache go on?", 5)
    hub.ok("send", task, "Go on")
    hub.agent.turn(worker, 6)


def test_a_lead_that_starts_a_new_worker_at_every_report_trips_it(hub, task):
    workers = []

    def play(turn):
        if turn.task == task:
            workers.append(hub.ok("spawn", "Help", task=task))
        return "[zero: done]"

    hub.agent.script = play
    hub.ok("send", task, "Go on")
    (card,) = wait_for(lambda: cards(hub))
    assert (card["title"], len(workers)) == ("Stopped after 3 rounds that it set off itself", 4)
    hub.ok("answer", card["id"], "--yes")
    wait_for(lambda: len(workers) > 5 and cards(hub))


def test_a_ring_of_tasks_trips_it(hub, task):
    ring = [task, hub.spawn(), hub.spawn()]
    after = dict(zip(ring, [*ring[1:], task], strict=True))
    hub.agent.script = lambda turn: hub.ok("send", after[turn.task], "Yours", task=turn.task)
    hub.ok("send", task, "Go on")
    wait_for(lambda: cards(hub))
    assert sum(turns(hub, each) for each in ring) == 3 + 8


def test_a_named_session_trips_it_though_its_posts_are_under_the_persons_name(hub, forge):
    def listen():
        return hub.ok("follow", "--print", "--once", "--agent=cache", "feed:3")

    with ThreadPoolExecutor() as pool:
        for number in range(4):
            heard = pool.submit(listen)
            wait_for(lambda: hub.inside(lambda parts: parts[PrintFollows].listening))
            fields = {"maybe_own": True, "cause": "human"} if number % 2 else {}
            forge.post(f"event {number}", topic="feed:3", **fields)
            hub.poll()
            if number == 3:
                (card,) = wait_for(lambda: cards(hub))
                assert (card["question"], heard.done()) == ("Let cache go on?", False)
                hub.ok("answer", card["id"], "--yes")
            assert f"event {number}" in heard.result()


def test_orders_that_a_repeating_schedule_sets_off_do_not_count(hub, task):
    worker = orders(hub, task, on=("Look",))
    hub.ok("schedule", "Look", "--every", "1h", task=task)
    for number in range(1, 6):
        hub.advance(3601)
        hub.agent.turn(task, 2 + 2 * number)
        at_rest(hub, task)
    assert (cards(hub), turns(hub, worker)) == ([], 6)
