"""Sends cards to the person's Telegram, and takes their answers. The rest loads on first use."""

from zero_hub.api import (
    Caller,
    Channel,
    Command,
    Context,
    Notice,
    Notifier,
    Result,
    Secret,
    Settings,
    command,
    hookimpl,
)
from zero_telegram.settings import TelegramSettings

_GUIDE = """\
1. In Telegram, open https://t.me/BotFather and send /newbot. Each hub needs a bot of its own.
2. Give the bot any name, and a username that ends in "bot".
3. Copy the token from the answer. It looks like 123456:ABC-def…"""


class Telegram(Channel):
    readers = (
        "A chat with a bot is not end-to-end encrypted. Telegram can read the cards, and so can "
        "anyone who is signed in to your account or has the bot's token."
    )
    text_limit = 3800  # Telegram takes 4,096 characters, with the title

    async def notify(self, notice: Notice, ctx: Context) -> str:
        from zero_telegram.outgoing import send_notice

        return await send_notice(notice, ctx)

    async def settled(self, notice: Notice, ctx: Context) -> None:
        from zero_telegram.outgoing import show_outcome

        await show_outcome(notice, ctx)

    async def listen(self, ctx: Context) -> None:
        from zero_telegram.updates import listen

        await listen(ctx)

    async def check(self, ctx: Context) -> str:
        return await _check(ctx.secret("telegram") or "", ctx)


@command("phone telegram")
async def set_up(caller: Caller, ctx: Context) -> Result:
    """Get cards in Telegram and answer them there, through a bot of your own."""
    from zero_telegram.bot_api import BotApi

    bot = BotApi(ctx, await ctx.phone.need_token(caller, "telegram"))
    name = await bot.checked_username()
    menu = {"board": "What each task is doing", "summary": "What happened while you were away"}
    await bot.call(
        "setMyCommands", commands=[{"command": c, "description": d} for c, d in menu.items()]
    )
    link = f"https://t.me/{name}?start="
    return await ctx.phone.pair(
        caller,
        lambda code: f"Open {link}{code} and tap Start, or send {code} to @{name}.",
        lambda code: link + code,
    )


async def _check(token: str, ctx: Context) -> str:
    from zero_telegram.bot_api import BotApi

    return f"The bot is @{await BotApi(ctx, token).checked_username()}."


@hookimpl
def zero_notifiers() -> list[Notifier]:
    return [Telegram()]


@hookimpl
def zero_commands() -> list[Command]:
    return [set_up]


@hookimpl
def zero_secrets() -> list[Secret]:
    # The usual TELEGRAM_BOT_TOKEN may be that of a bot under development, whose updates we'd take.
    return [Secret("telegram", ["ZERO_TELEGRAM_TOKEN"], _GUIDE, _check)]


@hookimpl
def zero_settings() -> type[Settings]:
    return TelegramSettings
