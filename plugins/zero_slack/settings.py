"""The `slack` settings."""

from typing import Annotated

from msgspec import Meta

from zero_hub.api import Settings


class SlackSettings(Settings, frozen=True):
    poll_seconds: Annotated[float, Meta(gt=0)] = 15
    api_url: Annotated[str, Meta(pattern="^https?://[^/]")] = "https://slack.com/api/"
    requests_per_minute: Annotated[float, Meta(ge=1)] = 50
    private: tuple[str, ...] = ()
