"""The real window on a pseudo-terminal, with 500 tasks and a 10,000-message conversation."""

import fcntl
import itertools
import json
import os
import select
import sqlite3
import statistics
import struct
import subprocess
import sys
import termios
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager

import psutil

from benchmarks.harness import memory_mib, percentile, report, scratch_hub
from zero_hub.relay.home import Home
from zero_hub.testing import Daemon
from zero_hub.testing.scratch import ZERO

_TASKS, _MESSAGES, _ROUNDS, _REST_SECONDS = 500, 10_000, 15, 15
_EMPTY = """
from textual.app import App
from textual.widgets import Static

class Empty(App):
    def compose(self):
        yield Static("Settings")

Empty().run()
"""
ANSWER = """\
I changed the **retry** loop, and `test_retry` passes now:

- the key is stored with the order
- the delay has jitter

```python
gateway.charge(order.total, idempotency_key=order.payment_key)
```
"""


class Screen:
    def __init__(self, pty: int, pid: int) -> None:
        self.pty = pty
        self.pid = pid

    def press(self, keys: str) -> None:
        os.write(self.pty, keys.encode())

    def wait_for(self, words: str) -> None:
        seen = b""
        while words.encode() not in seen:
            if not select.select([self.pty], [], [], 30)[0]:
                raise TimeoutError(f"{words!r} never appeared")
            seen = seen[-200:] + os.read(self.pty, 1 << 16)

    def rest(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while select.select([self.pty], [], [], max(end - time.monotonic(), 0))[0]:
            os.read(self.pty, 1 << 16)

    def time(self, action: Callable[[], object], words: str) -> float:
        self.rest(0.15)
        start = time.perf_counter()
        action()
        self.wait_for(words)
        return time.perf_counter() - start


@contextmanager
def on_a_terminal(argv: Sequence[str], env: Mapping[str, str]) -> Iterator[Screen]:
    ours, theirs = os.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 42, 140, 0, 0))
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen(argv, env=env, cwd="/", start_new_session=True, **streams) as process:
        try:
            yield Screen(ours, process.pid)
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


def _fill(hub: Daemon) -> None:
    """The two newest tasks have long conversations, whose last words tell them apart."""
    hub.add_agent("bot", "cat")
    tasks = [hub.ok("spawn", "--label", f"Task number {n}") for n in range(_TASKS)]
    hub.stop()
    call = json.dumps({"id": "1", "name": "Bash", "input": "pytest -q", "output": "ok\n" * 200})
    turn = [("person", "Please fix it.", None), ("tool", "Bash", call), ("said", ANSWER, None)]
    with closing(sqlite3.connect(Home(str(hub.home)).store)) as store, store:
        for task, last in zip(tasks[-2:], ("Omega", "Alpha"), strict=True):
            rows = [*itertools.islice(itertools.cycle(turn), _MESSAGES - 1), ("said", last, None)]
            store.executemany(
                "INSERT INTO transcript (task, at, kind, text, data) VALUES (?, ?, ?, ?, ?)",
                [(task, time.time(), *row) for row in rows],
            )
    hub.ok("hub", "start")


def _first_paint(env: Mapping[str, str]) -> None:
    times: dict[str, list[float]] = {"empty": [], "window": [], "tasks": []}
    for _ in range(7):
        for name, argv in [("empty", [sys.executable, "-c", _EMPTY]), ("window", [ZERO])]:
            start = time.perf_counter()
            with on_a_terminal(argv, env) as screen:
                screen.wait_for("Settings")
                times[name].append(time.perf_counter() - start)
        start = time.perf_counter()
        with on_a_terminal([ZERO], env) as screen:
            screen.wait_for(f"Task number {_TASKS - 1}")
            times["tasks"].append(time.perf_counter() - start)
    empty, window, filled = map(statistics.median, times.values())
    figure = f"{window / empty:.2f} × ({window * 1000:.0f} ms against {empty * 1000:.0f})"
    report(
        "First paint, against an empty Textual application", figure, "1.5 ×", window <= 1.5 * empty
    )
    report("The same, until the tasks are listed", f"{filled / empty:.2f} ×")


def _latency(what: str, times: list[float]) -> None:
    usual, slow = statistics.median(times), percentile(times, 0.9)
    report(what, f"{usual * 1000:.0f} ms; 90th percentile {slow * 1000:.0f}", "100 ms", slow <= 0.1)


def run() -> None:
    with scratch_hub() as hub:
        hub.configure(desktop={"enabled": False})
        _fill(hub)
        env = hub.env | {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
        _first_paint(env)
        with on_a_terminal([ZERO], env) as screen:
            screen.wait_for(f"Task number {_TASKS - 1}")
            screen.rest(1)
            oldest = hub.data("tasks")["tasks"][0]["id"]
            asks = []
            for number in range(_ROUNDS):
                words = f"Question{number}"
                asks.append(
                    screen.time(lambda w=words: hub.ok("ask", w, "--async", task=oldest), words)
                )
                hub.ok("withdraw", hub.next_ask()["id"])
            _latency("A new ask, from the call to the screen", asks)

            hub.ok("archive", oldest)  # its asks have put it in a group above the others
            screen.rest(1)
            screen.time(lambda: screen.press("]"), "Alpha")
            moves = itertools.islice(itertools.cycle([("j", "Omega"), ("k", "Alpha")]), 2 * _ROUNDS)
            switches = [screen.time(lambda k=key: screen.press(k), words) for key, words in moves]
            _latency("A switch of task, from the key to its last message", switches)

            screen.press("\r")
            screen.rest(1)
            window = psutil.Process(screen.pid)
            before = sum(window.cpu_times()[:2])
            screen.rest(_REST_SECONDS)
            share = (sum(window.cpu_times()[:2]) - before) / _REST_SECONDS
            report("At rest", f"{share:.2%} of a core", "under 1%", share < 0.01)
            report("Its memory", f"{memory_mib(screen.pid):.0f} MiB")
