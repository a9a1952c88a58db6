from pathlib import Path

import pytest

from benchmarks.window import on_a_terminal
from tests.support.git import commit, repository
from zero_hub.api import PullStatus
from zero_hub.testing.scratch import ZERO
from zero_hub.turns.task_changes import TaskChanges

OLD = "".join(f"line_{n} = {n}\n" for n in range(1, 21))
NEW = OLD.replace("line_10 = 10\n", "def ten():\n    return '[b]ten'\n")


@pytest.fixture
def work(hub):
    """A task that has committed a change to `src/a.py`, and has left `z.txt` uncommitted."""
    commit(repository(hub.folder), "src/a.py", OLD)
    row = hub.data("spawn", "--worktree", "fresh", "--label", "Tens")
    commit(folder := Path(row["folder"]), "src/a.py", NEW)
    (folder / "z.txt").write_bytes(b"crlf\r\n\x1b[2J\xe2\x80\x8b")
    return row["id"], folder


def look(sit, task, **how):
    person = sit(**how)
    person.open_task(task)
    person.press("ctrl+l")
    person.see("def ten():")
    return person


@pytest.mark.parametrize("size", [(80, 30), (120, 30), (200, 50)])
def test_files_commits_and_a_coloured_diff(sit, work, size):
    person = look(sit, work[0], size=size)
    person.see("M a.py src", "A z.txt", "Add src/a.py", "- line_10 = 10", "'[b]ten'")
    colours = {part.text: part.style.color for strip in person.strips() for part in strip}
    assert colours["def"] != colours["ten"]
    person.press("n")
    person.see("+ crlf␍", "␛[2J⟨U+200B⟩", "No newline")
    person.click("Add src/a.py")
    person.lose_sight_of("z.txt")
    person.click("Last turn")
    person.see("There is no snapshot")
    person.press("escape")
    assert person.window.page == "tasks"


def test_comments_survive_a_restart_follow_their_lines_and_go_as_one_message(hub, sit, work):
    task, folder = work
    person = look(sit, task)
    person.press(
        *"jjjj", "enter", *"Why?", "enter", "j", "j", "v", "j", "enter", *"Use 10", "enter"
    )
    person.press("j", "j", "enter", *"half")
    person.see("✎ src/a.py:10-11", "✎2")
    person.leave()
    (folder / "src/a.py").write_text(f"first = 0\n{NEW}")
    person = look(sit, task, size=(124, 50))
    assert person.window.pages["changes"].diff.cursor == "src/a.py"
    rows = person.see("Why?", "Use 10").splitlines()
    assert "'[b]ten'" in rows[next(n for n, r in enumerate(rows) if "a.py:10-11" in r) - 1]
    hub.stop()
    person.press("S")
    person.until(lambda: person.window._notifications)
    hub.start()
    person.press("S")
    person.lose_sight_of("Use 10")
    text = hub.agent.turn(task, 1).prompt.text
    assert "1. src/a.py:10 (removed, by the old numbers)\n> @@ -7,5 +7,6 @@" in text
    assert "\nWhy?\n\n2. src/a.py:10-11\n> @@ -8,6 +8,7 @@" in text
    assert (
        "> +    return '[b]ten'\n>  line_11 = 11\n>  line_12 = 12\n>  line_13 = 13\nUse 10" in text
    )
    assert "half" not in text


def test_a_comment_can_be_edited_outlives_its_lines_and_can_be_deleted(sit, work):
    task, folder = work
    person = look(sit, task)
    person.press(*"jjjjj", "enter", *"One", "enter", "j", "enter", *" more", "enter")
    person.see("One more")
    (folder / "src/a.py").write_text(OLD)
    person.press("r")
    person.see("not in this diff", "One more")
    person.press("g", "d", "y")
    person.lose_sight_of("One more")


def test_it_is_read_again_after_a_turn_and_opens_the_pull_request(hub, sit, work, monkeypatch):
    task, folder = work
    pull = PullStatus(url="https://forge.test/pull/1", number=1)
    monkeypatch.setattr(TaskChanges, "own_pull", lambda self, task: pull)
    person = look(sit, task)
    hub.agent.hold()
    hub.ok("send", task, "More")
    person.until(lambda: person.window.board.tasks[task].state == "working")
    (folder / "big.py").write_text("".join(f"big_{n} = {n}\n" for n in range(20_000)))
    hub.agent.release()
    person.see("big.py")
    person.press("o")
    person.until(lambda: person.window.clipboard == pull.url)
    person.press("g", "n", "k")
    person.see("big_19999")


def test_the_editor_and_the_shell_get_the_terminal_and_give_it_back(hub, work):
    task, folder = work
    for name in ("vim", "shell"):
        script = f'#!/bin/sh\necho "$PWD $*" >{hub.root}/{name}.ran\nkill -INT $PPID\n'
        (hub.root / name).write_text(script + f"echo by_{name} >>z.txt\n")
        (hub.root / name).chmod(0o755)
    programs = {"EDITOR": f"{hub.root}/vim -n", "SHELL": f"{hub.root}/shell"}
    env = {**hub.env, **programs, "TERM": "xterm-256color", "ZERO_OPEN_TASK": task}
    with on_a_terminal([ZERO], env) as screen:
        screen.wait_for("Message")
        screen.press("\x0c")
        screen.wait_for("crlf")
        screen.press("\x1b[B" * 6 + "e")
        screen.wait_for("by_vim")
        screen.press("!")
        screen.wait_for("by_shell")
    assert (hub.root / "vim.ran").read_text() == f"{folder} -n +11 {folder}/src/a.py\n"
    assert (hub.root / "shell.ran").read_text() == f"{folder} \n"
