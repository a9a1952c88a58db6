"""The `linear` settings."""

from typing import Annotated

from msgspec import Meta

from zero_hub.api import Settings


class LinearSettings(Settings, frozen=True):
    poll_seconds: Annotated[float, Meta(gt=0)] = 30
    requests_per_hour: Annotated[float, Meta(ge=1)] = 600
    api_url: Annotated[str, Meta(pattern="^https?://[^/]")] = "https://api.linear.app/graphql"
