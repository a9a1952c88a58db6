"""A source whose events a test writes."""

from zero_hub.api import Batch, Event, Posted, Source, hookimpl


class Feed(Source):
    """Claims `feed:NAME`. The cursor is how many of the topic's events have been read."""

    example = "feed:NAME"

    def __init__(self):
        self.events = {}
        self.extra = {}
        self.failure = None
        self.reads = 0

    def post(self, key, text=None, topic="feed:a", **fields):
        self.events.setdefault(topic, []).append(Event(key, text or key, **fields))

    def claim(self, target):
        return target.lower() if target.lower().startswith("feed:") else None

    async def poll(self, topic, cursor, ctx):
        self.reads += 1
        if self.failure:
            raise self.failure
        events = list(self.events.get(topic, []))
        fields = {"state": f"{len(events)} so far", "names": [f"feed/{topic[5:]}"], **self.extra}
        return Batch(events[int(cursor or 0) :], str(len(events)), **fields)

    async def reply(self, topic, event, text, ctx, *, resolve=False):
        key = f"reply-{len(self.events[topic])}"
        self.post(key, topic=topic, body=text, maybe_own=True)
        return Posted([key], "https://feed.test/reply")

    async def made_by(self, event, doings, ctx):
        return any(event.body in call.input for call in doings.calls)

    @hookimpl
    def zero_sources(self):
        return [self]
