"""A hub as a process of its own, for tests of starting, stopping and crashing."""

import contextlib
import os
import signal
from collections.abc import Mapping
from pathlib import Path

import psutil

from zero_hub.testing.scratch import Scratch, wait_for


class Daemon(Scratch):
    """The first call starts the hub, as it does for a user."""

    def __init__(self, root: Path, env: Mapping[str, str] | None = None) -> None:
        super().__init__(root, env)
        self._crashed = False

    @property
    def pid(self) -> int:
        """The hub's process id."""
        return int(self.data("hub", "status")["pid"])

    def add_agent(self, name: str, script: str) -> None:
        """Make a shell script the default provider."""
        command = ["/bin/sh", "-c", script]
        self.configure(
            default_provider=name, providers={name: {"type": "exec", "command": command}}
        )

    def kill(self) -> None:
        """`kill -9` the hub."""
        pid = self.pid
        os.kill(pid, signal.SIGKILL)
        self._crashed = True
        wait_for(lambda: not running(pid))

    def stop(self) -> None:
        """Stop the hub, leaving no process behind: after a crash it takes a new hub to end them."""
        if self._crashed:
            self.zero("hub", "start")
            self._crashed = False
        self.zero("hub", "stop")


def running(pid: int) -> bool:
    with contextlib.suppress(psutil.Error):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False
