"""Named project folders."""

import os
from pathlib import Path

import msgspec

from zero_hub.api import Caller, InvalidInput, NotFound, Permission, one_line
from zero_hub.store.database import Store
from zero_hub.store.records import Records, new_id
from zero_hub.tasks.model import Budget, Task


class TaskDefaults(msgspec.Struct, frozen=True):
    """What a workspace's new tasks get, unless they are given something else or have a lead."""

    worktree: str | None = None
    """`fresh` or `main`."""
    base: str | None = None
    """A new worktree from this, in place of `worktree`."""
    provider: str | None = None
    model: str | None = None
    permissions: Permission | None = None
    budget: Budget | None = None


class Workspace(msgspec.Struct, frozen=True):
    id: str
    name: str
    path: str
    setup: str = ""
    """A shell command to run in each new worktree, before the first turn there."""
    defaults: TaskDefaults = TaskDefaults()

    def holds(self, task: Task) -> bool:
        """A task from before the workspace was named counts by its folder."""
        return task.workspace == self.id or Path(task.folder).is_relative_to(self.path)


class Workspaces(Records[Workspace]):
    def __init__(self, store: Store) -> None:
        super().__init__(store, "workspaces", Workspace)

    def add(self, name: str, path: str) -> Workspace:
        for other in self.all():
            if (other.name, other.path) == (name, path):
                return other
            if other.name == name or other.path == path:
                raise InvalidInput(
                    f"The workspace {other.id} is already {other.name!r}, at {other.path}.",
                    "Choose another name or folder, or remove that one.",
                )
        workspace = Workspace(new_id("w_", self), name, path)
        return self.put(workspace.id, workspace)

    def find(self, typed: str, path: str = "") -> Workspace:
        """By id, exact name, or `path`, which is `typed` made absolute."""
        real = path and os.path.realpath(path)
        found = [w for w in self.all() if typed in (w.id, w.name)]
        for workspace in found or [w for w in self.all() if w.path == real]:
            return workspace
        raise NotFound(
            f"There is no workspace {one_line(typed, 60)!r}.",
            "`zero workspaces` lists them, and `zero workspaces add` makes one.",
            details={"candidates": self.all()},
        )

    def named(self, typed: str, caller: Caller) -> Workspace:
        """The caller's folder counts only if `typed` is no id or name."""
        known = any(typed in (each.id, each.name) for each in self.all())
        return self.find(typed, "" if known else str(caller.path(typed)))

    def around(self, folder: Path) -> Workspace | None:
        """The one that a folder is in, if any."""
        found = [each for each in self.all() if folder.is_relative_to(each.path)]
        if len(found) > 1:
            names = ", ".join(f"{each.name} ({each.id})" for each in found)
            raise InvalidInput(
                f"{folder} is in {len(found)} workspaces: {names}.",
                "Name one with --workspace.",
                code="workspace_required",
                details={"candidates": found},
            )
        return found[0] if found else None
