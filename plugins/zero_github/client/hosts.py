"""The clients for each GitHub host that the settings list."""

from dataclasses import dataclass, replace

from zero_github.client.api import GitHubApi
from zero_github.client.graphql import GraphQLClient
from zero_github.client.preload import Preloaded, Preloader
from zero_github.settings import GitHubSettings
from zero_github.trust import TrustRules
from zero_hub.api import Context, Trouble
from zero_hub.api.forges import CommentTexts


@dataclass(frozen=True)
class GitHubHost:
    api: GitHubApi
    graphql: GraphQLClient
    trust: TrustRules
    texts: CommentTexts
    preloader: Preloader

    def answering_from(self, preloaded: Preloaded | None) -> "GitHubHost":
        if preloaded is None:
            return self
        api = self.api.with_answers(preloaded.answers)
        return replace(self, api=api, graphql=self.graphql.through(api))


class GitHubHosts:
    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._hosts: dict[str, GitHubHost] = {}

    def listed(self, name: str) -> bool:
        return self._ctx.settings(GitHubSettings).api_url(name) is not None

    async def get(self, name: str) -> GitHubHost:
        """Every request starts here, so that no token goes to a host that is not listed."""
        url = self._ctx.settings(GitHubSettings).api_url(name)
        if url is None:
            raise Trouble(*unlisted_host_error(name))
        if name not in self._hosts or self._hosts[name].api.url != url:
            api, ctx = GitHubApi(name, url, self._ctx), self._ctx
            self._hosts[name] = GitHubHost(
                api,
                GraphQLClient(api, ctx),
                TrustRules(api, ctx),
                CommentTexts(ctx),
                Preloader(api, ctx),
            )
        host = self._hosts[name]
        await host.api.sign_in()
        return host


def unlisted_host_error(name: str) -> tuple[str, str]:
    return (
        f"{name} is not one of the GitHub hosts in the settings.",
        f'If it is your GitHub Enterprise, add `"{name}": {{}}` under `github.hosts` in '
        "config.yaml.",
    )
