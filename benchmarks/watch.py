"""A watched log: how soon a line is noticed, and a burst's speed, memory and cost to others."""

import random
import statistics
import time
from pathlib import Path

from benchmarks.harness import memory_mib, percentile, report, scratch_hub
from zero_hub.testing import Daemon

LINE = "2031-05-04T09:00:{:02}.{:06}Z {} worker-{} handled GET /api/items/{} in {} ms, 200 OK\n"


def run() -> None:
    with scratch_hub() as hub:
        hub.add_agent("idle", "cat >/dev/null")
        task = hub.ok("spawn", "Wait")
        hub.ok("wait", task)
        delays = [_notice(hub, task, round) for round in range(8)]
        report(
            "a matching line is noticed, worst of 8",
            f"{max(delays):.2f} s",
            "1 s",
            max(delays) <= 1,
        )
        _burst(hub, task, "a rare text", "ERROR", 1000, target=True)
        _burst(hub, task, "a text on every line", "INFO", 1000, target=True)
        _burst(hub, task, "a pattern", r"/ in \d{4,} ms/", 50, target=False)


def _ended(hub: Daemon) -> bool:
    return not hub.data("watch", "list")["watches"]


def _notice(hub: Daemon, task: str, round: int) -> float:
    log = hub.folder / f"small{round}.log"
    log.touch()
    hub.ok("watch", "--session", task, "--file", log, "--until", "READY")
    time.sleep(0.02 + round * 0.06)  # to fall at different places between two reads
    log.write_text("READY\n")
    start = time.perf_counter()
    while not _ended(hub):
        time.sleep(0.01)
    return time.perf_counter() - start


def _burst(hub: Daemon, task: str, what: str, alert: str, megabytes: int, *, target: bool) -> None:
    log, staged = hub.folder / "burst.log", hub.folder / "staged"
    _write(staged, megabytes)
    hub.ok("watch", "--session", task, "--file", log, "--alert", alert, "--until", "THE END")
    pid = hub.pid
    quiet = [_call(hub)[0] for _ in range(30)]
    before = peak = memory_mib(pid)
    staged.rename(log)
    start, busy, ended = time.perf_counter(), [], False
    while not ended:
        seconds, ended = _call(hub)
        busy.append(seconds)
        peak = max(peak, memory_mib(pid))
    speed = megabytes / (time.perf_counter() - start)
    report(
        f"{megabytes} MB burst, looking for {what}",
        f"{speed:.0f} MB/s",
        *(("200 MB/s", speed >= 200) if target else ()),
    )
    report("  the hub's memory grows by", f"{peak - before:.1f} MiB")
    report(
        "  a call to the hub meanwhile, median and 95th percentile",
        f"{statistics.median(busy) * 1000:.1f} and {percentile(busy, 0.95) * 1000:.1f} ms, "
        f"against {statistics.median(quiet) * 1000:.1f} ms",
    )
    log.unlink()
    hub.ok("wait", task)


def _call(hub: Daemon) -> tuple[float, bool]:
    time.sleep(0.02)
    start = time.perf_counter()
    ended = _ended(hub)
    return time.perf_counter() - start, ended


def _write(path: Path, megabytes: int) -> None:
    pick = random.Random(0).randrange
    lines = (
        LINE.format(pick(60), pick(10**6), "INFO", pick(9), pick(10**5), pick(900))
        for _ in range(13_000)
    )
    megabyte = "".join(lines).encode()[: 10**6 - 1] + b"\n"
    with path.open("wb") as file:
        for _ in range(megabytes):
            file.write(megabyte)
        file.write(b"ERROR at last\nTHE END\n")
