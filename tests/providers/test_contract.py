"""The same behaviours from each of the real CLIs. Starts are slow, so a test covers several."""

import os
import re
import time

import pytest
from PIL import Image

from tests.support.steps import Hold, Mcp, Question, Refuse, Shell, Tool, UsageLimit, Write, zero
from zero_hub.testing import wait_for
from zero_hub.transcripts.transcript import Transcript

NAMES = {"claude": "Claude Code", "codex": "Codex", "opencode": "OpenCode"}
ECHO = "echo one $ZERO_TASK$OPENCODE_SERVER_PASSWORD$npm_config_fetch_retries"
MODELS = {"claude": "claude-sonnet-5-6", "codex": "other-model", "opencode": "mock/m2"}


def run(command):
    """A command that does more than read, for which Codex's model asks to leave the sandbox."""
    return Shell(command, escalate=True)


def watch_drafts(hub):
    drafts = []

    def watch(services):
        transcript = services[Transcript]
        said = transcript.said
        transcript.said = lambda *a, **k: (said(*a, **k), drafts.extend(transcript.drafts.values()))

    hub.inside(watch)
    return drafts


def test_a_conversation(cli, hub, model, talk):
    drafts = watch_drafts(hub)
    model.script(Mcp("zero_note", {"text": "half way"}), Shell(ECHO), "First ✓ answer.")
    talk.begin("--model", MODELS[cli], "--effort", "high")
    if cli == "claude":  # its `auto` needs a verdict that a scripted model does not give
        talk.answer("--yes")
    assert talk.result() == "First ✓ answer."
    assert drafts == ["First ✓", "First ✓ answer."]  # it showed while it was written
    first = model.request(1)
    assert first.text.count("You run as a task of Zero Hub") == 1
    assert (first.model, first.effort) == (MODELS[cli].removeprefix("mock/"), "high")
    assert talk.entries("said") == ["First ✓ answer."]
    note, echo = talk.entries("tool")
    assert "half way" in note["input"]
    assert (echo["input"], echo["output"].strip()) == (ECHO, f"one {talk.task}")
    shown = hub.data("show", talk.task)
    assert (shown["note"], shown["tokens"]) == ("half way", 3 * 107)

    # Text that is not the person's is never a command or a file's name.
    (hub.folder / "secret.txt").write_text("marmalade")
    hub.ok("notify", talk.task, "/clear @secret.txt")
    talk.rest()
    assert "/clear @secret.txt" in model.request(4).new
    assert "marmalade" not in model.request(4).text

    # Another process takes up the same conversation, and gets a picture.
    hub.restart()
    assert not talk.processes()
    Image.new("RGB", (8, 8), "red").save(hub.folder / "shot.png")
    model.script("Second\u2028answer.")
    assert talk.send("What was the word?", "--attach", "shot.png").result() == "Second\nanswer."
    resumed = model.request(5)
    assert "quince" in resumed.text
    assert "image/png" in resumed.new
    assert resumed.text.count("You run as a task of Zero Hub") == 1
    assert (resumed.model, resumed.effort) == (first.model, "high")
    assert hub.row(talk.task)["session"] == shown["session"]


def test_prompts_become_asks(cli, hub, model, talk):
    model.script(run("zero note 'on the PATH'"), Mcp("zero_note", {"text": "by tool"}), "ok")
    assert talk.begin("--permissions", "approval-required").result() == "ok"
    assert hub.data("list", "--all")["asks"] == []
    assert [call["failed"] for call in talk.entries("tool")] == [False, False]

    risky = ["zero spawn 'more'", "zero note hi > noted", "zero note hi; touch sneaked"]
    model.script(*map(run, risky), zero("spawn", "more"), "ok")
    talk.send()
    for command in risky:
        card = talk.answer(f"Not {len(command)}, please")
        assert (card["kind"], card["code"]) == ("permission", command)
        model.heard(f"Not {len(command)}, please")
    assert "more" in talk.answer("--no")["code"]
    assert talk.result() == "ok"
    assert talk.files() == []
    assert len(hub.data("tasks")["tasks"]) == 1

    model.script(Write(hub.folder / "a.txt", "apple\n"), Question("Which colour?", ("Red", "Blue")))
    model.script(lambda r: Question("Which shade?", ("Dark", "Pale")) if "Blue" in r.new else r.new)
    model.script(lambda request: "Blue it is" if "Navy, really" in request.new else request.new)
    assert "apple" in talk.send().answer("--yes", "Pears next time")["code"]
    model.heard("said yes, and added: Pears next time")
    card = talk.answer("--option", 2)
    assert (card["question"], card["options"]) == ("Which colour?", ["Red", "Blue"])
    assert card["body"] == "Red: Go with Red\nBlue: Go with Blue"
    assert talk.answer("Navy, really")["options"] == ["Dark", "Pale"]
    assert talk.result() == "Blue it is"
    assert (hub.folder / "a.txt").read_text() == "apple\n"

    # "Always" covers the command that the card named, and neither edits nor other programs.
    again = run("git init -q made")
    model.script(again, again, run("git init -q made > c.txt"))
    model.script(Write(hub.folder / "b.txt", "b\n"), run("mkdir other"))
    assert "git init" in talk.send().answer("--always")["always"]
    assert "c.txt" in talk.answer("--no")["code"]
    assert "b.txt" in talk.answer("--no")["code"]
    assert (hub.folder / "made" / ".git").exists()
    card = talk.card()
    assert card["code"] == "mkdir other"

    hub.ok("interrupt", talk.task)
    wait_for(lambda: hub.data("list")["asks"] == [])
    assert not (hub.folder / "other").exists()

    hub.restart()
    model.script(again, "Still allowed")
    assert talk.send().result() == "Still allowed"


def test_a_plan_is_reviewed_and_leads_to_edits(cli, hub, model, talk):
    def plan(text):
        if cli != "claude":
            return [f"<proposed_plan>\n{text}\n</proposed_plan>"]
        named = r"/\S+/plans/\S+\.md"
        return [lambda r: Write(re.search(named, r.text)[0], text), Tool("ExitPlanMode", {})]

    early, late = hub.folder / "early.txt", hub.folder / "late.txt"
    model.script(Write(early, "x\n"), *plan("1. Paint it red"), *plan("1. Paint it blue"))
    model.script(Write(late, "y\n"), run("git init -q made"), "Painted")
    card = talk.begin("--permissions", "plan").answer("I prefer blue")
    assert (card["kind"], card["code"]) == ("plan", "1. Paint it red")
    assert "accept-edits" in card["body"]
    model.heard("I prefer blue")
    assert talk.answer("--yes")["code"] == "1. Paint it blue"
    assert talk.answer("--no")["code"] == "git init -q made"
    assert talk.result() == "Painted"
    assert (early.exists(), late.exists()) == (False, True)
    assert hub.row(talk.task)["permission"] == "accept-edits"

    outside = hub.root / "outside.txt"
    model.script(Write(outside, "z\n"), "Left alone")
    talk.send().answer("--no")
    assert talk.result() == "Left alone"
    assert not outside.exists()

    # An interrupt ends a command, or a wait for the model, and the same process goes on.
    agent = talk.processes()[0]
    model.script(run('python -c \'import os; os.execlp("sleep", "sleep", "601")\''))
    talk.send().answer("--yes")
    wait_for(lambda: talk.runs("sleep", "601"))
    hub.ok("interrupt", talk.task)
    wait_for(lambda: not talk.runs("sleep", "601"))
    model.script(slow := Hold())
    talk.send("Think hard")
    slow.wait()
    hub.ok("interrupt", talk.task)
    model.script("Back again")
    assert talk.send().result() == "Back again"
    assert talk.entries("notice") == ["Interrupted."] * 2
    assert agent.is_running()


def test_only_a_wait_for_the_person_outlasts_the_tools_timeout(cli, hub, model, talk):
    brief = {"BASH_DEFAULT_TIMEOUT_MS": 500, "OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS": 500}
    hub.configure(providers={cli: {"env": brief}})
    model.install(hub, cli, allow=["Bash(cat *)"])
    os.mkfifo(hub.folder / "pipe")
    # Codex's shell never waits long, so there the answer has to reach a turn that has ended.
    leaves = cli == "codex"
    model.script(Shell("zero ask 'Which port?'", background=leaves), *["Waiting"] * leaves)
    model.script(Shell("cat pipe", background=leaves), slow := Hold(Shell("echo next")))
    card = talk.begin("--permissions", "unrestricted" if leaves else "auto").card()
    wait_for(lambda: time.time() > card["created"] + 1 and len(model.requests) == 1 + leaves)
    hub.ok("answer", card["id"], "Port 8642")
    assert "Port 8642" in model.request(2 + leaves).new
    slow.wait()

    # A pause reaches the turn that is running.
    hub.ok("pause", talk.task)
    slow.release()
    model.heard("You are being paused")


def test_failures_show_as_what_they_are(cli, hub, model, talk):
    name = NAMES[cli]
    if cli == "claude":
        model.install(hub, cli, subscription=True)
        hub.configure(providers={cli: {"env": {"CLAUDE_CODE_MAX_RETRIES": 0}}})
    reset = int(time.time()) + 7200
    model.script(UsageLimit(reset), "After the reset")
    row = talk.begin().rest()
    assert f"{name} has reached its usage limit" in row["detail"]
    assert (
        time.strftime("It resets at %H:%M", time.localtime(reset)) in row["detail"]
        or cli == "opencode"
    )
    assert row["queued"] == 1
    if cli != "opencode":  # which reports no windows
        (limit,) = hub.data("usage")["limits"]
        assert (limit["name"], limit["used"], limit["resetsAt"]) == ("5h", 1, reset)
        assert "100%, resets in " in hub.ok("usage")
    hub.advance(7000)
    assert "usage limit" in talk.rest()["detail"]
    hub.advance(300)
    assert "is a repeat" in model.request(2).new
    assert talk.result() == "After the reset"

    model.script(slow := Hold())
    talk.send("Survive a crash")
    slow.wait()
    talk.processes()[0].kill()
    assert f"{name} was ended by signal 9" in talk.rest()["detail"]

    model.default = Refuse(401)
    row = talk.send("And this").rest()
    assert f"{name} is signed out. Run `{cli} " in row["detail"]
    assert (row["state"], row["queued"]) == ("failed", 2)
    assert "Survive a crash" in model.requests[-1].new


@pytest.mark.parametrize("cli", NAMES)
def test_a_turn_cut_by_the_hubs_death_reaches_the_model_again(cli, daemon, model):
    model.install(daemon, cli)
    model.script(Mcp("zero_note", {"text": "begun"}), slow := Hold(), "Finished")
    task = daemon.ok("spawn", "Remember the word quince")
    slow.wait()
    daemon.kill()
    daemon.ok("wait", task)
    assert daemon.ok("result", task) == "Finished"
    assert "This is a repeat" in model.request(3).new
    assert "quince" in model.request(3).new
