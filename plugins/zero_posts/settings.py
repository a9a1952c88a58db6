"""The `posts` settings."""

from typing import Annotated

from msgspec import Meta

from zero_hub.api import Settings

SECRET = "posts"


class PostSettings(Settings, frozen=True):
    port: Annotated[int, Meta(ge=1, le=65535)] | None = None
    """With one, the hub listens while any `post:` target is followed."""
    address: str = "127.0.0.1"
    hosts: tuple[str, ...] = ()
    signature_header: str = "X-Hub-Signature-256"
