"""What removing a worktree and its branch would lose."""

import asyncio
import os
import re
from pathlib import Path

from zero_hub.api import one_line
from zero_hub.workspaces.context_files import handed_over
from zero_hub.workspaces.git import Git

_LEFT_A_DETACHED_HEAD = re.compile(r"^checkout: moving from ([0-9a-f]{40,64}) to ", re.MULTILINE)
_NAMED = 3


async def in_files(git: Git, path: str, *, ignored_too: bool) -> str:
    """Why its folder must stay, if it must. With `ignored_too`, ignored files are no reason."""
    if not os.path.exists(path):
        return ""
    lines = await git.changes(path, ignored=True)
    ignored = [line[3:] for line in lines if line.startswith("!!")]
    if len(ignored) < len(lines):
        return "it has uncommitted changes"
    for entry in filter(None, (await git(path, "ls-files", "-v", "-z")).split("\0")):
        # The marks of assume-unchanged and skip-worktree. A sparse checkout lacks such files.
        if entry[0] in "hsS" and os.path.lexists(Path(path, entry[2:])):
            return f"git is told to overlook changes to {one_line(entry[2:], 60)}"
    if ignored and (inner := await asyncio.to_thread(_inner_checkout, path)):
        return f"it has another checkout in it, {one_line(inner, 100)}"
    if ignored_too:
        return ""
    if own := sorted(set(ignored) - await asyncio.to_thread(handed_over, Path(path))):
        return f"it has files that git ignores, such as {one_line(', '.join(own[:_NAMED]), 200)}"
    return ""


async def in_commits(git: Git, repository: str, path: str, branch: str, base: str) -> str:
    """Why its branch or its head must stay, if either must."""
    checkouts = await git.checkouts(Path(repository))
    own = f"refs/heads/{branch}"
    tips = [await git.commit(repository, own)]
    tips += [each.head for each in checkouts if each.path == Path(path)]
    if not any(tips):
        return ""
    heads = [await git.commit(repository, "refs/remotes/origin/HEAD")]
    # A detached head, as when the person looks at this very work, keeps nothing for long.
    if not checkouts[0].head or checkouts[0].branch not in ("", branch):
        heads.append(await git.commit(repository, "HEAD"))
    # What it began with is not its work, as long as another branch still has that.
    holders = await git(
        repository, "for-each-ref", "--format=%(refname)", "--contains", base, "refs/heads"
    )
    if set(holders.splitlines()) - {own}:
        heads.append(base)
    merged = [f"^{each}" for each in heads if each]
    unmerged = await git(repository, "rev-list", "-1", *filter(None, tips), *merged)
    if unmerged:
        return f"it has commits that are not merged, such as {unmerged[:12]}"
    if os.path.exists(path) and (left := await _left_behind(git, path)):
        return f"commit {left[:12]} was made on a detached head, and no branch has it"
    return ""


async def in_programs(path: str) -> str:
    """Why its folder must stay for the programs that run there, such as a watched command."""
    from zero_hub.host.process_info import command_of, working_in

    running = await asyncio.to_thread(working_in, path)
    named = [f"`{one_line(command_of(each), 80)}` (pid {each.pid})" for each in running[:_NAMED]]
    return f"it is in use by {', '.join(named)}" if named else ""


async def _left_behind(git: Git, path: str) -> str:
    """A commit that only the checkout's own reflog has. That goes with the checkout."""
    if not await git.commit(path, "HEAD"):
        return ""
    moves = await git(path, "log", "--walk-reflogs", "--format=%gs", "HEAD", "--")
    heads = set(_LEFT_A_DETACHED_HEAD.findall(moves))
    if not heads:
        return ""
    return await git(path, "rev-list", "-1", "--ignore-missing", *heads, "--not", "--all")


def _inner_checkout(path: str) -> str:
    """Agent CLIs keep worktrees of their own in folders that git ignores."""
    for folder, folders, files in os.walk(path):
        if folder != path and ".git" in (*folders, *files):
            return os.path.relpath(folder, path)
    return ""
