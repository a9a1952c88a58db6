"""The listener for GitHub's webhooks. A delivery is only a hint to read now."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from functools import partial

from zero_github.settings import WEBHOOK_SECRET
from zero_github.webhook import deliveries
from zero_hub.api import Context, WebhookRefusal, WebhookRequest, ZeroError, serve_webhook

LARGEST_DELIVERY = 5 << 20
_SIGNATURE = "x-hub-signature-256"


def listen(
    ctx: Context, address: str, port: int, names: Sequence[str]
) -> AbstractAsyncContextManager[int]:
    """Gives the port. `names` are the hosts by which deliveries may come, such as a tunnel's."""
    if not ctx.secret(WEBHOOK_SECRET):
        raise ZeroError(
            "There is no webhook secret, so deliveries could not be told from forgeries.",
            f"Store the one that you gave GitHub with `zero auth {WEBHOOK_SECRET}`.",
        )
    return serve_webhook(partial(_take, ctx), address, port, names, LARGEST_DELIVERY)


async def _take(ctx: Context, request: WebhookRequest) -> None:
    if _SIGNATURE not in request.headers:
        raise WebhookRefusal(401, "It is not signed. Give the webhook a secret on GitHub.")
    if not request.is_signed(_SIGNATURE, ctx.secret(WEBHOOK_SECRET)):
        raise WebhookRefusal(401, "The signature is wrong. Give GitHub and the hub one secret.")
    if (delivery := deliveries.read(request.body)) is None:
        raise WebhookRefusal(400, "That is not a delivery from GitHub.")
    for topic in deliveries.topics(delivery):
        ctx.hint(topic)
