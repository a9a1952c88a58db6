"""The real Claude Code, in its own interface, in real tmux."""

import json
import os
import signal
from pathlib import Path

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import tools
from tests.support.steps import Hold, Question, Refuse, Shell, Tool, UsageLimit
from tests.support.terminals import accept, attached, screen, shows, welcome_claude
from zero_claude import terminal_text
from zero_hub.testing import wait_for

ASKING = ("--terminal", "--permissions", "approval-required")
_REFUSING = 'case "$1" in --plugin-dir*) echo "No terminal today" >&2; exit 3;; esac'


@pytest.fixture
def hub(hub, model):
    tools.program("tmux")
    model.install(hub, "claude")
    welcome_claude(hub)
    return hub


def processes(hub):
    """Those of this hub's terminals."""
    found = []
    for process in psutil.process_iter(["environ", "status"]):
        env = process.info["environ"] or {}
        if env.get("ZERO_TERMINAL") and env.get("ZERO_HOME") == str(hub.home):
            found.append(process)
    return found


def test_prompts_and_questions_go_to_the_inbox_and_messages_wait_for_the_turn(hub, model):
    from PIL import Image

    (hub.folder / "secret.txt").write_text("the-secret-itself")
    Image.new("RGB", (9, 9)).save(picture := hub.folder / "secret.png")
    model.script(
        Shell("zero note 'under way'"),
        Shell("python3 -c 'print(6 * 7)'"),
        Question("Which colour?", ("Red", "Blue")),
        "Summed.",
        "I chose blue. Shall I go on?",
        "[zero: waiting]",
        held := Hold("Read them.\n[zero: waiting]"),
    )
    task = hub.ok("spawn", "/clear is only a word here", *ASKING)
    permission = hub.next_ask()
    assert permission["code"] == "python3 -c 'print(6 * 7)'"
    assert hub.row(task)["state"] == "needs-you"
    hub.ok("notify", task, f"@secret.txt\n\x1b[201~\r{picture}")
    hub.ok("send", task, "Second")
    hub.ok("answer", permission["id"], "--always", "Mind the sum")
    assert "42" in model.request(3).new
    saved = hub.folder / ".claude/settings.local.json"
    rules = json.loads(wait_for(lambda: saved.exists() and saved.read_text()))
    assert len(rules["permissions"]["allow"]) == 1
    hub.ok("answer", hub.next_ask()["id"], "Green, really")
    assert "Green, really" in model.request(4).new
    assert "said yes, and added: Mind the sum" in model.request(5).new
    assert "ends with a question" in model.request(6).new

    held.wait()
    assert hub.ok("result", task) == "I chose blue. Shall I go on?"
    first, woken = model.request(1), model.request(7)
    assert "/clear is only a word here" in first.new
    assert "is not watching" in first.text
    assert "zero:merge-risk" in first.text
    # Its interface connects to MCP servers in the background, so a first request may lack them.
    assert "mcp__zero__zero_ask" in woken.tools
    assert "Second" not in model.request(6).text
    assert woken.new.index("secret.txt") < woken.new.index("Second")
    assert "the-secret-itself" not in woken.text
    assert "image/png" not in woken.new
    held.release()
    assert "Read them." in hub.ok("wait", task)
    assert "zero note 'under way'" in hub.ok("read", task)

    hub.ok("send", task, "Look at this", "--attach", picture)
    assert "image/png" in model.request(8).new

    assert processes(hub)
    hub.ok("archive", task)
    wait_for(lambda: not processes(hub))


def test_the_person_can_attach_and_type(hub, model, monkeypatch):
    task = hub.spawn("Start", "--label", "#(touch ran) %d", *ASKING)
    assert task in hub.ok("attach")
    assert "needs a terminal" in hub.fails("attach", task)
    assert "Only the person" in hub.fails("attach", task, task=task)
    model.script(Question("Which colour?", ("Red", "Blue")), Shell("python3 -V"), "Anything else?")
    with attached(hub, task, f"Zero: touch ran d ({task})") as keys:
        keys("\x1amy own words")  # Ctrl-Z would suspend it for good
        shows(hub, task, "my own words")

        # A message neither joins a draft nor is lost when it is called off.
        with monkeypatch.context() as hurry:
            hurry.setattr("zero_claude.stalls._GRACE_SECONDS", 0)
            hub.ok("send", task, "Queued meanwhile")
            wait_for(lambda: "unsent text" in hub.ok("tasks"))
            assert hub.row(task)["state"] == "working"
            hurry.setattr("zero_claude.terminal_agent._TYPING_SECONDS", 0)
            assert "needs-you" in hub.ok("wait", task)
        hub.ok("interrupt", task)
        assert hub.row(task)["queued"] == 1

        keys("\r")
        assert "typed this message in the terminal" in model.request(2).new
        shows(hub, task, "Which colour?")
        assert "waiting for you in its terminal" in hub.ok("wait", task)
        assert hub.data("list")["asks"] == []
        keys("\r")
        ask = hub.next_ask()["id"]
        accept(hub, task, keys, "Do you want to proceed?")
        assert "Python 3" in model.request(4).new
        wait_for(lambda: hub.data("status", ask)["state"] == "withdrawn")
    woken = model.request(5).new
    assert "Queued meanwhile" in woken
    assert "my own words" not in woken
    hub.ok("wait", task)
    assert "my own words" in hub.ok("read", task)


def test_interrupts_failures_and_exits_show_as_what_they_are(hub, model):
    model.script(held := Hold())
    task = hub.ok("spawn", "Called off", *ASKING)
    held.wait()
    pids = {process.pid for process in processes(hub)}
    hub.ok("interrupt", task)
    hub.ok("send", task, "Second")
    hub.ok("wait", task)
    assert "Called off" not in model.request(2).new
    assert len(pids & {process.pid for process in processes(hub)}) >= 2

    model.script(held := Hold())
    hub.ok("send", task, "Third")
    held.wait()
    (record,) = Path(hub.env["HOME"], ".claude/sessions").glob("*.json")
    os.kill(int(record.stem), signal.SIGKILL)
    assert "left its terminal" in hub.ok("wait", task)

    model.default = Refuse(400, "Not today")
    hub.ok("resume", task)
    assert "Not today" in hub.ok("wait", task)
    assert "Second" in model.request(4).text
    assert "Third" in model.request(4).new
    assert hub.row(task)["queued"] == 1


def test_plans_background_commands_pauses_and_long_messages(hub, model):
    gate = hub.folder / "gate"
    waiting = f"until test -e {gate}; do sleep 0.1; done"
    model.script(Tool("ExitPlanMode", {}), Shell(waiting, background=True))
    task = hub.ok("spawn", "Plan it", "--terminal", "--permissions", "plan")
    plan = hub.next_ask()
    assert plan["kind"] == "plan"
    hub.ok("answer", plan["id"], "--yes", "Start small")
    assert "added: Start small" in model.request(3).new
    wait_for(lambda: hub.zero("result", task).stdout == "ok\n")
    assert (hub.row(task)["state"], hub.row(task)["permission"]) == ("working", "accept-edits")
    model.script("It ended.\n[zero: waiting]")
    gate.touch()
    assert "It ended." in hub.ok("wait", task)

    model.script(held := Hold(Shell("true")))
    long = "\n".join(f"\tLine {number} é;" for number in range(6000))
    hub.ok("send", task, long)
    held.wait()
    assert model.requests[-1].new.count(" é;") == 6000
    nested = {"task": task, "env": {"CLAUDE_PID": "1"}, "stdin": "{}"}
    assert hub.ok("turn-end", **nested) == ""
    hub.ok("pause", task)
    shows(hub, task, "queued")
    held.release()
    model.heard("You are being paused")


def test_a_usage_limit_is_waited_out(hub, model):
    model.install(hub, "claude", subscription=True)
    hub.configure(providers={"claude": {"env": {"ANTHROPIC_API_KEY": ""}}})
    model.script(UsageLimit(int(hub.now()) + 5 * 3600))
    task = hub.spawn("Go", *ASKING)
    assert "usage limit" in hub.row(task)["detail"]
    hub.advance(5 * 3600 + 10)
    assert "Go" in model.request(2).new


def test_a_dialog_holds_the_message_and_without_the_hub_claude_code_asks_by_itself(daemon, model):
    model.install(daemon, "claude")
    welcome_claude(daemon, trusted=False)
    model.script(held := Hold(Shell("python3 -V")))
    task = daemon.ok("spawn", "Go", *ASKING)
    assert "needs-you" in daemon.ok("wait", task)
    assert f"waiting for you in its terminal: `zero attach {task}`" in daemon.ok("tasks")
    shows(daemon, task, "trust")
    assert not model.requests
    with attached(daemon, task) as keys:
        if "❯ No" in screen(daemon, task):
            keys("\x1b[B")
            shows(daemon, task, "❯ Yes")
        keys("\r")
        held.wait()
        assert daemon.row(task)["state"] == "working"
        daemon.kill()
        held.release()
        accept(daemon, task, keys, "Do you want to proceed?")
        assert "Python 3" in model.request(2).new
        assert "hook error" not in screen(daemon, task).lower()
    daemon.stop()
    assert not processes(daemon)


def test_an_agent_that_exits_at_once_leaves_its_last_words_and_no_litter(hub):
    hub.configure(providers={"claude": {"command": ["sh", "-c", _REFUSING, "claude"]}})
    task = hub.spawn("Go", *ASKING)
    assert "left its terminal. No terminal today" in hub.row(task)["detail"]
    assert hub.row(task)["queued"] == 1
    assert [path.parent.name for path in hub.root.rglob("terminal.last")] == [task]


def test_what_cannot_have_a_terminal_is_refused(hub):
    assert "cannot run in a terminal" in hub.fails(
        "spawn", "Go", "--terminal", "--provider=recorder"
    )
    assert "has no terminal" in hub.fails("attach", hub.spawn("Go", "--provider=recorder"))
    assert "not the JSON object" in hub.fails("permission", stdin="[")
    assert hub.ok("permission", stdin='{"tool_name": "Bash"}') == ""
    assert "permission " not in hub.ok("help").replace("permission prompt", "")


@pytest.mark.parametrize(
    ("box", "draft"),
    [
        (["❯\xa0\x1b[7m"], ""),
        (['❯\xa0\x1b[7mT\x1b[0;2m\x1b[39m\x1b[49mry "fix the tests"\x1b[0m'], ""),
        (["❯\xa0\x1b[2mrun the tests\x1b[0m"], ""),
        (["❯\xa0two\x1b[7m \x1b[0m", "  lines"], "two \n  lines"),
        (["!\xa0"], None),
        ([" Do you want to proceed?", " ❯ 1. Yes"], None),
    ],
)
def test_the_input_box_is_read_off_the_screen(box, draft):
    rule = "\x1b[38;5;244m" + "─" * 80
    lines = [rule, "❯ an earlier prompt", rule, *box, rule, "  status"]
    assert terminal_text.draft_on(lines) == draft
    assert terminal_text.has_dialog(lines) is (draft is None)
    assert not terminal_text.has_dialog(["", "A warning as it starts"])


@given(st.text(st.sampled_from('@ a\n\t"~/'), max_size=30))
def test_no_mention_survives_in_other_peoples_text(text):
    from zero_hub.api.agents import Prompt

    assert not any(
        w[0] == "@" and w[1:] for w in terminal_text.to_paste(Prompt("d", text), "").split()
    )


@pytest.mark.slow
def test_a_blocked_or_refused_message_is_not_delivered(hub, model, talk):
    gate = hub.root / "closed"
    hook = {"type": "command", "command": f"! test -e {gate} || {{ echo Not now >&2; exit 2; }}"}
    path = Path(hub.env["HOME"], ".claude/settings.json")
    hooks = {"hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}}
    path.write_text(json.dumps(json.loads(path.read_text()) | hooks))
    model.default = lambda r: Refuse(413) if "poison" in r.text else "Fine\n[zero: waiting]"
    talk.begin(*ASKING).rest()
    gate.touch()
    row = talk.send("This is poison").rest()
    assert ("Not now" in row["detail"], row["queued"]) == (True, 1)
    gate.unlink()
    talk.answer("--yes")
    assert "refused the input" in talk.rest()["detail"]
    assert talk.send("And now?").result() == "Fine"
    assert "> Your person: Remember the word quince" in model.requests[-1].new
