"""The `github` section of `config.yaml`."""

from typing import Annotated
from urllib.parse import urlsplit

import msgspec

from zero_hub.api import Settings

DOT_COM = "github.com"
WEBHOOK_SECRET = "github-webhook"
LOOPBACK = ("localhost", "127.0.0.1", "::1")


class HostSettings(Settings, frozen=True):
    api_url: str = ""
    """By default, where GitHub puts the REST API for a host of that name."""

    def __post_init__(self) -> None:
        url = urlsplit(self.api_url)
        private = url.scheme == "https" or (url.scheme == "http" and url.hostname in LOOPBACK)
        if self.api_url and not (private and url.hostname):
            raise ValueError("api_url must start with https://, as a token is sent there")


class WebhookSettings(Settings, frozen=True):
    port: Annotated[int, msgspec.Meta(ge=1, le=65535)] | None = None
    """With one, the hub listens from its start."""
    address: str = "127.0.0.1"
    hosts: tuple[str, ...] = ()


class GitHubSettings(Settings, frozen=True):
    poll_seconds: Annotated[float, msgspec.Meta(ge=0.01, le=86400)] = 4
    """The shortest time between looks, which is kept up while there is quota to spare."""
    hosts: dict[str, HostSettings | None] = msgspec.field(
        default_factory=lambda: {DOT_COM: HostSettings("https://api.github.com")}
    )
    trusted: tuple[str, ...] = ()
    """Logins whose text is never held."""
    mute: tuple[str, ...] = ()
    """Logins whose comments, reviews and reactions make no events."""
    webhook: WebhookSettings = WebhookSettings()

    @property
    def usual_seconds(self) -> float:
        """The time between looks otherwise. Under a second means a local server, with no quota."""
        return self.poll_seconds if self.poll_seconds < 1 else max(self.poll_seconds, 10)

    def api_url(self, host: str) -> str | None:
        """The root of a host's REST API, or None if no token may go to that host."""
        listed = {name.lower(): entry for name, entry in self.hosts.items()}
        if host not in listed and host != DOT_COM:
            return None
        if (entry := listed.get(host)) and entry.api_url:
            return entry.api_url.rstrip("/")
        return f"https://api.{host}" if run_by_github(host) else f"https://{host}/api/v3"


def run_by_github(host: str) -> bool:
    """False for a GitHub Enterprise Server, which has its own paths and tokens."""
    return host == DOT_COM or host.endswith(".ghe.com")
