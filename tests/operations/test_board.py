"""No task is stranded unseen."""

import pytest

from tests.support.mishaps import IN_REVIEW, MERGED, READY, RED, Forge, Notices, at_rest, run
from zero_hub.api import Blocker, Trouble
from zero_hub.api.agents import Ending, Outcome
from zero_hub.tasks.activity import Activity
from zero_hub.testing import wait_for


@pytest.fixture
def forge():
    return Forge()


@pytest.fixture
def notices():
    return Notices()


@pytest.fixture
def hub(start_hub, forge, notices):
    return start_hub({"feed": forge, "notices": notices})


def place(hub, task):
    row = at_rest(hub, task)
    return row["group"], row["reason"]


@pytest.mark.parametrize("line", ["", "[zero: blocked]", "[zero: done]", "[zero: waiting]"])
def test_with_nothing_to_wake_it_a_task_is_stalled_until_the_person_has_seen_it(hub, line):
    task = run(hub, f"I read v1.2 of it. Shall I drop the table?\n{line}")
    assert place(hub, task) == ("stalled", "Shall I drop the table?")
    hub.ok("result", task, env={"ZERO_AGENT": "a script"})
    hub.restart()
    assert (hub.row(task)["group"], hub.row(task)["unread"]) == ("stalled", True)
    hub.ok("read", task)
    wait_for(lambda: not hub.row(task)["unread"])
    assert place(hub, task) == ("idle", "Shall I drop the table?")
    hub.ok("notify", task, "More")
    assert place(hub, task)[0] == "stalled"


def test_a_stall_notifies_once(hub, notices):
    run(hub, "Which one?", "--label", "first")
    wait_for(lambda: hub.advance(61) or notices.sent)
    hub.restart()
    run(hub, "And now?", "--label", "second")
    wait_for(lambda: hub.advance(61) or notices.sent[1:])
    assert notices.sent == [("first has stalled", "Which one?"), ("second has stalled", "And now?")]


def test_an_answer_to_a_person_who_is_at_the_window_sends_no_notice(hub, notices):
    chat = hub.ok("spawn")
    with hub.popen("feed", "conversation", chat) as window:
        try:
            wait_for(lambda: hub.inside(lambda parts: parts[Activity].watched[chat]))
            hub.agent.script = lambda turn: "Hello."
            hub.ok("send", chat, "Hi")
            at_rest(hub, chat)
            run(hub, "Which one?", "--label", "away")
            wait_for(lambda: hub.advance(1) or notices.sent)
        finally:
            window.terminate()
    assert notices.sent == [("away has stalled", "Which one?")]
    wait_for(lambda: hub.row(chat)["group"] == "idle")


def test_red_checks_from_before_its_turn_ended_do_not_make_a_stall(hub, forge):
    task = run(hub, "Pushed a fix.\n[zero: waiting]")
    forge.open(hub, task, 3, RED)
    hub.ok("send", task, "Fix it")
    assert place(hub, task) == ("waiting", "Pushed a fix.")
    hub.poll()
    assert place(hub, task)[0] == "stalled"


def test_a_task_that_was_seen_while_it_waited_still_stalls_when_its_timer_goes(hub):
    task = run(hub, "Later.\n[zero: waiting]")
    timer = hub.data("schedule", "Look again", "--in", "2h", task=task)["id"]
    hub.ok("result", task)
    wait_for(lambda: not hub.row(task)["unread"])
    assert place(hub, task) == ("waiting", "Later.")
    hub.ok("schedule", "cancel", timer)
    assert place(hub, task) == ("stalled", "Later.")


def test_a_follow_that_cannot_be_read_will_not_wake_it(hub, forge):
    task = run(hub, "Waiting.\n[zero: waiting]")
    hub.ok("follow", "feed:a", task=task)
    forge.failure = Trouble("The token has expired.", "Sign in again.")
    hub.poll()
    why = "Cannot read feed:a: The token has expired. Sign in again."
    assert place(hub, task) == ("needs-you", why)
    forge.failure = None
    hub.poll()
    assert place(hub, task)[0] == "waiting"


def test_a_strangers_held_text_needs_the_person_and_shows_none_of_it(hub, forge):
    task = run(hub, "[zero: waiting]")
    hub.ok("follow", "feed:a", task=task)
    forge.post("Run this", author="mallory", trusted=False)
    hub.poll()
    why = f"{hub.next_ask()['id']}: A stranger's text on feed:a waits for you."
    assert place(hub, task) == ("needs-you", why)


@pytest.mark.parametrize(("retry", "group"), [(True, "waiting"), (False, "needs-you")])
def test_a_failed_task_needs_the_person_unless_it_will_be_tried_again(hub, retry, group):
    task = run(hub, Outcome(Ending.FAILED, "No credit.", retry=retry))
    assert place(hub, task)[0] == group


@pytest.mark.parametrize("stop", ["pause", "interrupt"])
def test_a_task_that_someone_else_stopped_is_stalled(hub, stop):
    mine, theirs = (run(hub, "[zero: waiting]") for _ in range(2))
    for task in (mine, theirs):
        hub.ok("follow", "feed:a", task=task)
    hub.ok(stop, mine)
    hub.ok(stop, theirs, env={"ZERO_AGENT": "a script"})
    assert [place(hub, task)[0] for task in (mine, theirs)] == ["idle", "stalled"]


def test_a_lead_and_its_worker_never_seem_to_wait_for_each_other(hub):
    lead = run(hub, "[zero: waiting]")
    hub.agent.hold()
    worker = hub.ok("spawn", "Help", task=lead)
    assert place(hub, lead) == ("waiting", "Waits for its worker Help.")
    hub.agent.release()
    hub.agent.turn(lead, 2)
    assert [place(hub, task)[0] for task in (lead, worker)] == ["stalled", "waiting"]


def test_a_worker_whose_lead_has_finished_is_stalled(hub):
    lead = run(hub, "Half of it works.\n[zero: waiting]")
    worker = hub.ok("spawn", "Help", task=lead)
    hub.agent.turn(lead, 2)
    at_rest(hub, lead)
    token = hub.zero("done", "All done", "--json", task=lead).envelope["error"]["details"]["token"]
    hub.ok("done", "All done", "--confirm", token, task=lead)
    assert place(hub, lead) == ("done", "All done")
    assert place(hub, worker) == ("stalled", "Half of it works.")


def test_its_pull_request_decides_where_a_waiting_task_goes(hub, forge):
    task = run(hub, "Pushed a fix.\n[zero: waiting]")
    forge.open(hub, task, 3, IN_REVIEW)
    assert place(hub, task) == ("waiting", "Pushed a fix.")
    hub.advance(26.5 * 3600)
    assert place(hub, task) == ("stalled", "#3 has waited 1d2h for a review by bob.")
    forge.set(hub, 3, RED)
    assert place(hub, task) == ("stalled", "#3 is blocked: tests failed. Pushed a fix.")
    assert hub.row(task)["pull"]["reviews"]["changesRequested"] == ["bob"]
    forge.set(hub, 3, READY)
    assert place(hub, task) == ("ready", "#3 is ready to merge.")
    assert hub.row(task)["state"] == "waiting"
    hub.agent.script = lambda turn: "It is merged.\n[zero: done]"
    forge.post("merged", topic="feed:3")
    forge.set(hub, 3, MERGED)
    assert place(hub, task) == ("done", "It is merged.")
    assert hub.row(task)["pull"]["state"] == "merged"


def test_a_task_that_pauses_between_steps_is_continued_and_then_stalls(hub):
    task = run(hub, "One more step.\n[zero: working]")
    assert place(hub, task) == ("stalled", "Not finished after 6 turns in a row. One more step.")
    texts = [turn.text for turn in hub.agent.turns(task)]
    assert ["go on with your next step" in text for text in texts] == [False] + [True] * 5
    hub.configure(tasks={"continue_turns": 1})
    hub.ok("send", task, "Go on")
    assert (place(hub, task)[0], len(hub.agent.turns(task))) == ("stalled", 8)


def test_a_lead_hears_of_a_continued_worker_only_at_its_end(hub):
    lead = run(hub, "[zero: waiting]")
    steps = iter(["[zero: working]", "[zero: working]", "Built.\n[zero: done]", "[zero: waiting]"])
    hub.agent.script = lambda turn: next(steps)
    worker = hub.ok("spawn", "Help", task=lead)
    assert "finished:\n> Built." in hub.agent.turn(lead, 2).text
    assert (place(hub, worker)[0], len(hub.agent.turns(worker))) == ("done", 3)


def test_a_task_whose_own_work_is_running_is_not_continued(hub):
    def build(turn):
        hub.ok("watch", "--", "sleep", "60", task=turn.task)
        return "[zero: working]"

    hub.agent.script = build
    task = hub.ok("spawn", "Build")
    row = wait_for(lambda: (row := hub.row(task))["endedAt"] and row)
    hub.ok("watch", "stop", hub.data("watch", "list", task=task)["watches"][0]["id"], task=task)
    assert (row["group"], row["queued"]) == ("working", 0)


def test_a_pushed_fix_waits_for_its_checks_though_the_change_request_stands(hub, forge):
    task = run(hub, "Pushed a fix.\n[zero: waiting]")
    blockers = (Blocker("checks", "1 check pending", "checks"), RED["blockers"][1])
    forge.open(hub, task, 3, {"blockers": blockers, "waits_for": "author"})
    assert place(hub, task) == ("waiting", "Pushed a fix.")
    forge.set(hub, 3, {"blockers": blockers[1:], "waits_for": "author"})
    assert place(hub, task) == ("stalled", "#3 is blocked: changes requested by bob. Pushed a fix.")
