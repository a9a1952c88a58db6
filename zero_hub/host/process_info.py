"""Reading other processes, where one that cannot be read changes nothing."""

import contextlib
import os
from pathlib import Path

import psutil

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
    """The processes whose current folder is in this one, newest first."""
    found = []
    for pid in psutil.pids():
        with contextlib.suppress(*UNREADABLE):
            process = psutil.Process(pid)
            if pid != os.getpid() and Path(process.cwd()).is_relative_to(folder):
                found.append((process.create_time(), pid, process))
    return [process for _, _, process in sorted(found, reverse=True)]
