"""Where a task's own commits begin, after any rebase or merge."""

import asyncio
import re
from collections.abc import Sequence

from zero_hub.workspaces.snapshots import CheckoutReader

BaseCommits = tuple[str, ...]
"""The newest commits under HEAD that are not the task's. A merge can make it more than one."""

USUAL_UPSTREAMS = (
    *(f"refs/remotes/*/{name}" for name in ("HEAD", "main", "master")),
    *("refs/heads/main", "refs/heads/master"),
)
# The reflog's entries for a commit that was made in this checkout.
_MADE_HERE = re.compile(
    r"^(\w+) (?:commit|revert|am|cherry-pick(?!: fast-forward)"
    r"|(?:rebase|pull)[^:]*\((?:pick|reword|edit|squash|fixup|continue)\))",
    re.MULTILINE,
)


async def base_commits(read: CheckoutReader, start: str, upstreams: Sequence[str]) -> BaseCommits:
    """Work out the base of a task that began at `start`. `upstreams` are refs or patterns.

    A commit that was made in the checkout stays the task's after an upstream has taken it.
    """
    if not start or read.head in ("", start):
        return (start,) if start else ()
    others = [f"--glob={ref}" if "*" in ref else ref for ref in upstreams if ref != read.branch]
    since = ("rev-list", "--ignore-missing", "--topo-order", "--parents", read.head, "--not", start)
    every, unshared = map(_parents, await asyncio.gather(read(*since), read(*since, *others, "--")))
    made = set(unshared)
    if len(made) < len(every):
        made.update(_MADE_HERE.findall(await read("log", "-g", "--format=%H %gs", "HEAD", "--")))
    if not any(start in parents for parents in every.values()):
        # A rebase has copied the commits under `start` that the upstream did not have.
        made -= set(re.findall(r"- (\w+)", await read("cherry", start, read.head)))
    own: dict[str, list[str]] = {}
    for commit, parents in reversed(every.items()):
        if commit in made or any(parent in own for parent in parents):
            own[commit] = parents
    if not own:
        return (read.head,)
    under = list({p: None for parents in reversed(own.values()) for p in parents if p not in own})
    if len(under) > 1:
        newest = (await read("merge-base", "--independent", *under)).split()
        under = [commit for commit in under if commit in newest]
    return tuple(under) or (start,)


async def fork_point(read: CheckoutReader, start: str, bases: Sequence[str]) -> str:
    """Where a pull request that has the commit `start` left the branch that it is for."""
    tips = (await read("for-each-ref", "--format=%(objectname)", *bases)).split()
    found = await read.git.raw(read.top, "merge-base", start, *tips, allow=1) if tips else b""
    return found.decode().strip() or start


def _parents(listed: str) -> dict[str, list[str]]:
    return {commit: parents for commit, *parents in map(str.split, listed.splitlines())}
