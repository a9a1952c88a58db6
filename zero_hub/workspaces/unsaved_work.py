"""What removing a worktree and its branch would lose."""

import asyncio
import os
from pathlib import Path

from zero_hub.api import one_line
from zero_hub.workspaces.context_files import CONTEXT_FILES
from zero_hub.workspaces.git import Git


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
    own = [name for name in ignored if not name.startswith(f"{CONTEXT_FILES}/")]
    if own and not ignored_too:
        return f"it has files that git ignores, such as {one_line(own[0], 60)}"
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
    return "it has commits that are not merged" if unmerged else ""


def _inner_checkout(path: str) -> str:
    """Agent CLIs keep worktrees of their own in folders that git ignores."""
    for folder, folders, files in os.walk(path):
        if folder != path and ".git" in (*folders, *files):
            return os.path.relpath(folder, path)
    return ""
