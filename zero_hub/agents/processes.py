"""Starts a task's processes so that each can be found and ended, even after a crash."""

import asyncio
import contextlib
import os
import time
from asyncio.subprocess import PIPE, Process
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import msgspec

from zero_hub.api import ZeroError, one_line
from zero_hub.host.secrets import Secrets
from zero_hub.relay.terminal import RUN_MARKER
from zero_hub.store.database import Store
from zero_hub.store.records import Records, new_id
from zero_hub.tasks.model import LeftProcess, Task
from zero_hub.tasks.repository import Tasks

if TYPE_CHECKING:
    import psutil

_LONGEST_LINE = 64 << 20
_GRACE_SECONDS = 2.0
_START_SECONDS = 5.0  # past this, a provider has blocked its loop

Root = tuple[int, float]
"""A pid with its start time, which tells it from a later process with the same number."""


class ProcessGroup(msgspec.Struct, frozen=True, omit_defaults=True):
    """A group of processes. Each has the run's id in its environment, unless it cleared that."""

    id: str
    task: str | None
    roots: tuple[Root, ...] = ()
    unfinished: bool = False
    """Whether it has work going that no delivery would start again."""


class ProcessGroups(Records[ProcessGroup]):
    def __init__(self, store: Store, tasks: Tasks, secrets: Secrets) -> None:
        super().__init__(store, "runs", ProcessGroup)
        self._tasks = tasks
        self._secrets = secrets
        self._starting: set[object] = set()

    def begin(self, task: str | None) -> str:
        run = ProcessGroup(new_id("r_", length=16), task)
        return self.put(run.id, run).id

    @contextlib.contextmanager
    def starting(self) -> Iterator[None]:
        """Put this, on any thread, around starting a process and telling `started` of it."""
        self._starting.add(token := object())
        try:
            yield
        finally:
            self._starting.discard(token)

    async def all_known(self) -> None:
        """Wait for the processes being started, which can call before we have their pids."""
        pending, deadline = self._starting.copy(), time.monotonic() + _START_SECONDS
        while pending & self._starting and time.monotonic() < deadline:
            await asyncio.sleep(0.001)

    def started(self, run: str, pid: int) -> None:
        if run in self:
            roots = [root for root in self[run].roots if _alive(root)]
            self.update(run, roots=(*roots, *_root(pid)))

    def of_task(self, task: str) -> list[str]:
        return [run.id for run in self.all() if run.task == task]

    def task_of(self, *pids: int) -> str | None:
        """The task for which one of these processes was started."""
        found = (run.task for run in self.all() for r in run.roots if r[0] in pids and _alive(r))
        return next(found, None)

    async def end(self, *runs: str) -> None:
        """End their processes, but for those that the person may be using."""
        known = [self[run] for run in runs if run in self]
        if known:
            left = await asyncio.to_thread(_end, [r for run in known for r in run.roots], set(runs))
            for process in left:
                self._note_left(process, known)
        for run in runs:
            self.remove(run)

    def _note_left(self, process: "psutil.Process", runs: Sequence[ProcessGroup]) -> None:
        from zero_hub.host.process_info import command_of, variables_of

        marker = variables_of(process).get(RUN_MARKER)
        # A process whose variables cannot be read is listed under each task that it may be from.
        for owner in {run.task for run in [r for r in runs if r.id == marker] or runs}:
            if (task := self._tasks.get(owner or "")) and (root := _root(process.pid)):
                command = one_line(self._secrets.redact(command_of(process)), 200)
                others = [each for each in left_running(task) if each.pid != process.pid]
                self._tasks.update(task.id, left_running=(*others, LeftProcess(*root[0], command)))


def left_running(task: Task) -> list[LeftProcess]:
    """The programs that were left running when the task's agent was ended, and still run."""
    return [each for each in task.left_running if _alive((each.pid, each.started))]


async def spawn(
    run: str, argv: Sequence[str], folder: str, env: Mapping[str, str], stderr: int = PIPE
) -> Process:
    try:
        return await asyncio.create_subprocess_exec(
            *argv,
            cwd=folder,
            env={**env, "PWD": folder, RUN_MARKER: run},
            stdin=PIPE,
            stdout=PIPE,
            stderr=stderr,
            limit=_LONGEST_LINE,
            start_new_session=True,
        )
    except OSError as error:
        raise ZeroError(
            f"Cannot start {argv[0]} in {folder}: {error.strerror}.", "Check that both still exist."
        ) from None


async def end_tree(process: Process) -> None:
    if process.returncode is None:
        await asyncio.to_thread(_end, _root(process.pid), set())


def _root(pid: int) -> list[Root]:
    import psutil

    from zero_hub.host.process_info import UNREADABLE

    try:
        return [(pid, psutil.Process(pid).create_time())]
    except UNREADABLE:
        return []


def _alive(root: Root) -> bool:
    # Linux derives start times from the boot time, which shifts a little when the clock is set.
    return any(abs(started - root[1]) < 2 for _, started in _root(root[0]))


def _end(roots: Sequence[Root], markers: set[str]) -> "list[psutil.Process]":
    """Ask politely, then kill. Looking again each time catches what was forked meanwhile.

    Gives the top of each tree of processes that was left running.
    """
    from zero_hub.agents.programs_in_use import in_use
    from zero_hub.host.process_info import UNREADABLE

    leaders = {root[0] for root in roots if _alive(root)}
    known: set[psutil.Process] = set()
    spared: set[psutil.Process] = set()
    deadline = time.monotonic() + _GRACE_SECONDS
    while True:
        members = _members(leaders, markers, known)
        trees = in_use(members, {root[0] for root in roots}, known, spared)
        spared.update(*trees)
        found = members.keys() - spared
        late = time.monotonic() - deadline
        for process in found:
            with contextlib.suppress(*UNREADABLE):
                if late > 0:
                    process.kill()
                elif process not in known:
                    process.terminate()
        known |= found
        if not found or late > _GRACE_SECONDS:
            return [tree[0] for tree in trees]
        time.sleep(0.02)


def _members(
    leaders: set[int], markers: set[str], known: "set[psutil.Process]"
) -> "dict[psutil.Process, int]":
    """The living processes in those sessions or with those markers, and their descendants.

    Each comes with its parent's pid.
    """
    import psutil

    from zero_hub.host.process_info import UNREADABLE, variables_of

    everyone, found = [], []
    for pid in sorted(set(psutil.pids()) - {os.getpid()}):
        with contextlib.suppress(*UNREADABLE):
            everyone.append(process := psutil.Process(pid))
            if (
                process in known
                or os.getsid(pid) in leaders
                or (markers and variables_of(process).get(RUN_MARKER) in markers)
            ):
                found.append(process)
    parents: dict[psutil.Process, int] = {}
    children: dict[int, list[psutil.Process]] = {}
    for process in everyone if found else ():  # this is the slower half
        with contextlib.suppress(*UNREADABLE):
            if process.status() != psutil.STATUS_ZOMBIE:
                parents[process] = process.ppid()
                children.setdefault(parents[process], []).append(process)
    for process in found:
        found += children.pop(process.pid, [])
    return {process: parents[process] for process in found if process in parents}
