"""The hub as a process: its lock, log, signals and exit."""

import asyncio
import contextlib
import fcntl
import gc
import logging
import os
import resource
import signal
import sqlite3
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
from zero_hub.host.loader import available
from zero_hub.relay.connection import connect
from zero_hub.relay.home import Home
from zero_hub.store.database import Store, migrations
from zero_hub.store.sqlite_file import is_behind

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
    lock = _stand_by(home) if service else _lock(home)
    os.ftruncate(lock, 0)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < _OPEN_FILES:
        wanted = _OPEN_FILES if hard < 0 else min(hard, _OPEN_FILES)
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    _migrate_aside(Path(home.store))
    # Importing httpx would load its own command-line tool, and with that rich and pygments: 3 MiB.
    sys.modules["httpx._main"] = None  # type: ignore[assignment]
    sys.setswitchinterval(0.001)  # a plugin that computes keeps a command waiting for this long
    try:
        with asyncio.Runner() as runner:
            runner.run(_serve(home, lock, on_demand=on_demand))
    except ZeroError as error:
        log.error("cannot start: %s", error)
        print(error, flush=True)
    os._exit(1)


def _lock(home: Home) -> int:
    """Become the home's one hub, waiting for one that is on its way out."""
    lock = os.open(home.hub_lock, os.O_RDWR | os.O_CREAT, 0o600)
    deadline = time.monotonic() + _LOCK_SECONDS
    while time.monotonic() < deadline and not connect(home):
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.05)
        else:
            return lock
    sys.exit(f"Another hub holds {home.root}. If it does not answer, end its process.")


def _stand_by(home: Home) -> int:
    """Become the hub, now or when the one that is running crashes. Exit if that one is stopped."""
    lock = os.open(home.hub_lock, os.O_RDWR | os.O_CREAT, 0o600)
    waiting = connect(home)
    fcntl.flock(lock, fcntl.LOCK_EX)
    if waiting and os.read(lock, len(_STOPPED)) == _STOPPED:
        sys.exit(0)
    return lock


def _migrate_aside(store: Path) -> None:
    """In a child, so that the hub never holds the library. Opening the store reports a failure."""
    with contextlib.suppress(ZeroError, sqlite3.Error):
        if is_behind(store, migrations()):
            if child := os.fork():
                os.waitpid(child, 0)
                return
            try:
                Store(store).close()
            finally:
                os._exit(0)


async def _serve(home: Home, lock: int, *, on_demand: bool) -> NoReturn:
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
    if not lifecycle.successor:
        with contextlib.suppress(OSError):
            os.pwrite(lock, _STOPPED, 0)
    os.close(lock)
    await hub.answer_last_calls()
    if python := lifecycle.successor:
        flags = ["--on-demand"] if lifecycle.on_demand else []
        os.execv(python, [python, "-P", "-m", "zero_hub.daemon", "--settled", *flags])
    os._exit(0)  # a plugin's thread may never end, and must not hold the process
