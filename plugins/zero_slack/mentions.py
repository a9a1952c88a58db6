"""Reads `slack:@me`: the mentions of the token's person or app. The item is the thread."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec

from zero_hub.api import Batch, Caller, Context, Event, Item, NotAllowed
from zero_slack.channel_reader import ChannelReader
from zero_slack.client.errors import UNSEEN_CHANNEL, SlackRefusal, Throttled
from zero_slack.client.rate_limits import polling_interval
from zero_slack.cursor import MessageDiff, SeenWindow, SlackCursor
from zero_slack.events import EventBuilder
from zero_slack.links import MENTIONS, ChatRef
from zero_slack.mention_search import OVERLAP_SECONDS, Found, MentionCursor, MentionSearch
from zero_slack.messages import SlackMessage
from zero_slack.poller import SlackPoller
from zero_slack.settings import SlackSettings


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
        cursor = MentionCursor(now if me.bot_id else now - OVERLAP_SECONDS)
        if stored:
            cursor = msgspec.json.decode(stored, type=MentionCursor)
        if me.bot_id:
            found = await self._read_channels(cursor, first=not stored)
        else:
            search = MentionSearch(self.poller, me.user_id, cursor, now)
            found = await search.new_mentions(first=not stored)
        events = [
            await self._event(channel, message)
            for channel, message in sorted(found, key=lambda each: each[1].ts)
            # An app must not answer itself.
            if message.mentions(me.user_id) and not (me.bot_id and message.bot_id == me.bot_id)
        ]
        settings = self._ctx.settings(SlackSettings)
        # Channels that are followed draw on the same limit, so these take half of it at most.
        requests = 2 * len(cursor.channels)
        return Batch(
            events if stored else (),
            msgspec.json.encode(cursor).decode(),
            f"Mentions of @{me.user} in {me.team}.",
            wait=polling_interval(settings.poll_seconds, requests, settings.requests_per_minute),
            gap=self.poller.directory.gap
            or max((p.gap for p in cursor.places.values()), default=""),
            matching=() if stored else list({e.item and e.item.id: e for e in events}.values()),
        )

    async def _read_channels(self, cursor: MentionCursor, *, first: bool) -> Found:
        """Channels that the rate limit leaves unread are first in the next read."""
        joined, now = await self._joined(), self._ctx.now()
        found: Found = []
        # An invitation comes just after the mention that led to it, so a new channel has a past.
        past = cursor.floor if first else max(cursor.floor, now - OVERLAP_SECONDS)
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
                if refusal.reason not in UNSEEN_CHANNEL:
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
