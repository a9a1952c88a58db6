"""One hub for a store, which can always be found and stopped."""

import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from zero_hub.relay import connection, hub_process
from zero_hub.testing import wait_for
from zero_hub.testing.daemon import running

# A call through `PyDLL` keeps Python's global lock, so no thread of the hub runs again.
HOG = """
import ctypes, os, threading, time
def hang():
    while not os.path.exists("{folder}/go"):
        time.sleep(0.01)
    libc = ctypes.PyDLL(None)
    libc.mkdir(b"{folder}/hung", 0o700)
    libc.sleep(120)
threading.Thread(target=hang, daemon=True).start()
"""


@pytest.mark.slow
def test_without_its_run_folder_it_stays_the_one_hub_and_can_be_stopped(daemon):
    pid = daemon.data("hub", "start")["pid"]
    shutil.rmtree(daemon.home / "run")
    argv = [sys.executable, "-m", "zero_hub.daemon"]
    second = subprocess.run(argv, env=daemon.env, capture_output=True, text=True, timeout=60)
    assert "Another hub holds" in second.stderr
    assert daemon.pid == pid
    shutil.rmtree(daemon.home / "run")
    assert daemon.ok("hub", "stop") == "The hub has stopped."
    wait_for(lambda: not running(pid))


@pytest.mark.slow
def test_without_its_home_it_stops_with_its_agents_and_leaves_the_next_hub_alone(daemon):
    daemon.add_agent("slow", "echo $$ > new; mv new pid; sleep 600")
    daemon.ok("spawn", "x")
    wait_for((daemon.folder / "pid").exists)
    old = psutil.Process(daemon.pid)
    old.suspend()  # so that the next hub is up before this one notices
    try:
        shutil.rmtree(daemon.home)
        new = daemon.data("hub", "start")["pid"]
    finally:
        old.resume()
    wait_for(lambda: not running(old.pid))
    assert not running(int((daemon.folder / "pid").read_text()))
    assert daemon.pid == new
    assert "made again" not in daemon.ok("hub", "logs")


@pytest.mark.slow
def test_a_frozen_hub_is_named_and_stopped(daemon):
    daemon.add_agent("slow", "echo $$ > new; mv new pid; sleep 600")
    task = daemon.ok("spawn", "x")
    wait_for((daemon.folder / "pid").exists)
    hub = psutil.Process(daemon.pid)
    hub.suspend()
    try:
        calls = [["hub", "status"], ["doctor"], ["hub", "logs"], ["send", task, "refused"]]
        with ThreadPoolExecutor() as pool:
            replies = list(pool.map(lambda argv: daemon.zero(*argv), calls))
        assert all(f"(pid {hub.pid}) is frozen" in reply.stderr for reply in replies)
        assert [reply.code for reply in replies] == [1, 1, 0, 1]
        assert "started" in replies[2].stdout
        assert "frozen" in daemon.fails("hub", "stop", task=task)
        assert "has now stopped" in daemon.ok("hub", "stop")
    finally:
        if running(hub.pid):
            hub.send_signal(signal.SIGCONT)
    wait_for(lambda: not running(hub.pid))
    assert not running(int((daemon.folder / "pid").read_text()))
    assert "refused" not in daemon.ok("why", task)


@pytest.mark.slow
def test_a_hub_that_hangs_is_killed_by_stop(daemon, monkeypatch):
    (daemon.home / "plugins").mkdir()
    (daemon.home / "plugins/hog.py").write_text(HOG.format(folder=daemon.folder))
    hub = psutil.Process(daemon.data("hub", "start")["pid"])
    monkeypatch.setattr(connection, "_SILENT_SECONDS", 1)
    monkeypatch.setattr(hub_process, "_STOP_SECONDS", 0.2)
    (daemon.folder / "go").touch()
    wait_for((daemon.folder / "hung").exists)
    assert "was killed" in daemon.ok("hub", "stop")
    wait_for(lambda: not running(hub.pid))


@pytest.mark.slow
def test_with_its_store_emptied_it_stops_taking_work(daemon):
    pid = daemon.data("hub", "start")["pid"]
    (daemon.home / "data/hub.db").write_bytes(b"")
    wait_for(lambda: not running(pid))
    assert "is damaged" in daemon.fails("tasks")
