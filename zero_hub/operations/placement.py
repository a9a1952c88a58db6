"""Which folder, workspace and worktree a task works in."""

import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from pathlib import Path

from zero_hub.api import InvalidInput
from zero_hub.operations.task_factory import check_folder
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks
from zero_hub.workspaces.named_folders import Workspace, Workspaces
from zero_hub.workspaces.worktrees import Worktrees

FRESH = "fresh"


@dataclass(frozen=True)
class Placement:
    folder: Path
    workspace: str | None
    fresh: bool = False
    """Whether the task is to work in a new worktree of that folder."""
    warnings: list[str] = field(default_factory=list)


@dataclass
class Placer:
    tasks: Tasks
    workspaces: Workspaces
    worktrees: Worktrees

    async def choose(
        self, start: Path | Task, wanted: Workspace | None = None, worktree: str | None = None
    ) -> Placement:
        """A place in a folder or beside a task. `worktree` is `FRESH`, or one of its checkouts."""
        beside = start if isinstance(start, Task) else None
        folder = Path(check_folder(Path(start.folder) if isinstance(start, Task) else start))
        made = self.worktrees.containing(folder)
        workspace = (beside.workspace if beside else None) or (made.workspace if made else None)
        if wanted and wanted.id != workspace and not folder.is_relative_to(wanted.path):
            raise InvalidInput(f"{folder} is not in the workspace {wanted.name}.", "Give one.")
        if not (wanted or workspace or beside):
            wanted = self.workspaces.around(folder)
        if worktree is not None and worktree != FRESH:
            checkout = await self.worktrees.existing(worktree, folder, Path(folder, worktree))
            folder = await self._same_place(folder, checkout)
        return Placement(folder, wanted.id if wanted else workspace, worktree == FRESH)

    @contextlib.asynccontextmanager
    async def enter(self, spot: Placement) -> AsyncIterator[Placement]:
        """Make the fresh worktree, if there is to be one. It goes again if the block fails."""
        if not spot.fresh:
            yield spot
            return
        async with self.worktrees.fresh(spot.folder, spot.workspace) as made:
            left = f"{spot.folder} has uncommitted changes, which the new worktree does not have."
            warnings = [left] if await self.worktrees.git.changes(spot.folder) else []
            folder = await self._same_place(spot.folder, Path(made.path))
            yield Placement(folder, spot.workspace, warnings=warnings)

    async def _same_place(self, folder: Path, checkout: Path) -> Path:
        """A task that was to work in a subfolder does so in the other checkout too."""
        within = checkout / await self.worktrees.git(folder, "rev-parse", "--show-prefix")
        return within if within.is_dir() and within == within.resolve() else checkout
