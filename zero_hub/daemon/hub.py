"""Starts the services in order, keeps them going, and stops them."""

import asyncio
import contextlib
import logging
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from zero_hub.agents.processes import ProcessGroups
from zero_hub.agents.supervisor import AgentSupervisor
from zero_hub.api import ZeroError
from zero_hub.asks.inbox import Inbox
from zero_hub.background import BackgroundJobs
from zero_hub.clock import Changes, Clock
from zero_hub.config.file import Config
from zero_hub.config.schema import CoreSettings
from zero_hub.daemon import wiring
from zero_hub.daemon.dispatch import Dispatcher
from zero_hub.daemon.keep_awake import keep_awake
from zero_hub.daemon.plugin_context import PluginContext
from zero_hub.daemon.plugin_services import PluginServices
from zero_hub.daemon.socket_server import SocketServer
from zero_hub.follows.model import Topics
from zero_hub.follows.poller import Poller
from zero_hub.follows.print_follows import PrintFollows
from zero_hub.host.loader import PluginCandidate, load_all
from zero_hub.host.registry import Plugins
from zero_hub.host.secrets import Secrets
from zero_hub.lifecycle import Lifecycle
from zero_hub.mailbox.ask_answers import AskAnswers
from zero_hub.operations.approved_commands import ApprovedCommands
from zero_hub.operations.pause import Pauser
from zero_hub.relay.home import Home
from zero_hub.remote.clients import Clients
from zero_hub.remote.port import Port, RemotePort
from zero_hub.store.database import Store
from zero_hub.tasks.activity import Activity
from zero_hub.transcripts.transcript import Transcript
from zero_hub.turns.scheduler import TurnScheduler
from zero_hub.workspaces.worktrees import Worktrees

if TYPE_CHECKING:
    from ssl import SSLContext

log = logging.getLogger(__name__)
_FIRST_PRUNE_SECONDS = 600
_DAY = 86400


class Hub:
    def __init__(
        self, home: Home, env: Mapping[str, str], clock: Clock, plugins: Iterable[PluginCandidate]
    ) -> None:
        loaded = load_all(plugins, CoreSettings.__struct_fields__)
        self.services = s = wiring.build(home, env, clock, loaded)
        s[RemotePort].open_port = self._open_port
        self._contexts = [PluginContext(plugin, s) for plugin in s[Plugins].all]

    async def start(self) -> None:
        s = self.services
        await self._recover()
        await s[RemotePort].follow_settings()
        await s[SocketServer].open()
        jobs = s[BackgroundJobs]
        for work in (
            s[TurnScheduler].run,
            s[Poller].run,
            s[Inbox].expire,
            s[AgentSupervisor].stop_idle,
        ):
            jobs.keep(work)
        jobs.keep(s[Pauser].keep_house)
        jobs.keep(self._prune)
        jobs.keep(s[RemotePort].run)
        jobs.keep(
            lambda: keep_awake(s[Changes], s[Clock], s[Config], s[Activity], s[Secrets].open_env)
        )
        s[PluginServices].start()

    async def run(self) -> None:
        """Serve until it is time to stop, then stop."""
        s = self.services
        await self._until_stop()
        s[Lifecycle].stopping = s[Inbox].stopping = True
        s[RemotePort].close()
        await s[SocketServer].close()
        await s[BackgroundJobs].stop()
        with contextlib.suppress(ZeroError):  # with a full disk, the next start tidies up
            self._tell_of_lost_work()
            await s[AgentSupervisor].stop_all()
            await s[ProcessGroups].end(*s[ProcessGroups])
        await s[BackgroundJobs].stop()
        await asyncio.gather(*(context.close() for context in self._contexts))
        s[Plugins].close()
        s[Store].close()

    async def farewell(self) -> None:
        """Answer the calls that were waiting for the stop."""
        s = self.services
        s[Lifecycle].stopped.set()
        await s[SocketServer].drain()
        if remote := s[Clients].calls:
            await asyncio.wait(remote, timeout=1)

    async def _open_port(self, host: str, port: int, tls: "SSLContext | None") -> Port:
        from zero_hub.daemon.wss import WebPort

        s = self.services
        return await WebPort(s[Dispatcher], s[Clients], s[Lifecycle]).open(host, port, tls)

    async def _recover(self) -> None:
        """End the last hub's orphans. Its cut turns are still frozen, and so go again."""
        s = self.services
        self._tell_of_lost_work()
        for task in {run.task for run in s[ProcessGroups].all() if run.task}:
            s[Transcript].agent_gone(task)
        await s[ProcessGroups].end(*s[ProcessGroups])
        s[AskAnswers].drop_prompts()
        s[ApprovedCommands].recover()
        s[PrintFollows].recover()
        await s[Worktrees].recover()

    async def _prune(self) -> None:
        s = self.services
        clock = s[Clock]
        await clock.sleep_until(clock.now() + _FIRST_PRUNE_SECONDS)
        while True:
            from zero_hub.store.pruning import prune

            now = clock.now()
            epochs = [topic.epoch for topic in s[Topics].all()]
            await prune(s[Store], now - s[Config].core.hub.keep_days * _DAY, epochs)
            await clock.sleep_until(now + _DAY)

    def _tell_of_lost_work(self) -> None:
        for run in self.services[ProcessGroups].all():
            if run.unfinished and run.task:
                self.services[AskAnswers].tell_of_lost_work(run.task, "The hub stopped")

    async def _until_stop(self) -> None:
        s = self.services
        lifecycle, clock = s[Lifecycle], s[Clock]
        needed_at = clock.now()
        was_needed = False
        while not lifecycle.stopping:
            s[TurnScheduler].draining = lifecycle.draining
            # A command in the background may never end, so no turn is held back for one.
            busy = s[Activity].anyone_talking() if lifecycle.draining else s[Activity].anyone_busy()
            if lifecycle.successor and not (busy or s[Inbox].unsettled()):
                return log.info("making way for a new hub")
            if was_needed:
                needed_at = clock.now()
            was_needed = not lifecycle.on_demand or self._needed()
            until = max(needed_at, lifecycle.last_call) + s[Config].core.hub.idle_minutes * 60
            if not was_needed and until <= clock.now():
                return log.info("nothing to do")
            await s[Changes].wait(None if was_needed else until)
        return None

    def _needed(self) -> bool:
        s = self.services
        return bool(
            s[Topics]
            or s[ProcessGroups]
            or s[Inbox].open_asks()
            or s[Activity].anyone_busy()
            or s[TurnScheduler].upcoming()
            or s[Lifecycle].calls
            or s[Config].core.remote.listen
            or s[PluginServices].busy
        )
