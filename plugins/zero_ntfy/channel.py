"""Publishes cards, and reads the taps."""

import asyncio
import contextlib
from collections import deque

import msgspec

from zero_hub.api import Channel, Context, Notice, Trouble, TryLater, ZeroError
from zero_ntfy.topic import NtfyTopic

_STREAM_SECONDS = 25
"""ntfy's keep-alives come too seldom for the hub's HTTP client, so each stream ends before then."""
_REMEMBERED_TAPS = 100
"""ntfy subscribes and then replays its cache, so a tap made as a stream opens can come twice."""
_QUIETLY, _NORMALLY, _URGENTLY = 2, 3, 4


class StreamEvent(msgspec.Struct):
    id: str
    event: str
    message: str = ""


class NtfyChannel(Channel):
    readers = (
        "Whoever runs the ntfy server can read your cards. Unless that server asks for a "
        "password, so can anyone who learns the topic, and they can answer them: keep it secret."
    )
    text_limit = 2500  # with its buttons, a card then fits the 4 KB that a phone's push carries
    button_limit = 3
    takes_text = False
    confirms_taps = False

    async def notify(self, notice: Notice, ctx: Context) -> None:
        await _publish(notice, ctx, _URGENTLY if notice.card else _NORMALLY)

    async def settled(self, notice: Notice, ctx: Context) -> None:
        await _publish(notice, ctx, _QUIETLY)

    async def listen(self, ctx: Context) -> None:
        taken = deque[str](maxlen=_REMEMBERED_TAPS)
        while True:
            await _read_one_stream(ctx, taken)

    async def check(self, ctx: Context) -> str:
        topic = await _paired_topic(ctx)
        await topic.check()
        pairing = await ctx.phone.pairing()
        if pairing and pairing.options.get("private") and not await topic.is_private():
            raise Trouble(
                f"{topic.server} now lets anyone who knows the topic read your cards.",
                "Close it again, or run `zero phone ntfy`.",
            )
        return topic.server


async def _paired_topic(ctx: Context) -> NtfyTopic:
    pairing = await ctx.phone.pairing()
    if pairing is None:
        raise TryLater("ntfy has been turned off.")
    return NtfyTopic(
        ctx, pairing.options["url"], pairing.address, bool(pairing.options.get("token"))
    )


async def _publish(notice: Notice, ctx: Context, priority: int) -> None:
    """A message replaces the earlier one with its `sequence_id`, buttons and all."""
    topic = await _paired_topic(ctx)
    actions = [
        {"action": "http", "label": _literal(b.label), "url": topic.replies_url, "body": b.value}
        for b in notice.buttons
    ]
    await topic.publish(
        # An iPhone replaces nothing, and its banner has no room for the end of the text.
        title=_literal(notice.outcome or notice.title),
        message=notice.text,
        sequence_id=notice.key,
        priority=priority,
        actions=actions,
    )


def _literal(text: str) -> str:
    """ntfy decodes `=?utf-8?q?…?=` in a title, and in the buttons' JSON before it parses that.

    A label could so read as another, or add a button. A zero-width space breaks the marker.
    """
    return text.replace("=?", "=\u200b?")


async def _read_one_stream(ctx: Context, taken: deque[str]) -> None:
    topic, pairing = await _paired_topic(ctx), await ctx.phone.pairing()
    cursor = (pairing and pairing.cursor) or "all"
    lines = asyncio.StreamReader()
    reading = asyncio.create_task(
        asyncio.wait_for(topic.read_replies(cursor, lines.feed_data), _STREAM_SECONDS)
    )
    reading.add_done_callback(lambda _: lines.feed_eof())
    opened = False
    try:
        while (line := await lines.readline()).endswith(b"\n"):
            opened, event = True, _event_in(line, topic)
            if event.event == "message":
                cursor = event.id
                if event.id not in taken:
                    taken.append(event.id)
                    await _take_tap(event.message, topic, ctx)
            await ctx.phone.save_cursor(cursor)
        await reading
    except TimeoutError:
        if opened:
            return
    finally:
        reading.cancel()
    raise TryLater(f"{topic.server} {'closed the connection' if opened else 'does not answer'}.")


async def _take_tap(value: str, topic: NtfyTopic, ctx: Context) -> None:
    if said := await ctx.phone.tapped(topic.name, value):
        with contextlib.suppress(ZeroError):  # the card itself shows how it stands
            await topic.publish(title="Zero", message=said)


def _event_in(line: bytes, topic: NtfyTopic) -> StreamEvent:
    try:
        return msgspec.json.decode(line, type=StreamEvent)
    except msgspec.DecodeError:
        raise TryLater(f"{topic.server} answered with something other than events.") from None
