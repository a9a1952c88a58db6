"""Starts the services in order, keeps them going, and stops them."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from zero_hub.agents.processes import ProcessGroups
from zero_hub.agents.supervisor import AgentSupervisor
from zero_hub.api import ZeroError
from zero_hub.asks.inbox import Inbox
from zero_hub.background import BackgroundJobs
from zero_hub.daemon.calls.socket_server import SocketServer
from zero_hub.daemon.exit_policy import ExitPolicy
from zero_hub.daemon.plugin_context import PluginContext
from zero_hub.daemon.plugin_services import PluginServices
from zero_hub.daemon.recovery import Recovery
from zero_hub.host.registry import Plugins
from zero_hub.host.secrets import Secrets
from zero_hub.lifecycle import Lifecycle
from zero_hub.remote.clients import Clients
from zero_hub.remote.port import RemotePort
from zero_hub.store.database import Store


@dataclass
class RunningHub:
    store: Store
    jobs: BackgroundJobs
    secrets: Secrets
    lifecycle: Lifecycle
    plugins: Plugins
    inbox: Inbox
    runs: ProcessGroups
    agents: AgentSupervisor
    clients: Clients
    remote_port: RemotePort
    socket_server: SocketServer
    plugin_services: PluginServices
    recovery: Recovery
    exit_policy: ExitPolicy
    contexts: Sequence[PluginContext]
    loops: Sequence[Callable[[], Awaitable[None]]]
    """What runs for as long as the hub does."""

    async def start(self) -> None:
        await self.recovery.run()
        await self.remote_port.follow_settings()
        await self.socket_server.open()
        for loop in self.loops:
            self.jobs.keep(loop)
        self.plugin_services.start()

    async def run(self) -> None:
        """Serve until it is time to stop, then stop."""
        await self.exit_policy.wait()
        self.lifecycle.stopping = self.inbox.stopping = True
        self.remote_port.close()
        await self.socket_server.close()
        await self.jobs.stop()
        with contextlib.suppress(ZeroError):  # with a full disk, the next start tidies up
            self.recovery.tell_of_lost_work()
        with contextlib.suppress(ZeroError):
            await self.agents.stop_all()
            await self.runs.end(*self.runs)
        await self.jobs.stop()
        await asyncio.gather(*(context.close() for context in self.contexts))
        self.plugins.close()
        self.store.close()

    async def answer_last_calls(self) -> None:
        """Answer the calls that were waiting for the stop."""
        self.lifecycle.stopped.set()
        await self.socket_server.drain()
        if remote := self.clients.calls:
            await asyncio.wait(remote, timeout=1)
