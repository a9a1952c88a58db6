"""A trial night of ten tasks with scripted mishaps, and the board on a large home's terminal."""

import contextlib
import os
import statistics
import subprocess
import tempfile
import termios
import threading
import time
from pathlib import Path

from benchmarks.commands import timing
from benchmarks.commands.homes import OLDEST, large_home
from benchmarks.harness import report
from tests.support.mishaps import Forge, trial_night
from zero_hub.board.row_text import PRESSING
from zero_hub.testing import Hub

URGENT_STATES = ("needs-you", "over-to-you", "blocked", "failed")
ROUNDS = 25


def hidden_tasks():
    """Which tasks need their person is the script's knowledge, and is not taken from the board."""
    with tempfile.TemporaryDirectory() as root:
        forge = Forge()
        hub = Hub(Path(root), {"feed": forge})
        hub.start()
        try:
            tasks = trial_night(hub, forge)
            rows = [hub.row(task) for name, task in tasks.items() if name != "typo"]
        finally:
            hub.stop()
    hidden = sum(row["group"] not in PRESSING for row in rows)
    by_state = sum(row["state"] not in URGENT_STATES for row in rows)
    figure = f"{hidden} of {len(rows)} (by `state` alone: {by_state})"
    report("Tasks that need their person and are not shown first", figure, "0", not hidden)


def commands():
    with tempfile.TemporaryDirectory() as root:
        scripts, hub = timing.install(Path(root)), large_home(Path(root, "large"))
        ours, theirs = os.openpty()
        termios.tcsetwinsize(theirs, (50, 120))
        threading.Thread(target=_drain, args=[ours], daemon=True).start()

        def seconds(argv, output):
            start = time.perf_counter()
            subprocess.run(argv, env=hub.env, stdout=output, stderr=output, check=True)
            return time.perf_counter() - start

        try:
            for where, output in [("on a terminal", theirs), ("piped", subprocess.PIPE)]:
                for words in (["tasks"], ["summary"], ["list"], ["read", OLDEST]):
                    ratios = []
                    for number in range(ROUNDS):
                        hub.ok("note", f"Step {number}", task=OLDEST)  # no call finds all unchanged
                        took = seconds([scripts / "zero", *words], output)
                        ratios.append(took / seconds([scripts / "python", "-c", "pass"], output))
                    ratio = statistics.median(ratios)
                    what = f"`zero {words[0]}` {where}, beside python -c pass"
                    report(what, f"{ratio:.2f} ×", "2.5 ×", ratio <= 2.5)
        finally:
            os.close(theirs)
            hub.stop()


def _drain(terminal):
    with open(terminal, "rb", 0) as screen, contextlib.suppress(OSError):
        while screen.read(1 << 16):
            pass


def run():
    hidden_tasks()
    commands()
