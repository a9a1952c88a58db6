"""The settings that every forge's plugin has."""

from typing import Annotated, ClassVar
from urllib.parse import urlsplit

import msgspec

from zero_hub.api.context import Settings
from zero_hub.api.webhooks import LOOPBACK_HOSTS


class ForgeHostSettings(Settings, frozen=True):
    """One entry under `hosts`."""

    api_url: str = ""
    """By default, where the forge puts its API on a host of that name."""

    def __post_init__(self) -> None:
        url = urlsplit(self.api_url)
        private = url.scheme == "https" or (url.scheme == "http" and url.hostname in LOOPBACK_HOSTS)
        if self.api_url and not (private and url.hostname):
            raise ValueError("api_url must start with https://, as a token is sent there")


class ForgeWebhookSettings(Settings, frozen=True):
    """Where the hub takes a forge's webhooks."""

    port: Annotated[int, msgspec.Meta(ge=1, le=65535)] | None = None
    """With one, the hub listens from its start."""
    address: str = "127.0.0.1"
    hosts: tuple[str, ...] = ()
    """The names by which deliveries may come, such as a tunnel's."""


class ForgeSettings(Settings, frozen=True):
    """A forge's section of `config.yaml`. A subclass sets `api_path`, and may list a host."""

    api_path: ClassVar[str] = ""
    """Where the API is on a host, such as `/api/v1`."""
    public_hosts: ClassVar[tuple[str, ...]] = ()
    """Hosts that are read even if `hosts` does not list them, and then with no token."""

    poll_seconds: Annotated[float, msgspec.Meta(ge=0.01, le=86400)] = 4
    """The shortest time between looks, which is kept up while there is quota to spare."""
    hosts: dict[str, ForgeHostSettings | None] = {}
    trusted: tuple[str, ...] = ()
    """Logins whose text is never held."""
    mute: tuple[str, ...] = ()
    """Logins whose comments, reviews and reactions make no events."""
    webhook: ForgeWebhookSettings = ForgeWebhookSettings()

    @property
    def listed_hosts(self) -> list[str]:
        """The hosts that a token may go to, in lower case."""
        return [name.lower() for name in self.hosts]

    @property
    def known_hosts(self) -> list[str]:
        """The hosts that may be read, the listed ones first."""
        return list(dict.fromkeys([*self.listed_hosts, *self.public_hosts]))

    def api_url(self, host: str) -> str | None:
        """The root of a host's API, or None if the host may not be read."""
        entry = next((each for name, each in self.hosts.items() if name.lower() == host), None)
        if entry and entry.api_url:
            return entry.api_url.rstrip("/")
        return self.usual_api_url(host) if host in self.known_hosts else None

    def usual_api_url(self, host: str) -> str:
        """The root of the API on a host whose entry does not give it."""
        local = host.partition(":")[0] in LOOPBACK_HOSTS
        return f"{'http' if local else 'https'}://{host}{self.api_path}"

    def web_url(self, host: str) -> str:
        """The root of a host's pages, with the sub-path that its `api_url` shows, if any."""
        url = self.api_url(host) or ""
        same = urlsplit(url).netloc.lower() == host
        return (url if same else self.usual_api_url(host)).removesuffix(self.api_path)
