"""Typing reaches what it was meant for, or the person is told that it did not."""

import threading
import time

import pytest

from zero_hub.window.connection import HubConnection, HubError


class Gate:
    """Keeps the window's `zero spawn` from the hub until it is opened."""

    def __init__(self, monkeypatch):
        self.opened, self.error = threading.Event(), None
        run = HubConnection.run

        def gated(connection, argv, caller):
            if argv[0] == "spawn" and self.opened.wait(30) and self.error:
                raise self.error
            return run(connection, argv, caller)

        monkeypatch.setattr(HubConnection, "run", gated)


@pytest.fixture
def gate(monkeypatch):
    gate = Gate(monkeypatch)
    yield gate
    gate.opened.set()


def test_what_is_typed_while_a_task_starts_is_for_that_task(hub, sit, gate):
    old = hub.spawn("Old")
    person = sit()
    person.open_task(old)
    person.type_ahead("ctrl+n", *["tab"] * 4, "right", "enter", *"Fix ita", "backspace")
    person.see("Starting…")
    person.paste(" now")
    person.type_ahead("enter", *"and then")
    gate.opened.set()
    person.see("— waiting", "and then")
    new = person.window.task_page.shown
    assert (new.profile, hub.agent.turn(new.id, 1).text) == ("planner", "Fix it now")
    person.open_task(old)
    assert (person.typed, len(hub.agent.turns(old))) == ("", 1)


@pytest.mark.parametrize("end", ["failure", "escape", "click"])
def test_words_for_a_task_that_does_not_come_are_copied(hub, sit, gate, end):
    old = hub.spawn("Old")
    person = sit()
    person.open_task(old)
    person.type_ahead("ctrl+n", "enter", *"Fix it", "enter")
    person.see("Starting…")
    if end == "failure":
        gate.error = HubError("No room.")
    elif end == "escape":
        person.press("escape", at=time.monotonic() + 2)
    else:
        person.click("Zero")
    gate.opened.set()
    person.until(lambda: person.window.clipboard and not person.window.workers)
    page = person.window.task_page
    assert (page.shown.id, page.message_box.composer.text) == (old, "")
    assert (person.window.clipboard, len(hub.agent.turns(old))) == ("Fix it", 1)


def test_words_straight_after_a_switch_go_to_that_task(hub, sit):
    apple, pear, plum = hub.spawn("Apple"), hub.spawn("Pear"), hub.spawn("Plum")
    hub.ok("archive", plum)
    person = sit()
    person.open_task(apple)
    person.press(
        *("ctrl+s", *"pear", "enter", *"for pear", "enter"),
        *("ctrl+s", *"plum", "enter", *"for plum", "enter"),
    )
    person.until(lambda: len(hub.agent.turns(pear) + hub.agent.turns(plum)) == 4)
    assert [hub.agent.turn(task, 2).text for task in (pear, plum)] == ["for pear", "for plum"]


def test_typing_on_the_conversation_goes_to_the_composer(hub, sit):
    person = sit()
    person.open_task(hub.spawn())
    person.press("shift+tab", *"go on, quickly", at=time.monotonic())  # `g` is a key there
    assert person.typed == "go on, quickly"
    person.press("shift+tab")
    person.paste("!")
    assert person.typed == "go on, quickly!"


def test_a_sentence_typed_on_a_list_is_not_a_row_of_commands(hub, sit):
    hub.ok("later", "save", "An idea", "--asked")
    person = sit()
    person.press("f4")
    person.see("An idea")
    now = time.monotonic()
    person.press(*"fix the body, quick", at=now)
    person.see("Not typed")
    person.press(*"deploy", at=now + 1)
    person.see("Delete for good?")
    person.until(lambda: not person.window.workers)
    assert [item["state"] for item in hub.data("later", "list")["items"]] == ["open"]
    assert person.window.return_code is None


def test_q_quits_unless_it_begins_a_sentence(hub, sit):
    person = sit()
    person.open_task(hub.spawn())
    now = time.monotonic()
    person.press("shift+tab", *"quick question", at=now)
    assert person.typed == "quick question"
    for later, page in enumerate(["f2", "f4"], 1):
        person.press(page, *"query", at=now + later)
    person.see("Not typed")
    assert person.window.return_code is None
    person.type_ahead("q", at=now + 3)
    person.until(lambda: person.window.return_code == 0)


def test_d_and_y_delete_unless_they_begin_a_sentence(hub, sit):
    hub.ok("later", "save", "An idea", "--asked")
    person = sit()
    person.press("f4")
    person.see("An idea")
    now = time.monotonic()
    person.press(*"dynamic", at=now)
    person.see("Delete for good?")
    person.press("y", at=now + 1)
    person.until(lambda: not hub.data("later", "list")["items"])


def test_the_rest_of_a_sentence_for_a_task_that_fails_to_start_goes_to_no_other(hub, sit, gate):
    old = hub.spawn("Old")
    person = sit()
    person.open_task(old)
    person.type_ahead("ctrl+n", "enter")
    person.see("Starting…")
    person.type_ahead(*"Drop", at=time.monotonic() + 600)  # so they are still typing
    gate.error = HubError("No room.")
    gate.opened.set()
    person.lose_sight_of("Starting…")
    person.type_ahead(*" it", at=time.monotonic() + 600)
    person.type_ahead("enter", at=time.monotonic() - 1)
    person.see("No room.")
    assert (person.window.clipboard, len(hub.agent.turns(old))) == ("Drop it", 1)


def test_keys_straight_after_an_answer_in_words_are_not_lost_in_its_box(hub, sit):
    first, second = (hub.ok("ask", question, "--async") for question in ("Port?", "Host?"))
    person = sit()
    person.see("Port?", "Host?")
    person.answer("o")
    person.press(*"80", "enter", "o", *"db", "enter", at=time.monotonic() + 600)
    person.until(lambda: not hub.data("list")["asks"])
    assert [hub.ok("wait", each) for each in (first, second)] == ["80", "db"]
