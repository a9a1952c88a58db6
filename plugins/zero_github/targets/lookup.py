"""Answers the toolkit's questions about pull requests, by which it finds a branch's or a task's."""

from urllib.parse import urlencode

from zero_github.attribution import GITHUB
from zero_github.client.hosts import GitHubHosts
from zero_github.client.models import ListedPull
from zero_github.cursor import GitHubCursor
from zero_github.poll.topic_reader import first_cursor
from zero_github.settings import GitHubSettings
from zero_github.targets.parse import LINKS
from zero_hub.api import Context
from zero_hub.api.forges import BranchPull, ItemTarget, PullLookup


class GitHubLookup(PullLookup):
    def __init__(self, hosts: GitHubHosts, ctx: Context) -> None:
        super().__init__(ctx, GitHubSettings, LINKS, GITHUB)
        self._hosts = hosts

    async def has_token(self, host: str) -> bool:
        return bool((await self._hosts.get(host)).api.token)

    async def opened_at(self, target: ItemTarget) -> float:
        api = (await self._hosts.get(target.host)).api
        pull = await api.get(f"/repos/{target.repo}/pulls/{target.number}", ListedPull)
        return pull.created_at.timestamp()

    async def branch_pulls(
        self, host: str, repo: str, head_repo: str, branch: str
    ) -> list[BranchPull]:
        api = (await self._hosts.get(host)).api
        query = urlencode({"head": f"{head_repo.partition('/')[0]}:{branch}", "state": "all"})
        return [
            BranchPull(pull.number, pull.state == "open", pull.created_at.timestamp())
            for pull in await api.get(f"/repos/{repo}/pulls?{query}", list[ListedPull])
            if pull.head.ref == branch
        ]

    async def first_cursor(self, target: ItemTarget) -> GitHubCursor:
        cursor = await first_cursor(await self._hosts.get(target.host), target)
        cursor.etag = ""
        return cursor
