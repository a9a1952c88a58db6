"""Reads a checkout's reflog. One that cannot be read counts as empty."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

RunGit = Callable[..., Awaitable[str]]
"""Runs git in a task's folder with the given arguments, and gives its output or nothing."""
_ENTRY = re.compile(r"^([0-9a-f]+) (?:refs/remotes/)?(\S+)@\{(\d+)\} ?(.*)$", re.MULTILINE)
_MOST_ENTRIES = 2000


@dataclass(frozen=True)
class Reflog:
    """What a checkout has had checked out, and has pushed."""

    heads: set[str]
    """The commits that have been checked out there."""
    pushes: list[tuple[str, str, int]]
    """Each commit that its clone pushed, to which `remote/branch`, and when. Newest first."""


async def read_reflog(git: RunGit, branch: str = "*") -> Reflog:
    """The reflog of the checkout's head, and of `branch` on each remote."""
    printed = await git(
        *("log", "--walk-reflogs", "--date=unix", "--format=%H %gD %gs"),
        "--no-show-signature",  # which the checkout's settings could make run a program
        *(f"--max-count={_MOST_ENTRIES}", f"--remotes=*/{branch}", "HEAD", "--"),
    )
    entries = _ENTRY.findall(printed)
    return Reflog(
        {commit for commit, name, _, _ in entries if name == "HEAD"},
        [(commit, name, int(at)) for commit, name, at, what in entries if what == "update by push"],
    )
