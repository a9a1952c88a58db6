"""The real `zero` in a real terminal."""

import base64
import os
import re
import shlex
import signal
import subprocess
import tempfile

import pytest

from tests.support.computers import pair
from tests.support.tools import program
from zero_hub.testing import wait_for
from zero_hub.testing.daemon import running
from zero_hub.testing.scratch import ZERO

pytestmark = pytest.mark.slow


class Tmux:
    def __init__(self, scratch, folder):
        self._argv = [program("tmux"), "-u", "-f", "/dev/null", "-S", f"{folder}/socket"]
        self._scratch = scratch
        self._raw = scratch.root / "raw"
        self._pid = scratch.root / "pid"

    def __call__(self, *argv):
        how = {"env": self._scratch.env, "cwd": self._scratch.folder, "capture_output": True}
        return subprocess.run([*self._argv, *argv], text=True, check=False, **how).stdout

    def start(self, *argv, before="true"):
        zero = f"echo $$ >{self._pid}; exec {shlex.join([ZERO, *argv])}"
        script = f'read go; {before}; sh -c {shlex.quote(zero)}; echo "exit $?"; read end'
        self("new-session", "-d", "-x", "80", "-y", "24", "/bin/sh", "-c", script)
        self("pipe-pane", f"cat >{self._raw}", ";", "send-keys", "Enter")

    def see(self, words):
        try:
            wait_for(lambda: words in self("capture-pane", "-p"), 60)
        except AssertionError:
            pytest.fail(f"no {words!r} in:\n{self('capture-pane', '-p')}")

    def say_yes(self):
        """Once the card's keys have lit up. Then go back to the task."""
        wait_for(lambda: re.search(r"\[1m[^ ]*\[y\]", self("capture-pane", "-pe")))
        self("send-keys", "y", "F3")

    def wrote(self, escapes):
        return wait_for(lambda: escapes in (raw := self._raw.read_text(errors="replace")) and raw)

    @property
    def pid(self):
        return int(self._pid.read_text())


@pytest.fixture
def tmux(daemon):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # a socket's path has to be short
        tmux = Tmux(daemon, folder)
        yield tmux
        tmux("kill-server")


def test_a_first_day(daemon, tmux):
    daemon.add_agent("bot", 'read words; zero approve "Go on?" >/dev/null && echo "got $words"')
    tmux.start(before="export NO_COLOR=1")
    tmux.see("Welcome to Zero.")
    tmux("send-keys", "C-n", "Enter", "hello there", "C-a", "C-c", "Enter")
    tmux.wrote(f"\x1b]52;c;{base64.b64encode(b'hello there').decode()}\x07")
    wait_for(lambda: tmux("display", "-p", "#{pane_title}") == "⚠ bot — awaiting approval\n")
    tmux("send-keys", "F2")
    tmux.say_yes()
    tmux.see("got hello there")

    daemon.ok("hub", "stop")
    tmux.see("reconnecting")
    assert daemon.zero("hub", "status").code == 1
    tmux("send-keys", "C-r")
    wait_for(lambda: daemon.zero("hub", "status").code == 0)
    wait_for(lambda: "reconnecting" not in tmux("capture-pane", "-p"))

    os.kill(tmux.pid, signal.SIGTERM)
    tmux.see("exit 143")
    raw = tmux.wrote("\x1b]2;zero\x07\x1b]9;4;0;0\x07\x1b[23;2t")
    assert raw.index("\x1b[22;2t") < raw.index("\x1b]2;")
    colours = [
        c for c in re.findall(r"\x1b\[([\d;]*)m", raw) if re.search(r"\b(3|4|9|10)[0-8]\b", c)
    ]
    assert colours == []


def test_a_folder_that_is_gone_and_a_terminal_that_closes(daemon, tmux):
    tmux.start(before="mkdir gone; cd gone; rmdir ../gone")
    tmux.see("Welcome to Zero.")
    tmux("send-keys", "C-n")
    tmux.see("No task was started.")
    pid = tmux.pid
    tmux("kill-server")
    wait_for(lambda: not running(pid))


def test_the_demo_opens_the_window_on_the_morning_after(daemon, tmux):
    tmux.start("demo", "--window")
    for part in ("Needs you 1", "Keep a copy of the column's data?", "is ready to", "Merged 1"):
        tmux.see(part)
    tmux("send-keys", "F2")
    tmux.see("[1] Yes, in a new table")
    wait_for(lambda: re.search(r"\[1m[^ ]*\[1\]", tmux("capture-pane", "-pe")))
    tmux("send-keys", "1")
    tmux.see("Ready to merge 2")
    tmux.say_yes()
    tmux.see("Done 2")
    tmux("send-keys", "C-n", "Anything else", "Enter")
    tmux.see("I am only a script")
    tmux("send-keys", "C-q")
    tmux.see("exit 0")
    assert list((daemon.root / "tmp").iterdir()) == []
    assert "needs a terminal" in daemon.popen("demo", "--window").communicate()[1]


def test_with_no_terminal_it_prints_the_help(hub):
    out, _ = hub.popen().communicate()
    assert out == hub.zero("help").stdout


def test_the_window_imports_nothing_of_the_hub(hub):
    code = "import sys, zero_hub.window.app; print(*sys.modules)"
    python = [os.path.join(os.path.dirname(ZERO), "python"), "-c", code]
    loaded = subprocess.check_output(python, env=hub.env, text=True).split()
    assert not {"typer", "zero_hub.api", "zero_hub.tasks", "markdown_it"} & set(loaded)


def test_the_window_opens_on_another_computer(daemon, hub, tmux):
    pair(daemon, hub)
    hub.ok("ask", "Asked on the desk?", "--async")
    tmux.start("--computer", "desk")
    tmux.see("Asked on the desk?")
    tmux.see("● desk")
    tmux("send-keys", "C-o", "Enter")
    tmux.see("Welcome to Zero.")
    tmux.see("▪ desk 1")
