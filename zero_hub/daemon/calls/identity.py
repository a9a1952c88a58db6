"""Which task, if any, a call came from."""

import contextlib
import os
import socket
import struct
import sys
from collections.abc import Mapping

from zero_hub.agents.processes import ProcessGroups
from zero_hub.api import NotFound, one_line
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks

_SOL_LOCAL, _LOCAL_PEERPID = 0, 2  # from macOS's <sys/un.h>


def peer_pid(connection: socket.socket) -> int:
    if sys.platform == "darwin":
        return connection.getsockopt(_SOL_LOCAL, _LOCAL_PEERPID)
    credentials = connection.getsockopt(
        socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("3i")
    )
    return int(struct.unpack("3i", credentials)[0])


async def identify(
    pid: int | None, env: Mapping[str, str], tasks: Tasks, runs: ProcessGroups
) -> Task | None:
    """Ancestry outranks the call's own variables, which an agent can clear or change."""
    await runs.all_known()
    found = _by_ancestry(pid, tasks, runs) if pid and tasks else None
    claimed = found or env.get("ZERO_TASK")
    if claimed and claimed not in tasks:
        raise NotFound(
            f"ZERO_TASK is {one_line(claimed, 60)!r}, which is not a task of this hub.",
            "Unset it, or check ZERO_HOME.",
        )
    return tasks[claimed] if claimed else None


def _by_ancestry(pid: int, tasks: Tasks, runs: ProcessGroups) -> str | None:
    import psutil

    from zero_hub.host.process_info import UNREADABLE, variables_of

    found = None
    with contextlib.suppress(*UNREADABLE):
        while pid > 1 and pid != os.getpid():
            # By its session, too: a child whose parent has exited is still in that.
            if task := runs.task_of(pid, os.getsid(pid)):
                return task
            process = psutil.Process(pid)
            # A watched command is no child of ours, but carries its task's id from its start.
            named = variables_of(process).get("ZERO_TASK")
            found = named if named in tasks else found
            pid = process.ppid()
    return found
