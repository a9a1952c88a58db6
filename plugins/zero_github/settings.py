"""The `github` section of `config.yaml`."""

from typing import ClassVar

import msgspec

from zero_hub.api import ForgeHostSettings, ForgeSettings

DOT_COM = "github.com"


class GitHubSettings(ForgeSettings, frozen=True):
    api_path: ClassVar[str] = "/api/v3"
    public_hosts: ClassVar[tuple[str, ...]] = (DOT_COM,)

    hosts: dict[str, ForgeHostSettings | None] = msgspec.field(
        default_factory=lambda: {DOT_COM: ForgeHostSettings("https://api.github.com")}
    )

    @property
    def usual_seconds(self) -> float:
        """The time between looks otherwise. Under a second means a local server, with no quota."""
        return self.poll_seconds if self.poll_seconds < 1 else max(self.poll_seconds, 10)

    def usual_api_url(self, host: str) -> str:
        return f"https://api.{host}" if run_by_github(host) else f"https://{host}/api/v3"


def run_by_github(host: str) -> bool:
    """False for a GitHub Enterprise Server, which has its own paths and tokens."""
    return host == DOT_COM or host.endswith(".ghe.com")
