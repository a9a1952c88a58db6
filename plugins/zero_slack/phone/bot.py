"""The app's bot. Cards come from it, since Slack notifies nobody of their own messages."""

import re
from dataclasses import dataclass

from zero_hub.api import Context, InvalidInput, Trouble
from zero_slack.client.tokens import check_app_token, refuse_if_rotating
from zero_slack.client.web_api import WebApi
from zero_slack.manifest import BOT_SCOPES


@dataclass(frozen=True)
class SlackBot:
    name: str
    team: str
    team_id: str
    app_id: str

    def __str__(self) -> str:
        return f"The bot is @{self.name}, in {self.team}."


def required_token(ctx: Context, name: str) -> str:
    if not (token := ctx.secret(name)):
        raise Trouble(f"There is no {name} token.", "Run `zero phone slack`.")
    return token


def bot_api(ctx: Context) -> WebApi:
    return WebApi(required_token(ctx, "slack-bot"), ctx, "slack-bot")


async def identify(token: str, ctx: Context) -> SlackBot:
    """Whose token it is, or an error if it could not carry cards."""
    refuse_if_rotating(token)
    if not token.startswith("xoxb-"):
        raise InvalidInput(
            "A bot's token starts with xoxb-.",
            "Copy the Bot User OAuth Token from the app's OAuth & Permissions.",
        )
    web = WebApi(token, ctx, "slack-bot")
    me = await web.call("auth.test")
    if me.scopes and (missing := [scope for scope in BOT_SCOPES if scope not in me.scopes]):
        raise InvalidInput(
            f"The bot's token lacks {', '.join(missing)}.",
            "Paste the manifest that `zero auth slack-bot` prints, and reinstall the app.",
        )
    bot = (await web.call("bots.info", bot=me.data["bot_id"])).data["bot"]
    return SlackBot(me.data["user"], me.data["team"], me.data["team_id"], bot["app_id"])


async def checked_bot(ctx: Context) -> SlackBot:
    """Try both tokens. With those of two apps, cards would go out and no tap would come back."""
    bot, app_token = (
        await identify(required_token(ctx, "slack-bot"), ctx),
        required_token(ctx, "slack-app"),
    )
    await check_app_token(app_token, ctx)
    named = re.match(r"xapp-\d+-(A[A-Z0-9]+)-", app_token)
    if named and named[1] != bot.app_id:
        raise Trouble(
            f"The app-level token is Slack app {named[1]}'s, and the bot is {bot.app_id}'s.",
            "Store both tokens of one app, with `zero auth slack-app` and `zero auth slack-bot`.",
        )
    return bot
