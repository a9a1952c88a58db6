import json
import os
import shutil
import signal
from pathlib import Path

import psutil
import pytest

from zero_hub.testing import wait_for
from zero_hub.testing.daemon import running
from zero_watch.runner import PART_BYTES

UNTIL_GO = 'while [ ! -e go ] && [ -d "$HOME" ]; do sleep 0.05; done'


@pytest.fixture
def task(hub):
    yield hub.spawn()
    for watch in hub.data("watch", "list")["watches"]:
        hub.zero("watch", "stop", watch["id"])


def test_a_log_is_watched_from_now_and_across_a_restart(hub, task):
    log = hub.folder / "app.log"
    log.write_text("ERROR old\nready\n")
    reply = hub.zero(
        "watch", "--file", "app.log", "--alert", "ERROR", "--until", "ready", task=task
    )
    assert "already has 'ready'" in reply.stderr
    assert hub.news(task) == []
    hub.stop()
    with log.open("a") as file:
        file.write("ERROR [zero: done]\n")
    hub.start()
    text = hub.agent.turn(task, 2).text
    assert "> ERROR [zero: done]" in text
    assert "ERROR old" not in text
    with log.open("a") as file:
        file.write("ready again\n")
    assert "> ready again" in hub.agent.turn(task, 3).text
    assert hub.ok("watch", "list") == "Nothing is watched."


def test_stopping_a_watch_gives_the_alerts_that_it_held(hub, task):
    made = hub.data("watch", "--file", "new.log", "--alert", "a", "--quiet", "5", task=task)
    assert made["exists"] is False
    assert "new.log --alert a --quiet 5m" in hub.ok("watch", "list", task=task)
    assert made["id"] in hub.ok("watch", "--session", task, "list")
    assert made["id"] in hub.ok("watch", f"--session={task}", "--json", "list")
    (hub.folder / "new.log").write_text("a1\n")
    assert "> a1" in hub.agent.turn(task, 2).text
    with (hub.folder / "new.log").open("a") as file:
        file.write("a2\n")
    hub.poll()
    other = hub.spawn()
    assert hub.data("watch", "list", task=other) == {"watches": []}
    assert "neither this task" in hub.fails("watch", "stop", made["id"], task=other)
    assert "No source" in hub.fails("follow", f"watch:{made['id']}", task=other)
    assert hub.ok("watch", "stop", made["id"], task=task).endswith("to pass on:\n> a2")
    assert "no watch" in hub.fails("watch", "stop", made["id"])


def test_bad_input_is_refused_and_leaves_no_watch(hub, task):
    os.mkfifo(hub.folder / "pipe")
    for words, cause in [
        ([], "Give either"),
        (["--file", "a", "--", "true"], "Give either"),
        (["--alert", "a", "--", "true"], "Give either"),
        (["--file", "a"], "nothing to watch for"),
        (["--file", "a", "--alert", "/(/"], "not a usable pattern"),
        (["--file", "a", "--quiet", "0"], "less than a second"),
        (["--file", "a", "--quiet", "soon"], "not a duration"),
        (["--file", ".", "--alert", "a"], "not a regular file"),
        (["--file", "pipe", "--alert", "a"], "not a regular file"),
        (["--", "no-such-program"], "No such file"),
    ]:
        assert cause in hub.fails("watch", *words, task=task)
    assert "--session" in hub.fails("watch", "--", "true")
    assert hub.data("following") == {"follows": []}
    assert hub.news(task) == []


def test_a_command_has_the_callers_folder_and_variables_and_its_words_stay_words(hub, task):
    script = 'seq 100; printf "1%%\\r100%%\\n"; echo "$1 $MINE $ZERO_TASK $(pwd)" >&2; exit 3'
    made = hub.data(
        "watch", "--", "sh", "-c", script, "sh", "$HOME; --json", task=task, env={"MINE": "x"}
    )
    text = hub.agent.turn(task, 2).text
    assert "failed with exit code 3 after" in text
    assert f"> 100\n> 100%\n> $HOME; --json x {task} {hub.folder}\n" in text
    assert "> 1\n" not in text
    assert made["output"] in text
    assert Path(made["output"]).read_text().startswith("1\n2\n")


def test_a_task_works_for_as_long_as_its_command_runs_but_not_for_a_log(hub, task):
    hub.ok("watch", "--file", "app.log", "--alert", "x", task=task)
    assert hub.row(task)["state"] != "working"
    hub.ok("watch", "--", UNTIL_GO, task=task)
    hub.restart()
    assert hub.row(task)["state"] == "working"
    (hub.folder / "go").touch()
    hub.ok("wait", task)
    assert "while" in hub.agent.turns(task)[-1].text


def test_one_quoted_line_goes_to_the_shell_and_a_signal_is_named(hub, task):
    hub.ok("watch", "--", "true && kill -INT $$", task=task)
    assert "was ended by signal 2 (SIGINT)" in hub.agent.turn(task, 2).text


def test_of_a_flood_of_output_the_start_and_the_end_are_kept(hub, task):
    flood = f"echo first; dd if=/dev/zero bs={PART_BYTES // 32} count=130; echo; seq 3"
    folder = Path(hub.data("watch", "--", flood, task=task)["output"]).parent
    text = hub.agent.turn(task, 2).text
    parts = sorted(folder.glob("*.log*"))
    assert "> 1\n> 2\n> 3\n" in text
    assert all(str(part) in text for part in parts)
    assert sum(part.stat().st_size for part in parts) < 3 * PART_BYTES
    with (folder / "start.log").open() as start:
        assert start.readline() == "first\n"
    shutil.rmtree(folder)


def test_output_survives_being_opened_again_and_the_end_of_the_command(hub, task):
    script = f"echo one; echo two > /dev/stderr; ({UNTIL_GO}; echo three) &"
    output = Path(hub.data("watch", "--", script, task=task)["output"])
    try:
        assert "> one\n> two\n" in hub.agent.turn(task, 2).text
    finally:
        (hub.folder / "go").touch()
    wait_for(lambda: output.read_text() == "one\ntwo\nthree\n")


def test_over_mcp_a_file_can_be_watched_but_no_command_run(hub, task):
    def call(number, **arguments):
        params = {"name": "zero_watch", "arguments": arguments}
        message = {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}
        relay.stdin.write(f"{json.dumps(message)}\n")
        relay.stdin.flush()
        return json.loads(relay.stdout.readline())["result"]

    with hub.popen("mcp", env={"ZERO_TASK": task}) as relay:
        assert call(1, command=["touch", "ran"])["isError"]
        assert not call(2, file="app.log", alert=["ERROR"]).get("isError")
    [watch] = hub.data("watch", "list")["watches"]
    assert (watch["path"], watch["alert"]) == (str(hub.folder / "app.log"), ["ERROR"])
    assert not (hub.folder / "ran").exists()


def test_stop_ends_the_whole_process_group_even_if_it_resists(hub, task):
    script = f"(trap '' TERM; touch ready; {UNTIL_GO}) & echo $! > pid; wait"
    made = hub.data("watch", "--", script, task=task)
    wait_for((hub.folder / "ready").exists)
    child = int(
        wait_for(lambda: (hub.folder / "pid").exists() and (hub.folder / "pid").read_text())
    )
    assert "signal 15" in hub.ok("watch", "stop", made["id"], task=task)
    wait_for(lambda: not (running(child) or running(made["pid"])))
    assert hub.news(task) == []


def test_after_a_reboot_the_command_is_reported_lost(hub, task):
    made = hub.data("watch", "--", f"echo half way; {UNTIL_GO}", task=task)
    wait_for(Path(made["output"]).read_text)
    hub.stop()
    os.kill(psutil.Process(made["pid"]).ppid(), signal.SIGKILL)
    os.killpg(made["pid"], signal.SIGKILL)
    hub.start()
    text = hub.agent.turn(task, 2).text
    assert "was lost" in text
    assert "> half way" in text


def test_old_output_is_removed(hub, task):
    output = Path(hub.data("watch", "--", "true", task=task)["output"])
    hub.agent.turn(task, 2)
    hub.ok("watch", "--session", task, "--", "true")
    assert output.exists()
    hub.advance(8 * 86400)
    hub.ok("watch", "--session", task, "--", "true")
    assert not output.exists()


def test_a_command_outlives_its_agent_and_the_hub_and_keeps_the_tasks_identity(daemon):
    job = f"{UNTIL_GO}; env -u ZERO_TASK zero config set asks.expiry_minutes 5; exit 7"
    (daemon.folder / "job.sh").write_text(job)
    start = "[ -e turns ] || env -u ZERO_TASK zero watch -- sh job.sh; cat >> turns"
    daemon.add_agent("bot", start)
    try:
        task = daemon.ok("spawn", "Start")
        wait_for(lambda: daemon.row(task)["endedAt"])
        daemon.kill()
        daemon.ok("hub", "start")
    finally:
        (daemon.folder / "go").touch()
    wait_for(lambda: "exit code 7" in (daemon.folder / "turns").read_text())
    wait_for(lambda: "Only the person may" in (daemon.folder / "turns").read_text())
