"""What Claude Code and Codex share, being quick to start and spoken to through pipes."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.providers.test_contract import NAMES
from tests.support import clis
from tests.support.steps import Hold, Refuse, Shell, UsageLimit, Write
from zero_hub.testing import wait_for

pytestmark = pytest.mark.parametrize("cli", ["claude", "codex"], indirect=True)

# Stands between the hub and the CLI, and adds what a newer version might say.
NEWER = r"""
import subprocess, sys
cli = subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE)
for line in cli.stdout:
    sys.stdout.buffer.write(line + (b'''Update available!
[1, 2]
''' + b'[' * 100_000 + b'''
{"type": "hologram", "method": "hologram/shown", "text": "\\ud83d"}
{"type": "assistant", "message": 7, "method": "item/started", "params": {"item": null}}
''' if line.startswith(b'{"') else b""))
    sys.stdout.flush()
sys.exit(cli.wait())
"""


def test_unknown_messages_are_ignored(cli, hub, model, talk):
    hub.configure(providers={cli: {"command": [sys.executable, "-c", NEWER, clis.path(cli)]}})
    model.script(Shell("echo hi"), "Understood")
    assert talk.begin().result() == "Understood"
    assert [call["output"].strip() for call in talk.entries("tool")] == ["hi"]


def test_a_background_command_keeps_the_task_working(cli, hub, model, talk):
    model.install(hub, cli, allow=["Bash(cat *)"])
    os.mkfifo(pipe := hub.folder / "pipe")
    model.script(Shell("cat pipe", background=True), "Started", "It has ended")
    talk.begin()
    wait_for(lambda: hub.zero("result", talk.task).stdout.strip() == "Started")
    hub.advance(3600)  # far past the time when an idle agent is stopped
    assert hub.row(talk.task)["state"] == "working"
    pipe.write_text("built\n")
    assert talk.result() == "It has ended"
    assert "cat pipe" in model.request(3).new

    model.script(Shell("cat pipe", background=True), "Started again")
    talk.send()
    wait_for(lambda: hub.zero("result", talk.task).stdout.strip() == "Started again")
    agent = talk.processes()[0]
    hub.ok("interrupt", talk.task)
    wait_for(lambda: not talk.runs("cat", "pipe"))
    model.script("Next", when="Something else")
    assert talk.send("Something else").result() == "Next"
    assert agent.is_running()


def test_a_turn_of_its_own_that_hits_a_limit_goes_on_after_the_reset(cli, hub, model, talk):
    model.install(hub, cli, allow=["Bash(cat *)"], subscription=True)
    os.mkfifo(pipe := hub.folder / "pipe")
    model.script(Shell("cat pipe", background=True), "Started", UsageLimit(hub.now() + 600), "Back")
    talk.begin()
    wait_for(lambda: hub.zero("result", talk.task).stdout.strip() == "Started")
    pipe.write_text("built\n")
    assert "usage limit" in talk.rest()["detail"]
    hub.advance(700)
    assert "Your last turn failed" in model.request(4).new
    assert talk.result() == "Back"


def test_a_conversation_that_the_cli_has_lost_starts_again(cli, hub, model, talk):
    first = talk.begin().rest()["session"]
    hub.restart()
    shutil.rmtree(
        Path(hub.env["HOME"], {"claude": ".claude/projects", "codex": ".codex/sessions"}[cli])
    )
    model.script("Anew")
    assert talk.send("Carry on").result() == "Anew"
    assert "could not be resumed" in model.request(2).new
    assert "You run as a task of Zero Hub" in model.request(2).text
    assert hub.row(talk.task)["session"] != first


def test_an_interrupt_at_once_loses_no_words(cli, hub, model, talk):
    model.default = Hold()
    talk.begin()
    hub.ok("interrupt", talk.task)
    model.default = "Here"
    assert talk.send().result() == "Here"
    assert "quince" in model.requests[-1].text


def test_a_crash_withdraws_its_prompt(cli, hub, model, talk):
    model.script(Write(hub.folder / "a.txt", "a\n"))
    talk.begin("--permissions", "approval-required").card()
    talk.processes()[0].kill()
    wait_for(lambda: hub.row(talk.task)["state"] == "failed")
    assert hub.data("list")["asks"] == []


def test_a_rate_limit_and_an_outage(cli, hub, model, talk):
    hub.configure(providers={cli: {"env": {"CLAUDE_CODE_MAX_RETRIES": 0}}})
    model.script(Refuse(429), "Through")
    detail = talk.begin().rest()["detail"]
    assert detail.startswith(f"{NAMES[cli]} is rate-limited.")
    hub.advance(31)
    model.request(2)
    assert talk.result() == "Through"

    hub.configure(providers={cli: {"env": {"CLAUDE_CODE_MAX_RETRIES": 10}}})
    model.close()
    talk.send()
    wait_for(lambda: f"{NAMES[cli]} cannot reach its model" in hub.row(talk.task)["detail"])
    assert hub.row(talk.task)["state"] == "working"
