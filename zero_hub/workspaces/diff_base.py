"""Where a task's own commits begin, after any rebase or merge."""

import asyncio
import re
from collections.abc import Sequence

from zero_hub.workspaces.snapshots import CheckoutReader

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


async def fork_point(read: CheckoutReader, start: str, upstreams: Sequence[str]) -> str:
    """The newest commit under HEAD that is not the task's. `upstreams` are refs or patterns.

    A commit that was made in the checkout stays the task's after an upstream has taken it.
    """
    if not start or read.head in ("", start):
        return start
    others = [f"--glob={ref}" if "*" in ref else ref for ref in upstreams if ref != read.branch]
    since = ("rev-list", "--ignore-missing", "--topo-order", "--parents", read.head, "--not", start)
    every, unshared = map(_parents, await asyncio.gather(read(*since), read(*since, *others, "--")))
    own = set(unshared)
    if len(own) < len(every):
        made = set(_MADE_HERE.findall(await read("log", "-g", "--format=%H %gs", "HEAD", "--")))
        for commit, parents in reversed(every.items()):
            if commit in made or not own.isdisjoint(parents):
                own.add(commit)
    below = [parent for parents in every.values() for parent in parents if parent not in every]
    brought = [commit for commit in every if commit not in own]
    if brought or not every:
        return brought[0] if brought else read.head
    return start if start in below or not below else below[0]


async def pull_start(read: CheckoutReader, start: str, bases: Sequence[str]) -> str:
    """Where a pull request that has the commit `start` left the branch that it is for."""
    tips = (await read("for-each-ref", "--format=%(objectname)", *bases)).split()
    found = await read.git.raw(read.top, "merge-base", start, *tips, allow=1) if tips else b""
    return found.decode().strip() or start


def _parents(listed: str) -> dict[str, list[str]]:
    return {commit: parents for commit, *parents in map(str.split, listed.splitlines())}
