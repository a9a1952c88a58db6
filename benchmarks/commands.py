"""Each command through the CLI (installed with pip), MCP and WSS, on a new home and a large one."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.calls import Values, calls
from benchmarks.harness import percentile, report, scratch_hub
from benchmarks.homes import large_home
from tests.support.computers import pair
from tests.support.mcp import Wire
from zero_hub.testing import Daemon, wait_for
from zero_hub.testing.scratch import ZERO

ROUNDS = 21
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
    described = {each["name"]: each for each in hub.data("commands")["commands"]}
    hub.configure(remote={"roots": [str(hub.folder)]})
    local, remote, tool = {}, {}, {}
    with scratch_hub() as laptop, Wire(hub, hub.ok("spawn")) as mcp:
        pair(laptop, hub)
        tools = {each["name"] for each in mcp.request("tools/list")["result"]["tools"]}
        for command, values in calls(hub).items():

            def argv(command: str = command, values: Callable[[], Values] = values) -> list[str]:
                return _argv(described[command], values())

            _timed(hub, scripts / "zero", *argv())
            rounds = [
                (
                    _timed(hub, scripts / "python", "-c", "pass"),
                    _timed(hub, scripts / "zero", *argv()),
                )
                for _ in range(ROUNDS)
            ]
            python, ours = map(statistics.median, zip(*rounds, strict=True))
            local[command] = ours / python
            far = ["--computer", "desk"]
            if laptop.zero(*argv(), *far).code == 0:
                rounds = [
                    (_timed(hub, ZERO, *argv()), _timed(laptop, ZERO, *argv(), *far))
                    for _ in range(3)
                ]
                remote[command] = statistics.median(there / here for here, there in rounds)
            if (called := f"zero_{command.replace(' ', '_')}") in tools:
                given = {key: value for key, value in values().items() if key != "session"}
                start = time.perf_counter()
                if not mcp.call(called, **given)[0]:
                    tool[command] = (time.perf_counter() - start) / python
    report(f"{name}: python -c pass", f"{python * 1000:.1f} ms")
    _summary(f"{name}: CLI, beside that", local, TARGET)
    _summary(f"{name}: MCP tool call, beside that", tool, TARGET)
    _summary(f"{name}: WSS, beside the CLI", remote, 5)


def _argv(described: Values, values: Values) -> list[str]:
    words = described["name"].split()
    positional = [argument["name"] for argument in described["arguments"]]
    for key, value in values.items():
        for each in value if isinstance(value, list) else [value]:
            words += (
                [each] if key in positional else [f"--{key}", *([] if each is True else [each])]
            )
    return words


def _timed(hub: Daemon, *argv: str | Path) -> float:
    start = time.perf_counter()
    ran = subprocess.run(argv, env=hub.env, cwd=hub.folder, capture_output=True, check=False)
    took = time.perf_counter() - start
    assert ran.returncode == 0, ran
    return took


def _summary(what: str, ratios: dict[str, float], target: float) -> None:
    worst = sorted(ratios, key=ratios.__getitem__, reverse=True)[:4]
    slowest = ", ".join(f"{command} {ratios[command]:.2f}" for command in worst)
    figure = f"{len(ratios)} commands, median {statistics.median(ratios.values()):.2f} ×; {slowest}"
    report(what, figure, f"{target:g} ×", ratios[worst[0]] <= target)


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
