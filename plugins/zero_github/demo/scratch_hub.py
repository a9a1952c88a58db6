"""A real hub in a scratch home, with the stand-in GitHub and a scripted agent."""

import asyncio
import json
import shlex
import shutil
import signal
import sys
import tempfile
import time
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from zero_github.demo.github import DemoGitHub
from zero_hub.api import ZeroError

T = TypeVar("T")
_PATIENCE_SECONDS = 60


@dataclass(frozen=True)
class ScratchHub:
    root: Path
    github: DemoGitHub
    env: dict[str, str]
    """The hub's whole environment. Only the folder of `git` comes from the caller."""

    @property
    def folder(self) -> Path:
        return self.root / "app"

    @property
    def executable(self) -> Path:
        return self.root / "bin" / "zero"

    async def zero(self, *argv: str) -> str:
        """Run the real `zero`, and give what it prints, with the scratch home as `~`."""
        process = await asyncio.create_subprocess_exec(
            self.executable,
            *argv,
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
        return printed.decode().replace(str(self.root), "~").strip()

    async def data(self, *argv: str) -> Any:
        return json.loads(await self.zero("--json", *argv))["data"]

    def turns(self, title: str) -> list[dict[str, str]]:
        """The `prompt` and what was `said` in each turn on an issue, by the agent's own record."""
        records = (json.loads(path.read_text()) for path in self.root.glob("turns/*.json"))
        return next((turns for turns in records if title in turns[0]["prompt"]), [])


async def until(what: str, look: Callable[[], Awaitable[T | None]]) -> T:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not (found := await look()):
        if time.monotonic() > deadline:
            raise ZeroError(f"The demo failed: it waited in vain for {what}.")
        await asyncio.sleep(0.15)
    return found


@asynccontextmanager
async def scratch_hub(path: str | None) -> AsyncIterator[ScratchHub]:
    """`path` is where to look for git."""
    if not (git := shutil.which("git", path=path)):
        raise ZeroError("The demo needs git, which is not on your PATH.", "Install git.")
    with tempfile.TemporaryDirectory(prefix="zero-demo-") as scratch:
        root = Path(scratch).resolve()
        env = {
            "PATH": f"{root}/bin:{Path(git).parent}:/usr/bin:/bin",
            "HOME": str(root),
            "TMPDIR": str(root),
            "ZERO_HOME": f"{root}/.zero",
            "LANG": "C.UTF-8",
            "PYTHONUTF8": "1",
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        (root / ".gitconfig").write_text("[user]\nname = alice\nemail = alice@example.com\n")
        with DemoGitHub(root / "origin", env) as github:
            hub = ScratchHub(root, github, env | github.env)
            github.git("clone", ".", str(hub.folder))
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
    for folder in (hub.executable.parent, hub.root / ".zero", hub.root / "turns"):
        folder.mkdir(mode=0o700)
    # This installation's `zero`, wherever that is, for the agent's PATH.
    zero = shlex.join([sys.executable, "-P", "-c", "from zero_hub.client import main; main()"])
    hub.executable.write_text(f'#!/bin/sh\nexec {zero} "$@"\n')
    hub.executable.chmod(0o700)
    agent = [sys.executable, "-I", "-X", "utf8", str(Path(__file__).with_name("scripted_agent.py"))]
    agent += [hub.github.url.removeprefix("http://"), str(hub.root / "turns")]
    settings = {
        "default_provider": "script",
        "providers": {"script": {"type": "acp", "command": agent}},
        "wake": {"settle_seconds": 0.3},
        "tasks": {"keep_awake": False},
        "desktop": {"enabled": False},
        "github": {**hub.github.settings, "poll_seconds": 0.3},
    }
    (hub.root / ".zero" / "config.yaml").write_text(json.dumps(settings))
