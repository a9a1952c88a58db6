"""The git worktrees that were made for tasks."""

from typing import Annotated

import msgspec

from zero_hub.api import Argument, Effect, NotFound, Result, ZeroError, columns, command, one_line
from zero_hub.workspaces.worktrees import Worktrees


@command("worktrees", Effect.READ)
def list_(worktrees: Worktrees) -> Result:
    """List the worktrees that were made for tasks: id, branch, tasks and folder."""
    found = [(each, [t.id for t in worktrees.tasks_in(each)]) for each in worktrees.all()]
    rows = [(each.id, each.branch, ",".join(ids) or "-", each.path) for each, ids in found]
    data = [msgspec.to_builtins(each) | {"tasks": ids} for each, ids in found]
    table = columns([("ID", "BRANCH", "TASKS", "FOLDER"), *rows])
    none = "No worktrees. `zero spawn --worktree fresh` makes one."
    return Result({"worktrees": data}, table if rows else none)


@command("worktrees remove")
async def remove(worktrees: Worktrees, worktree: Annotated[str, Argument(metavar="ID")]) -> Result:
    """Remove a worktree that no task has, with its branch and the files that git ignores.

    One with uncommitted or unmerged work, or with a program running in it, is refused.
    """
    found = worktrees.get(worktree)
    if found is None:
        raise NotFound(f"There is no worktree {one_line(worktree, 60)!r}.", "See `zero worktrees`.")
    if why := await worktrees.tidy(found, ignored_too=True):
        raise ZeroError(f"The worktree {found.id} stays: {why}.", f"It is at {found.path}.")
    return Result({"removed": found.id}, f"Removed {found.path}.")
