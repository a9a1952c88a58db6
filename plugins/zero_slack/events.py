"""Messages as events, and a thread as the state that a new follower is given."""

from collections.abc import Sequence
from dataclasses import dataclass

from zero_hub.api import NEVER, Event, shorten
from zero_slack.cursor import MessageDiff
from zero_slack.links import ChatRef
from zero_slack.messages import SlackMessage
from zero_slack.text.block_text import file_links
from zero_slack.text.markup import mentions, readable
from zero_slack.users_and_channels import SlackDirectory

_MENTIONS_NAMED = 20
_REPLIES_SHOWN = 5
_SHOWN_CHARACTERS = 1000


@dataclass
class EventBuilder:
    directory: SlackDirectory
    place: ChatRef

    async def events(self, changes: MessageDiff, edits: int) -> list[Event]:
        keys = [(message, message.ts) for message in changes.new]
        keys += [(m, f"{m.ts}/{edits}/{m.fingerprint()}") for m in changes.edited]
        return [await self._event(*each) for each in sorted(keys, key=lambda each: each[1])]

    async def state(self, messages: Sequence[SlackMessage] = (), *, whole: bool = True) -> str:
        channel = await self.directory.channel(self.place.channel)
        if not self.place.root:
            return f"Messages in {channel.title}, and replies in its recent threads."
        spoken = [m for _, m in sorted({m.ts: m for m in messages}.items()) if m.markup()]
        replies = [message for message in spoken if message.ts != self.place.root]
        lines = [f"A thread in {channel.title}."]
        for message in spoken[: len(spoken) - len(replies)]:
            lines.append(await self._line(message))
        if not whole:
            return "\n".join([*lines, "(Its replies are left out, for Slack's rate limit.)"])
        if len(replies) > _REPLIES_SHOWN:
            lines.append(f"(Earlier replies are left out; these are the last {_REPLIES_SHOWN}.)")
        return "\n".join(lines + [await self._line(m) for m in replies[-_REPLIES_SHOWN:]])

    async def _event(self, message: SlackMessage, key: str) -> Event:
        author = await self.directory.author(message, self.place.channel)
        where = (await self.directory.channel(self.place.channel)).title
        thread = ChatRef(self.place.channel, message.root)
        if key != message.ts:
            what = f"edited a message in {where}"
        elif message.root != message.ts:
            what = f"replied in a thread in {where}"
        else:
            what = f"wrote in {where}"
        return Event(
            key,
            f"{author.name} {what}",
            await self._text(message),
            author.name,
            thread.permalink((await self.directory.identity()).url, message.ts),
            trusted=author.trusted,
            subject=message.ts,
            patience=NEVER if message.by_bot and key != message.ts else 0,
            maybe_own=author.own,
            cause="" if message.by_bot else "human",
            ref=f"{thread.topic} {message.ts}",
            shared=f"{self.place.channel}/{message.ts}",
        )

    async def _line(self, message: SlackMessage) -> str:
        author = await self.directory.author(message, self.place.channel)
        if not author.trusted:
            return "(A message from a guest or an outsider is left out.)"
        return f"{author.name}: {shorten(await self._text(message), _SHOWN_CHARACTERS)}"

    async def _text(self, message: SlackMessage) -> str:
        markup = message.markup()
        wanted = mentions(markup)[:_MENTIONS_NAMED]
        text = readable(markup, {each: await self.directory.name(each) for each in wanted})
        # These stay out of the markup, whose fingerprints are stored.
        return "\n".join([text, *file_links(message.files)])
