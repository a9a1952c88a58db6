"""Points tasks, workspaces and worktrees at a project's new place after it was moved or renamed."""

import os
from dataclasses import dataclass
from pathlib import Path

from zero_hub.api import InvalidInput, ZeroError
from zero_hub.store.database import Store
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks
from zero_hub.workspaces.git import GitFailed
from zero_hub.workspaces.named_folders import Workspace, Workspaces
from zero_hub.workspaces.worktrees import Worktree, Worktrees


@dataclass
class MovedProjects:
    store: Store
    tasks: Tasks
    workspaces: Workspaces
    worktrees: Worktrees

    async def move_task(self, task: Task, folder: str) -> None:
        """For one in a worktree, `folder` is the repository, and all that were in it go along."""
        worktree = self.worktrees.of(task)
        _require_gone(worktree.repository if worktree else task.folder)
        if worktree:
            await self._move(worktree.repository, str(await self.worktrees.git.top(Path(folder))))
        else:
            joined = self.worktrees.join(folder)
            self.tasks.update(task.id, folder=folder, worktree=joined, failure=None)

    async def move_workspace(self, workspace: Workspace, folder: str) -> Workspace:
        _require_gone(workspace.path)
        if other := next((w for w in self.workspaces.all() if w.path == folder), None):
            raise InvalidInput(f"{folder} is the workspace {other.name}.", "Remove that one first.")
        old, new = Path(workspace.path), Path(folder)
        while old.name == new.name and not old.parent.exists():  # a folder above it was moved
            old, new = old.parent, new.parent
        await self._move(str(old), str(new))
        return self.workspaces[workspace.id]

    async def _move(self, old: str, new: str) -> None:
        def moved(path: str) -> str:
            return new + path.removeprefix(old) if path and Path(path).is_relative_to(old) else path

        linked = [
            each for each in self.worktrees.all() if moved(each.repository) != each.repository
        ]
        for worktree in linked:
            if os.path.exists(worktree.path):
                await self._relink(worktree, moved(worktree.repository))
        with self.store.transaction():
            for each in linked:
                self.worktrees.update(
                    each.id, repository=moved(each.repository), source=moved(each.source)
                )
            for workspace in self.workspaces.all():
                self.workspaces.update(workspace.id, path=moved(workspace.path))
            mended = {each.id for each in linked}
            for task in self.tasks.all():
                if task.worktree in mended or moved(task.folder) != task.folder:
                    self.tasks.update(task.id, folder=moved(task.folder), failure=None)

    async def _relink(self, worktree: Worktree, repository: str) -> None:
        try:
            await self.worktrees.git(repository, "worktree", "repair", worktree.path)
            await self.worktrees.git(worktree.path, "rev-parse", "--git-dir")
        except GitFailed:
            raise ZeroError(
                f"{repository} is not the repository that {worktree.path} was made from.",
                "Name that one. For a new clone, first move the worktree's folder aside, and Zero "
                "makes it again.",
            ) from None


def _require_gone(path: str) -> None:
    if os.path.isdir(path):
        raise InvalidInput(
            f"{path} is still there, and only a folder that has gone can be replaced.",
            "For work in another place, start or fork a task there.",
        )
