import re
import subprocess
from pathlib import Path

import pytest
from msgspec.structs import replace

from tests.support.forge import started
from tests.support.git import git
from zero_hub.api import Permission
from zero_hub.testing import wait_for
from zero_hub.workspaces.worktrees import Worktrees


def row(hub, task):
    return next(each for each in hub.data("tasks")["tasks"] if each["id"] == task)


def card(hub):
    [ask] = hub.data("list")["asks"]
    return ask


def test_the_set_up_runs_once_before_the_first_turn_and_shows_its_progress(hub, forge):
    wait = f"until [ -e {hub.root}/go ]; do sleep 0.02; done"
    setup = f'echo Installing; {wait}; echo "$ZERO_PORT $ZERO_CHECKOUT" >>made'
    hub.ok("workspaces", "add", "--setup", setup)
    task, folder, warnings = started(hub, "Go", "--base", "default")
    other = hub.ok("spawn", "Go", "--beside", task)
    progress = {"Setting up its worktree: Installing"}
    wait_for(lambda: {row(hub, each)["reason"] for each in (task, other)} == progress)
    assert (row(hub, task)["state"], hub.agent.turns(task), hub.agent.turns(other)) == (
        ("working", [], [])
    )
    (hub.root / "go").touch()
    port = hub.agent.turn(task, 1).launch.program.env["ZERO_PORT"]
    hub.agent.turn(other, 1)
    assert (folder / "made").read_text() == f"{port} {hub.folder}\n"
    assert (hub.root / re.search(r"log is (\S+)\.", warnings)[1]).read_text() == "Installing\n"
    assert hub.inside(lambda s: s[Worktrees].containing(folder)).copied == ("made",)


def test_a_failed_set_up_needs_the_person_and_a_resume_tries_again(hub, forge):
    hub.ok("workspaces", "add", "--setup", "echo no such package >&2; exit 3")
    task, folder, _ = started(hub, "Go", "--worktree", "fresh")
    wait_for(lambda: row(hub, task)["group"] == "needs-you")
    assert "failed with exit code 3: no such package" in row(hub, task)["reason"]
    assert hub.agent.turns(task) == []
    hub.ok("workspaces", "set", "work", "--setup", "touch made")
    hub.ok("resume", task)
    assert ("Go" in hub.agent.turn(task, 1).text, (folder / "made").exists()) == (True, True)


@pytest.mark.parametrize("end", ["interrupt", "restart", "timeout"])
def test_a_set_up_that_is_cut_short_is_ended_and_runs_again(hub, forge, end):
    import psutil

    hub.ok("workspaces", "add", "--setup", "[ -s pid ] || { echo $$ >pid; exec sleep 600; }")
    task, folder, _ = started(hub, "Go", "--worktree", "fresh")
    pid = int(wait_for(lambda: (folder / "pid").exists() and (folder / "pid").read_text()))
    if end == "restart":
        hub.restart()
    elif end == "interrupt":
        hub.ok("interrupt", task)
    else:
        hub.advance(31 * 60)
        wait_for(lambda: "more than 30 minutes" in row(hub, task)["reason"])
    wait_for(lambda: not psutil.pid_exists(pid))
    hub.zero("resume", task)
    assert "Go" in hub.agent.turn(task, 1).text


@pytest.fixture
def strangers(hub, forge):
    """A stranger's pull request, for a checkout with a secret, a hook and a set-up."""
    forge.push(".gitignore", text=".env\n")
    forge.git(hub.folder, "pull")
    for name in (".env", ".worktreeinclude"):
        (hub.folder / name).write_text(".env")
    hook = hub.folder / ".git/hooks/pre-commit"
    hook.write_text("#!/bin/sh\ntouch hooked\n")
    hook.chmod(0o755)
    hub.ok("workspaces", "add", "--setup", "touch made")
    forge.open_pull("origin/trunk", fork=True, trusted=False, title="")


def given(forge, folder):
    forge.git(folder, "hook", "run", "--ignore-missing", "pre-commit")
    return [name for name in (".env", "made", "hooked") if (folder / name).exists()]


def test_a_stranger_s_code_gets_nothing_until_the_person_agrees(hub, forge, strangers):
    task, folder, warnings = started(hub, "--pr", "feed:a")
    first = hub.agent.turn(task, 1)
    assert (first.launch.permission, "stranger's code" in first.text) == (Permission.PLAN, True)
    assert (given(forge, folder), git(folder, "branch", "--show-current")) == ([], "pr-7")
    assert given(forge, hub.folder) == [".env", "hooked"]
    hub.advance(7 * 86400)
    hub.restart()
    ask = card(hub)
    assert (forge.head[:12] in ask["question"], ask["id"] in warnings) == (True, True)
    assert row(hub, task)["group"] == "needs-you"
    hub.fails("answer", ask["id"], "--yes", task=task)
    hub.ok("answer", ask["id"], "--yes")
    wait_for(lambda: "has agreed" in hub.agent.turns(task)[-1].text)
    assert hub.agent.turns(task)[-1].launch.permission is Permission.AUTO
    assert given(forge, folder) == [".env", "made", "hooked"]


def test_a_yes_does_not_cover_another_commit(hub, forge, strangers):
    task, folder, _ = started(hub, "--pr", "feed:a")
    hub.ok("wait", task)
    forge.git(folder, "commit", "--allow-empty", "-m", "Pulled later")
    hub.ok("answer", card(hub)["id"], "--yes")
    wait_for(lambda: hub.data("list")["asks"])
    assert git(folder, "rev-parse", "HEAD")[:12] in card(hub)["question"]
    assert (given(forge, folder), len(hub.agent.turns(task))) == ([], 1)


@pytest.mark.parametrize("in_a_turn", [False, True])
def test_nor_a_later_push_unless_the_task_made_it(hub, forge, strangers, in_a_turn):
    def pushed_from(folder):
        forge.git(folder, "commit", "--allow-empty", "-m", "More")
        head = git(folder, "rev-parse", "HEAD")
        forge.git(folder, "push", "--force", forge.root / "bob/app.git", "HEAD:origin/trunk")
        forge.feed.extra = {"pull": replace(forge.feed.extra["pull"], head=head)}
        hub.poll()
        return head

    def level_in_a_turn(words):
        hub.ok("send", task, words)
        turns = wait_for(lambda: [turn for turn in hub.agent.turns(task) if words in turn.text])
        return turns[0].launch.permission

    task, folder, _ = started(hub, "--pr", "feed:a")
    hub.ok("wait", task)
    hub.ok("answer", card(hub)["id"], "--yes")
    hub.agent.turn(task, 2)
    pushed_from(folder)
    assert level_in_a_turn("After its own push") is Permission.AUTO
    hub.ok("wait", task)
    if in_a_turn:
        hub.agent.hold()
        level_in_a_turn("Work on")
    head = pushed_from(forge.seed)
    assert level_in_a_turn("Pull that") is Permission.PLAN
    hub.agent.release()
    hub.restart()
    ask = card(hub)
    assert head[:12] in ask["question"]
    subprocess.run(ask["code"], shell=True, check=True, env=hub.env, capture_output=True)
    hub.ok("answer", ask["id"], "--yes")
    hub.ok("wait", task)
    assert level_in_a_turn("After the yes") is Permission.AUTO
    assert hub.data("list")["asks"] == []


def test_no_fork_neighbour_or_new_level_gets_round_it(hub, forge, strangers):
    task, _, _ = started(hub, "--pr", "feed:a")
    hub.ok("wait", task)
    hub.ok("answer", card(hub)["id"], "--no")
    hub.ok("send", task, "Run it", "--permissions", "auto")
    wait_for(lambda: hub.data("list")["asks"])
    assert len(hub.agent.turns(task)) == 1
    for argv in (["fork", task], ["spawn", "--beside", task], ["spawn", "--base", "pr-7"]):
        made = hub.data(*argv, "Go")
        launch = hub.agent.turn(made["id"], 1).launch
        assert (launch.permission, given(forge, launch.folder)) == (Permission.PLAN, [])
    own = hub.data("spawn", "--base", "trunk", cwd=launch.folder)
    assert (own["permission"], Path(own["folder"], ".env").exists()) == ("auto", True)


def test_a_provider_that_cannot_plan_waits(hub, forge, strangers):
    hub.configure(providers={"script": {"type": "exec", "command": ["touch", "ran"]}})
    task, folder, warnings = started(hub, "--pr", "feed:a", "--provider", "script")
    assert ("the task waits" in warnings, row(hub, task)["state"]) == (True, "needs-you")
    hub.ok("answer", card(hub)["id"], "--no")
    assert row(hub, task)["state"] == "waiting"
    hub.ok("resume", task)
    wait_for(lambda: hub.data("list")["asks"])
    hub.ok("archive", task)
    hub.ok("send", task, "Back")
    wait_for(lambda: hub.data("list")["asks"])
    ask = card(hub)
    hub.ok("spawn", "--beside", task)
    assert not (folder / "ran").exists()
    hub.ok("answer", ask["id"], "--yes")
    assert hub.data("list")["asks"] == []
    wait_for((folder / "ran").exists)
    assert (folder / "made").exists()
