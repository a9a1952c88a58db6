"""The options that say where a task works, and whether the caller may put one there."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from zero_hub.api import Caller, Effect, InvalidInput, NotAllowed, Option
from zero_hub.cli.parameter_markers import OptionGroup
from zero_hub.operations.placement import Placement, Placer
from zero_hub.tasks.model import Task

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


async def choose_place(
    caller: Caller, placer: Placer, given: PlaceOptions, near: Task | None
) -> Placement:
    """Where the options point. With none, beside the task `near`, else in the caller's folder."""
    near = placer.tasks.find(given.beside) if given.beside else near
    workspace = placer.workspaces.named(given.workspace, caller) if given.workspace else None
    start: Path | Task
    if given.cwd:
        start = caller.path(given.cwd)
    elif near and (given.beside or not workspace):
        start = near
    else:
        start = Path(workspace.path) if workspace else caller.folder
    spot = await placer.choose(start, workspace, given.worktree)
    check_roots(caller, placer, spot.folder)
    me = caller.inside
    below = me and spot.folder != me.folder and spot.folder.is_relative_to(me.folder)
    if me and below and (profile := placer.tasks[me.id].profile).goes_by_folder:
        raise NotAllowed(
            f"The profile {profile.name} has rules on paths, which would mean other files "
            f"in {spot.folder}.",
            "Start the worker in this task's own folder.",
        )
    if me and (spot.fresh or not spot.folder.is_relative_to(me.folder)):
        where = f"a new worktree of {spot.folder}" if spot.fresh else spot.folder
        await caller.require(Effect.RUN, f"A task in {where}")
    return spot


def check_roots(caller: Caller, placer: Placer, folder: Path) -> None:
    """Hold another computer to the roots. A task's worktree counts as what it was made from."""
    made = placer.worktrees.containing(folder)
    if caller.remote and not (made and made.workspace in placer.workspaces):
        caller.path(str(Path(made.repository, folder.relative_to(made.path)) if made else folder))
