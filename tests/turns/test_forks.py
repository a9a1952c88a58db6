import re
from pathlib import Path

import pytest

from tests.support.git import commit, repository
from zero_hub import limits
from zero_hub.api.agents import Ending, Outcome

BOT = {"bot": {"type": "exec", "command": ["cat"]}}


@pytest.fixture
def source(hub):
    hub.agent.forks = True
    hub.agent.script = lambda turn: f"Answer {len(hub.agent.turns(turn.task))}"
    task = hub.spawn("quince", "--model", "big", "--permissions", "accept-edits")
    hub.ok("send", task, "medlar")
    hub.ok("wait", task)
    return task


def said(hub, task):
    hub.ok("wait", task)
    return [each["text"] for each in hub.data("read", task)["messages"]]


def test_at_the_end_the_provider_forks_its_own_session(hub, source):
    made = hub.data("fork", source, "Go on", "--beside")
    wanted = {"forkMode": "resume", "source": source, "model": "big", "permission": "accept-edits"}
    assert made.items() >= {**wanted, "folder": str(hub.folder)}.items()
    turn = hub.agent.turn(made["id"], 1)
    assert (turn.text, turn.launch.fork, turn.launch.session) == (
        "Go on",
        f"session-{source}",
        None,
    )
    assert said(hub, made["id"]) == [*said(hub, source), "Go on", "Answer 1"]


def test_from_an_earlier_message_the_history_is_copied_once(hub, source):
    message = hub.data("read", source)["messages"][1]["id"]
    made = hub.data("fork", source, "Go on", "--message", message, "--beside")
    turn = hub.agent.turn(made["id"], 1)
    assert (made["forkMode"], turn.launch.fork, turn.prompt.typed) == ("copy", None, False)
    assert re.search(r"> quince\n.*> Answer 1\n.*\nGo on$", turn.text, re.DOTALL)
    assert "medlar" not in turn.text
    assert said(hub, made["id"]) == ["quince", "Answer 1", "Go on", "Answer 1"]
    hub.ok("send", made["id"], "More")
    assert hub.agent.turn(made["id"], 2).text == "More"


def test_it_gets_a_fresh_worktree_at_the_source_s_commit(hub):
    repository(hub.folder)
    source = hub.spawn("Go", "--worktree", "fresh")
    commit(Path(hub.row(source)["folder"]), "work")
    hub.agent.forks = True
    made = hub.data("fork", source)
    assert made["forkMode"] == "copy"
    hub.agent.forks_elsewhere = True
    moved = hub.data("fork", source, "Go on")
    assert moved["forkMode"] == "resume"
    assert f"you now work in {moved['folder']}." in hub.agent.turn(moved["id"], 1).text
    assert made["worktree"] not in (None, hub.row(source)["worktree"])
    assert (Path(made["folder"]) / "work").exists()
    assert hub.data("fork", source, "--worktree", "main")["folder"] == str(hub.folder)


def test_another_provider_gets_a_copy_and_never_more_permissions_unasked(hub, source):
    hub.configure(providers=BOT)
    argv = ["fork", source, "Go on", "--beside", "--provider", "bot"]
    assert "cannot enforce `accept-edits`" in hub.fails(*argv)
    made = hub.data(*argv, "--runtime", "full-access")
    assert (made["forkMode"], made["model"]) == ("copy", None)
    assert "> medlar" in said(hub, made["id"])[-1]
    back = hub.data("fork", made["id"], "--beside", "--provider", "recorder")
    assert back["permission"] == "auto"


@pytest.mark.parametrize("change", [["send", "later"], ["delete", "--confirm"]])
def test_a_fork_that_waits_keeps_the_past_that_it_was_made_with(hub, source, change):
    fork = hub.ok("fork", source, "--beside")
    hub.ok(change[0], source, change[1])
    hub.zero("wait", source)
    hub.restart()
    hub.ok("send", fork, "Go on")
    turn = hub.agent.turn(fork, 1)
    assert (turn.launch.fork, "> medlar" in turn.text, "later" in turn.text) == (None, True, False)
    assert hub.data("show", fork)["forkMode"] == "copy"


@pytest.mark.parametrize("compaction", ["Notes on quince", Outcome(Ending.FAILED, "No credit")])
def test_a_long_history_is_shortened_by_the_compaction_profile(
    hub, source, monkeypatch, compaction
):
    hub.agent.forks = False
    monkeypatch.setattr(limits, "FORK_CHARACTERS", 96)
    hub.agent.script = lambda t: compaction if t.launch.profile.name == "compaction" else "ok"
    fork = hub.ok("fork", source, "Go on", "--beside")
    errand, turn = hub.agent.turn(fork, 1), hub.agent.turn(fork, 2)
    assert ("> quince" in errand.text, "Answer 2" in errand.text) == (True, False)
    assert ("> quince" in turn.text, "> Answer 2" in turn.text) == (False, True)
    assert ("> Notes on quince" in turn.text) == isinstance(compaction, str)
    assert "quince" in Path(re.search(r"is in (\S+)\.\n", turn.text)[1]).read_text()


def test_a_task_s_fork_is_its_worker_and_has_no_more_than_it(hub, source):
    planner = hub.spawn("Plan", "--profile", "planner", "--permissions", "approval-required")
    fork = hub.ok("fork", source, "Go on", "--beside", task=planner)
    launch = hub.agent.turn(fork, 1).launch
    assert (hub.row(fork)["lead"], launch.permission) == (planner, "approval-required")
    assert launch.profile.layers == hub.agent.turn(planner, 1).launch.profile.layers != ()


def test_what_cannot_be_forked(hub, source):
    assert "no messages" in hub.fails("fork", hub.ok("spawn"), "--beside")
    assert "has no message" in hub.fails("fork", source, "--message", "c_999", "--beside")
    assert "--beside" in hub.fails("fork", source)
