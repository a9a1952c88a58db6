"""Finds the pull requests that a task opened, or that were opened for a branch that it pushed."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from urllib.parse import urlencode

from msgspec.structs import replace

from zero_github import git_and_gh
from zero_github.attribution import GH
from zero_github.client.api import ApiRefusal
from zero_github.client.hosts import GitHubHosts
from zero_github.client.models import ListedPull
from zero_github.poll.topic_reader import first_cursor
from zero_github.targets.checkout import forge_remotes
from zero_github.targets.parse import Target, parse
from zero_hub.api import Context, Doings, NothingYet, OwnTopic
from zero_hub.api.forges import (
    PushedBranch,
    dump,
    printed_links,
    pushed_branches,
    read_reflog,
)

_LINK = r"https?://[\w.:-]+/[\w.-]+/[\w.-]+/pull/\d+(?![\w#/])"
_SENDS = r"(?:POST|\s(?:-[dfF]|--data|--json|--field|--raw-field|--input)\b)"
_OPENS = (
    rf"{GH}(?:create|new)\b|(?i:create[_-]?pull[_-]?request)(?![_-]?(?i:review))"
    rf"|(?s:\A(?=.*{_SENDS}).*/pulls(?![\w/?]))"
)
_READS = r"(?<![\w.-])(?:gh|curl|wget|zero|cat|grep|rg|git log)\s|\A(?:Read|Grep|WebFetch)\b"
_MOST_REMEMBERED = 2000


class _DatedPull(ListedPull):
    created_at: datetime


@dataclass
class OwnPullFinder:
    hosts: GitHubHosts
    ctx: Context
    _created: dict[Target, float] = field(default_factory=dict)
    """A task's calls are read again and again, and each link is worth one request."""

    async def find(self, doings: Doings, known: Collection[str]) -> list[OwnTopic]:
        found = {}
        for printed in printed_links(doings, _LINK, _OPENS, _READS):
            target = parse(printed.link)
            if not target or target.topic in known or not self.hosts.listed(target.host):
                continue
            if printed.was_opened(await self._created_at(target)):
                found[target.topic] = target
        if not found:
            found = {target.topic: target for target in await self._for_pushes(doings, known)}
        return [OwnTopic(topic, await self._start(target)) for topic, target in found.items()]

    async def _created_at(self, target: Target) -> float:
        """0 for a pull request that does not exist, or that the token may not see."""
        if target not in self._created:
            if len(self._created) >= _MOST_REMEMBERED:
                self._created.clear()
            api = (await self.hosts.get(target.host)).api
            try:
                pull = await api.get(f"/repos/{target.repo}/pulls/{target.number}", _DatedPull)
            except ApiRefusal as refusal:
                if refusal.status not in (403, 404):
                    raise
                return 0
            self._created[target] = pull.created_at.timestamp()
        return self._created[target]

    async def _for_pushes(self, doings: Doings, known: Collection[str]) -> list[Target]:
        git = partial(git_and_gh.git, self.ctx.env, doings.folder)
        defaults = await git("for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/*/HEAD")
        shared = defaults.split() or ["main", "master"]
        branches = pushed_branches(doings, await read_reflog(git), shared)
        if not branches:
            return []
        remotes = await forge_remotes(self.ctx.env, doings.folder, self.hosts.listed)
        found, awaited = [], []
        for branch in (each for each in branches if each.remote in remotes):
            if not (await self.hosts.get(remotes[branch.remote][0])).api.token:
                continue  # 60 requests an hour are too few to keep looking
            pulls = await self._pulls(branch, remotes)
            new = [
                t for t, pull in pulls.items() if branch.came_before(pull.created_at.timestamp())
            ]
            found += [target for target in new if target.topic not in known]
            if not new and all(pull.state != "open" for pull in pulls.values()):
                awaited.append(branch.name)
        if awaited and not found:
            raise NothingYet(f"The branch {awaited[0]} has no pull request yet.")
        return found

    async def _pulls(
        self, branch: PushedBranch, remotes: dict[str, tuple[str, str]]
    ) -> dict[Target, _DatedPull]:
        """A fork's pull requests are in the repository that it was forked from."""
        host, pushed_to = remotes[branch.remote]
        api = (await self.hosts.get(host)).api
        query = urlencode({"head": f"{pushed_to.partition('/')[0]}:{branch.name}", "state": "all"})
        bases = (remotes[name] for name in (branch.remote, "upstream", "origin") if name in remotes)
        return {
            Target(host, repo, pull.number): pull
            for repo in dict.fromkeys(repo for where, repo in bases if where == host)
            for pull in await api.get(f"/repos/{repo}/pulls?{query}", list[_DatedPull])
            if pull.head.ref == branch.name
        }

    async def _start(self, target: Target) -> str:
        """A cursor for the pull request as it was opened, with no comment or check seen yet."""
        cursor = await first_cursor(await self.hosts.get(target.host), target)
        cursor.item, cursor.etag = replace(cursor.item, state="open", conflict=""), ""
        return dump(cursor)
