"""Finds the pull requests that a task opened, or that were opened for a branch that it pushed."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial

from msgspec import structs

from zero_hub.api.errors import NothingYet
from zero_hub.api.forges.attribution.links_and_branches import (
    PushedBranch,
    printed_links,
    pushed_branches,
)
from zero_hub.api.forges.attribution.reflog import read_reflog
from zero_hub.api.forges.client import if_visible
from zero_hub.api.forges.cursor import dump
from zero_hub.api.forges.driver.pull_lookup import PullLookup
from zero_hub.api.forges.forge import BranchPull
from zero_hub.api.forges.targets.checkout import run_git
from zero_hub.api.forges.targets.items import ItemTarget
from zero_hub.api.sources import OwnTopic
from zero_hub.api.tool_calls import Doings

_READERS = "curl|wget|zero|cat|grep|rg|git log"
_MOST_REMEMBERED = 2000


@dataclass
class OwnPullFinder:
    """Answers `Source.find_own`."""

    lookup: PullLookup
    _created: dict[ItemTarget, float] = field(default_factory=dict)
    """A task's calls are read again and again, and each link is worth one request."""

    async def find(self, doings: Doings, known: Collection[str]) -> list[OwnTopic]:
        """The pull requests that the calls show, apart from the `known` topics."""
        dialect, settings, found = self.lookup.dialect, self.lookup.settings(), {}
        reads = rf"(?<![\w.-])(?:{dialect.program}|{_READERS})\s|\A(?:Read|Grep|WebFetch)\b"
        for printed in printed_links(doings, dialect.pull_link, dialect.opens, reads):
            target = self.lookup.links.item(printed.link, settings)
            if not target or target.topic in known or target.host not in settings.known_hosts:
                continue
            if printed.was_opened(await self._created_at(target)):
                found[target.topic] = target
        if not found:
            found = {target.topic: target for target in await self._for_pushes(doings, known)}
        return [OwnTopic(topic, await self._start(target)) for topic, target in found.items()]

    async def _created_at(self, target: ItemTarget) -> float:
        """0 for a pull request that does not exist, or that the token may not see."""
        if target not in self._created:
            if len(self._created) >= _MOST_REMEMBERED:
                self._created.clear()
            with if_visible():
                self._created[target] = await self.lookup.opened_at(target)
        return self._created.get(target, 0)

    async def _for_pushes(self, doings: Doings, known: Collection[str]) -> list[ItemTarget]:
        git = partial(run_git, self.lookup.ctx.env, doings.folder)
        defaults = await git("for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/*/HEAD")
        shared = defaults.split() or ["main", "master"]
        branches = pushed_branches(doings, await read_reflog(git), shared)
        if not branches:
            return []
        remotes = await self.lookup.remotes(doings.folder)
        found, awaited = [], []
        for branch in (each for each in branches if each.remote in remotes):
            if not await self.lookup.has_token(remotes[branch.remote][0]):
                continue  # Without one, too few requests are allowed to keep looking.
            pulls = await self._pulls(branch, remotes)
            new = [target for target, pull in pulls.items() if branch.came_before(pull.created)]
            found += [target for target in new if target.topic not in known]
            if not (new or any(pull.is_open for pull in pulls.values())):
                awaited.append(branch.name)
        if awaited and not found:
            raise NothingYet(f"The branch {awaited[0]} has no pull request yet.")
        return found

    async def _pulls(
        self, branch: PushedBranch, remotes: dict[str, tuple[str, str]]
    ) -> dict[ItemTarget, BranchPull]:
        """A fork's pull requests are in the repository that it was forked from."""
        host, pushed_to = remotes[branch.remote]
        bases = (remotes[name] for name in (branch.remote, "upstream", "origin") if name in remotes)
        return {
            ItemTarget(host, repo, pull.number, self.lookup.links.pull_sign): pull
            for repo in dict.fromkeys(repo for where, repo in bases if where == host)
            for pull in await self.lookup.branch_pulls(host, repo, pushed_to, branch.name)
        }

    async def _start(self, target: ItemTarget) -> str:
        """A cursor for the pull request as it was opened, with no comment or check seen yet."""
        cursor = await self.lookup.first_cursor(target)
        cursor.item = structs.replace(cursor.item, state="open", conflict="")
        return dump(cursor)
