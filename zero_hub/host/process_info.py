"""Reading other processes, where one that cannot be read changes nothing."""

import contextlib
import os
from pathlib import Path

import psutil

from zero_hub.relay.terminal import RUN_MARKER

UNREADABLE = (psutil.Error, OSError, SystemError)
"""On macOS, psutil raises `SystemError` for some processes."""


def variables_of(process: psutil.Process) -> dict[str, str]:
    with contextlib.suppress(*UNREADABLE):
        return process.environ() or {}
    return {}


def command_of(process: psutil.Process) -> str:
    with contextlib.suppress(*UNREADABLE):
        return " ".join(process.cmdline()) or process.name()
    return "?"


def working_in(folder: str) -> list[psutil.Process]:
    """The processes whose current folder is in this one, newest first, less the hub's own."""
    found = []
    for pid in psutil.pids():
        with contextlib.suppress(*UNREADABLE):
            process = psutil.Process(pid)
            inside = Path(process.cwd()).is_relative_to(folder)
            # A git that has just ended can no longer be told from another program.
            if inside and not _is_the_hubs(pid) and process.is_running():
                found.append((process.create_time(), pid, process))
    return [process for _, _, process in sorted(found, reverse=True)]


def _is_the_hubs(pid: int) -> bool:
    """The hub, or a git that it runs for itself, as for a snapshot. Each git has a session."""
    with contextlib.suppress(*UNREADABLE):
        leader = psutil.Process(os.getsid(pid))
        if leader.ppid() == os.getpid() and leader.name() == "git":
            return RUN_MARKER not in variables_of(leader)  # a `zero run` has it
    return pid == os.getpid()
