"""A limit of 0 on the size of files fails every write of a real process, as a full disk does."""

import resource
import sqlite3
import sys
from contextlib import closing

import psutil
import pytest

from zero_hub.agents.supervisor import AgentSupervisor
from zero_hub.api.agents import Background
from zero_hub.store.database import Store
from zero_hub.testing import wait_for

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")]

AGENT = """
cat >> heard
echo $$ > pid
while [ ! -e finish ]; do sleep 0.02; done
echo "the answer"
"""


def set_full(pid, full):
    hard = resource.prlimit(pid, resource.RLIMIT_FSIZE)[1]
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (0 if full else hard, hard))


def pid_in(file):
    return int(wait_for(lambda: file.exists() and file.read_text().strip()))


@pytest.fixture
def task(daemon):
    daemon.add_agent("waiting", AGENT)
    task = daemon.ok("spawn", "first")
    pid_in(daemon.folder / "pid")
    set_full(daemon.pid, True)
    assert "Check that the disk has room" in daemon.fails("send", task, "refused")
    return task


def test_an_interrupt_stops_the_agent_and_is_recorded_later(daemon, task):
    assert "Interrupted" in daemon.ok("interrupt", task)
    wait_for(lambda: not psutil.pid_exists(pid_in(daemon.folder / "pid")))
    set_full(daemon.pid, False)
    wait_for(lambda: "Interrupted." in daemon.ok("transcript", task))
    daemon.kill()
    with closing(sqlite3.connect(daemon.home / "data/hub.db")) as store:
        assert store.execute(
            "SELECT json_extract(data, '$.interrupted') FROM tasks"
        ).fetchall() == [(1,)]


def test_a_pause_holds_and_an_answer_is_stored_when_there_is_room(daemon, task):
    daemon.ok("pause", task)
    (daemon.folder / "finish").touch()
    wait_for(lambda: not psutil.pid_exists(pid_in(daemon.folder / "pid")))
    set_full(daemon.pid, False)
    wait_for(lambda: daemon.data("tasks")["tasks"][0]["state"] == "paused")
    wait_for(lambda: "the answer" in daemon.ok("transcript", task))
    daemon.kill()
    assert daemon.data("tasks")["tasks"][0]["state"] == "paused"
    assert daemon.ok("transcript", task).count("the answer") == 1
    assert (daemon.folder / "heard").read_text().count("first") == 1


def test_a_watched_commands_exit_is_recorded_when_there_is_room(hub):
    task = hub.spawn()
    script = "echo $PPID > runner; while [ ! -e finish ]; do sleep 0.02; done; exit 7"
    hub.ok("watch", "--", "sh", "-c", script, task=task)
    runner = psutil.Process(pid_in(hub.folder / "runner"))
    set_full(runner.pid, True)
    (hub.folder / "finish").touch()
    wait_for(lambda: list(hub.home.glob("data/plugins/watch/w_*/ended.new")))
    hub.poll()
    assert len(hub.agent.turns(task)) == 1
    set_full(runner.pid, False)
    assert "failed with exit code 7" in hub.agent.turn(task, 2).text


@pytest.mark.parametrize("command", ["pause", "interrupt"])
def test_a_hold_outlasts_a_hub_that_never_had_room_for_it(daemon, task, command):
    daemon.ok(command, task)
    daemon.ok("hub", "stop")
    assert {"pause": "paused", "interrupt": "interrupted"}[command] in daemon.ok(
        "show", task
    ).lower()
    assert (daemon.folder / "heard").read_text().count("first") == 1

    (daemon.folder / "finish").touch()
    daemon.ok("unpause" if command == "pause" else "resume", task)
    daemon.ok("hub", "stop")
    daemon.ok("send", task, "second")
    wait_for(lambda: "second" in (daemon.folder / "heard").read_text())


def test_a_stop_ends_an_agent_that_cannot_be_told_of_its_lost_work(hub):
    hub.agent.script = lambda turn: turn.host.report(Background(True)) or "ok"
    task = hub.ok("spawn", "Build")
    wait_for(lambda: hub.zero("result", task).stdout.strip() == "ok")
    agents = hub.inside(lambda services: services[AgentSupervisor])
    hub.inside(lambda services: services[Store].execute("PRAGMA query_only = ON"))
    assert task in agents.live
    hub.stop()
    assert not agents.live
