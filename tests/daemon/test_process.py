import os
import socket
import sqlite3
import stat
from pathlib import Path

import psutil
import pytest

from zero_hub.relay import wire
from zero_hub.testing import Daemon, wait_for
from zero_hub.testing.daemon import running


def test_twenty_at_once_start_one_hub(daemon):
    calls = [daemon.popen("tasks") for _ in range(20)]
    assert [(call.communicate()[1], call.returncode) for call in calls] == [("", 0)] * 20
    assert daemon.ok("hub", "logs").count("started") == 1
    assert stat.S_IMODE((daemon.home / "run").stat().st_mode) == 0o700
    hub = psutil.Process(daemon.pid)
    assert hub.net_connections("inet") == []
    daemon.ok("hub", "stop")
    wait_for(lambda: not running(hub.pid))


def test_what_needs_no_hub_starts_none(daemon):
    assert "zero hub start" in daemon.fails("tasks", env={"ZERO_NO_AUTOSTART": "1"})
    assert daemon.zero("hub", "status", "--json").envelope["error"]["code"] == "hub_not_running"
    assert "not running" in daemon.ok("hub", "stop")
    assert "--follow" in daemon.ok("help", "spawn")
    assert daemon.ok("--version").startswith("zero 0.")
    assert daemon.ok("hub", "logs") == ""
    assert not (daemon.home / "run").exists()
    assert daemon.data("hub", "start", env={"ZERO_NO_AUTOSTART": "1"})["pid"] == daemon.pid


def test_a_long_home_with_spaces_and_a_stale_socket(tmp_path):
    daemon = Daemon(tmp_path / ("a long name é " * 12))
    daemon.add_agent("noting", "zero note hello")
    try:
        daemon.ok("hub", "start")
        daemon.kill()
        assert (daemon.home / "run/hub.sock").exists()
        task = daemon.ok("spawn", "x")
        daemon.ok("wait", task)
        assert daemon.row(task)["note"] == "hello"
    finally:
        daemon.stop()


def test_it_keeps_the_shells_settings_but_not_its_folder_or_marks(daemon):
    daemon.add_agent("env", 'env; head -1 "$ZERO_INSTRUCTIONS"')
    daemon.configure(providers={"env": {"env": {"ADDED": 1}}})
    shell = {
        "CLAUDECODE": "1",
        "ZERO_AGENT": "me",
        "ANTHROPIC_API_KEY": "k",
        "SLACK_TOKEN": "xoxp-12345678",
    }
    task = daemon.ok("spawn", "x", env=shell)
    daemon.ok("wait", task)
    seen = daemon.ok("result", task).split("\n")
    assert {"ANTHROPIC_API_KEY=k", "ADDED=1", f"ZERO_TASK={task}", "# Zero"} <= set(seen)
    assert not [line for line in seen if line.startswith(("CLAUDECODE", "ZERO_AGENT", "SLACK"))]
    hub = psutil.Process(daemon.pid)
    assert hub.cwd() == "/"
    assert "CLAUDECODE" not in hub.environ()


def test_started_from_a_task_it_reads_the_login_shell(daemon):
    Path(daemon.env["HOME"], ".profile").write_text("echo noise; export FROM_PROFILE=1\n")
    daemon.zero("tasks", env={"ZERO_TASK": "t_gone", "AGENTS_OWN": "1", "SHELL": "/bin/sh"})
    kept = psutil.Process(daemon.pid).environ()
    assert ("FROM_PROFILE" in kept, "AGENTS_OWN" in kept, "ZERO_TASK" in kept) == (
        True,
        False,
        False,
    )


def test_only_a_hub_started_on_demand_exits_when_idle(daemon):
    daemon.configure(hub={"idle_minutes": 0.005})
    ask = daemon.ok("ask", "Stay?", "--async")
    pid = daemon.pid
    daemon.ok("withdraw", ask)
    wait_for(lambda: not running(pid))
    assert "nothing to do" in daemon.ok("hub", "logs")


def test_after_a_crash_orphans_are_ended_and_the_cut_turn_goes_again(daemon):
    daemon.add_agent(
        "slow",
        """
        if [ -e pids ]; then echo $ZERO_DELIVERY; cat; exit; fi
        (setsid sleep 600 & echo $! > new); (env -i sleep 600 & echo $! >> new)
        echo $$ >> new; echo $ZERO_DELIVERY > id; mv new pids; sleep 600
        """,
    )
    task = daemon.ok("spawn", "the work")
    pids = daemon.folder / "pids"
    wait_for(pids.exists)
    daemon.kill()
    daemon.ok("wait", task)
    assert [running(int(pid)) for pid in pids.read_text().split()] == [False] * 3
    result = daemon.ok("result", task)
    assert result.startswith((daemon.folder / "id").read_text())
    assert "This is a repeat" in result
    assert result.endswith("the work")


def test_a_send_acknowledged_just_before_a_kill_arrives(daemon):
    daemon.add_agent("logging", "cat >> seen")
    task = daemon.ok("spawn", "start")
    for number in range(3):
        daemon.ok("send", task, f"<{number}>")
        daemon.kill()
    daemon.ok("wait", task)
    seen = (daemon.folder / "seen").read_text()
    assert seen.index("<0>") < seen.index("<1>") < seen.index("<2>")


def test_no_process_is_left_by_tasks_that_finish_fail_or_are_closed(daemon):
    daemon.configure(tasks={"max_running": 30})
    daemon.add_agent(
        "forking",
        "(setsid sleep 600 >/dev/null 2>&1 & echo $! >> pids); "
        "case $(cat) in *fail*) exit 3;; *stay*) sleep 600;; esac; echo '[zero: done]'",
    )
    lead = daemon.ok("spawn", "--label", "lead")  # with no turn, so that every pid is a worker's
    daemon.ok("interrupt", lead)
    workers = [daemon.ok("spawn", word, task=lead) for word in ["end", "fail", "stay"] * 8]
    pids = daemon.folder / "pids"
    wait_for(lambda: pids.exists() and len(pids.read_text().split()) >= 24)
    daemon.ok("close", *workers)
    wait_for(lambda: not any(running(int(pid)) for pid in pids.read_text().split()))


def test_an_agent_that_exits_before_reading_shows_why(daemon):
    daemon.add_agent("broken", "echo no licence >&2; exit 4")
    task = daemon.ok("spawn", "x" * 500_000)
    assert "exited with code 4: no licence" in daemon.ok("wait", task)
    assert daemon.row(task)["queued"] == 1


def test_interrupt_ends_a_program_that_ignores_signals(daemon):
    daemon.add_agent("deaf", "trap '' TERM; echo $$ > new; mv new pid; sleep 600")
    task = daemon.ok("spawn", "x")
    wait_for((daemon.folder / "pid").exists)
    daemon.ok("interrupt", task)
    assert not running(int((daemon.folder / "pid").read_text()))
    assert (daemon.row(task)["state"], daemon.row(task)["queued"]) == ("replied", 0)


def test_a_restart_waits_for_running_turns_and_starts_no_more(daemon):
    daemon.add_agent("gated", "cat >> seen; while [ ! -e open ]; do sleep 0.05; done")
    first = daemon.ok("spawn", "first")
    wait_for((daemon.folder / "seen").exists)
    daemon.ok("hub", "restart")
    second = daemon.ok("spawn", "second")
    assert daemon.data("hub", "status")["agents"] == 1
    (daemon.folder / "open").touch()
    daemon.ok("wait", first, second)
    assert (daemon.folder / "seen").read_text() == "first\nsecond\n"
    assert daemon.ok("hub", "logs").count("started") == 2


def test_a_newer_store_is_refused_untouched(daemon):
    daemon.ok("tasks")
    daemon.stop()
    path = daemon.home / "data/hub.db"
    store = sqlite3.connect(path)
    store.execute("INSERT INTO _sqlite_migrations (migration_set, name) VALUES ('zero', '9999_x')")
    store.commit()
    store.close()
    before = path.read_bytes()
    assert "newer version" in daemon.fails("tasks")
    assert path.read_bytes() == before
    path.write_bytes(b"not a database" * 100)
    assert "is damaged" in daemon.fails("tasks")


def test_a_broken_config_stops_the_start_with_one_message(daemon):
    (daemon.home / "config.yaml").write_text("wake:\n  settle_seconds: soon\n")
    message = daemon.fails("tasks")
    assert "line 2: `wake.settle_seconds`" in message
    assert message.count("\n") == 1


@pytest.mark.parametrize(
    "garbage",
    [
        b"GET / HTTP/1.1\r\n\r\n",
        b"C\xff\xff\xff\xff",
        wire.frame(wire.CALL, bytes(range(256))),
        wire.frame(wire.CALL, b"zero/1\0"),
        wire.frame(wire.CALL, b"zero/99\0"),
    ],
)
def test_garbage_on_the_socket_gets_a_message(hub, garbage, monkeypatch):
    monkeypatch.chdir(hub.home / "run")
    with socket.socket(socket.AF_UNIX) as raw:
        raw.connect("hub.sock")
        raw.sendall(garbage)
        assert b"zero: " in raw.recv(4096)
    assert hub.data("hub", "status")["pid"] == os.getpid()
