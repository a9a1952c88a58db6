"""Git settings that hold in one worktree alone.

They are in a file in the worktree's own git folder, which the repository's settings include for
that worktree only. Git's `extensions.worktreeConfig` would change the repository's format.
"""

import contextlib
from collections.abc import Mapping
from pathlib import Path

from zero_hub.workspaces.git import Git, GitFailed

NO_HOOKS = {"core.hooksPath": "/dev/null"}
_FILE = "zero.config"


async def write(git: Git, key: str, path: str, settings: Mapping[str, str]) -> None:
    own = Path(await git(path, "rev-parse", "--absolute-git-dir"))
    for name, value in settings.items():
        await git(path, "config", "--file", str(own / _FILE), "--", name, value)
    await git(path, "config", f"{_section(key)}.path", f"worktrees/{own.name}/{_FILE}")


async def allow_hooks(git: Git, path: str) -> None:
    own = Path(await git(path, "rev-parse", "--absolute-git-dir"))
    await git.raw(path, "config", "--file", str(own / _FILE), "--unset", *NO_HOOKS, allow=5)


async def forget(git: Git, key: str, repository: str) -> None:
    with contextlib.suppress(GitFailed):  # most have none, and git skips a file that has gone
        await git(repository, "config", "--remove-section", _section(key))


def _section(key: str) -> str:
    return f"includeIf.gitdir:worktrees/*{key}*"
