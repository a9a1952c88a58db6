import pytest
from hypothesis import given
from hypothesis import strategies as st

from zero_hub.api import Permission
from zero_hub.api.agents import split_ending
from zero_hub.tasks.model import IssueRow, IssueState, Mark, Note, Task, TurnFailure
from zero_hub.tasks.state import state_of

DONE, BLOCKED = Mark("done", "x", 1), Mark("blocked", "x", 1)


def row(state, at=5):
    return {"issues": (IssueRow("T-1", IssueState(state), "", at),), "person_wrote_at": 2}


@pytest.mark.parametrize(
    ("stored", "live", "state"),
    [
        ({}, {}, "replied"),
        ({}, {"busy": True}, "working"),
        ({}, {"mail": True}, "working"),
        ({"interrupted": True}, {"mail": True}, "replied"),
        ({"ending": "done"}, {}, "replied"),
        ({"ending": "done", "mark": DONE}, {}, "done"),
        ({"ending": "done", "mark": Mark("done", "x", 1, "token")}, {}, "replied"),
        ({"ending": "waiting"}, {}, "waiting"),
        ({"ending": "asked"}, {"asking": True}, "needs-you"),
        ({"ending": "asked"}, {}, "replied"),
        ({"ending": "working"}, {}, "replied"),
        ({"ending": "blocked"}, {}, "waiting"),
        ({"ending": "blocked", "mark": BLOCKED}, {}, "blocked"),
        ({"mark": Mark("blocked", "x", 1, "token")}, {}, "waiting"),
        ({"note": Note("x")}, {}, "replied"),
        ({"note": Note("x", waiting=True)}, {}, "waiting"),
        ({"note": Note("x", needs="merge")}, {}, "over-to-you"),
        ({"note": Note("x", needs="merge"), "mark": DONE}, {}, "over-to-you"),
        (row("you"), {}, "needs-you"),
        (row("over"), {}, "over-to-you"),
        (row("you", at=1), {}, "replied"),
        (row("over", at=1), {}, "replied"),
        *((row(state), {}, "replied") for state in ("working", "waiting", "parked", "done")),
        ({}, {"busy": True, "asking": True}, "working"),
        ({}, {"busy": True, "asking": True, "stuck": True}, "needs-you"),
        ({"mark": DONE}, {"busy": True}, "working"),
        ({"ending": "waiting"}, {"awaiting": True}, "working"),
        ({"interrupted": True}, {"awaiting": True}, "replied"),
        ({"ending": "done"}, {"awaiting": True}, "replied"),
        ({"ending": "blocked"}, {"awaiting": True}, "waiting"),
        ({"mark": DONE}, {"awaiting": True}, "done"),
        ({}, {"awaiting": True, "asking": True}, "needs-you"),
        ({"ended_at": None}, {}, "waiting"),
        ({"ended_at": None, "session": "brought-in"}, {}, "replied"),
        ({"paused_at": 1}, {"busy": True}, "paused"),
        ({"failure": TurnFailure("x")}, {"mail": True}, "failed"),
        ({"failure": TurnFailure("x")}, {"busy": True}, "working"),
    ],
)
def test_rules(stored, live, state):
    task = Task("t_1", "x", "p", "/", Permission.AUTO, 0, **{"ended_at": 1, **stored})
    assert state_of(task, **live) == state


@pytest.mark.parametrize(
    ("last", "word"),
    [
        ("[zero: done]", "done"),
        ("`[zero: waiting]`\n\n", "waiting"),
        ("**[Zero: asked a_12]**\r\n", "asked"),
        ("> [zero: done]", ""),
        ("I will say [zero: done]", ""),
        ("[zero: done]\nand more", ""),
        ("[zero: finished]", ""),
    ],
)
def test_ending_lines(last, word):
    assert split_ending(f"Text.\n{last}")[1] == word


@given(st.text(), st.sampled_from(["done", "waiting", "working", "blocked"]))
def test_an_ending_line_comes_off_any_answer(text, word):
    assert split_ending(f"{text}\n[zero: {word}]") == (text.rstrip(), word)
