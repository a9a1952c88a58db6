"""Finds the pull requests that a task opened, or that were opened for a branch that it pushed."""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, field
from functools import partial

from msgspec import structs

from zero_hub.api.errors import NothingYet
from zero_hub.api.forges.attribution.own_pulls import PushedBranch, printed_links, pushed_branches
from zero_hub.api.forges.attribution.reflog import read_reflog
from zero_hub.api.forges.client import ApiRefusal
from zero_hub.api.forges.cursor import dump
from zero_hub.api.forges.driver.hosts import ForgeHosts
from zero_hub.api.forges.forge import BranchPull
from zero_hub.api.forges.status.cursor import ForgeCursor
from zero_hub.api.forges.targets.checkout import forge_remotes, run_git
from zero_hub.api.forges.targets.items import ItemTarget
from zero_hub.api.sources import OwnTopic
from zero_hub.api.tool_calls import Doings

_READERS = "curl|wget|zero|cat|grep|rg|git log"
_MOST_REMEMBERED = 2000


@dataclass
class OwnPullFinder:
    hosts: ForgeHosts
    first_cursor: Callable[[ItemTarget], Awaitable[ForgeCursor]]
    _created: dict[ItemTarget, float] = field(default_factory=dict)
    """A task's calls are read again and again, and each link is worth one request."""

    async def find(self, doings: Doings, known: Collection[str]) -> list[OwnTopic]:
        dialect, found = self.hosts.kind.dialect, {}
        reads = rf"(?<![\w.-])(?:{dialect.program}|{_READERS})\s|\A(?:Read|Grep|WebFetch)\b"
        for printed in printed_links(doings, dialect.pull_link, dialect.opens, reads):
            target = self.hosts.parse(printed.link)
            if not target or target.topic in known or not self.hosts.knows(target.host):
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
            try:
                found = await (await self.hosts.get(target.host)).forge.item(target)
            except ApiRefusal as refusal:
                if refusal.status not in (403, 404):
                    raise
                return 0
            self._created[target] = found.pull.created if found.pull else 0
        return self._created[target]

    async def _for_pushes(self, doings: Doings, known: Collection[str]) -> list[ItemTarget]:
        env, links = self.hosts.ctx.env, self.hosts.kind.links
        git = partial(run_git, env, doings.folder)
        defaults = await git("for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/*/HEAD")
        shared = defaults.split() or ["main", "master"]
        branches = pushed_branches(doings, await read_reflog(git), shared)
        if not branches:
            return []
        parse = partial(links.remote, settings=self.hosts.settings())
        remotes = await forge_remotes(env, doings.folder, parse)
        found, awaited = [], []
        for branch in (each for each in branches if each.remote in remotes):
            if not (await self.hosts.get(remotes[branch.remote][0])).api.token:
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
        forge = (await self.hosts.get(host)).forge
        bases = (remotes[name] for name in (branch.remote, "upstream", "origin") if name in remotes)
        return {
            ItemTarget(host, repo, pull.number, forge.links.pull_sign): pull
            for repo in dict.fromkeys(repo for where, repo in bases if where == host)
            for pull in await forge.branch_pulls(repo, pushed_to, branch.name)
        }

    async def _start(self, target: ItemTarget) -> str:
        """A cursor for the pull request as it was opened, with no comment or check seen yet."""
        cursor = await self.first_cursor(target)
        cursor.item = structs.replace(cursor.item, state="open", conflict="")
        return dump(cursor)
