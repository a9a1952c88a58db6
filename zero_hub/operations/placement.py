"""Which folder, workspace and worktree a task works in."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from zero_hub.api import InvalidInput, NotFound, PullStatus
from zero_hub.follows.manager import OpenedTopic
from zero_hub.operations.task_factory import check_folder
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks
from zero_hub.turns.missing_folders import MissingFolders
from zero_hub.workspaces.git import GitFailed
from zero_hub.workspaces.named_folders import Workspace, Workspaces
from zero_hub.workspaces.pull_checkout import check_pull, has_remote_for
from zero_hub.workspaces.remotes import remotes_of
from zero_hub.workspaces.start_points import WorktreeRequest
from zero_hub.workspaces.worktree_maker import WorktreeMaker
from zero_hub.workspaces.worktrees import Worktrees

FRESH = "fresh"
MAIN = "main"


@dataclass(frozen=True)
class Placement:
    folder: Path
    workspace: str | None
    fresh: WorktreeRequest | None = None
    """Set if the task is to work in a new worktree of that folder."""
    pull: OpenedTopic | None = None
    """The pull request that the task takes over."""
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Those of the warnings that the agent gets too."""


@dataclass
class Placer:
    tasks: Tasks
    workspaces: Workspaces
    worktrees: Worktrees
    maker: WorktreeMaker
    missing_folders: MissingFolders

    async def choose(
        self,
        start: Path | Task,
        wanted: Workspace | None = None,
        worktree: str | WorktreeRequest | None = None,
    ) -> Placement:
        """A place in a folder or beside a task.

        `worktree` is one of its checkouts, or `FRESH`, or a request for a new one, such as
        `WorktreeRequest(base=DEFAULT_BRANCH)`.
        """
        if isinstance(start, Task):
            start = await self.missing_folders.restore(start)
        beside = start if isinstance(start, Task) else None
        folder = Path(check_folder(Path(start.folder) if isinstance(start, Task) else start))
        made = self.worktrees.containing(folder)
        workspace = (beside.workspace if beside else None) or (made.workspace if made else None)
        if wanted and wanted.id != workspace and not folder.is_relative_to(wanted.path):
            raise InvalidInput(f"{folder} is not in the workspace {wanted.name}.", "Give one.")
        if not (wanted or workspace or beside):
            wanted = self.workspaces.around(folder)
        workspace = wanted.id if wanted else workspace
        if isinstance(worktree, WorktreeRequest):
            return Placement(folder, workspace, worktree)
        if worktree is not None and worktree != FRESH:
            checkout = await self.worktrees.existing(worktree, folder, Path(folder, worktree))
            folder = await self._same_place(folder, checkout)
        return Placement(folder, workspace, WorktreeRequest() if worktree == FRESH else None)

    async def as_usual(self, spot: Placement) -> Placement:
        """The place as its workspace's defaults have it, for a task that asked for no worktree."""
        workspace = self.workspaces.get(spot.workspace or "")
        if workspace is None or self.worktrees.containing(spot.folder):
            return spot
        usual = workspace.defaults
        worktree = WorktreeRequest(usual.base) if usual.base else usual.worktree
        return await self.choose(spot.folder, workspace, worktree)

    async def for_pull(
        self,
        opened: OpenedTopic,
        near: Path | Task | None,
        wanted: Workspace | None = None,
        branch: str | None = None,
    ) -> Placement:
        """A new worktree on a pull request: of the checkout `near`, else of its workspace."""
        pull = opened.topic.pull
        if pull is None:
            raise InvalidInput(
                f"{opened.topic.id} is not a pull request.", "Use --follow for anything else."
            )
        check_pull(pull)
        folder = Path(near.folder) if isinstance(near, Task) else near
        if not (near and folder and await self._is_checkout_for(pull, folder)):
            wanted = await self._workspace_for(pull, wanted)
            near = Path(wanted.path)
        request = WorktreeRequest(branch=branch, pull=pull, topic=opened.topic.id)
        return replace(await self.choose(near, wanted, request), pull=opened)

    @contextlib.asynccontextmanager
    async def enter(
        self, spot: Placement, label: str = "", env: Mapping[str, str] | None = None
    ) -> AsyncIterator[Placement]:
        """Make the fresh worktree, if there is to be one. It goes again if the block fails."""
        if not spot.fresh:
            yield spot
            return
        wanted = replace(spot.fresh, label=label)
        left_behind = asyncio.create_task(self._left_behind(spot.folder, wanted))
        try:
            making = self.maker.fresh(spot.folder, spot.workspace, wanted, env)
            async with making as (made, notes):
                folder = await self._same_place(spot.folder, Path(made.path))
                warnings = [*await left_behind, *notes]
                yield Placement(folder, spot.workspace, warnings=warnings, notes=notes)
        finally:
            left_behind.cancel()

    async def _left_behind(self, folder: Path, wanted: WorktreeRequest) -> list[str]:
        """One that starts elsewhere than at the folder's commit is not expected to have them."""
        with contextlib.suppress(GitFailed):
            if not (wanted.base or wanted.pull) and await self.worktrees.git.changes(folder):
                return [f"{folder} has uncommitted changes, which the new worktree does not have."]
        return []

    async def _is_checkout_for(self, pull: PullStatus, folder: Path) -> bool:
        try:
            return has_remote_for(pull, await remotes_of(self.worktrees.git, folder))
        except GitFailed:
            return False

    async def _workspace_for(self, pull: PullStatus, wanted: Workspace | None) -> Workspace:
        candidates = [wanted] if wanted else self.workspaces.all()
        found = [each for each in candidates if await self._is_checkout_for(pull, Path(each.path))]
        if len(found) > 1:
            names = ", ".join(f"{each.name} ({each.id})" for each in found)
            raise InvalidInput(
                f"{len(found)} workspaces are checkouts of {pull.base_clone_url}: {names}.",
                "Name one with --workspace.",
                code="workspace_required",
                details={"candidates": found},
            )
        if not found:
            where = (
                f"{wanted.path} has no" if wanted else "Neither this folder nor a workspace has a"
            )
            raise NotFound(
                f"{where} git remote for {pull.base_clone_url}.",
                "Run this in a clone of it, or name one with `zero workspaces add FOLDER`.",
                code="no_checkout",
            )
        return found[0]

    async def _same_place(self, folder: Path, checkout: Path) -> Path:
        """A task that was to work in a subfolder does so in the other checkout too."""
        within = checkout / await self.worktrees.git(folder, "rev-parse", "--show-prefix")
        return within if within.is_dir() and within == within.resolve() else checkout
