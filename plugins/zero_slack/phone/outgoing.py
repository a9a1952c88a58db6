"""The messages that the bot sends and edits. A receipt is a message's channel and its `ts`."""

import html
import json
from collections.abc import Sequence

from zero_hub.api import Button, Context, InvalidInput, Notice, Trouble, one_line
from zero_slack.client.errors import SlackRefusal
from zero_slack.client.web_api import WebApi
from zero_slack.phone.bot import bot_api

_BAD_MESSAGE = {"invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long", "msg_too_long"}
_NO_WAY_TO_WRITE = {"channel_not_found", "messages_tab_disabled"}
_BEYOND_EDITING = {"cant_update_message", "channel_not_found", "message_not_found"}
_NO_PREVIEWS = {"mrkdwn": "false", "unfurl_links": "false", "unfurl_media": "false"}


async def send_notice(notice: Notice, ctx: Context) -> str:
    content = _literal(notice.title, notice.text, notice.buttons)
    try:
        sent = await bot_api(ctx).call(
            "chat.postMessage", channel=notice.to, **content, **_NO_PREVIEWS
        )
    except SlackRefusal as error:
        if error.reason in _BAD_MESSAGE:
            raise InvalidInput(error.message) from None
        if error.reason in _NO_WAY_TO_WRITE:
            raise Trouble(
                f"The Slack bot cannot write to you ({error.reason}).",
                "Turn on the Messages tab in the app's App Home, and run `zero phone slack` again.",
            ) from None
        raise
    return f"{sent.data['channel']} {sent.data['ts']}"


async def show_outcome(notice: Notice, ctx: Context) -> None:
    channel, ts = notice.receipt.split()
    try:
        content = _literal(notice.title, notice.text)
        await bot_api(ctx).call("chat.update", channel=channel, ts=ts, **content)
    except SlackRefusal as error:
        if error.reason not in _BEYOND_EDITING:
            raise


async def send_reply(web: WebApi, channel: str, text: str, thread: str | None = None) -> None:
    content = _literal("", text)
    await web.call("chat.postMessage", channel=channel, thread_ts=thread, **content, **_NO_PREVIEWS)


async def send_tap_result(web: WebApi, channel: str, user: str, text: str) -> None:
    """It raises no notification, and is gone when Slack is next opened."""
    await web.call("chat.postEphemeral", channel=channel, user=user, **_literal("", text))


def _literal(title: str, body: str, buttons: Sequence[Button] = ()) -> dict[str, str]:
    """Slack reads no markup in rich text's `text` elements. `text` is for the notification."""
    heading = {"type": "text", "text": title, "style": {"bold": True}}
    parts = [
        {"type": kind, "elements": [element]}
        for kind, element in (
            ("rich_text_section", heading),
            ("rich_text_preformatted", {"type": "text", "text": body}),
        )
        if element["text"]
    ]
    blocks: list[object] = [{"type": "rich_text", "elements": parts}]
    if buttons:
        elements = [
            {
                "type": "button",
                "action_id": f"answer-{place}",
                "text": {"type": "plain_text", "text": button.label, "emoji": False},
                "value": button.value,
            }
            for place, button in enumerate(buttons)
        ]
        blocks.append({"type": "actions", "elements": elements})
    fallback = html.escape(title or one_line(body, 100), quote=False)
    return {"text": fallback, "blocks": json.dumps(blocks), "parse": "none"}
