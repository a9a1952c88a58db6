"""What the benchmarks share."""

import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import psutil

from zero_hub.testing import Daemon


@contextmanager
def scratch_hub(env: Mapping[str, str] | None = None) -> Iterator[Daemon]:
    """A scratch home, whose hub starts with the first call and is stopped at the end."""
    with tempfile.TemporaryDirectory() as root:
        daemon = Daemon(Path(root), env)
        try:
            yield daemon
        finally:
            daemon.stop()


def side_by_side(work: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """Median seconds for each. They take turns, so that the machine's noise falls on all alike."""
    times: dict[str, list[float]] = {name: [] for name in work}
    for _ in range(rounds):
        for name, action in work.items():
            start = time.perf_counter()
            action()
            times[name].append(time.perf_counter() - start)
    return {name: statistics.median(each) for name, each in times.items()}


def percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[min(int(len(values) * share), len(values) - 1)]


def memory_mib(pid: int) -> float:
    return psutil.Process(pid).memory_info().rss / (1 << 20)


def report(what: str, figure: str, target: str = "", met: bool | None = None) -> None:
    verdict = "" if met is None else "  met" if met else "  MISSED"
    print(
        f"{what:<58} {figure}" + (f"  (target: {target})" if target else "") + verdict, flush=True
    )


def report_delays(what: str, seconds: Sequence[float], target_ms: float) -> None:
    """The target is for the 95th percentile."""
    usual, slow = (percentile(seconds, share) * 1000 for share in (0.5, 0.95))
    figure = f"median {usual:.1f} ms, 95th percentile {slow:.1f} ms"
    report(what, figure, f"{target_ms:g} ms", slow <= target_ms)
