import json

from hypothesis import given
from hypothesis import strategies as st

from zero_hub.window.board import BoardState
from zero_hub.window.model import TaskData
from zero_hub.window.sanitize import sanitize
from zero_hub.window.terminal_title import NEUTRAL, most_urgent


def test_it_reconnects_and_keeps_the_words_that_could_not_be_sent(hub, sit):
    hub.agent.hold()
    task = hub.ok("spawn", "A secret prompt")
    person = sit()
    person.open_task(task)
    working = "\x1b]2;⏳ recorder — working\x07\x1b]9;4;3;0\x07"
    person.until(lambda: person.escapes[-1] == working)
    person.do(lambda: person.window.say("All is well."))
    hub.stop()
    person.until(lambda: not person.window.board.connected)
    assert not person.window.status_message
    person.see("reconnecting")
    assert person.escapes[-1] == "\x1b]2;✓ zero\x07\x1b]9;4;0;0\x07"
    person.press(*"still here", "enter")
    person.see("The hub is not running")
    assert person.typed == "still here"
    hub.start()
    person.until(lambda: person.escapes[-1] == working)
    hub.ok("approve", "A secret question?", "--async", task=task)
    person.until(lambda: "⚠ recorder — awaiting approval\x07\x1b]9;4;4;" in person.escapes[-1])
    hub.agent.release()
    person.press("enter")
    person.see("│ still here", "— waiting")
    assert "secret" not in "".join(person.escapes)


def test_the_most_urgent_task_gives_the_title():
    board = BoardState()
    board.connected = True
    assert most_urgent(board, None) == NEUTRAL
    titles = []
    for state, provider, profile in [
        ("done", "idle", "builder"),
        ("working", "claude", "builder"),
        ("working", "claude", "plan\x07ner;"),
        ("working", "codex", "builder"),
        ("blocked", "opencode", "builder"),
    ]:
        board.tasks[provider + profile] = TaskData(
            "t", "Secret", state, provider=provider, profile=profile
        )
        titles.append(most_urgent(board, None).title)
    named = "⏳ planner — working"
    assert titles == ["✓ idle", "⏳ claude — working", named, named, "⚠ opencode — blocked"]


def test_the_board_feed_sends_only_differences_and_only_to_the_person(hub):
    quiet, noted = hub.spawn(), hub.spawn()
    with hub.popen("feed", "board", "--json") as feed:
        try:
            assert set(json.loads(feed.stdout.readline())["data"]["tasks"]) == {quiet, noted}
            hub.ok("note", "here", task=noted)
            update = json.loads(feed.stdout.readline())["data"]
            assert (set(update), set(update["tasks"])) == ({"now", "tasks"}, {noted})
            hub.ok("archive", quiet)
            assert json.loads(feed.stdout.readline())["data"]["tasks"] == {quiet: None}
        finally:
            feed.kill()
    assert hub.zero("--json", "feed", "board", task=noted).code == 3


@given(st.text(st.characters(max_codepoint=0x2100)))
def test_inert_text_has_no_control_and_loses_no_character(text):
    shown = sanitize(text)
    assert len(shown) == len(text.replace("\r\n", "\n"))
    assert not any(ord(c) < 32 or 127 <= ord(c) < 160 for c in shown if c not in "\n\t")
