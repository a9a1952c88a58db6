"""The `telegram` settings."""

from typing import Annotated

from msgspec import Meta

from zero_hub.api import Settings


class TelegramSettings(Settings, frozen=True):
    api_url: Annotated[str, Meta(pattern="^https?://[^/]")] = "https://api.telegram.org"
