"""Fills in a worktree's submodules and its files in Git LFS."""

import asyncio
from pathlib import Path

from zero_hub import limits
from zero_hub.api import one_line
from zero_hub.workspaces.git import Git, GitFailed

_POINTER = b"version https://git-lfs.github.com/spec/"
_POINTER_BYTES = 1024


async def fill_in(git: Git, path: Path) -> list[str]:
    """Gives a note for each that is missing. Most work can go on without them."""
    notes = []
    for name in await _empty_submodules(git, path):
        update = ("submodule", "--quiet", "update", "--init", "--recursive")
        if why := await _attempt(git, path, *update, "--", f":(literal){name}"):
            notes.append(f"The submodule {one_line(name)} is not filled in. {why}")
    large = await git.paths(path, "ls-files", "--", ":(attr:filter=lfs)")
    if await asyncio.to_thread(_has_pointers, path, large):
        why = await _attempt(git, path, "lfs", "pull")
        if await asyncio.to_thread(_has_pointers, path, large):
            remedy = "`git lfs install` and `git lfs pull` fill them in."
            notes.append(f"Some files in Git LFS are only pointers. {remedy} {why}".strip())
    return notes


async def unpushed(git: Git, path: str) -> str:
    """A submodule with commits that only this worktree's copy of it has."""
    own = "git rev-list -1 HEAD --branches --glob='refs/stas[h]' --not --remotes --tags"
    check = f'test -z "$({own})" || echo "$displaypath"'
    listed = await git(path, "submodule", "--quiet", "foreach", "--recursive", check)
    return listed.partition("\n")[0]


async def _empty_submodules(git: Git, path: Path) -> list[str]:
    """Those outside a sparse checkout have no folder."""
    if not (path / ".gitmodules").exists():
        return []
    entries = await git.paths(path, "ls-files", "--stage")
    names = [each.partition("\t")[2] for each in entries if each.startswith("160000")]
    return [name for name in names if (path / name).is_dir()]


async def _attempt(git: Git, path: Path, *argv: str) -> str:
    try:
        await asyncio.wait_for(git(path, *argv), limits.PULL_FETCH_SECONDS)
    except TimeoutError:
        return f"`git {argv[0]}` took more than {limits.PULL_FETCH_SECONDS} s."
    except GitFailed as error:
        return str(error)
    return ""


def _has_pointers(path: Path, names: list[str]) -> bool:
    small = (f for name in names if (f := path / name).is_file() and not f.is_symlink())
    return any(
        file.stat().st_size < _POINTER_BYTES and file.read_bytes().startswith(_POINTER)
        for file in small
    )
