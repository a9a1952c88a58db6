"""A `zero` command beside `python -c pass`, installed with pip, on a new home and a large one."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.harness import percentile, report, side_by_side
from benchmarks.homes import large_home
from zero_hub.testing import Daemon, wait_for

ROUNDS = 15
TARGET = 2.5


def run() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        scripts = _install(Path(scratch))
        for name, make in [("new home", Daemon), ("1,000 tasks, a million events", large_home)]:
            hub = make(Path(scratch, name))
            try:
                hub.add_agent("quiet", "true")
                _commands(name, hub, scripts)
                _answers(name, hub)
            finally:
                hub.stop()


def _install(scratch: Path) -> Path:
    """The pip that comes with Python writes the launcher. The relay needs no other package."""
    uv = Path(sys.executable).with_name("uv")
    subprocess.run([uv, "build", "-q", "--wheel", "--out-dir", scratch], check=True)
    subprocess.run([sys.executable, "-m", "venv", scratch / "venv"], check=True)
    pip = [scratch / "venv/bin/pip", "install", "-q", "--no-deps", "--no-index"]
    subprocess.run([*pip, *scratch.glob("*.whl")], check=True, capture_output=True)
    return scratch / "venv/bin"


def _commands(name: str, hub: Daemon, scripts: Path) -> None:
    task = hub.ok("spawn", "x")
    worker = hub.ok("spawn", "x", task=task)
    hub.ok("wait", worker)
    hub.ok("wait", task)
    hub.ok("interrupt", task)  # so that no turn competes with what is being timed
    ask = hub.ok("ask", "Which?", "--async")
    answerable = [hub.ok("ask", "Which?", "--async") for _ in range(ROUNDS + 1)]
    mine = ["--session", task]
    calls: list[list[str] | Callable[[], list[str]]] = [
        ["hub", "status"],
        ["tasks"],
        ["board"],
        ["result", worker],
        ["wait", worker],
        ["notify", task, "news"],
        ["why", task],
        ["following"],
        ["list"],
        ["status", ask],
        ["ask", "Which?", "--option", "A", "--async"],
        ["approve", "Ship?", "--async"],
        ["run", "ls", "--why", "x", "--async"],
        lambda: ["answer", answerable.pop(), "A"],
        lambda: ["note", str(time.time()), *mine],
        lambda: ["done", str(time.time()), "--session", worker],
        lambda: ["issue", "T-1", "working", str(time.time()), *mine],
        lambda: ["attr", "A", str(time.time()), *mine],
        lambda: ["label", str(time.time()), *mine],
        ["table", "T", "--column", "A", "--row", "1", *mine],
        ["workers", *mine],
        ["pause", worker],
        ["unpause", worker],
        ["workspaces"],
        ["loops"],
        ["later", "save", "x", "--asked"],
        ["later", "list"],
        ["pad", "list"],
        ["send", worker, "x"],
        ["spawn", "x"],
        ["help"],
    ]

    def start(*argv: object) -> None:
        subprocess.run(
            list(map(str, argv)), env=hub.env, cwd=hub.folder, capture_output=True, check=True
        )

    ratios = {}
    for call in calls:
        words = call if callable(call) else call.copy
        first = words()
        start(scripts / "zero", *first)
        times = side_by_side(
            {
                "python": lambda: start(scripts / "python", "-c", "pass"),
                "zero": lambda words=words: start(scripts / "zero", *words()),
            },
            ROUNDS,
        )
        ratios[" ".join(first[: 2 if first[0] in ("hub", "later", "pad") else 1])] = (
            times["zero"] / times["python"]
        )
    worst = max(ratios, key=ratios.__getitem__)
    report(f"{name}: python -c pass", f"{times['python'] * 1000:.1f} ms")
    print("  " + ", ".join(f"{command} {ratio:.2f}" for command, ratio in ratios.items()))
    median = percentile(list(ratios.values()), 0.5)
    report(
        f"{name}: {len(ratios)} commands",
        f"median {median:.2f} ×, worst {ratios[worst]:.2f} × ({worst})",
        f"{TARGET} ×",
        ratios[worst] <= TARGET,
    )


def _answers(name: str, hub: Daemon) -> None:
    """From sending `answer` to the hub until the blocked `zero ask` process has printed it."""
    delays = []
    for _ in range(40):
        with hub.popen("ask", "Ready?") as asking:
            assert asking.stdout
            assert asking.stderr
            ask = wait_for(asking.stderr.readline).split()[-1]
            start = time.perf_counter()
            hub.ok("answer", ask, "yes")
            asking.stdout.readline()
            delays.append(time.perf_counter() - start)
    slow = percentile(delays, 0.95) * 1000
    figure = f"median {percentile(delays, 0.5) * 1000:.1f} ms, 95th percentile {slow:.1f} ms"
    report(f"{name}: an answer reaches a blocked ask", figure, "20 ms", slow <= 20)
