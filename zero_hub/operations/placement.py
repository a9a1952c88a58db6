"""The options that say where a task works."""

import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated

from zero_hub.api import Caller, Effect, InvalidInput, NotAllowed, Option
from zero_hub.cli.parameter_markers import OptionGroup
from zero_hub.operations.task_factory import check_folder
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks
from zero_hub.workspaces.named_folders import Workspaces
from zero_hub.workspaces.worktrees import Worktrees

FRESH = "fresh"
WorktreeName = Annotated[
    str | None,
    Option(metavar="fresh|main|ID", help="A new git worktree, the main checkout, or another."),
]
WorkspaceName = Annotated[
    str | None, Option(metavar="ID", help="A workspace, by id, name or folder.")
]


@dataclass(frozen=True)
class PlaceOptions(OptionGroup):
    cwd: Annotated[
        str | None, Option(metavar="FOLDER", help="Default: the lead's folder, else this one.")
    ] = None
    workspace: WorkspaceName = None
    worktree: WorktreeName = None
    beside: Annotated[str | None, Option(metavar="TASK", help="Share this task's folder.")] = None

    def __post_init__(self) -> None:
        if self.beside and (self.cwd or self.worktree):
            raise InvalidInput("--beside conflicts with --cwd and --worktree.", "Give one.")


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

    async def choose(self, caller: Caller, given: PlaceOptions, near: Task | None) -> Placement:
        """Where the options point, which with none is by the task `near`, else the caller."""
        near = self.tasks.find(given.beside) if given.beside else near
        place = self.workspaces.named(given.workspace, caller) if given.workspace else None
        if near and not given.cwd and (given.beside or not place):
            spot = Placement(Path(check_folder(Path(near.folder))), near.workspace)
        else:
            typed = (
                caller.path(given.cwd)
                if given.cwd
                else Path(place.path if place else caller.folder)
            )
            spot = Placement(Path(check_folder(typed)), None)
        made = self.worktrees.containing(spot.folder)
        workspace = spot.workspace or (made.workspace if made else None)
        if place and place.id != workspace and not spot.folder.is_relative_to(place.path):
            raise InvalidInput(f"{spot.folder} is not in the workspace {place.name}.", "Give one.")
        if not (place or workspace or (near and not given.cwd)):
            place = self.workspaces.around(spot.folder)
        spot = Placement(spot.folder, place.id if place else workspace, given.worktree == FRESH)
        if given.worktree is not None and not spot.fresh:
            path = Path(spot.folder, given.worktree)
            checkout = await self.worktrees.existing(given.worktree, spot.folder, path)
            spot = replace(spot, folder=await self._same_place(spot.folder, checkout))
        self.check_roots(caller, spot.folder)
        me = caller.inside
        below = me and spot.folder != me.folder and spot.folder.is_relative_to(me.folder)
        if me and below and (profile := self.tasks[me.id].profile).goes_by_folder:
            raise NotAllowed(
                f"The profile {profile.name} has rules on paths, which would mean other files "
                f"in {spot.folder}.",
                "Start the worker in this task's own folder.",
            )
        if me and (spot.fresh or not spot.folder.is_relative_to(me.folder)):
            where = f"a new worktree of {spot.folder}" if spot.fresh else spot.folder
            await caller.require(Effect.RUN, f"A task in {where}")
        return spot

    def check_roots(self, caller: Caller, folder: Path) -> None:
        """Hold another computer to the roots. A task's worktree counts as what it was made from."""
        made = self.worktrees.containing(folder)
        if caller.remote and not (made and made.workspace in self.workspaces):
            caller.path(
                str(Path(made.repository, folder.relative_to(made.path)) if made else folder)
            )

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
