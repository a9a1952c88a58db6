"""Reading the end of a conversation of 100,000 messages, and exporting all of it."""

import json
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing

from benchmarks.harness import memory_mib, report, scratch_hub, side_by_side
from zero_hub.relay.home import Home
from zero_hub.testing import Daemon

_SIZES = (10_000, 100_000)
_SAID = "The parser now keeps the line of each token, so errors can name it. " * 6
_CALL = json.dumps({"id": "1", "name": "Bash", "input": "make test", "output": "ok\n" * 200})


def run() -> None:
    with scratch_hub() as hub:
        hub.add_agent("bot", "cat")
        tasks = {size: hub.ok("spawn") for size in _SIZES}
        hub.ok("hub", "stop")
        _fill(hub, tasks)
        hub.ok("hub", "start")

        def read() -> None:
            printed, _ = hub.popen("read", tasks[_SIZES[-1]], "--limit", 20).communicate()
            assert printed.count("\n## ") == 19

        def python() -> None:
            subprocess.run([sys.executable, "-c", "pass"], env=hub.env, capture_output=True)

        times = side_by_side({"read": read, "python": python}, 60)
        ratio = times["read"] / times["python"]
        figure = f"{times['read'] * 1000:.1f} ms, {ratio:.2f} × Python's start"
        report("The last 20 of 100,000 messages", figure, "2.5 × or less", ratio <= 2.5)

        for form in ((), ("--json",)):
            for size, task in tasks.items():
                printed, seconds, grown = _export(hub, task, form)
                figure = f"{printed:.0f} MiB in {seconds:.1f} s; the hub grew {grown:.1f} MiB"
                what = " ".join([f"Exporting {size:,} messages", *form])
                report(what, figure, "under 5 MiB at any length", grown < 5)


def _fill(hub: Daemon, tasks: dict[int, str]) -> None:
    kinds = [("person", "Go on.", None), ("tool", "Bash", _CALL), ("said", _SAID, None)]
    with closing(sqlite3.connect(Home(str(hub.home)).store)) as store, store:
        store.executemany(
            "INSERT INTO transcript (task, at, kind, text, data) VALUES (?, 0, ?, ?, ?)",
            ((task, *kinds[n % 3]) for size, task in tasks.items() for n in range(size)),
        )


def _export(hub: Daemon, task: str, form: tuple[str, ...]) -> tuple[float, float, float]:
    """MiB printed, seconds, and how far the hub's memory rose at its highest."""
    pid, done = hub.pid, threading.Event()
    seen = [memory_mib(pid)]

    def sample() -> None:
        while not done.wait(0.005):
            seen.append(memory_mib(pid))

    sampler = threading.Thread(target=sample)
    sampler.start()
    start = time.perf_counter()
    with hub.popen("transcript", task, *form) as exporting:
        assert exporting.stdout
        printed = sum(map(len, iter(lambda: exporting.stdout.read(1 << 16), "")))
    seconds = time.perf_counter() - start
    done.set()
    sampler.join()
    assert exporting.returncode == 0
    return printed / (1 << 20), seconds, max(seen) - seen[0]
