"""All that is kept for each GitHub host."""

from dataclasses import dataclass

from zero_github.client.api import Api
from zero_github.client.graphql import Gate
from zero_github.settings import GitHubSettings
from zero_github.trust import Trust
from zero_hub.api import Context, Trouble


@dataclass(frozen=True)
class Host:
    api: Api
    gate: Gate
    trust: Trust


class Hosts:
    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._hosts: dict[str, Host] = {}

    def listed(self, name: str) -> bool:
        return self._ctx.settings(GitHubSettings).api_url(name) is not None

    async def get(self, name: str) -> Host:
        """The only way to a host, so that no token goes to one that is not listed."""
        url = self._ctx.settings(GitHubSettings).api_url(name)
        if url is None:
            raise Trouble(*unlisted(name))
        if name not in self._hosts or self._hosts[name].api.url != url:
            api = Api(name, url, self._ctx)
            self._hosts[name] = Host(api, Gate(api, self._ctx), Trust(api, self._ctx))
        host = self._hosts[name]
        await host.api.sign_in()
        return host


def unlisted(name: str) -> tuple[str, str]:
    return (
        f"{name} is not one of the GitHub hosts in the settings.",
        f'If it is your GitHub Enterprise, add `"{name}": {{}}` under `github.hosts` in '
        "config.yaml.",
    )
