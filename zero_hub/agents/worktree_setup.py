"""Finishes a worktree before an agent starts in it, with the workspace's set-up command."""

import asyncio
import contextlib
import os
import shutil
from asyncio.subprocess import Process
from dataclasses import dataclass, field
from pathlib import Path
from weakref import WeakValueDictionary

from zero_hub import limits
from zero_hub.agents import processes
from zero_hub.agents.environments import TaskEnvironments
from zero_hub.agents.launches import LaunchBuilder
from zero_hub.agents.worktree_trust import WorktreeTrust
from zero_hub.api import InvalidInput, one_line, plain
from zero_hub.clock import Clock
from zero_hub.host.secrets import Secrets
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.mailbox.messages import MessageKind
from zero_hub.tasks.activity import Activity
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks
from zero_hub.workspaces.named_folders import Workspace, Workspaces
from zero_hub.workspaces.worktree_maker import WorktreeMaker
from zero_hub.workspaces.worktrees import Worktree, Worktrees

# The output goes to a file, so that a server which the command leaves running holds no pipe open.
_LOGGED = 'exec "$0" -c -- "$1" >"$2" 2>&1 </dev/null'
_PROGRESS_SECONDS = 0.5
_TAIL_BYTES = 4096


@dataclass
class WorktreeSetup:
    """This is part of a turn, so an interrupt ends it, and a resume or a restart repeats it."""

    clock: Clock
    secrets: Secrets
    tasks: Tasks
    activity: Activity
    workspaces: Workspaces
    worktrees: Worktrees
    maker: WorktreeMaker
    mailbox: Mailbox
    environments: TaskEnvironments
    launches: LaunchBuilder
    runs: processes.ProcessGroups
    trust: WorktreeTrust
    _turns: WeakValueDictionary[str, asyncio.Lock] = field(default_factory=WeakValueDictionary)
    _waiting: set[str] = field(default_factory=set)

    def log(self, worktree: Worktree) -> Path:
        """It is with the first task's files, as any task there may be the one to run the set-up."""
        return self.launches.scratch(self.worktrees.tasks_in(worktree)[0].id) / "setup.log"

    def describe(self, task: Task) -> list[str]:
        """What whoever has just started the task should know is still to come."""
        worktree = self.worktrees.of(task)
        if worktree and self.is_due(task) and self._of(worktree):
            return [f"The set-up runs before its first turn. Its log is {self.log(worktree)}."]
        return self.trust.describe(task)

    def is_due(self, task: Task) -> bool:
        worktree = self.worktrees.of(task)
        return worktree is not None and worktree.needs_setup and not worktree.untrusted

    async def finish(self, task: Task) -> None:
        """Raise `InvalidInput` if the agent must not start."""
        self.trust.check(task)
        if not (key := task.worktree) or not self.is_due(task):
            return
        self.activity.stall(task.id, "Setting up its worktree.")
        self._waiting.add(task.id)
        try:
            async with self._turns.setdefault(key, asyncio.Lock()):
                if self.worktrees[key].needs_files and self.is_due(task):
                    await self._fill(task, self.worktrees[key])
                self.trust.check(self.tasks[task.id])
                if self.is_due(task):
                    if workspace := self._of(self.worktrees[key]):
                        async with self.maker.noting_new_files(key):
                            await self._run(task, self.worktrees[key], workspace)
                    self.worktrees.update(key, needs_setup=False)
        finally:
            self._waiting.discard(task.id)
            self.activity.stall(task.id, "")

    def _of(self, worktree: Worktree) -> Workspace | None:
        """Its workspace, if that has a set-up command."""
        workspace = self.workspaces.get(worktree.workspace or "")
        return workspace if workspace and workspace.setup else None

    async def _fill(self, task: Task, worktree: Worktree) -> None:
        """The person's yes was to one commit, and another may have been pulled meanwhile."""
        head = await self.worktrees.git.commit(worktree.path, "HEAD")
        if head and head != worktree.head:
            self.worktrees.update(worktree.id, untrusted=True, head=head)
            return
        for note in await self.maker.fill_once_trusted(worktree, self.environments.of(task.id)):
            self.mailbox.put(task.id, MessageKind.HUB, note, delay=None)

    async def _run(self, task: Task, worktree: Worktree, workspace: Workspace) -> None:
        env = self.launches.environment(self.environments.of(task.id), task.id)
        env["ZERO_CHECKOUT"] = worktree.repository
        folder, log = Path(worktree.path), self.log(worktree)
        with contextlib.suppress(ValueError):  # a workspace may be one folder of a repository
            folder /= Path(workspace.path).relative_to(worktree.repository)
        log.parent.mkdir(parents=True, exist_ok=True)
        log.write_bytes(b"")
        shell = shutil.which("bash", path=env["PATH"]) or "/bin/sh"
        argv = ["/bin/sh", "-c", _LOGGED, shell, workspace.setup, str(log)]
        deadline = self.clock.now() + limits.SETUP_MINUTES * 60
        run, code = self.runs.begin(task.id), None
        try:
            with self.runs.starting():
                process = await processes.spawn(run, argv, str(folder), env)
                self.runs.started(run, process.pid)
            code = await self._watch(worktree, process, log, deadline)
        finally:
            if code != 0:
                await asyncio.shield(self.runs.end(run))
        if code == 0:
            self.runs.remove(run)
            return
        ended = f"took more than {limits.SETUP_MINUTES} minutes"
        if code is not None:
            ended = f"failed with exit code {code if code > 0 else 128 - code}"
        said = one_line(" ".join(self._last_lines(log)[-3:]), _TAIL_BYTES)[-200:].rstrip(".")
        raise InvalidInput(
            f"The set-up {ended}{f': {said}' if said else ''}.",
            f"Its log is {log}. `zero workspaces set {workspace.id} --setup` changes the command.",
            code="setup_failed",
        )

    async def _watch(
        self, worktree: Worktree, process: Process, log: Path, deadline: float
    ) -> int | None:
        """The exit code, or None if it takes too long."""
        while self.clock.now() < deadline:
            with contextlib.suppress(TimeoutError):
                return await asyncio.wait_for(process.wait(), _PROGRESS_SECONDS)
            if lines := self._last_lines(log):
                progress = f"Setting up its worktree: {one_line(lines[-1], 120)}"
                for task in self.worktrees.tasks_in(worktree):
                    if task.id in self._waiting:
                        self.activity.stall(task.id, progress)
        return None

    def _last_lines(self, log: Path) -> list[str]:
        with log.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
            text = self.secrets.redact(plain(file.read().decode(errors="replace")))
        return [line for line in text.splitlines() if line.strip()]
