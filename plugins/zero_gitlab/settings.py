"""The `gitlab` section of `config.yaml`."""

from typing import ClassVar

import msgspec

from zero_hub.api import ForgeHostSettings, ForgeSettings

DOT_COM = "gitlab.com"


class GitLabSettings(ForgeSettings, frozen=True):
    """Once `hosts` is set, gitlab.com gets a token only if it is among them."""

    api_path: ClassVar[str] = "/api/v4"
    public_hosts: ClassVar[tuple[str, ...]] = (DOT_COM,)

    hosts: dict[str, ForgeHostSettings | None] = msgspec.field(
        default_factory=lambda: {DOT_COM: None}
    )
