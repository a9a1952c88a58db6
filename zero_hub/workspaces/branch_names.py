"""Names for a worktree's branch."""

import itertools
import re
from collections.abc import Collection
from pathlib import Path

from zero_hub.api import InvalidInput, one_line
from zero_hub.workspaces.git import Git, GitFailed

_SLUG_CHARACTERS = 40


def slug(label: str) -> str:
    """`Fix the parser!` gives `fix-the-parser`. A label with no letter or digit gives nothing."""
    words = "-".join(re.findall(r"[^\W_]+", label.lower()))
    if len(words) <= _SLUG_CHARACTERS:
        return words
    return words[: _SLUG_CHARACTERS + 1].rsplit("-", 1)[0][:_SLUG_CHARACTERS]


def clash(name: str, branches: Collection[str]) -> str | None:
    """The branch that keeps git from making this one. Refs are files, on Macs without case."""
    folder = f"{name.lower()}/"
    for other in branches:
        if f"{other.lower()}/".startswith(folder) or folder.startswith(f"{other.lower()}/"):
            return other
    return None


def free_name(wanted: str, branches: Collection[str]) -> str:
    if wanted.partition("/")[0].lower() in map(str.lower, branches):
        wanted = wanted.replace("/", "-")
    numbered = (f"{wanted}-{number}" for number in itertools.count(2))
    return next(name for name in itertools.chain([wanted], numbered) if not clash(name, branches))


async def check_name(git: Git, folder: Path, name: str) -> None:
    try:
        if name.startswith("-") or name in ("HEAD", "@") or "\0" in name:
            raise GitFailed(name)
        await git(folder, "check-ref-format", f"refs/heads/{name}")
    except GitFailed:
        raise InvalidInput(
            f"Git allows no branch named {one_line(name, 100)!r}.",
            "Use a name such as fix/login, with no spaces and none of ~ ^ : ? * [ \\.",
        ) from None


async def local_branches(git: Git, folder: Path) -> list[str]:
    listed = await git(folder, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")
    return list(filter(None, listed.split("\n")))
