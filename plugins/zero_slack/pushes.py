"""A push only says which topics to read now, so a lost one loses nothing."""

from collections.abc import Callable

import msgspec

from zero_hub.api import Context, ZeroError
from zero_slack.client.socket_mode import shared_socket
from zero_slack.links import ChatRef, is_ts


class _PushedMessage(msgspec.Struct):
    ts: str = ""
    thread_ts: str | None = None


class _PushedEvent(_PushedMessage):
    """For an edit or a deletion, `ts` is when that happened, and the message is inside."""

    type: str = ""
    channel: object = None
    message: _PushedMessage | None = None
    previous_message: _PushedMessage | None = None


async def hint_at_pushes(ctx: Context, on_reply: Callable[[ChatRef, str], None]) -> None:
    """`on_reply` is told of a new, edited or deleted reply before its topics are hinted at."""
    with shared_socket(ctx).frames(ctx) as frames:
        while True:
            frame = await frames.get()
            if isinstance(frame, ZeroError):
                continue
            event = _event(frame.payload.get("event"))
            if frame.type == "hello":
                for follow in await ctx.follows():  # for what came while there was no connection
                    ctx.hint(follow.topic)
            elif event.type == "message" and is_ts(event.ts):
                message = event.message or event.previous_message or event
                thread = ChatRef(str(event.channel), message.thread_ts or message.ts)
                if thread.root != message.ts:
                    on_reply(thread, event.ts)
                ctx.hint(thread.topic)
                ctx.hint(ChatRef(thread.channel).topic)


def _event(given: object) -> _PushedEvent:
    try:
        return msgspec.convert(given, _PushedEvent)
    except msgspec.ValidationError:
        return _PushedEvent()
