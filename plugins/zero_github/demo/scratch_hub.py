"""A real hub in a scratch home, with the stand-in GitHub and a scripted agent."""

import asyncio
import json
import shlex
import signal
import sys
import tempfile
import time
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from zero_github.standin import StandIn
from zero_hub.api import ZeroError

_PATIENCE_SECONDS = 60


@dataclass(frozen=True)
class ScratchHub:
    root: Path
    github: StandIn
    env: dict[str, str]
    """The hub's whole environment. None of it comes from the caller."""

    @property
    def folder(self) -> Path:
        return self.root / "app"

    @property
    def executable(self) -> Path:
        return self.root / "bin" / "zero"

    async def zero(self, *argv: str) -> Any:
        """Run the real `zero` and give its data."""
        process = await asyncio.create_subprocess_exec(
            self.executable,
            *("--json", *argv),
            env=self.env,
            cwd=self.folder,
            stdin=DEVNULL,
            stdout=PIPE,
            stderr=PIPE,
            start_new_session=True,  # so that Ctrl-C cannot cut short the clearing up
        )
        printed, errors = await process.communicate()
        if process.returncode:
            raise ZeroError(f"The demo's `zero {argv[0]}` failed: {(printed + errors).decode()}")
        return json.loads(printed)["data"]

    def turns(self) -> list[str]:
        """What the agent was given in each turn, by its own record."""
        return [path.read_text() for path in sorted(self.folder.glob("turn-*.txt"))]

    async def turn(self, number: int) -> str:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while len(self.turns()) < number:
            if time.monotonic() > deadline:
                raise ZeroError(f"The demo failed: the task's turn {number} never began.")
            await asyncio.sleep(0.05)
        return self.turns()[number - 1]


@asynccontextmanager
async def scratch_hub() -> AsyncIterator[ScratchHub]:
    with tempfile.TemporaryDirectory(prefix="zero-demo-") as scratch, StandIn() as github:
        root = Path(scratch)
        env = {
            "PATH": f"{root}/bin:/usr/bin:/bin",
            "HOME": scratch,
            "TMPDIR": scratch,
            "ZERO_HOME": f"{root}/zero",
            "LANG": "C.UTF-8",
            "PYTHONUTF8": "1",
            **github.env,
        }
        hub = ScratchHub(root, github, env)
        _write_files(hub)
        try:
            async with _stop_on_signal():
                await hub.zero("hub", "start")
                yield hub
        finally:
            await hub.zero("hub", "stop")


@asynccontextmanager
async def _stop_on_signal() -> AsyncIterator[None]:
    """A `kill` or a closed terminal must not leave the demo's hub running."""
    loop, ends = asyncio.get_running_loop(), (signal.SIGTERM, signal.SIGHUP)
    try:
        async with asyncio.timeout(None) as limit:

            def stop() -> None:
                if not limit.expired():
                    limit.reschedule(0)

            for end in ends:
                loop.add_signal_handler(end, stop)
            yield
    except TimeoutError:
        raise ZeroError("The demo was stopped.") from None
    finally:
        for end in ends:
            loop.remove_signal_handler(end)


def _write_files(hub: ScratchHub) -> None:
    for folder in (hub.folder, hub.executable.parent, hub.root / "zero"):
        folder.mkdir(mode=0o700)
    # This installation's `zero`, wherever that is, for the agent's PATH.
    zero = shlex.join([sys.executable, "-P", "-c", "from zero_hub.client import main; main()"])
    hub.executable.write_text(f'#!/bin/sh\nexec {zero} "$@"\n')
    hub.executable.chmod(0o700)
    agent = [sys.executable, "-I", "-X", "utf8", str(Path(__file__).with_name("scripted_agent.py"))]
    settings = {
        "default_provider": "script",
        "providers": {"script": {"type": "exec", "command": agent}},
        "wake": {"settle_seconds": 0.5},
        "tasks": {"keep_awake": False},
        "desktop": {"enabled": False},
        "github": {**hub.github.settings, "poll_seconds": 0.5},
    }
    (hub.root / "zero" / "config.yaml").write_text(json.dumps(settings))
