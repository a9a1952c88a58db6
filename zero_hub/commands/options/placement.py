"""The options that say where a task works, and whether the caller may put one there."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from zero_hub.api import Caller, Effect, InvalidInput, NotAllowed, Option, one_line
from zero_hub.cli.caller import BaseCaller
from zero_hub.cli.parameter_markers import OptionGroup
from zero_hub.follows.manager import FollowManager
from zero_hub.operations.placement import FRESH, Placement, Placer
from zero_hub.tasks.model import Task
from zero_hub.workspaces.git import in_repository
from zero_hub.workspaces.named_folders import Workspace
from zero_hub.workspaces.start_points import WorktreeRequest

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
    pr: Annotated[
        str | None,
        Option(metavar="LINK|NUMBER", help="Take over this pull request, in a new worktree."),
    ] = None
    base: Annotated[
        str | None,
        Option(metavar="REF", help="A new worktree from this, fetched. `default`: that branch."),
    ] = None
    branch: Annotated[str | None, Option(metavar="NAME", help="A new worktree on this branch.")] = (
        None
    )

    def __post_init__(self) -> None:
        if self.beside and (self.cwd or self.worktree):
            raise InvalidInput("--beside conflicts with --cwd and --worktree.", "Give one.")
        given = {"--pr": self.pr, "--base": self.base, "--branch": self.branch}
        for option, value in given.items():
            if value is not None and not value.strip():
                raise InvalidInput(f"{option} is empty.", "Give it a value, or leave it out.")
            if value and (self.beside or self.worktree not in (None, FRESH)):
                other = "--beside" if self.beside else f"--worktree {self.worktree}"
                raise InvalidInput(
                    f"{option} makes a new worktree, and {other} does not.", "Give one."
                )
        if self.pr and self.base:
            raise InvalidInput("A pull request has a base of its own.", "Leave out --base.")


async def choose_place(
    caller: Caller, placer: Placer, given: PlaceOptions, near: Task | None
) -> Placement:
    """Where the options point. With none, beside the task `near`, else in the caller's folder."""
    start, workspace = _start(caller, placer, given, near)
    request = WorktreeRequest(given.base, given.branch) if given.base or given.branch else None
    spot = await placer.choose(start, workspace, request or given.worktree)
    if not (near or given.beside or given.worktree or request):
        spot = await placer.as_usual(spot)
    return await _allowed(caller, placer, spot)


async def choose_pull(
    caller: BaseCaller,
    placer: Placer,
    follows: FollowManager,
    given: PlaceOptions,
    near: Task | None,
) -> Placement:
    """The place for `--pr`. Outside a checkout, a number means the only workspace's."""
    start, workspace = _start(caller, placer, given, near)
    target, asking = (given.pr or "").strip(), caller
    if re.fullmatch(r"[#!]?[0-9]+", target):
        folder = Path(start.folder) if isinstance(start, Task) else start
        chosen = workspace or given.cwd or in_repository(folder)
        # A bare repository has no `.git`, so only git can tell that the folder is one.
        if not (chosen or await placer.worktrees.git.commit(folder, "HEAD")):
            workspace = _only_workspace(placer, target)
            start = folder = Path(workspace.path)
        check_roots(caller, placer, folder)
        # On GitLab `#12` is an issue. `!12` is a pull request on any forge.
        target, asking = f"!{target.lstrip('#!')}", caller.in_folder(folder)
    elif not re.search("[:#!/]", target):
        raise InvalidInput(
            f"--pr takes a pull request's link or number, not {one_line(target, 100)!r}.",
            "`--branch` or `--base` starts a task from a branch.",
        )
    opened = await follows.open(target, asking)
    spot = await placer.for_pull(opened, start, workspace, given.branch)
    return await _allowed(caller, placer, spot)


def _start(
    caller: Caller, placer: Placer, given: PlaceOptions, near: Task | None
) -> tuple[Path | Task, Workspace | None]:
    near = placer.tasks.find(given.beside) if given.beside else near
    workspace = placer.workspaces.named(given.workspace, caller) if given.workspace else None
    if given.cwd:
        return caller.path(given.cwd), workspace
    if near and (given.beside or not workspace):
        return near, workspace
    return Path(workspace.path) if workspace else caller.folder, workspace


def _only_workspace(placer: Placer, number: str) -> Workspace:
    found = placer.workspaces.all()
    if len(found) != 1:
        raise InvalidInput(
            f"This folder is not a checkout, so it does not say which repository {number} is in.",
            "Give the pull request's link, or --workspace.",
            code="workspace_required",
            details={"candidates": found},
        )
    return found[0]


async def _allowed(caller: Caller, placer: Placer, spot: Placement) -> Placement:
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
