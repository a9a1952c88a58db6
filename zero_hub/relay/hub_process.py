"""Reaches a hub's process when its socket is missing or gives no answer."""

import contextlib
import fcntl
import os
import time
from typing import TYPE_CHECKING

from zero_hub.relay.home import Home

if TYPE_CHECKING:
    import psutil

_STOP_SECONDS = 15


def try_lock(home: Home, *, wait: bool = False) -> int | None:
    """Take the lock that gives a store one hub, and give its descriptor. None if it is taken.

    It is on the store's own folder, so it cannot be removed while the store stays.
    """
    folder = os.open(home.data, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(folder)
        return None
    return folder


def is_locked(home: Home) -> bool:
    try:
        lock = try_lock(home)
    except OSError:  # no such home
        return False
    if lock is not None:
        os.close(lock)
    return lock is None


def find(home: Home) -> "psutil.Process | None":
    """The process of the hub that holds the home."""
    import psutil

    with contextlib.suppress(OSError, ValueError, psutil.Error), open(home.pid_file) as file:
        process = psutil.Process(int(file.read()))
        if is_locked(home) and "zero_hub.daemon" in process.cmdline():
            return process
    return None


def is_frozen(process: "psutil.Process") -> bool:
    import psutil

    with contextlib.suppress(psutil.Error):
        return process.status() in (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP)
    return False


def stop(home: Home, process: "psutil.Process") -> bool:
    """End a hub by signals. Says whether it stopped tidily, and so ended its agents."""
    import psutil

    with contextlib.suppress(psutil.NoSuchProcess):
        process.terminate()
        process.resume()
        deadline = time.monotonic() + _STOP_SECONDS
        while find(home) == process:
            if time.monotonic() > deadline:
                process.kill()
                return False
            time.sleep(0.05)
    return True
