import socket
import subprocess
import sys
from subprocess import PIPE

import psutil
import pytest

from tests.support import tools
from zero_hub.testing import wait_for

SERVER = """
import socket, time
server = socket.create_server(("127.0.0.1", 0))
print(server.getsockname()[1], flush=True)
client = server.accept()[0]
client.send(b"!")
time.sleep(600)
"""


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def agent_runs(hub, script):
    """Start a task whose agent runs a shell script, and leaves a `sleep` behind. Gives both."""
    whole = f"{script}\nsetsid sleep 600 >/dev/null 2>&1 </dev/null & echo $! > sleeper"
    hub.configure(providers={"shell": {"type": "exec", "command": ["/bin/sh", "-c", whole]}})
    task = hub.spawn("Go", "--provider", "shell")
    return task, int((hub.folder / "sleeper").read_text())


def test_a_tmux_server_that_an_agent_started_is_left_running_and_listed(hub):
    program = tools.program("tmux")

    def tmux(*argv):
        command = [program, "-S", "socket", *argv]
        return subprocess.run(command, cwd=hub.folder, env=hub.env, stdout=PIPE, text=True)

    try:
        task, sleeper = agent_runs(hub, f"{program} -S socket new -d -s agent 'sleep 600'")
        mine = "nohup setsid sleep 600 >/dev/null 2>&1 & echo $! > new; mv new job; exec sleep 600"
        pane = int(tmux("new", "-dP", "-F", "#{pane_pid}", "-s", "mine", f"({mine})").stdout)
        server = int(tmux("display", "-p", "#{pid}").stdout)
        wait_for((hub.folder / "job").exists)
        job = psutil.Process(int((hub.folder / "job").read_text()))
        hub.advance(601)
        wait_for(lambda: not alive(sleeper))
        left = wait_for(lambda: hub.data("show", task)["leftRunning"])
        assert server in [each["pid"] for each in left]
        assert "tmux" in hub.ok("show", task)
        hub.ok("archive", task)
        hub.restart()
        assert (alive(pane), alive(job.pid)) == (True, True)
        job.kill()
    finally:
        tmux("kill-server")
    wait_for(lambda: not hub.data("show", task)["leftRunning"])


@pytest.mark.parametrize("connected", [True, False])
def test_a_server_is_left_only_while_something_else_is_connected(hub, connected):
    (hub.folder / "server.py").write_text(SERVER)
    start = f"setsid {sys.executable} server.py >port 2>&1 </dev/null & echo $! > pid"
    task, sleeper = agent_runs(hub, start)
    port = int(wait_for((hub.folder / "port").read_text))
    server = psutil.Process(int((hub.folder / "pid").read_text()))
    with socket.socket() as browser:
        if connected:
            browser.connect(("127.0.0.1", port))
            browser.recv(1)
        hub.ok("archive", task)
        assert (alive(server.pid), alive(sleeper)) == (connected, False)
    assert (f"(pid {server.pid})" in hub.zero("delete", task, "--confirm").stderr) == connected
    if connected:
        server.kill()


@pytest.mark.parametrize("answer", [SystemError("sysctl"), None, {}])
def test_a_process_whose_variables_cannot_be_read_changes_nothing(hub, monkeypatch, answer):
    task, sleeper = agent_runs(hub, "")
    real = psutil.Process.environ

    def environ(process):
        if process.pid == sleeper:
            return real(process)
        if isinstance(answer, Exception):
            raise answer
        return answer

    monkeypatch.setattr(psutil.Process, "environ", environ)
    assert task in hub.popen("tasks").communicate()[0]
    hub.restart()
    assert not alive(sleeper)
