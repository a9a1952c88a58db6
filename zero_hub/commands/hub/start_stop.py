"""The hub's own process."""

import os

from zero_hub import __version__
from zero_hub.agents.supervisor import AgentSupervisor
from zero_hub.api import Effect, Result, command, format_duration
from zero_hub.clock import Clock
from zero_hub.config.file import Config
from zero_hub.follows.model import Topics
from zero_hub.lifecycle import Lifecycle
from zero_hub.relay.home import Home


@command("hub start", Effect.READ)
def start(lifecycle: Lifecycle, config: Config) -> Result:
    """Start the hub, and keep it running even with nothing to do."""
    lifecycle.on_demand = False
    text = f"The hub is running (pid {os.getpid()})."
    return Result({"running": True, "pid": os.getpid()}, text, warnings=config.warnings())


@command("hub stop")
async def stop(lifecycle: Lifecycle) -> Result:
    """Stop the hub and its agents. Turns that this cuts go on at the next start."""
    await lifecycle.stop_and_wait()
    return Result({"running": False}, "The hub has stopped.")


@command("hub restart")
def restart(lifecycle: Lifecycle, config: Config) -> Result:
    """Restart the hub once the running turns have ended, if a new one can start."""
    lifecycle.request_restart()
    if config.problem:
        return Result({"restarting": True}, "The hub restarts once its settings are fixed.")
    return Result({"restarting": True}, lifecycle.restart_status())


@command("hub status", Effect.READ)
def status(
    home: Home, clock: Clock, lifecycle: Lifecycle, agents: AgentSupervisor, topics: Topics
) -> Result:
    """Say whether the hub is running, and what it is doing. This never starts it."""
    uptime, restarting = clock.now() - lifecycle.started, lifecycle.successor is not None
    return Result(
        {
            "running": True,
            "pid": os.getpid(),
            "version": __version__,
            "home": home.root,
            "uptimeSeconds": round(uptime),
            "agents": len(agents.live),
            "topics": len(topics),
            "restarting": restarting,
            "restartWaitsFor": sorted(lifecycle.awaited),
            "restartProblem": lifecycle.obstacle or None,
        },
        f"The hub has run for {format_duration(uptime)} (pid {os.getpid()}, version {__version__}) "
        f"in {home.root}.\nAgents running: {len(agents.live)}. Topics followed: {len(topics)}."
        + (f"\n{lifecycle.restart_status()}" if restarting else ""),
    )
