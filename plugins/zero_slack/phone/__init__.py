"""Cards in a direct message from the app's bot. The rest is imported on first use."""

from zero_hub.api import Caller, Channel, Context, Notice, Result, Secret, command
from zero_slack.manifest import WITH_BOT

_GUIDE = f"""\
1. At https://api.slack.com/apps choose Create New App, then From a manifest, and paste the text
   below. If this hub has an app already, paste it under that app's App Manifest instead, and
   keep any scopes that you added.

{WITH_BOT}

2. Install the app to your workspace, or reinstall it.
3. Copy the Bot User OAuth Token (xoxb-…) from OAuth & Permissions."""


class SlackPhone(Channel):
    readers = (
        "Slack can read the cards. So can your workspace's owners, through exports, and anyone "
        "who is signed in to your account or has the app's tokens."
    )
    text_limit = 3000

    async def notify(self, notice: Notice, ctx: Context) -> str:
        from zero_slack.phone.outgoing import send_notice

        return await send_notice(notice, ctx)

    async def settled(self, notice: Notice, ctx: Context) -> None:
        from zero_slack.phone.outgoing import show_outcome

        await show_outcome(notice, ctx)

    async def listen(self, ctx: Context) -> None:
        from zero_slack.phone.incoming import SlackListener

        await SlackListener(ctx).listen()

    async def check(self, ctx: Context) -> str:
        from zero_slack.phone.bot import checked_bot

        return str(await checked_bot(ctx))


@command("phone slack")
async def set_up(caller: Caller, ctx: Context) -> Result:
    """Get cards as Slack direct messages and answer them there, through an app of your own."""
    from zero_slack.phone.bot import checked_bot

    await ctx.phone.need_token(caller, "slack-bot")
    await ctx.phone.need_token(caller, "slack-app")
    bot = await checked_bot(ctx)
    return await ctx.phone.pair(
        caller,
        lambda code: f"In {bot.team}'s Slack, send {code} to @{bot.name} in a direct message.",
        lambda _: f"https://slack.com/app_redirect?app={bot.app_id}&team={bot.team_id}",
    )


async def _check(token: str, ctx: Context) -> str:
    from zero_slack.phone.bot import identify

    return str(await identify(token, ctx))


# The usual SLACK_BOT_TOKEN may be that of an app under development, which its agents need.
BOT_TOKEN = Secret("slack-bot", ["ZERO_SLACK_BOT_TOKEN"], _GUIDE, _check)
