"""The board's groups, rows, cost and summary in the window."""

import os
import time

import pytest

from tests.support.git import git, repository
from tests.support.mishaps import MERGED, READY, RED, Forge, at_rest, run
from zero_hub.api.agents import Usage

WAITS = "Pushed a fix.\n[zero: waiting]"


@pytest.fixture
def forge():
    return Forge()


@pytest.fixture
def hub(start_hub, forge):
    return start_hub({"feed": forge})


def with_pull(hub, forge, label, number, standing):
    task = run(hub, WAITS, "--label", label)
    forge.open(hub, task, number, standing)
    return task


def test_the_sidebar_has_the_boards_groups_and_rows(hub, forge, sit):
    ready, red = with_pull(hub, forge, "Green", 2, READY), with_pull(hub, forge, "Red", 3, RED)
    asking = run(hub, WAITS, "--label", "Asking")
    ask = hub.ok("ask", "Which port?", "--async", task=asking)
    person = sit(size=(160, 40))
    screen = person.see(
        "Needs you 1", "Ready to merge 1", "#3 ✗ tests · changes requested", "+42 −7"
    )
    assert ask not in screen
    assert person.window.sidebar.rows.keys() == [asking, ready, red]
    person.open_task(red)
    person.see("PULL REQUEST", "• tests failed", "feed.test/3")
    person.press("f5")
    screen = person.see("#2 ✓ · approved", "#3 ✗ tests")
    assert "healthy" not in screen
    assert "Health" not in screen


def test_a_task_is_unread_until_its_conversation_has_been_in_view(hub, sit):
    task = run(hub, "Shall I go on?", "--label", "Stuck")
    person = sit()
    person.see("Stalled 1", "● ✕")
    person.open_task(task)
    person.lose_sight_of("● ✕")
    person.press("f2")
    person.see("Idle 1")
    hub.ok("send", task, "Go on")
    person.see("Stalled 1", "● ✕")
    person.leave()
    assert at_rest(hub, task)["unread"]


def test_the_status_line_has_the_days_cost(hub, sit):
    def spend(turn):
        turn.host.report(Usage(cost=1.5))
        return WAITS

    person = sit()
    run(hub, spend)
    person.see("$1.50 today")
    hub.configure(budget={"day": 20})
    person.see("$1.50 of $20.00 today")


def test_it_opens_on_the_summary_only_after_an_absence(hub, forge, sit):
    merged = with_pull(hub, forge, "Landed", 2, READY)
    forge.set(hub, 2, MERGED)
    hub.ok("archive", merged)
    stuck = run(hub, "Shall I go on?", "--label", "Stuck")
    first = sit()
    first.see("Nothing is waiting for you.")
    first.leave()
    os.utime(hub.home / "data/window-used", (0, time.time() - 9 * 3600))
    person = sit(size=(80, 24))
    person.see("─ Summary ─", "1 merged, $0.00 spent.", "Shall I go on?", "Landed  #2 merged")
    person.press("enter")
    assert (person.window.page, person.window.task_page.shown.id) == ("tasks", stuck)
    person.leave()
    again = sit()
    again.see("Nothing is waiting for you.")
    again.press("f12")
    again.see("─ Summary ─", "Landed")


def test_the_conversation_has_the_room_at_120_columns_and_the_branch_is_shown(hub, sit):
    git(repository(hub.folder), "switch", "--create", "fix-cart")
    task = hub.spawn()
    person = sit(size=(120, 30))
    person.open_task(task)
    person.see("fix-cart · ")
    assert person.window.task_page.conversation.size.width >= 78
    person.press("ctrl+t")
    person.see("Branch fix-cart")


def test_an_ask_is_answered_in_its_conversation(hub, sit):
    task, other = hub.spawn("Mine"), hub.spawn("Other")
    foreign = hub.ok("approve", "Not this one?", "--async", task=other)
    person = sit(size=(80, 24))
    person.open_task(task)
    panel = person.window.task_page.ask_panel

    def answer(key):
        person.press(key, at=max(time.monotonic(), panel.answer_guard.keys.armed_at))

    first = hub.ok("approve", "Deploy it?", "--async", task=task)
    second = hub.ok("ask", "Which port?", "--async", task=task)
    person.see("[y] Yes", "1 more")
    answer("y")
    assert (person.typed, hub.data("status", first)["state"]) == ("y", "open")
    person.press("shift+tab")
    answer("y")
    person.see("[o] Answer…")
    answer("o")
    person.press(*"80", "enter")
    person.lose_sight_of("[o] Answer…")
    assert [hub.data("status", each)["state"] for each in (first, foreign)] == ["answered", "open"]
    assert hub.ok("wait", second) == "80"
    assert (person.window.page, person.typed) == ("tasks", "y")


def test_words_for_an_ask_that_goes_move_to_the_composer(hub, sit):
    task = hub.spawn()
    ask = hub.ok("ask", "Which port?", "--async", task=task)
    person = sit()
    person.open_task(task)
    person.see("[o] Answer…")
    person.press("shift+tab")
    person.press("o", *"80", at=time.monotonic() + 600)
    hub.ok("withdraw", ask, task=task)
    person.lose_sight_of("[o] Answer…")
    assert person.window.focused is person.window.task_page.message_box.composer
    assert person.typed == "80"
