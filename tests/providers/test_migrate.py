"""Conversations that the real CLIs had outside Zero."""

import contextlib
import json
import os
import re
import signal
import subprocess

import pytest

from tests.support import clis
from tests.support.receipts import without_receipts
from tests.support.steps import Hold, Shell
from zero_hub.api.agents import Outside, Typed

_ARGUMENTS = {
    "claude": ["-p", "--output-format=stream-json", "--verbose", "--permission-mode=default"],
    "codex": ["exec", "--json", "--skip-git-repo-check"],
    "opencode": ["run", "--format=json", "--title=Marmalade"],
}
_SESSION = re.compile(r'"(?:session_id|thread_id|sessionID)":"([\w-]+)"')


@contextlib.contextmanager
def outside(hub, model, name, folder):
    """Gives the id of a conversation that is held in its turn until the block ends."""
    model.script(Shell("echo pea$((1 + 1))"), held := Hold("I have noted the word."))
    env = hub.env | hub.settings["providers"][name]["env"]
    with subprocess.Popen(
        [clis.path(name), *_ARGUMENTS[name], "Marmalade is the word"],
        cwd=folder,
        env={**env, "PWD": str(folder)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            held.wait()
            yield next(found[1] for line in process.stdout if (found := _SESSION.search(line)))
            held.release()
            process.communicate(timeout=60)
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


@pytest.mark.parametrize("name", clis.NAMES)
def test_a_conversation_comes_in_with_its_history_once_it_is_closed(hub, model, name):
    model.install(hub, *clis.NAMES, allow=["Bash(echo *)"])
    (folder := hub.root / "elsewhere").mkdir()
    hub.ok("setup", "--provider", "opencode")  # checked here, since it takes long to start
    with outside(hub, model, name, folder) as session:
        assert name != "opencode" or "zero_zero_ask" in model.request(2).tools
        assert "still open in" in hub.fails("migrate", session)
    assert hub.data("tasks")["tasks"] == []

    task = hub.ok("migrate", session)
    row = hub.row(task)
    assert (row["provider"], row["folder"], row["state"]) == (name, str(folder), "replied")
    assert row["label"].startswith("Marmalade")
    assert hub.ok("result", session) == "I have noted the word."
    told = json.dumps(hub.data("read", task))
    assert told.index("Marmalade is the word") < told.index("pea2") < told.index("I have noted")
    assert f"already the task {task}" in hub.fails("migrate", session)

    hub.ok("send", task, "Which word?")
    resumed = model.heard("Which word?").text
    assert "Marmalade is the word" in resumed
    assert "You run as a task of Zero Hub" in resumed


def test_a_lead_adopts_a_claude_code_conversation(hub, model):
    lead = hub.spawn("Lead", "--permissions", "accept-edits")
    model.install(hub, "claude", allow=["Bash(echo *)"])
    with outside(hub, model, "claude", hub.folder) as session:
        assert "still open in Claude Code" in hub.fails("adopt", session, "--session", lead)
    adopting = hub.begin("adopt", session, task=lead)
    hub.ok("answer", hub.next_ask()["id"], "--yes")
    assert adopting.result().code == 0
    (worker,) = hub.data("workers", task=lead)["workers"]
    assert worker["permission"] == "accept-edits"
    model.script("Still marmalade.\n[zero: done]")
    hub.ok("send", worker["id"], "Which word?", task=lead)
    assert "You are now a worker" in model.heard("Which word?").new
    assert "Still marmalade." in hub.agent.turn(lead, 2).text


def test_ids_that_no_agent_has(hub, model):
    model.install(hub, "claude", "codex")
    for typed in ("0199aaaa-bbbb-7ccc-8ddd-eeeeeeeeeeee", "../../*", "short"):
        assert hub.fails("migrate", typed).endswith("when you quit it.\n")
    assert "There is no task" in hub.fails("adopt", "nobody at all", task=hub.spawn("Go"))


def test_a_folder_that_has_gone_and_a_very_long_history(hub):
    async def stored(session, program, ctx):
        return Outside(session, hub.root / "gone", "", [Typed(f"Line {n}") for n in range(5003)])

    hub.agent.outside = stored
    assert "--cwd" in hub.fails("migrate", "a-long-one")
    task = hub.ok("migrate", "a-long-one", "--cwd", ".", "--label", "Long")
    assert hub.row(task)["label"] == "Long"
    assert "Line 5002" in hub.ok("read", task)
    assert "3 earlier entries" in hub.ok("transcript", task)


def test_a_retry_of_a_call_that_was_cut_off_makes_one_task(hub):
    async def stored(session, program, ctx):
        return Outside(session, hub.folder, "", [Typed("Hello")])

    hub.agent.outside = stored
    call = ["migrate", "an-old-one", "--idempotency-key=k"]
    without_receipts(hub, *call)
    hub.restart()
    task = hub.ok(*call)
    assert hub.ok(*call) == task
    assert [row["id"] for row in hub.data("tasks")["tasks"]] == [task]
