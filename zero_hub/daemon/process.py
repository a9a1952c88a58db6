"""The hub as a process: its lock, log, signals and exit."""

import asyncio
import contextlib
import fcntl
import gc
import logging
import os
import resource
import signal
import sys
import time
from collections.abc import Callable
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import NoReturn

from zero_hub import __version__
from zero_hub.api import ZeroError
from zero_hub.clock import Clock
from zero_hub.daemon import wiring
from zero_hub.daemon.environment import HUB_ARGUMENTS
from zero_hub.daemon.store_startup import prepare_store
from zero_hub.files import inode
from zero_hub.host.loader import available
from zero_hub.relay.connection import connect
from zero_hub.relay.home import Home
from zero_hub.relay.hub_process import try_lock
from zero_hub.store.health import naming_damage

log = logging.getLogger(__name__)
_LOG_BYTES = 2 << 20
_LOCK_SECONDS = 30
_STOPPED = b"stopped"
_OPEN_FILES = 10_240  # each agent takes three, and macOS starts a process with 256


class _Redacting(logging.Formatter):
    redact: Callable[[str], str] = str

    def format(self, record: logging.LogRecord) -> str:
        return self.redact(super().format(record))


def run(*, on_demand: bool, service: bool) -> NoReturn:
    home = Home.of(dict(os.environ))
    os.chdir("/")
    home.create()
    locks = _lock(home, service=service)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < _OPEN_FILES:
        wanted = _OPEN_FILES if hard < 0 else min(hard, _OPEN_FILES)
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    # Importing httpx would load its own command-line tool, and with that rich and pygments: 3 MiB.
    sys.modules["httpx._main"] = None  # type: ignore[assignment]
    sys.setswitchinterval(0.001)  # a plugin that computes keeps a command waiting for this long
    try:
        prepare_store(home)
        with naming_damage(home), asyncio.Runner() as runner:
            runner.run(_serve(home, locks, on_demand=on_demand))
    except ZeroError as error:
        if logging.root.handlers:  # else this would print it a second time
            log.error("cannot start: %s", error)
        print(error, flush=True)
    os._exit(1)


def _lock(home: Home, *, service: bool) -> list[int]:
    """Become the home's one hub, waiting for one that is on its way out.

    A service waits until the running hub crashes, and exits if that one is stopped.
    """
    standing_by = service and connect(home) is not None
    deadline = time.monotonic() + _LOCK_SECONDS
    while service or (time.monotonic() < deadline and not connect(home)):
        # Hubs of 0.1.0 know only this lock, which goes with `run/` if that is removed.
        file = os.open(home.hub_lock, os.O_RDWR | os.O_CREAT, 0o600)
        with contextlib.suppress(BlockingIOError):
            fcntl.flock(file, fcntl.LOCK_EX if service else fcntl.LOCK_EX | fcntl.LOCK_NB)
            if (folder := try_lock(home, wait=service)) is not None:
                home.create()
                Path(home.hub_lock).touch(0o600)
                if standing_by and Path(home.hub_lock).read_bytes() == _STOPPED:
                    sys.exit(0)
                os.truncate(home.hub_lock, 0)
                with contextlib.suppress(OSError):  # a full disk must not stop the start
                    Path(home.pid_file).write_text(str(os.getpid()))
                return [folder, file]
        os.close(file)
        time.sleep(0.05)
    sys.exit(f"Another hub holds {home.root}. If it does not answer, run `zero hub stop`.")


async def _serve(home: Home, locks: list[int], *, on_demand: bool) -> NoReturn:
    formatter = _Redacting("%(asctime)s %(levelname)s %(name)s: %(message)s")
    handler = RotatingFileHandler(home.log, maxBytes=_LOG_BYTES, backupCount=2, encoding="utf-8")
    handler.setFormatter(formatter)
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.getLogger("zero_hub").setLevel(logging.INFO)
    logging.captureWarnings(True)

    hub, _ = wiring.build(home, dict(os.environ), Clock(), available(home))
    formatter.redact = hub.secrets.redact
    lifecycle = hub.lifecycle
    lifecycle.on_demand = on_demand
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, lifecycle.stop)
    await hub.start()
    gc.collect()
    gc.freeze()  # what is loaded by now stays for good, so no collection need walk it
    log.info("started, version %s, pid %d", __version__, os.getpid())
    if on_demand:
        nowhere = os.open(os.devnull, os.O_WRONLY)
        os.dup2(nowhere, 1)
        os.dup2(nowhere, 2)
    await hub.run()
    log.info("stopped")
    if not lifecycle.successor and inode(home.data) == inode(locks[0]):
        with contextlib.suppress(OSError):
            Path(home.hub_lock).write_bytes(_STOPPED)
    for lock in locks:
        os.close(lock)
    await hub.answer_last_calls()
    if python := lifecycle.successor:
        flags = ["--on-demand"] if lifecycle.on_demand else []
        os.execv(python, [python, *HUB_ARGUMENTS, *flags])
    os._exit(0)  # a plugin's thread may never end, and must not hold the process
