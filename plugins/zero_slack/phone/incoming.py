"""Passes taps, typed messages and slash commands to the hub.

Slack never sends a tap again, but typed messages stay in the history. The cursor is the `ts` of
the last one that was taken, and each new connection starts by reading what came after it.
"""

import re
from functools import partial

import msgspec

from zero_hub.api import Context, Trouble, TryLater, ZeroError
from zero_slack.client.errors import UNSEEN_CHANNEL, SlackRefusal
from zero_slack.client.socket_mode import Frame, shared_socket
from zero_slack.history import HistoryReader
from zero_slack.links import ChatRef
from zero_slack.messages import SlackMessage
from zero_slack.phone.bot import bot_api, required_token
from zero_slack.phone.outgoing import send_reply, send_tap_result
from zero_slack.text.markup import readable

_TYPED_SUBTYPES = (None, "thread_broadcast", "file_share")
_LINKED_BY_SLACK = re.compile(r"<(?:https?://|mailto:)([^<>|]+)\|\1>")  # a typed `setup.py`, say


class _Id(msgspec.Struct):
    id: str


class _Action(msgspec.Struct):
    value: str = ""


class _Tap(msgspec.Struct):
    user: _Id
    channel: _Id
    actions: list[_Action]


class _SlashCommand(msgspec.Struct):
    command: str
    user_id: str
    trigger_id: str


class _DirectMessage(SlackMessage, frozen=True):
    channel: str = ""


class SlackListener:
    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._with_bot: dict[str, bool] = {}

    async def listen(self) -> None:
        required_token(self._ctx, "slack-app")
        with shared_socket(self._ctx).frames(self._ctx) as frames:
            while True:
                frame = await frames.get()
                if isinstance(frame, ZeroError):
                    await self._catch_up()
                    raise _taps_are_lost(frame)
                try:
                    await self._take(frame)
                except msgspec.ValidationError as error:
                    self._ctx.log.warning("Slack sent a frame that cannot be read: %s", error)

    async def _take(self, frame: Frame) -> None:
        event = frame.payload.get("event")
        if frame.type == "hello":
            await self._catch_up()
            await self._save("")
        elif frame.type == "interactive" and frame.payload.get("type") == "block_actions":
            await self._take_tap(msgspec.convert(frame.payload, _Tap))
        elif frame.type == "slash_commands":
            await self._take_command(msgspec.convert(frame.payload, _SlashCommand))
        elif isinstance(event, dict) and event.get("channel_type") == "im":
            message = msgspec.convert(event, _DirectMessage)
            if _is_typed(message) and await self._is_with_bot(message.channel):
                await self._take_message(message.channel, message)

    async def _take_tap(self, tap: _Tap) -> None:
        phone = self._ctx.phone
        for action in tap.actions:
            if line := await phone.tapped(tap.user.id, action.value):
                web, where = bot_api(self._ctx), tap.channel.id
                await phone.send_back(partial(send_tap_result, web, where, tap.user.id, line))

    async def _take_command(self, slash: _SlashCommand) -> None:
        """It can be typed in any channel, so the answer goes to the direct message."""
        phone = self._ctx.phone
        if answer := await phone.received(slash.user_id, slash.command, key=slash.trigger_id):
            await phone.send_back(partial(send_reply, bot_api(self._ctx), slash.user_id, answer))

    async def _take_message(self, channel: str, message: SlackMessage) -> None:
        phone, sender, thread = self._ctx.phone, message.user or "", message.thread_ts
        thread = None if thread == message.ts else thread
        typed = "" if message.files else _LINKED_BY_SLACK.sub(r"\1", message.text or "")
        answer = await phone.received(
            sender,
            readable(typed, {}),
            key=f"{channel} {message.ts}",
            reply_to=f"{channel} {thread}" if thread else "",
        )
        await self._save(message.ts)
        if answer:
            await phone.send_back(partial(send_reply, bot_api(self._ctx), channel, answer, thread))

    async def _catch_up(self) -> None:
        pairing = await self._ctx.phone.pairing()
        if not (pairing and pairing.address):
            return
        cards = [receipt.split()[1] for receipt in await self._ctx.phone.open_receipts()]
        if not (since := pairing.cursor or min(cards, default="")):
            return
        web, oldest = bot_api(self._ctx), min([since, *cards])
        try:
            opened = await web.call("conversations.open", users=pairing.address)
        except SlackRefusal as error:
            if error.reason == "user_not_found":  # the token is another workspace's, soon to pair
                return
            raise
        channel = opened.data["channel"]["id"]
        history = HistoryReader(web)
        # The history holds no replies, but says which threads have new ones.
        found = await history.after(
            ChatRef(channel), "0", None, lambda page: any(each.ts <= oldest for each in page)
        )
        for root in [each.ts for each in found if (each.latest_reply or "") > since]:
            found += await history.after(ChatRef(channel, root), since, None)
        for ts, message in sorted({each.ts: each for each in found}.items()):
            if ts > since and _is_typed(message):
                await self._take_message(channel, message)

    async def _is_with_bot(self, channel: str) -> bool:
        """The app may also be sent what the person says to others, which is not meant for Zero."""
        if channel not in self._with_bot:
            try:
                await bot_api(self._ctx).call("conversations.history", channel=channel, limit=1)
                self._with_bot[channel] = True
            except SlackRefusal as error:
                if error.reason not in UNSEEN_CHANNEL:
                    raise
                self._with_bot[channel] = False
        return self._with_bot[channel]

    async def _save(self, ts: str) -> None:
        pairing = await self._ctx.phone.pairing()
        await self._ctx.phone.save_cursor(max(ts, pairing.cursor if pairing else ""))


def _is_typed(message: SlackMessage) -> bool:
    """What an app posts with the person's token, as `zero reply` does, is not the person's word."""
    by_app = message.by_bot or message.app_id
    return bool(message.user) and not by_app and message.subtype in _TYPED_SUBTYPES


def _taps_are_lost(error: ZeroError) -> ZeroError:
    said = f"Socket Mode is down, so taps do not arrive. {error.message}"
    if isinstance(error, TryLater):
        return TryLater(said, "Type your answer instead.", after=error.after)
    return Trouble(said, error.remedy)
