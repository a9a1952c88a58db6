"""Reads searches and branches, each as often as its kind of quota allows."""

import math
from dataclasses import replace

from zero_github.client.hosts import GitHubHosts
from zero_github.client.rate_limits import LOW
from zero_github.lists.branch import read_branch
from zero_github.lists.search import SearchReader
from zero_github.settings import GitHubSettings
from zero_hub.api import Batch, Context
from zero_hub.api.forges import BranchTarget, SearchTarget

_SEARCHES_A_POLL = 2.5
"""That is 15 a minute, and leaves the other half of GitHub's limit to the agents."""
_LISTS_AT_FULL_SPEED = 10
_BRANCH_POLLS = 3


class ListPoller:
    def __init__(self, hosts: GitHubHosts, ctx: Context) -> None:
        self._hosts = hosts
        self._ctx = ctx
        self._searches: dict[str, int] = {}
        """How many requests to the search API each topic's last read took."""

    async def poll(self, target: SearchTarget | BranchTarget, stored: str | None) -> Batch:
        host, now = await self._hosts.get(target.host), self._ctx.now()
        settings, quota = self._ctx.settings(GitHubSettings), host.api.quota
        usual = settings.usual_seconds
        if isinstance(target, BranchTarget):
            batch = await read_branch(host.api, target, stored, now)
            # With no token, even an unchanged answer is charged, to a quota of 60 an hour.
            wait = usual * (_BRANCH_POLLS if host.api.token else 60)
        else:
            reader = SearchReader(host, target, now)
            batch = await reader.read(stored)
            followed = {follow.topic for follow in await self._ctx.follows()}
            self._searches = {t: n for t, n in self._searches.items() if t in followed}
            self._searches[target.topic] = reader.searches
            if reader.searches:
                wait = usual * math.ceil(sum(self._searches.values()) / _SEARCHES_A_POLL)
            else:
                wait = (
                    settings.poll_seconds if len(self._searches) <= _LISTS_AT_FULL_SPEED else usual
                )
        wait *= 6 if quota.rest.under(LOW, now) else 1
        return replace(batch, wait=wait, detail=quota.summary(now))
