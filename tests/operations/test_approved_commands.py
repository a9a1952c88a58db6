import os
import shlex
import signal
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from zero_hub.asks.allowed_prefixes import can_run_anything, covers, simple_words
from zero_hub.testing import wait_for
from zero_hub.testing.daemon import running


def run(hub, line, *flags, answer="--yes", **how):
    call = hub.begin("run", line, "--why", "test", *flags, **how)
    card = hub.next_ask()
    hub.ok("answer", card["id"], answer)
    return card, call.result(30)


def test_it_runs_what_the_card_showed_and_gives_its_output_and_code(hub):
    (hub.folder / "sub").mkdir()
    line = "pwd\n  echo 'a  b' >&2; exit 7"
    card, reply = run(hub, line, "--cwd", "sub")
    assert (card["code"], card["folder"]) == (line, f"{hub.folder}/sub")
    assert (reply.code, reply.stdout) == (7, f"{hub.folder}/sub\na  b\n")


def test_a_rejected_or_expired_command_is_not_run(hub):
    assert run(hub, "touch ran", answer="--no")[1].code == 2
    assert run(hub, "touch ran", answer="Use ls")[1].stdout == "No. Use ls\n"
    ask = hub.ok("run", "touch ran", "--why", "x", "--async")
    hub.advance(3601)
    assert hub.zero("wait", ask).code == 3
    hub.ok("answer", ask, "--yes")
    assert "nothing was run" in hub.zero("wait", ask).stdout
    assert not (hub.folder / "ran").exists()
    assert "--why" in hub.fails("run", "ls")
    assert "cannot show" in hub.fails("run", "rm x\rls", "--why", "x")


def test_output_is_bounded_and_a_lingering_child_does_not_hold_it(hub):
    output = run(hub, "seq 300000; sleep 600 & echo $! > pid")[1].stdout
    os.kill(int((hub.folder / "pid").read_text()), signal.SIGKILL)
    assert output.startswith("1\n2\n")
    assert output.endswith("\n300000\n")
    assert "bytes left out" in output
    assert len(output) < 101_000


def test_an_async_commands_output_comes_as_quoted_text(hub):
    task = hub.spawn()
    hub.ok("answer", hub.ok("run", "echo hi; false", "--why", "x", "--async", task=task), "--yes")
    assert "ended with exit code 1:\n> hi" in hub.agent.turn(task, 2).text


def test_withdrawing_stops_a_running_command(hub):
    ask = hub.ok("run", "touch began; sleep 600", "--why", "x", "--async")
    hub.ok("answer", ask, "--yes")
    wait_for((hub.folder / "began").exists)
    hub.ok("withdraw", ask)
    assert hub.zero("wait", ask).code == 143


def test_a_crash_does_not_run_it_twice(daemon):
    log = daemon.folder / "log"
    ask = daemon.ok("run", "echo $$ >> log; sleep 600", "--why", "x", "--async")
    daemon.ok("answer", ask, "--yes")
    pid = int(wait_for(lambda: log.exists() and log.read_text()))
    daemon.kill()
    reply = daemon.zero("wait", ask)
    assert (reply.code, "not run again" in reply.stdout) == (1, True)
    assert log.read_text() == f"{pid}\n"
    assert not running(pid)


def test_allow_covers_that_prefix_in_that_task_and_folder(hub):
    task, other = hub.spawn(), hub.spawn()
    (hub.folder / "sub").mkdir()
    card, _ = run(hub, "echo one", "--allow", "echo", answer="--always", task=task)
    assert "`echo`" in card["always"]
    assert hub.ok("run", "echo 'two; three'", "--why", "x", task=task) == "two; three"

    def asks_again(line, *flags, task=task):
        return hub.data("run", line, "--why", "x", "--async", *flags, task=task)["state"] == "open"

    assert asks_again("echo a; echo b")
    assert asks_again("echo a", task=other)
    assert asks_again("echo a", "--cwd", "sub")
    reply = hub.zero(
        "run", "sh -c ls", "--allow", "sh", "--why", "x", "--async", "--json", task=task
    )
    assert reply.envelope["data"]["always"] == ""
    assert "can run anything" in reply.envelope["warnings"][0]


@pytest.mark.parametrize(
    "line",
    [
        *(
            f"cat a{rest}"
            for rest in ["; rm b", " && rm b", " | sh", " > b", " < b", " &", "\nrm b"]
        ),
        *(f"cat {word}" for word in ["$(id)", "`id`", '"$(id)"', "<(id)", "$HOME", "{a,b}", "'a"]),
        "catman a",
        "cat\u00a0a",
        "./cat a",
        "X=1 cat a",
        "cat\\ x a",
        "ca? a",
    ],
)
def test_anything_more_than_a_simple_command_asks_again(line):
    assert not covers(["cat"], line)


@pytest.mark.parametrize(
    "prefix",
    [
        "bash",
        "/bin/sh -c",
        "python3.12",
        "env",
        "xargs",
        "sudo ls",
        "find .",
        "git",
        "git -c",
        "X=1",
        "npm run",
        "gh api",
        "glab",
        "tea api",
        "yarn status",
        "go list",
        "./check",
        "/usr/../tmp/check",
        ".",
    ],
)
def test_prefixes_that_can_run_anything(prefix):
    assert can_run_anything(shlex.split(prefix))


@pytest.mark.parametrize(
    "prefix",
    ["cat", "/bin/cat", "tail -n 50", "git log", "gh pr view", "glab mr view", "kubectl get pods"],
)
def test_prefixes_that_are_offered(prefix):
    assert not can_run_anything(shlex.split(prefix))


@given(st.text("ab '\"\\;$`#!=\t\n&|(", max_size=12))
def test_a_simple_commands_words_are_the_ones_that_bash_sees(tail):
    line = f"printf '%s\\0' first {tail}"
    if words := simple_words(line):
        seen = subprocess.run(
            ["bash", "-c", line], capture_output=True, text=True, env={}, check=True
        )
        assert seen.stdout.split("\0")[:-1] == words[2:]


def test_a_command_has_the_variables_of_its_task_s_agent(hub):
    hub.configure(providers={"recorder": {"env": {"STAGE": "test"}}})
    for task, printed in [(hub.spawn(), "[test]"), (None, "[]")]:
        ask = hub.ok("run", 'echo "[$STAGE]"', "--why", "To see", "--async", task=task)
        hub.ok("answer", ask, "--yes")
        assert hub.ok("wait", ask, task=task) == printed
