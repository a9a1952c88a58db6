"""The messages that the bot sends and edits."""

from contextlib import suppress

from zero_hub.api import Context, InvalidInput, Notice
from zero_telegram.bot_api import BotApi


def message_key(bot: BotApi, chat: int | str, message: int) -> str:
    """Each bot numbers its messages from 1, so a number alone could be that of an earlier bot's."""
    return f"{bot.id}:{chat}:{message}"


async def send_notice(notice: Notice, ctx: Context) -> str:
    bot = BotApi(ctx)
    rows = [[{"text": button.label, "callback_data": button.value}] for button in notice.buttons]
    sent = await bot.call(
        "sendMessage",
        chat_id=notice.to,
        reply_markup={"inline_keyboard": rows} if rows else None,
        **_literal(notice.title, notice.text),
    )
    return message_key(bot, notice.to, sent["message_id"])


async def show_outcome(notice: Notice, ctx: Context) -> None:
    bot = BotApi(ctx)
    sent_by, chat, message = notice.receipt.split(":")
    if sent_by != bot.id:
        return
    with suppress(InvalidInput):  # the person deleted it, or an earlier try did edit it
        await bot.call(
            "editMessageText",
            chat_id=chat,
            message_id=int(message),
            reply_markup={"inline_keyboard": []},
            **_literal(notice.title, notice.text),
        )


async def send_reply(bot: BotApi, chat: int, text: str, message: int | None) -> None:
    quoted = {"message_id": message, "allow_sending_without_reply": True} if message else None
    await bot.call("sendMessage", chat_id=chat, reply_parameters=quoted, **_literal("", text))


def _literal(title: str, body: str) -> dict[str, object]:
    """Even with no `parse_mode`, Telegram makes links of addresses, @names and /commands.

    It does not within `code` and `pre`, so they cover all of the text.
    """
    text, entities = "", []
    for kind, part in (("code", title.strip()), ("pre", body.rstrip())):
        if part:
            text += "\n" if text else ""
            entities.append({"type": kind, "offset": _units(text), "length": _units(part)})
            text += part
    return {"text": text, "entities": entities, "link_preview_options": {"is_disabled": True}}


def _units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2
