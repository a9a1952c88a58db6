"""A person at `zero attach`, and what an agent's own interface needs before it will start."""

import contextlib
import json
import os
import subprocess
import threading
from pathlib import Path

from tests.support import tools
from zero_hub.testing import wait_for
from zero_hub.testing.scratch import ZERO


def welcome_claude(hub, trusted=True):
    """Answer the questions of Claude Code's first run."""
    (hub.folder / ".git").mkdir(exist_ok=True)  # it saves rules at the nearest one
    answers = {
        "hasCompletedOnboarding": True,
        "theme": "dark",
        "customApiKeyResponses": {"approved": ["dummy-key"], "rejected": []},
        "projects": {str(hub.folder): {"hasTrustDialogAccepted": trusted}},
    }
    Path(hub.env["HOME"], ".claude.json").write_text(json.dumps(answers))


def screen(hub, task):
    shown = subprocess.run(
        [tools.program("tmux"), "-uN", "-S", "terminal.sock", "capture-pane", "-pJ"],
        cwd=hub.home / "data/tasks" / task,
        env=hub.env,
        capture_output=True,
        text=True,
    )
    return shown.stdout


def shows(hub, task, text):
    try:
        wait_for(lambda: text in screen(hub, task), 60)
    except AssertionError:
        raise AssertionError(f"{text!r} is not on the screen:\n{screen(hub, task)}") from None


def accept(hub, task, keys, dialog="", until=None):
    """Press Enter until it has its effect: a new dialog ignores keys for a moment."""
    shows(hub, task, dialog)
    for _ in range(30):
        keys("\r")
        with contextlib.suppress(AssertionError):
            return wait_for(until or (lambda: dialog not in screen(hub, task)), 1)
    raise AssertionError(screen(hub, task))


@contextlib.contextmanager
def attached(hub, task, showing="Ctrl-] detaches"):
    """Gives a function that types. Leaving the block presses Ctrl-]."""
    import termios

    ours, theirs = os.openpty()
    termios.tcsetwinsize(ours, (40, 120))
    process = subprocess.Popen(
        [ZERO, "attach", task],
        env={**hub.env, "TERM": "xterm-256color"},
        **dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
        start_new_session=True,
    )
    os.close(theirs)
    seen = bytearray()

    def drain():
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 1 << 16):
                seen.extend(chunk)

    reader = threading.Thread(target=drain, daemon=True)
    reader.start()
    try:
        wait_for(lambda: showing.encode() in seen or process.poll() is not None, 90)
        assert process.poll() is None, seen
        yield lambda keys: os.write(ours, keys.encode())
        os.write(ours, b"\x1d")
        assert process.wait(30) == 0
    finally:
        process.kill()
        process.wait()
        reader.join(1)
        os.close(ours)
