"""Reads `slack:@me`: the mentions of the token's person or app. The item is the thread."""

from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import parse_qsl, urlsplit

import msgspec

from zero_hub.api import Batch, Caller, Context, Event, Item, NotAllowed, TryLater
from zero_slack.channel_reader import ChannelReader
from zero_slack.client.errors import SlackRefusal, Throttled
from zero_slack.client.rate_limits import polling_interval
from zero_slack.cursor import MessageDiff, SeenWindow, SlackCursor
from zero_slack.events import EventBuilder
from zero_slack.links import MENTIONS, ChatRef
from zero_slack.messages import SlackMessage
from zero_slack.poller import SlackPoller
from zero_slack.settings import SlackSettings

_OVERLAP_SECONDS = 86400
"""Each search goes back this far, since its index may take a message in late."""
_PAGE = 100
_MOST_PAGES = 100  # Slack gives no more.


class MentionCursor(msgspec.Struct, omit_defaults=True):
    floor: float
    """Mentions up to this time are done with."""
    seen: list[str] = []
    """The later ones that have been reported, by `ts`."""
    channels: dict[str, SlackCursor] = {}
    """For an app, which may not search: each channel that it is in, in the order of their turns."""


class MatchChannel(msgspec.Struct, frozen=True):
    id: str


class SearchMatch(SlackMessage, frozen=True, kw_only=True):
    channel: MatchChannel
    permalink: str = ""


async def check_access(caller: Caller, ctx: Context) -> None:
    """Mentions come from private conversations too, so a task needs its person's word."""
    if caller.inside is None:
        return
    said = [*ctx.settings(SlackSettings).private, *await caller.words_from_person()]
    said += [follow.topic for follow in await ctx.follows(caller.inside.id)]
    if not any(MENTIONS in words for words in said):
        raise NotAllowed(
            f"{MENTIONS} includes private conversations, and your person has not named it.",
            f"Ask them to run `zero follow {MENTIONS} --session {caller.inside.id}`.",
        )


class MentionReader:
    def __init__(self, poller: SlackPoller, ctx: Context) -> None:
        self.poller = poller
        self._ctx = ctx
        self._channels = ChannelReader(poller.history)

    async def poll(self, stored: str | None) -> Batch:
        me, now = await self.poller.directory.identity(), self._ctx.now()
        cursor = MentionCursor(now if me.bot_id else now - _OVERLAP_SECONDS)
        if stored:
            cursor = msgspec.json.decode(stored, type=MentionCursor)
        if me.bot_id:
            found = await self._read_channels(cursor, first=not stored)
        else:
            found = await self._search(f"<@{me.user_id}>", cursor, now)
        events = [
            await self._event(channel, message)
            for channel, message in sorted(found, key=lambda each: each[1].ts)
            # A search also finds the name as a word, and an app must not answer itself.
            if any(f"<@{me.user_id}{end}" in message.markup(previews=False) for end in ">|")
            and not (me.bot_id and message.bot_id == me.bot_id)
        ]
        settings = self._ctx.settings(SlackSettings)
        # Channels that are followed draw on the same limit, so these take half of it at most.
        requests = 2 * len(cursor.channels)
        return Batch(
            events if stored else (),
            msgspec.json.encode(cursor).decode(),
            f"Mentions of @{me.user} in {me.team}.",
            wait=polling_interval(settings.poll_seconds, requests, settings.requests_per_minute),
            gap=self.poller.directory.gap,
            matching=() if stored else list({e.item and e.item.id: e for e in events}.values()),
        )

    async def _search(
        self, query: str, cursor: MentionCursor, now: float
    ) -> list[tuple[str, SlackMessage]]:
        matches: dict[str, SearchMatch] = {}
        for page in range(1, _MOST_PAGES + 1):
            answer = await self.poller.web.call(
                "search.messages", query=query, sort="timestamp", count=_PAGE, page=page
            )
            try:
                listed = msgspec.convert(answer.data["messages"]["matches"], list[SearchMatch])
            except (KeyError, msgspec.ValidationError) as error:
                raise TryLater(f"Slack's answer to a search cannot be read: {error}.") from None
            recent = [match for match in listed if float(match.ts) > cursor.floor]
            matches |= {match.ts: match for match in recent}
            if len(recent) < _PAGE:
                break
        new = [match for ts, match in matches.items() if ts not in cursor.seen]
        if new:
            cursor.floor = max(cursor.floor, now - _OVERLAP_SECONDS)
            cursor.seen = sorted(t for t in {*cursor.seen, *matches} if float(t) > cursor.floor)
        return [(match.channel.id, _in_its_thread(match)) for match in new]

    async def _read_channels(
        self, cursor: MentionCursor, *, first: bool
    ) -> list[tuple[str, SlackMessage]]:
        """Channels that the rate limit leaves unread are first in the next read."""
        joined, now = await self._joined(), self._ctx.now()
        found: list[tuple[str, SlackMessage]] = []
        # An invitation comes just after the mention that led to it, so a new channel has a past.
        past = cursor.floor if first else max(cursor.floor, now - _OVERLAP_SECONDS)
        start = SlackCursor(SeenWindow(f"{past:.6f}"))
        known = {id: each for id, each in cursor.channels.items() if id in joined}
        cursor.channels = known | {id: start for id in joined if id not in known}
        for id, before in list(cursor.channels.items()):
            place = ChatRef(id)
            try:
                if first:
                    changes, after = MessageDiff(), await self._channels.start(place, now)
                else:
                    changes, after, _ = await self._channels.read(
                        place, before, {}, now, spare=False
                    )
            except Throttled:
                break
            except SlackRefusal as refusal:
                if refusal.reason not in ("channel_not_found", "not_in_channel"):
                    raise
                continue
            finally:
                for limiter in self.poller.web.limiters.values():
                    limiter.leave(place.topic)
            del cursor.channels[id]
            cursor.channels[id] = after
            found += [(id, message) for message in changes.new]
        return found

    async def _joined(self) -> Sequence[str]:
        joined: list[str] = []
        page = ""
        while True:
            answer = await self.poller.web.call(
                "users.conversations",
                types="public_channel,private_channel",
                exclude_archived="true",
                limit=999,
                cursor=page,
            )
            joined += [channel["id"] for channel in answer.data.get("channels") or ()]
            if not (page := answer.next_page):
                return joined

    async def _event(self, channel: str, message: SlackMessage) -> Event:
        thread = ChatRef(channel, message.root)
        builder = EventBuilder(self.poller.directory, thread)
        (event,) = await builder.events(MessageDiff([message]), 0)
        item = Item(
            thread.topic,
            event.body.partition("\n")[0][:80],
            event.body,
            event.url,
            thread.topic,
            author=event.author,
            trusted=event.trusted,
        )
        return replace(event, item=item)


def _in_its_thread(match: SearchMatch) -> SlackMessage:
    """A search names the thread only in the link."""
    root = dict(parse_qsl(urlsplit(match.permalink).query)).get("thread_ts")
    return msgspec.structs.replace(match, thread_ts=match.thread_ts or root)
