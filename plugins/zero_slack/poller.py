"""Polls the topics of one token's workspace."""

from collections.abc import Collection, Mapping

import msgspec
from msgspec.structs import replace

from zero_hub.api import Batch, Context, format_duration
from zero_slack.channel_reader import MOST_MESSAGES, ChannelReader
from zero_slack.client.errors import Throttled
from zero_slack.client.rate_limits import polling_interval
from zero_slack.client.web_api import WebApi
from zero_slack.cursor import MessageDiff, SeenWindow, SlackCursor
from zero_slack.events import EventBuilder
from zero_slack.history import REPLIES, HistoryReader
from zero_slack.links import ChatRef
from zero_slack.settings import SlackSettings
from zero_slack.users_and_channels import SlackDirectory

SETTLE_SECONDS = 300
"""A bot's edits wake a task once it has left the message alone for this long."""


class SlackPoller:
    def __init__(self, token: str, ctx: Context) -> None:
        self.web = WebApi(token, ctx)
        self.history = HistoryReader(self.web)
        self.directory = SlackDirectory(self.web, ctx)
        self._channels = ChannelReader(self.history)
        self._ctx = ctx

    async def poll(
        self,
        place: ChatRef,
        stored: str | None,
        followed: Collection[str],
        pushed: Mapping[str, str],
    ) -> Batch:
        self.web.drop_unfollowed(followed)
        before = msgspec.json.decode(stored, type=SlackCursor) if stored else None
        builder = EventBuilder(self.directory, place)
        limited: Throttled | None = None
        state: str | None
        try:
            if place.root:
                changes, cursor, state = await self._thread(builder, before)
            else:
                changes, cursor, limited = await self._channel(place, before, pushed)
                state = await builder.state()
            events = await builder.events(changes, cursor.edits)
        except Throttled as error:
            limited = error
            raise
        finally:
            # Leave every queue that this topic will not come back to, or it blocks the rest.
            for method, limiter in self.web.limiters.items():
                if not (limited and limited.method == method):
                    limiter.leave(place.topic)
        now = self._ctx.now()
        edited_at = cursor.settling | {each.ts: now for each in changes.edited if each.by_bot}
        settling = {ts: at for ts, at in edited_at.items() if 0 <= now - at < SETTLE_SECONDS}
        cursor = replace(cursor, edits=cursor.edits + len(changes.edited), settling=settling)
        wait, detail = await self._schedule(place, followed, cursor, limited)
        return Batch(
            events,
            msgspec.json.encode(cursor).decode(),
            state,
            withdraw=changes.gone,
            hurry=[ts for ts in edited_at if ts not in settling],
            wait=wait,
            gap=self.directory.gap,
            detail=detail,
        )

    async def _thread(
        self, builder: EventBuilder, before: SlackCursor | None
    ) -> tuple[MessageDiff, SlackCursor, str | None]:
        if before is None:
            messages, whole = await self.history.first_read(builder.place)
            if whole:
                window = SeenWindow().compare(messages)[1].trimmed(MOST_MESSAGES)
            else:
                window = SeenWindow(max(each.latest_reply or each.ts for each in messages))
            return MessageDiff(), SlackCursor(window), await builder.state(messages, whole=whole)
        messages = await self.history.after(builder.place, before.window.floor, builder.place.topic)
        changes, window = before.window.compare(messages)
        state = None if window == before.window else await builder.state(messages)
        return changes, replace(before, window=window.trimmed(MOST_MESSAGES)), state

    async def _channel(
        self, place: ChatRef, before: SlackCursor | None, pushed: Mapping[str, str]
    ) -> tuple[MessageDiff, SlackCursor, Throttled | None]:
        now = self._ctx.now()
        if before is None:
            return MessageDiff(), await self._channels.start(place, now), None
        spare = self.web.limiters[REPLIES].has_room(now)
        return await self._channels.read(place, before, pushed, now, spare=spare)

    async def _schedule(
        self,
        place: ChatRef,
        followed: Collection[str],
        cursor: SlackCursor,
        limited: Throttled | None,
    ) -> tuple[float, str]:
        """When to read again, and what `zero following` says of it."""
        settings = self._ctx.settings(SlackSettings)
        alike = sum(("/" in topic) == bool(place.root) for topic in {*followed, place.topic})
        wait = polling_interval(settings.poll_seconds, alike, settings.requests_per_minute)
        facts = [(await self.directory.channel(place.channel)).title]
        if wait > settings.poll_seconds:
            facts.append(f"read every {format_duration(wait)} to share Slack's rate limit")
        if unread := sum(thread.unread for thread in cursor.threads.values()):
            facts.append(f"threads waiting their turn: {unread}")
            wait = min(wait, max(limited.seconds, 1) if limited else 1)
        return wait, "; ".join(facts)
