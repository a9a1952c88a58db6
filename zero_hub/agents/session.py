"""One running agent, and the `Host` through which its provider reaches the hub."""

import asyncio
import contextlib
import math
from asyncio.subprocess import Process
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import get_args

from zero_hub.agents import processes
from zero_hub.agents.tmux import Tmux
from zero_hub.api import ZeroError
from zero_hub.api.agents import Agent, Answer, Card, Host, Launch, Report, Screen, Spent
from zero_hub.host.plugin import Plugin, PluginFault
from zero_hub.host.plugin_loop import PluginLoop


@dataclass(eq=False)
class AgentSession(Host):
    """Its methods are called on the provider's loop, and pass the work to the hub's."""

    launch: Launch
    plugin: Plugin
    run: str
    hub: PluginLoop
    runs: processes.ProcessGroups
    on_report: Callable[["AgentSession", Report], None]
    """Called on the provider's loop."""
    on_ask: Callable[[Card], Awaitable[Answer]]
    idle_since: float
    agent: Agent | None = None
    reports_each_call: bool = False
    """Whether its provider reports the cost of each model call."""
    allowance: float = math.inf
    """The hub renews it whenever a cap or a cost changes."""
    spent: float = 0
    charged: float = 0
    """How much of what it has `spent` is in the ledger, which is written a moment later."""
    reports: int = 0
    """How many it has made, which shows that it is alive."""
    _keepers: set[asyncio.Task[None]] = field(default_factory=set)

    async def spawn(self, argv: Sequence[str], env: Mapping[str, str] | None = None) -> Process:
        whole = {**self.launch.program.env, **(env or {})}
        with self.runs.starting():
            process = await processes.spawn(self.run, argv, str(self.launch.folder), whole)
            await self._adopt(process)
        return process

    async def open_screen(
        self, argv: Sequence[str], env: Mapping[str, str] | None = None
    ) -> Screen:
        launch = self.launch
        screen = await Tmux.serve(self.run, launch.scratch, {**launch.program.env, **(env or {})})
        await self._adopt(screen.server)
        await screen.show(launch.task, argv, launch.folder)
        return screen

    async def end(self, process: Process) -> None:
        await processes.end_tree(process)

    def report(self, report: Report) -> None:
        """A wrong report is left out, and shows as the plugin's fault. The turn goes on."""
        self.reports += 1
        kind = next((each for each in get_args(Report) if isinstance(report, each)), None)
        if kind is None:
            self.plugin.record_fault(f"reported {type(report).__name__}, which is not a Report")
            return
        with contextlib.suppress(PluginFault):
            report = self.plugin.checked(report, kind, f"a {kind.__name__} report")
            if isinstance(report, Spent):
                self._count(report.cost)
            self.on_report(self, report)

    async def ask(self, card: Card) -> Answer:
        card = self.plugin.checked(card, Card, "a Card")
        return await self.hub.run(lambda: self.on_ask(card))

    def renew_allowance(self, left_in_ledger: float) -> None:
        self.allowance = round(left_in_ledger - (self.spent - self.charged), 9)

    def note_charged(self, cost: float) -> None:
        self.charged += cost

    def _count(self, cost: float) -> None:
        """Interrupt from here: by the time that the hub had stored it, another call would begin."""
        before = self.allowance
        self.spent += cost
        self.allowance = round(before - cost, 9)
        if self.allowance <= 0 < before and self.reports_each_call and (agent := self.agent):
            with contextlib.suppress(RuntimeError):  # reported from a thread with no loop
                self._keep(asyncio.get_running_loop().create_task(_interrupt(agent)))

    def _keep(self, job: asyncio.Task[None]) -> None:
        self._keepers.add(job)
        job.add_done_callback(self._keepers.discard)

    async def _adopt(self, process: Process) -> None:
        self._keep(asyncio.create_task(_wait_for_exit(process)))
        await self.hub.run(lambda: self.runs.started(self.run, process.pid))


async def _interrupt(agent: Agent) -> None:
    with contextlib.suppress(ZeroError):  # the hub ends an agent that does not stop
        await agent.interrupt()


async def _wait_for_exit(process: Process) -> None:
    """Keep a loop that is closing open until it has noticed the process's end, and shut its pipes.

    The hub ends processes from another thread, and closes the loop right after.
    """
    try:
        await process.wait()
    except asyncio.CancelledError:
        await process.wait()
        raise
