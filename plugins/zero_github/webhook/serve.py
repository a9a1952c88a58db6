"""Starts the webhook listener, from `zero webhook serve` or from the settings."""

import asyncio
from typing import Annotated

from zero_github.settings import GitHubSettings
from zero_hub.api import Caller, Context, Option, Result, command


@command("webhook serve")
async def serve(
    caller: Caller,
    ctx: Context,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free one.")] = 8787,
    address: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    host: Annotated[
        list[str] | None, Option(metavar="NAME", help="A name that deliveries may be sent to.")
    ] = None,
) -> None:
    """Take GitHub's webhooks until stopped, so that a change is read at once."""
    from zero_github.webhook.deliveries import GitHubWebhooks
    from zero_hub.api.forges import serve_deliveries

    names = [*(host or ()), *ctx.settings(GitHubSettings).webhook.hosts]
    async with serve_deliveries(GitHubWebhooks(), ctx, address, port, names) as bound:
        again = ["--port", str(bound), "--address", address, *(f"--host={n}" for n in host or ())]
        await caller.resume_with(["webhook", "serve", *again, *(["--json"] if caller.json else [])])
        url = f"http://{f'[{address}]' if ':' in address else address}:{bound}/"
        await caller.emit(Result({"url": url}, f"Taking GitHub's webhooks at {url}"))
        await asyncio.Event().wait()


async def serve_if_set(ctx: Context) -> None:
    settings = ctx.settings(GitHubSettings).webhook
    if settings.port is not None:
        from zero_github.webhook.deliveries import GitHubWebhooks
        from zero_hub.api.forges import serve_forever

        await serve_forever(GitHubWebhooks(), ctx, settings)
