import time
from itertools import pairwise

import pytest
from textual.widgets.text_area import Selection

from zero_hub.window.widgets.undo import UndoHistory, UndoState

PNG = b"\x89PNG\r\n\x1a\n" + bytes(40)


@pytest.fixture
def task(hub):
    return hub.spawn("First")


@pytest.fixture
def person(sit, task):
    person = sit()
    person.open_task(task)
    return person


def undone(person):
    """The text after each undo, back to the start."""
    texts = [person.typed]
    while person.press("ctrl+z") or person.typed != texts[-1]:
        texts.append(person.typed)
    return texts[1:]


def test_what_ends_a_group_of_typing(person):
    now = time.monotonic()
    person.press(*"one two ", at=now)
    person.press("left_shift", *"slow", at=now + 1.9)
    person.press(*" late", at=now + 4)
    person.press("left", "right", *"!?", "ctrl+j", "x", at=now + 4)
    person.paste("p")
    person.press("y", at=now + 4)
    person.click("xpy")
    person.press("end", "z", "ctrl+u", at=now + 4)
    line = "one two slow late!?"
    assert undone(person) == [
        *(f"{line}\n{end}" for end in ("xpyz", "xpy", "xp", "x", "")),
        *(line, "one two slow late", "one two slow", ""),
    ]
    person.press("ctrl+y", "ctrl+y")
    assert person.typed == "one two slow late"
    person.press("ctrl+z", "Z", "ctrl+y")
    assert person.typed == "one two slowZ"


def test_undo_restores_the_selection_that_was_typed_over(person):
    person.press(*"keep this", *["shift+left"] * 4, *"that one")
    composer = person.window.focused
    assert composer.text == "keep that one"
    person.press("ctrl+z")
    assert (composer.text, composer.selection) == ("keep this", Selection((0, 9), (0, 5)))
    person.press("home", "ctrl+y")
    assert (composer.text, composer.cursor_location) == ("keep that one", (0, 13))


def test_a_paste_that_made_the_box_scroll_is_undone(person):
    person.paste("A line\n" * 30)
    person.see("A line")
    assert undone(person) == [""]


def test_history_keeps_a_hundred_groups():
    history = UndoHistory()
    moments = [UndoState("x" * n, Selection()) for n in range(151)]
    for before, after in pairwise(moments):
        history.record(before, after, None)
    assert list(iter(history.undo, None))[-1] == moments[50]


def test_ctrl_c_copies_else_interrupts_else_quits(hub, person, task):
    hub.agent.hold()
    person.press(*"go", "enter", *"next")
    person.see("working…")
    assert (hub.agent.turn(task, 2).text, person.typed) == ("go", "next")
    person.press("ctrl+a", "ctrl+c")
    assert (person.window.clipboard, hub.row(task)["state"]) == ("next", "working")
    person.press("ctrl+x", "ctrl+v", "ctrl+v", "ctrl+c")
    person.see("Interrupted. The queue is held.")
    assert person.typed == "nextnext"
    person.lose_sight_of("working…")
    person.press("ctrl+c")
    person.until(lambda: person.window.return_code == 0)


def test_a_message_sent_just_before_quitting_arrives(hub, person, task):
    person.press(*"last words", "enter", "ctrl+q")
    person.until(lambda: person.window.return_code == 0)
    assert "last words" in hub.ok("why", task)


def test_a_paste_is_one_inert_message_with_its_lines(hub, person, task):
    person.paste("a\r\nb\rc \x1b[31m")
    assert person.typed == "a\nb\nc ␛[31m"
    person.press("enter", "ctrl+z")
    person.until(lambda: len(hub.agent.turns(task)) == 2)
    assert (hub.agent.turn(task, 2).text, person.typed) == ("a\nb\nc ␛[31m", "")


def test_each_task_has_a_draft_that_outlives_the_window(hub, sit, person, task):
    other = hub.spawn("Second")
    person.press(*"for the first")
    person.open_task(other)
    person.press("ctrl+z", *"for the second")
    person.open_task(task)
    person.press("ctrl+z")
    assert person.typed == "for the first"
    person.leave()
    again = sit()
    again.open_task(other)
    assert again.typed == "for the second"


def test_attachments_are_browsed_for_and_undo_leaves_them(hub, person, task):
    (hub.folder / "shots").mkdir()
    (hub.folder / "shots" / "error.png").write_bytes(PNG)
    (hub.folder / "my notes.md").write_text("notes")
    person.press(*"/att", "tab", "enter")
    person.see("shots/", "my notes.md")
    person.press(*"sho", "enter", *"err", "enter")
    person.see("+ error.png")
    person.press(*"/attach my\\ notes.mx", "enter")
    person.see("There is no file")
    person.press("backspace", "d", "enter", "ctrl+z")
    assert person.typed == "/attach my\\ notes.md"
    person.press("ctrl+u", *"/detach it", "enter")
    person.see("+ error.png", "+ my notes.md", "/detach it")
    person.press("ctrl+u", *"Look", "enter")
    person.until(lambda: len(hub.agent.turns(task)) == 2)
    prompt = hub.agent.turn(task, 2).prompt
    assert [image.read_bytes() for image in prompt.images] == [PNG]
    assert "my notes.md" in prompt.text
    person.lose_sight_of("+ error.png")


def test_at_completes_profiles_and_other_slashes_go_to_the_agent(hub, person, task):
    person.press(*"/review ask @")
    assert "@title" not in person.see("@builder", "@planner")
    person.press("down", "enter")
    assert person.typed == "/review ask @planner "
    person.press("ctrl+z")
    assert person.typed == "/review ask @"
    person.press("b", "tab", "enter")
    person.until(lambda: len(hub.agent.turns(task)) == 2)
    assert hub.agent.turn(task, 2).text.strip() == "/review ask @builder"
