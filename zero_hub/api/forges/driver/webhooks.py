"""Takes a forge's webhooks. A delivery is only a hint to read now."""

import asyncio
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from typing import Protocol
from urllib.parse import parse_qs, urlsplit

import msgspec

from zero_hub.api.context import Context
from zero_hub.api.errors import ZeroError
from zero_hub.api.forge_settings import ForgeWebhookSettings
from zero_hub.api.forges.forge import WebhookHint
from zero_hub.api.forges.targets.items import commit_name
from zero_hub.api.forges.targets.links import ForgeLinks
from zero_hub.api.webhooks import WebhookRefusal, WebhookRequest, serve_webhook

LARGEST_DELIVERY = 5 << 20


class WebhookFormat(Protocol):
    """The part of a `Forge` class that reads its webhooks."""

    @property
    def title(self) -> str:
        """As `Forge.title`."""

    @property
    def links(self) -> ForgeLinks:
        """As `Forge.links`."""

    def is_signed(self, request: WebhookRequest, secret: str) -> bool:
        """As `Forge.is_signed`."""

    def webhook_hint(self, payload: bytes) -> WebhookHint | None:
        """As `Forge.webhook_hint`."""


def serve_deliveries(
    forge: WebhookFormat, ctx: Context, address: str, port: int, names: Sequence[str]
) -> AbstractAsyncContextManager[int]:
    """Listen inside the `async with`, which gives the port. `names` are such as a tunnel's."""
    secret, title = f"{forge.links.name}-webhook", forge.title
    if not ctx.secret(secret):
        raise ZeroError(
            "There is no webhook secret, so deliveries could not be told from forgeries.",
            f"Store the one that you gave {title} with `zero auth {secret}`.",
        )

    async def take(request: WebhookRequest) -> None:
        known, body = ctx.secret(secret), request.body
        if not (known and forge.is_signed(request, known)):
            why = f"The signature is missing or wrong. Give {title} and the hub one secret."
            raise WebhookRefusal(401, why)
        if body.startswith(b"payload="):  # It is a form, with the JSON in one field.
            body = parse_qs(body.decode(errors="replace")).get("payload", [""])[0].encode()
        try:
            hint = forge.webhook_hint(body)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            raise WebhookRefusal(400, f"That is not a delivery from {title}.") from None
        for name in hinted_names(hint) if hint else ():
            ctx.hint(name)

    return serve_webhook(take, address, port, names, LARGEST_DELIVERY)


async def serve_forever(forge: WebhookFormat, ctx: Context, where: ForgeWebhookSettings) -> None:
    """Listen where the settings say, until cancelled."""
    async with serve_deliveries(forge, ctx, where.address, where.port or 0, where.hosts):
        await asyncio.Event().wait()


def hinted_names(hint: WebhookHint) -> set[str]:
    """Even those that are not followed here, as another hub may follow them."""
    host, repo = urlsplit(hint.link).netloc.lower(), hint.repo.lower()
    names = {f"{host}/{repo}{item}" for item in hint.items}
    # A branch's topic has the form of a commit's name.
    names |= {commit_name(host, repo, ref) for ref in (hint.commit, hint.branch) if ref}
    return names | ({f"{host}/{repo}"} if hint.items else set())  # That is its searches' alias.
