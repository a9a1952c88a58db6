"""The commands of the morning after, on a large home."""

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

ROUNDS = 25


def run():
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
