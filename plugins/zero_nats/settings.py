"""The `nats` section of `config.yaml`."""

import re
from typing import Annotated, Literal

from msgspec import Meta

from zero_hub.api import Permission, Settings


def is_name(text: str) -> bool:
    """Names of teams and pools are limited, as they go into the server's subjects and files."""
    return re.fullmatch("[A-Za-z0-9][A-Za-z0-9_-]{0,39}", text) is not None


class PoolSettings(Settings, frozen=True):
    workspace: str
    permissions: Permission = Permission.ACCEPT_EDITS
    max_tasks: Annotated[int, Meta(ge=1, le=1000)] = 2
    worktree: Literal["fresh", "main"] | None = None
    provider: str | None = None


class NatsSettings(Settings, frozen=True):
    url: str | None = None
    team: str = "default"
    computer: str | None = None
    user: str | None = None
    credentials: str | None = None
    ca: str | None = None
    certificate: str | None = None
    key: str | None = None
    replicas: Annotated[int, Meta(ge=1, le=5)] = 1
    share: tuple[str, ...] = ("github", "gitlab", "gitea", "slack", "linear")
    pools: dict[str, PoolSettings] = {}

    def __post_init__(self) -> None:
        for name in (self.team, *self.pools):
            if not is_name(name):
                raise ValueError(f"`{name}` is no name: use up to 40 letters, digits and dashes")
        if re.search("SU[A-Z2-7]{56}", self.credentials or ""):
            raise ValueError("credentials must name a file, and not hold the seed itself")
        if "@" in (self.url or ""):
            raise ValueError("the url must hold no password: store it with `zero auth nats`")
        if not all(url.startswith(("nats://", "tls://")) for url in self.urls):
            raise ValueError("the url must start with nats:// or tls://")

    @property
    def urls(self) -> list[str]:
        return (self.url or "").replace(",", " ").split()
