"""Reads a checkout's reflog. One that cannot be read counts as empty."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from zero_github.git_and_gh import git

_ENTRY = re.compile(r"^([0-9a-f]+) (\S+)@\{(\d+)\} ?(.*)$", re.MULTILINE)
_MOST_ENTRIES = 2000


@dataclass(frozen=True)
class Reflog:
    heads: set[str]
    """The commits that have been checked out there."""
    pushes: list[tuple[str, int]]
    """Each commit that its clone pushed to the branch, and when."""


async def read(folder: Path, branch: str, env: Mapping[str, str]) -> Reflog:
    printed = await git(
        env,
        folder,
        *("log", "--walk-reflogs", "--date=unix", "--format=%H %gD %gs"),
        "--no-show-signature",  # which the checkout's settings could make run a program
        *(f"--max-count={_MOST_ENTRIES}", f"--remotes=*/{branch}", "HEAD", "--"),
    )
    entries = _ENTRY.findall(printed)
    return Reflog(
        {commit for commit, name, _, _ in entries if name == "HEAD"},
        [(commit, int(at)) for commit, _, at, what in entries if what == "update by push"],
    )
