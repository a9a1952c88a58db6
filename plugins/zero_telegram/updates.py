"""Long polls for taps and typed messages, and passes them to the hub."""

import msgspec

from zero_hub.api import Context, InvalidInput, TryLater, shorten
from zero_telegram.bot_api import BotApi
from zero_telegram.outgoing import message_key, send_reply

_POLL_SECONDS = 25  # `ctx.request` waits 30 for an answer
_PAGE = 100  # the most updates in one answer
_TOAST_LENGTH = 100  # Telegram takes 200, and may count an emoji as two


class _User(msgspec.Struct):
    id: int


class _Chat(msgspec.Struct):
    id: int
    type: str


class _Message(msgspec.Struct):
    message_id: int
    chat: _Chat
    sender: _User | None = msgspec.field(name="from", default=None)
    text: str = ""
    reply_to_message: "_Message | None" = None
    forward_origin: object = None
    via_bot: object = None


class _CallbackQuery(msgspec.Struct):
    id: str
    sender: _User = msgspec.field(name="from")
    message: _Message | None = None
    data: str = ""


class _Update(msgspec.Struct):
    update_id: int
    message: _Message | None = None
    callback_query: _CallbackQuery | None = None


async def listen(ctx: Context) -> None:
    """The cursor is the bot's id, and that of the last update that was acted on.

    Asking for an offset discards what came before it, and after a quiet week the ids start again
    at random. So an offset is sent only to confirm the updates that have just been read, and the
    cursor tells which of those that come again after a restart are to be skipped.
    """
    pairing = await ctx.phone.pairing()
    cursor, bot, offset, wait = pairing.cursor if pairing else "", BotApi(ctx), None, 0
    read_by, _, last = cursor.partition(":")
    taken = range(int(last), int(last) - _PAGE, -1) if read_by == bot.id else range(0)
    while True:
        found = await bot.call(
            "getUpdates", offset=offset, timeout=wait, allowed_updates=["message", "callback_query"]
        )
        if not wait:
            await ctx.phone.save_cursor(cursor)  # this clears the trouble that ended the last try
        offset, wait = None, _POLL_SECONDS
        for update in msgspec.convert(found, list[_Update]):
            offset = update.update_id + 1
            if update.update_id in taken:
                continue
            if update.callback_query:
                await _take_tap(update.callback_query, bot, ctx)
            elif update.message:
                await _take_message(update.message, bot, ctx)
            await ctx.phone.save_cursor(f"{bot.id}:{update.update_id}")


async def _take_tap(tap: _CallbackQuery, bot: BotApi, ctx: Context) -> None:
    if not (line := await ctx.phone.tapped(str(tap.sender.id), tap.data)):
        return
    try:
        toast = shorten(line, _TOAST_LENGTH)
        await bot.call("answerCallbackQuery", callback_query_id=tap.id, text=toast)
    except (InvalidInput, TryLater):  # a tap that waited for the hub is too old for a toast
        card = tap.message.message_id if tap.message else None
        await ctx.phone.send_back(lambda: send_reply(bot, tap.sender.id, line, card))


async def _take_message(message: _Message, bot: BotApi, ctx: Context) -> None:
    if message.chat.type != "private" or not message.sender:
        return
    sender, chat, parent = str(message.sender.id), message.chat.id, message.reply_to_message
    answer = await ctx.phone.received(
        sender,
        "" if message.forward_origin or message.via_bot else message.text,
        key=message_key(bot, chat, message.message_id),
        reply_to=message_key(bot, chat, parent.message_id) if parent else "",
    )
    if answer:
        await ctx.phone.send_back(lambda: send_reply(bot, chat, answer, message.message_id))
