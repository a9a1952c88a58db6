import os
import plistlib
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import zero_hub
from tests.support.feed import Feed
from tests.support.tools import program
from zero_hub.commands.hub.service_units import unit_for
from zero_hub.relay.home import Home
from zero_hub.testing import Hub, wait_for

pytestmark = pytest.mark.slow


@pytest.mark.skipif(sys.platform != "linux", reason="systemd is Linux's")
def test_install_writes_a_unit_that_systemd_accepts(tmp_path):
    calls = tmp_path / "calls"
    (tmp_path / "systemctl").write_text(f'#!/bin/sh\necho "$@" >> {calls}\n')
    (tmp_path / "systemctl").chmod(0o755)
    hub = Hub(tmp_path / '100% "odd" home', env={"PATH": str(tmp_path)})
    hub.start()
    try:
        unit = hub.data("hub", "install")["path"]
        verify = [program("systemd-analyze"), "verify", unit]
        verified = subprocess.run(verify, env={}, capture_output=True, text=True, check=False)
        assert (verified.returncode, "zero-hub" in verified.stderr) == (0, False), verified.stderr
        hub.ok("hub", "uninstall")
        assert [line.split()[1] for line in calls.read_text().splitlines()] == [
            "daemon-reload",
            "enable",
            "disable",
        ]
        (tmp_path / "systemctl").unlink()
        assert "zero hub start" in hub.fails("hub", "install")
        assert not os.path.exists(unit)
    finally:
        hub.stop()


def test_the_launchd_agent():
    unit = unit_for(Home("/Users/a/.zero"), {"HOME": "/Users/a"}, "darwin")
    assert str(unit.path) == "/Users/a/Library/LaunchAgents/zero-hub.plist"
    assert plistlib.loads(unit.content)["ProgramArguments"][-1] == "--service"


def test_a_service_takes_over_from_a_hub_that_crashes(daemon):
    daemon.ok("hub", "start")
    argv = [sys.executable, "-m", "zero_hub.daemon", "--service"]
    with subprocess.Popen(argv, env=daemon.env) as service:
        daemon.kill()
        wait_for(lambda: daemon.zero("hub", "status").code == 0)
        assert daemon.pid == service.pid
        daemon.ok("hub", "stop")
    assert service.returncode == 0


def test_a_newer_client_makes_the_hub_hand_over(daemon, monkeypatch):
    daemon.ok("hub", "start")
    monkeypatch.setattr("zero_hub.relay.connection.__version__", "999.0.0")
    daemon.ok("tasks")
    monkeypatch.undo()
    wait_for(lambda: daemon.ok("hub", "logs").count("started") == 2)
    assert "making way" in daemon.ok("hub", "logs")


def test_the_first_follow_suggests_installing(start_hub):
    hub = start_hub({"feed": Feed()})
    (hub.home / "data/install-suggested").unlink()
    with hub.popen("follow", "--print", "feed:a") as printing:
        assert printing.stderr.readline().startswith("Following")
        printing.terminate()
    said = [hub.zero("spawn", "x", "--follow", "feed:a").stderr for _ in range(2)]
    assert ["zero hub install" in each for each in said] == [True, False]


def test_a_hub_whose_files_were_replaced_hands_over_by_itself(daemon, tmp_path):
    copy = shutil.copytree(Path(zero_hub.__file__).parent, tmp_path / "site/zero_hub")
    daemon.ok("hub", "start", env={"PYTHONPATH": str(copy.parent)})
    (copy / "__init__.py").write_text('__version__ = "99.0.0"')
    daemon.ok("tasks")
    wait_for(lambda: '"version":"99.0.0"' in daemon.zero("hub", "status", "--json").stdout)
