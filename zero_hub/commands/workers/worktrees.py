"""The git worktrees that were made for tasks."""

import asyncio
import contextlib
import os
from typing import Annotated

import msgspec

from zero_hub.api import (
    Argument,
    Effect,
    NotFound,
    Option,
    Result,
    ZeroError,
    columns,
    command,
    one_line,
)
from zero_hub.workspaces.removal import WorktreeRemover
from zero_hub.workspaces.unsaved_work import format_size
from zero_hub.workspaces.worktrees import Worktrees


@command("worktrees", Effect.READ)
async def list_(worktrees: Worktrees, remover: WorktreeRemover) -> Result:
    """List the worktrees that were made for tasks: id, branch, tasks, size and folder.

    For each that no task is at work in, it says what would be lost if it went.
    """
    found = [each for each in worktrees.all() if not each.removed]
    sizes = await asyncio.gather(*(asyncio.to_thread(_disk_use, each.path) for each in found))
    rows, data, notes = [], [], []
    for each, size in zip(found, sizes, strict=True):
        tasks = worktrees.tasks_in(each)
        idle = each.used and all(task.archived_at is not None for task in tasks)
        reasons = await remover.reasons_to_keep(each) if idle else []
        ids = [task.id for task in tasks]
        shown = format_size(size) if os.path.exists(each.path) else "gone"
        rows.append((each.id, each.branch, ",".join(ids) or "-", shown, each.path))
        data.append(msgspec.to_builtins(each) | {"tasks": ids, "bytes": size, "keptFor": reasons})
        notes += [f"{each.id} stays: {reason}." for reason in reasons]
    if notes:
        notes = ["", *notes, "`zero worktrees remove ID --force` saves such work under a ref."]
    table = "\n".join([columns([("ID", "BRANCH", "TASKS", "SIZE", "FOLDER"), *rows]), *notes])
    none = "No worktrees. `zero spawn --worktree fresh` makes one."
    return Result({"worktrees": data}, table if rows else none)


@command("worktrees remove")
async def remove(
    worktrees: Worktrees,
    remover: WorktreeRemover,
    worktree: Annotated[str, Argument(metavar="ID")],
    force: Annotated[
        bool, Option("--force", help="Save its unsaved work under a ref, and remove it.")
    ] = False,
) -> Result:
    """Remove a worktree whose tasks are archived or deleted, with the files that git ignores.

    Its branch goes too, if Zero made it. One with uncommitted or unmerged work, or with a program
    running in it, is refused.
    """
    found = worktrees.get(worktree)
    if found is None or found.removed:
        raise NotFound(f"There is no worktree {one_line(worktree, 60)!r}.", "See `zero worktrees`.")
    removal = await remover.remove(found, ignored_too=True, force=force)
    if removal.kept_for:
        raise ZeroError(str(removal), "See `zero help worktrees remove`.")
    return Result({"removed": found.id, "saved": removal.saved or None}, str(removal))


def _disk_use(path: str) -> int:
    total, waiting = 0, [path]
    while waiting:
        with contextlib.suppress(OSError), os.scandir(waiting.pop()) as entries:  # it may be in use
            for entry in entries:
                total += entry.stat(follow_symlinks=False).st_blocks * 512
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(entry.path)
    return total
