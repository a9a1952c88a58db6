"""`zero reply`: posts a message in a Slack thread."""

from contextlib import suppress

from zero_hub.api import Event, InvalidInput, Posted, TryLater
from zero_slack.client.errors import Throttled
from zero_slack.links import MENTIONS, ChatRef
from zero_slack.poller import SlackPoller

REPLY_CHARACTERS = 4000  # Slack's advised limit, past which it may split or cut a message


async def reply(poller: SlackPoller, event: Event, text: str) -> Posted:
    from zero_slack.text.mrkdwn import to_mrkdwn  # its parser is slow to import

    thread = ChatRef.of(event.ref.partition(" ")[0])
    if "@" in text:
        with suppress(Throttled):  # the names that are already known will do
            for message in (await poller.history.one(thread, None))[0]:
                await poller.directory.author(message, thread.channel)
    literal = to_mrkdwn(text, poller.directory.people())
    if len(literal) > REPLY_CHARACTERS:
        raise InvalidInput(
            f"A Slack reply has {REPLY_CHARACTERS:,} characters at most, and this comes to "
            f"{len(literal):,}.",
            "Shorten it, or send it in parts.",
        )
    site = (await poller.directory.identity()).url
    try:
        answer = await poller.web.call(
            "chat.postMessage", channel=thread.channel, thread_ts=thread.root, text=literal
        )
    except Throttled:
        raise
    except TryLater as error:
        unsure = "The reply may have been posted; look before you send it again."
        raise TryLater(error.message, unsure) from None
    ts = answer.data["ts"]
    return Posted(
        [ts], thread.permalink(site, ts), [thread.topic, ChatRef(thread.channel).topic, MENTIONS]
    )
