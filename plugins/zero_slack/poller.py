"""Polls the topics of one token's workspace."""

from collections.abc import Collection, Mapping

import msgspec
from msgspec.structs import replace

from zero_hub.api import Batch, Context, format_duration
from zero_slack import SlackSettings
from zero_slack.channel_reader import MOST_MESSAGES, Channels
from zero_slack.cursor import Changes, Cursor, compare, trimmed
from zero_slack.errors import Waiting
from zero_slack.events import Telling
from zero_slack.history import REPLIES, Pages
from zero_slack.links import Place
from zero_slack.rate_limits import polling_interval
from zero_slack.users_and_channels import Directory
from zero_slack.web_api import Web


class Workspace:
    def __init__(self, token: str, ctx: Context) -> None:
        self.web = Web(token, ctx)
        self.pages = Pages(self.web)
        self.directory = Directory(self.web, ctx)
        self._channels = Channels(self.pages)
        self._ctx = ctx

    async def poll(
        self, place: Place, stored: str | None, followed: Collection[str], pushed: Mapping[str, str]
    ) -> Batch:
        self.web.keep_places(followed)
        before = msgspec.json.decode(stored, type=Cursor) if stored else None
        telling = Telling(self.directory, place)
        waiting: Waiting | None = None
        state: str | None
        try:
            if place.root:
                changes, cursor, state = await self._thread(telling, before)
            else:
                changes, cursor, waiting = await self._channel(place, before, pushed)
                state = await telling.state()
            events = await telling.events(changes, cursor.edits)
        except Waiting as error:
            waiting = error
            raise
        finally:
            # A place in a queue is for a topic that will be back for it, or the rest wait too.
            for method, pace in self.web.paces.items():
                if not (waiting and waiting.method == method):
                    pace.leave(place.topic)
        cursor = replace(cursor, edits=cursor.edits + len(changes.edited))
        wait, detail = await self._schedule(place, followed, cursor, waiting)
        return Batch(
            events,
            msgspec.json.encode(cursor).decode(),
            state,
            withdraw=changes.gone,
            wait=wait,
            gap=self.directory.gap,
            detail=detail,
        )

    async def _thread(
        self, telling: Telling, before: Cursor | None
    ) -> tuple[Changes, Cursor, str | None]:
        place, cursor = telling.place, before or Cursor()
        in_turn = place.topic if before else None
        messages = await self.pages.after(place, cursor.window.floor, in_turn)
        changes, window = compare(cursor.window, messages)
        state = None if before and window == before.window else await telling.state(messages)
        cursor = replace(cursor, window=trimmed(window, MOST_MESSAGES))
        return changes if before else Changes(), cursor, state

    async def _channel(
        self, place: Place, before: Cursor | None, pushed: Mapping[str, str]
    ) -> tuple[Changes, Cursor, Waiting | None]:
        now = self._ctx.now()
        if before is None:
            return Changes(), await self._channels.start(place, now), None
        spare = self.web.paces[REPLIES].has_room(now)
        return await self._channels.read(place, before, pushed, now, spare=spare)

    async def _schedule(
        self, place: Place, followed: Collection[str], cursor: Cursor, waiting: Waiting | None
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
            wait = min(wait, max(waiting.seconds, 1) if waiting else 1)
        return wait, "; ".join(facts)
