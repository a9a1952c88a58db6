"""Follows Slack channels and threads, and sends cards. slack_sdk is imported on first use."""

from functools import cached_property
from typing import TYPE_CHECKING, Annotated

from zero_hub.api import (
    Argument,
    Batch,
    Caller,
    Command,
    Context,
    Doings,
    Effect,
    Event,
    Notifier,
    Posted,
    Result,
    Secret,
    Settings,
    Source,
    command,
    hookimpl,
)
from zero_slack.manifest import FOR_FOLLOWS
from zero_slack.phone import BOT_TOKEN, SlackPhone, set_up
from zero_slack.settings import SlackSettings

if TYPE_CHECKING:
    from zero_slack.service import SlackService

GUIDE = f"""\
1. At https://api.slack.com/apps choose Create New App, then From a manifest, and paste this:

{FOR_FOLLOWS}

2. Install the app to your workspace.
3. Copy the User OAuth Token (xoxp-…) from OAuth & Permissions."""
APP_GUIDE = """\
This token turns on Socket Mode, which brings messages and taps at once. In your Slack app, under
Basic Information, generate an App-Level Token (xapp-…) with the scope connections:write."""


class Slack(Source):
    interval = 15.0
    example = "https://acme.slack.com/archives/C012AB3CD"

    @cached_property
    def _service(self) -> "SlackService":
        from zero_slack.service import SlackService

        return SlackService()

    def claim(self, target: str) -> str | None:
        from zero_slack.links import MENTIONS, ChatRef, parse

        if target == MENTIONS:
            return target
        place = parse(target)
        return place.topic if isinstance(place, ChatRef) else None

    async def resolve(self, target: str, caller: Caller, ctx: Context) -> str | None:
        from zero_slack.links import MENTIONS, parse

        if target == MENTIONS:
            return await self._service.resolve_mentions(caller, ctx)
        found = parse(target)
        return await self._service.resolve(found, caller, ctx) if found else None

    async def poll(self, topic: str, cursor: str | None, ctx: Context) -> Batch:
        self.interval = ctx.settings(SlackSettings).poll_seconds
        return await self._service.poll(topic, cursor, ctx)

    async def listen(self, ctx: Context) -> None:
        await self._service.listen(ctx)

    async def reply(
        self, topic: str, event: Event, text: str, ctx: Context, *, resolve: bool = False
    ) -> Posted:
        return await self._service.reply(event, text, ctx, resolve=resolve)

    async def made_by(self, event: Event, doings: Doings, ctx: Context) -> bool | None:
        ts = event.ref.partition(" ")[2]
        return event.key == ts and doings.posted(event.body, float(ts), ts)  # an edit's key is more


@command("slack file", Effect.READ)
async def file(
    caller: Caller,
    ctx: Context,
    file: Annotated[str, Argument(metavar="ID", help="The id that came with its message.")],
) -> Result:
    """Download a file from a Slack message, such as a screenshot, and print the copy's path."""
    from zero_slack.files import fetch

    return await fetch(file, caller, ctx)


async def _check(token: str, ctx: Context) -> str:
    from zero_slack.client.tokens import check_token

    return await check_token(token, ctx)


async def _check_app(token: str, ctx: Context) -> str:
    from zero_slack.client.tokens import check_app_token

    return await check_app_token(token, ctx)


@hookimpl
def zero_sources() -> list[Source]:
    return [Slack()]


@hookimpl
def zero_commands() -> list[Command]:
    return [file, set_up]


@hookimpl
def zero_notifiers() -> list[Notifier]:
    return [SlackPhone()]


@hookimpl
def zero_secrets() -> list[Secret]:
    return [
        Secret("slack", ["SLACK_TOKEN"], GUIDE, _check),
        Secret("slack-app", ["SLACK_APP_TOKEN"], APP_GUIDE, _check_app),
        BOT_TOKEN,
    ]


@hookimpl
def zero_settings() -> type[Settings]:
    return SlackSettings
