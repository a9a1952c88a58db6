"""Finds a person's mentions by Slack's search, and reads around each for those that it hides.

Of matches that are close together Slack gives one, and does not say which or how close.
"""

from collections.abc import Iterable
from urllib.parse import parse_qsl, urlsplit

import msgspec

from zero_hub.api import TryLater
from zero_slack.client.errors import SlackRefusal
from zero_slack.cursor import SlackCursor
from zero_slack.links import MENTIONS, ChatRef
from zero_slack.messages import SlackMessage
from zero_slack.poller import SlackPoller

OVERLAP_SECONDS = 86400
"""Each search goes back this far, since its index may take a message in late."""
_PAGE = 100
_MOST_PAGES = 100  # Slack gives no more.
_PLACES_IN_A_READ = 2  # which fits in the fifth of a rate limit that polling leaves

Found = list[tuple[str, SlackMessage]]
"""Messages, each after its channel's id."""


class MentionPlace(msgspec.Struct, omit_defaults=True):
    """A channel or a thread with a recent mention, beside which a search may hide another."""

    read_to: str
    mentioned: float = 0
    read_at: float = 0
    gap: str = ""


class MentionCursor(msgspec.Struct, omit_defaults=True):
    floor: float
    """Mentions up to this time are done with."""
    seen: list[str] = []
    """The later ones that have been reported, by `ts`."""
    places: dict[str, MentionPlace] = {}
    """By topic."""
    channels: dict[str, SlackCursor] = {}
    """For an app, which may not search: each channel that it is in, in the order of their turns."""


class MatchChannel(msgspec.Struct, frozen=True):
    id: str


class FoundMessage(SlackMessage, frozen=True, kw_only=True):
    channel: MatchChannel
    permalink: str = ""


class MentionSearch:
    """One read, which moves the cursor on."""

    def __init__(self, poller: SlackPoller, user: str, cursor: MentionCursor, now: float) -> None:
        self._poller, self._user, self._cursor, self._now = poller, user, cursor, now

    async def new_mentions(self, *, first: bool) -> Found:
        cursor = self._cursor
        found = self._take(await self._search(), self._now if first else cursor.floor)
        waiting = sorted(cursor.places.items(), key=lambda each: each[1].read_at)
        for topic, place in [] if first else waiting[:_PLACES_IN_A_READ]:
            found += self._take(await self._read(ChatRef.of(topic), place), cursor.floor)
        if cursor.places:  # After a long sleep, the floor waits until each has been read.
            all_read = min(self._now, *(place.read_at for place in cursor.places.values()))
            cursor.floor = max(cursor.floor, all_read - OVERLAP_SECONDS)
            cursor.seen = [ts for ts in cursor.seen if float(ts) > cursor.floor]
            cursor.places = {t: p for t, p in cursor.places.items() if p.mentioned > cursor.floor}
        return found

    def _take(self, messages: Iterable[tuple[str, SlackMessage]], read_from: float) -> Found:
        """The mentions that are new. Their channels and threads are the next to be read."""
        cursor, new = self._cursor, []
        for channel, message in messages:
            if message.ts in cursor.seen or not message.mentions(self._user):
                continue
            new.append((channel, message))
            cursor.seen.append(message.ts)
            for near in (ChatRef(channel), ChatRef(channel, message.root)):
                place = cursor.places.setdefault(near.topic, MentionPlace(f"{read_from:.6f}"))
                place.mentioned, place.read_at = max(place.mentioned, float(message.ts)), 0
        return new

    async def _search(self) -> Found:
        found: Found = []
        query = f"<@{self._user}>"
        for page in range(1, _MOST_PAGES + 1):
            answer = await self._poller.web.call(
                "search.messages", query=query, sort="timestamp", count=_PAGE, page=page
            )
            try:
                listed = msgspec.convert(answer.data["messages"]["matches"], list[FoundMessage])
            except (KeyError, msgspec.ValidationError) as error:
                raise TryLater(f"Slack's answer to a search cannot be read: {error}.") from None
            recent = [match for match in listed if float(match.ts) > self._cursor.floor]
            found += [(match.channel.id, _in_its_thread(match)) for match in recent]
            if len(recent) < _PAGE:
                break
        return found

    async def _read(self, where: ChatRef, place: MentionPlace) -> Found:
        """What was written since the last read. A failure does not hold up the search's matches."""
        try:
            messages = await self._poller.history.after(where, place.read_to, MENTIONS)
            place.gap = ""
        except TryLater:
            return []
        except SlackRefusal as refusal:
            messages = []
            if refusal.reason == "missing_scope":
                place.gap = f"Of two mentions that are close together, one may be missed. {refusal}"
        finally:
            for limiter in self._poller.web.limiters.values():
                limiter.leave(MENTIONS)
        later = [m for m in messages if float(m.ts) > max(float(place.read_to), self._cursor.floor)]
        place.read_to = max((message.ts for message in later), default=place.read_to)
        place.read_at = self._now
        return [(where.channel, message) for message in later]


def _in_its_thread(match: FoundMessage) -> SlackMessage:
    """A search names the thread only in the link."""
    root = dict(parse_qsl(urlsplit(match.permalink).query)).get("thread_ts")
    return msgspec.structs.replace(match, thread_ts=match.thread_ts or root)
