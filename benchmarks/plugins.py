"""Twenty plugins, a flood of events, and delivery with 50 busy tasks, through the public API."""

import shutil
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.harness import percentile, report, report_delays, scratch_hub, side_by_side
from zero_hub.testing import Daemon

FLOOD = 100_000
SMALL_PLUGIN = """
from zero_hub.api import Batch, Effect, Result, Source, command, hookimpl

class Mine(Source):
    def claim(self, target): return target if target.startswith("NAME:") else None
    async def poll(self, topic, cursor, ctx): return Batch()

@hookimpl
def zero_sources(): return [Mine()]

@hookimpl
def zero_commands(): return [command("NAME", Effect.READ)(lambda: Result({}))]
"""


def run() -> None:
    _twenty()
    _flood()
    _delivery()


def _tasks(hub: Daemon) -> None:
    hub.popen("tasks").communicate()


def _twenty() -> None:
    with scratch_hub() as plain, scratch_hub() as loaded:
        (loaded.home / "plugins").mkdir()
        for name in (f"extra{n}" for n in range(20)):
            (loaded.home / f"plugins/{name}.py").write_text(SMALL_PLUGIN.replace("NAME", name))
        plain.ok("tasks")
        loaded.ok("extra19")
        times = side_by_side({"plain": lambda: _tasks(plain), "more": lambda: _tasks(loaded)}, 100)
    ratio = times["more"] / times["plain"]
    report("A command with 20 more plugins, beside none", f"{ratio:.2f} ×", "1 ×", ratio < 1.05)


@contextmanager
def _loaded() -> Iterator[Daemon]:
    with scratch_hub() as hub:
        (hub.home / "plugins").mkdir()
        shutil.copy(Path(__file__).with_name("_load.py"), hub.home / "plugins/load.py")
        hub.configure(default_provider="timed", tasks={"max_running": 60})
        yield hub


def _flood() -> None:
    with _loaded() as hub:
        task = hub.ok("spawn", "x")
        hub.ok("wait", task)
        quiet = side_by_side({"zero": lambda: _tasks(hub)}, 50)["zero"]
        hub.configure(wake={"settle_seconds": 2})
        start, during = time.perf_counter(), []
        hub.ok("follow", f"flood:{FLOOD}", task=task)
        while hub.data("following")["follows"]:
            during.append(side_by_side({"zero": lambda: _tasks(hub)}, 1)["zero"])
        rate = FLOOD / (time.perf_counter() - start)
    report(f"Routing {FLOOD:,} events", f"{rate:,.0f} a second", "5,000", rate >= 5000)
    slow = percentile(during, 0.95) / quiet
    figure = f"median {statistics.median(during) / quiet:.1f} ×, 95th percentile {slow:.1f} ×"
    report("A command meanwhile, beside its quiet time", figure, "3 ×", slow <= 3)


def _delivery() -> None:
    with _loaded() as hub:
        for _ in range(50):
            hub.ok("spawn", "busy")
        task = hub.ok("spawn", "warm up")
        for _ in range(200):
            hub.ok("wait", task)
            hub.ok("send", task, time.time())
        delays = hub.data("delays")["seconds"]
    report_delays("A send to a warm agent's input, with 50 tasks busy", delays, 20)
