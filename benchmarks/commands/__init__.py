"""Every command through the CLI (installed with pip), MCP and WSS, on a new home and a large one.

A round takes each command in turn, with its baseline straight after it. So a noisy moment spoils
one sample of many commands and not every sample of one. `ZERO_BENCH_ALL=1` prints every command.
Needs git, ffmpeg, nats-server and `make tools`.
"""

import os
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from benchmarks.commands import inside, outside, timing
from benchmarks.commands.call import Call, command_of
from benchmarks.commands.homes import OLDEST, large_home
from benchmarks.commands.stage import Stage
from benchmarks.commands.standins import StandIns
from benchmarks.harness import report, report_delays, scratch_hub
from tests.support.mcp import Wire
from zero_hub.testing import Daemon, wait_for

ROUNDS, SLOW_ROUNDS = 15, 3
WSS_EVERY = 3
"""WSS is slow, so it has only one round in so many."""
TARGET, WSS_TARGET = 2.5, 5
ONLY_AT_HOME = {
    "agent create",  # it writes in the caller's folder
    *("hub listen", "hub pair"),  # they change who may call
    *("watch (a command)", "hub start (cold)", *outside.CALLERS_SIDE),  # they run beside the caller
}
"""The cases that another computer cannot call."""

Cases = Mapping[str, Callable[[], Call]]


def mismatches(commands: Iterable[str]) -> set[str]:
    """The commands that no case times, and the cases whose command has gone."""
    cases = [*inside.CASES, *(case for group in outside.GROUPS.values() for case in group)]
    return set(commands) ^ set(map(command_of, cases))


def run() -> None:
    with tempfile.TemporaryDirectory() as root, StandIns(Path(root)) as standins:
        scripts = timing.install(Path(root))
        for name, make, task in [("New home", Daemon, None), ("Large home", large_home, OLDEST)]:
            hub = make(Path(root, name))
            try:
                standins.prepare(hub)
                _home(name, Stage(hub, task), standins, scripts)
            finally:
                hub.stop()


def _home(name: str, stage: Stage, standins: StandIns, scripts: Path) -> None:
    hub = stage.hub
    commands = {each["name"]: each for each in hub.data("commands")["commands"]}
    if wrong := mismatches(commands):
        raise SystemExit(f"Add or remove a case in benchmarks/commands/ for: {sorted(wrong)}")
    hub.ok("auth", "github-webhook", stdin="a webhook secret")
    with scratch_hub() as laptop, Wire(hub, stage.task) as mcp:
        paired = hub.data("hub", "pair", "laptop")
        laptop.ok("computer", "add", "desk", paired["url"], stdin=paired["token"])
        tools = {each["command"]: each["tool"] for each in hub.data("tools")["tools"]}
        ways = partial(Ways, stage, laptop, mcp, scripts, commands, tools)
        timed = ways().time({case: partial(it, stage) for case, it in inside.CASES.items()}, ROUNDS)
        report(f"{name}: python -c pass", f"{statistics.median(timed.bases['tasks']) * 1e3:.1f} ms")
        timed.report("that", TARGET)
        report_delays("  an answer reaches a blocked ask", _answers(hub), 20)
        standins.join_team(hub)
        for baseline, group in outside.GROUPS.items():
            cases = {case: partial(it, stage, standins) for case, it in group.items()}
            ways().time(cases, SLOW_ROUNDS).report(baseline)


@dataclass
class Ways:
    """The three ways into one hub, and the seconds that each case has taken by each."""

    stage: Stage
    laptop: Daemon
    mcp: Wire
    scripts: Path
    commands: dict[str, dict]
    tools: dict[str, dict]
    bases: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    cli: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    tool: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    wss: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))

    def time(self, cases: Cases, rounds: int) -> "Ways":
        for number in range(rounds):
            for case, make in cases.items():
                self._by_cli(case, make())
                if case in self.tools:
                    self._by_tool(case, make())
                if (number + 1) % WSS_EVERY == 0 and case not in ONLY_AT_HOME:
                    self._by_wss(case, make())
            self.stage.clear()
        return self

    def report(self, baseline: str, target: float | None = None) -> None:
        _summary(f"  CLI, beside {baseline}", self.cli, self.bases, target)
        _summary("  MCP, beside the same", self.tool, self.bases, target)
        _summary("  WSS, beside the CLI", self.wss, self.cli, target and WSS_TARGET)

    def _argv(self, case: str, call: Call) -> list[str | Path]:
        return [self.scripts / "zero", *call.argv(self.commands[command_of(case)])]

    def _by_cli(self, case: str, call: Call) -> None:
        self.cli[case].append(timing.process(self.stage.hub, self._argv(case, call), call))
        self.bases[case].append(timing.baseline(self.stage.hub, self.scripts, call))
        call.undo()

    def _by_tool(self, case: str, call: Call) -> None:
        self.tool[case].append(timing.tool(self.mcp, self.tools[case], call))
        call.undo()

    def _by_wss(self, case: str, call: Call) -> None:
        argv = [*self._argv(case, call), "--computer=desk"]
        self.wss[case].append(timing.process(self.laptop, argv, call))
        call.undo()


def _summary(
    what: str, ours: dict[str, list[float]], bases: dict[str, list[float]], target: float | None
) -> None:
    if not ours:
        return
    ratios = {case: _ratio(ours[case], bases[case]) for case in ours}
    worst = sorted(ratios, key=ratios.__getitem__, reverse=True)
    named = worst if os.environ.get("ZERO_BENCH_ALL") else worst[:4]
    figure = f"{len(ratios)} cases, median {statistics.median(ratios.values()):.2f} ×; "
    figure += ", ".join(f"{case} {ratios[case]:.2f}" for case in named)
    report(what, figure, *((f"{target:g} ×", ratios[worst[0]] <= target) if target else ()))


def _ratio(ours: list[float], bases: list[float]) -> float:
    """The median within rounds, since the machine's speed drifts between them."""
    every = len(bases) // len(ours)
    pairs = zip(ours, bases[every - 1 :: every], strict=True)
    return statistics.median(mine / base for mine, base in pairs)


def _answers(hub: Daemon) -> list[float]:
    """From sending `answer` to the hub until the blocked `zero ask` process has printed it."""
    delays = []
    for _ in range(40):
        with hub.popen("ask", "Ready?") as asking:
            ask = wait_for(asking.stderr.readline).split()[-1]
            start = time.perf_counter()
            hub.ok("answer", ask, "yes")
            asking.stdout.readline()
            delays.append(time.perf_counter() - start)
    return delays
