"""Reads a topic as the hub does, and shows the items that a follower never sees."""

from zero_hub.follows.poller import Poller


class TopicReads:
    def __init__(self, hub, source, target):
        self.hub, self.source, self.cursor = hub, source, None
        self.topic = hub.inside(lambda s: s[Poller].source(source).value.claim(target))
        self.news()
        self.matching = self.batch.matching

    def news(self):
        poller = self.hub.inside(lambda services: services[Poller])
        self.batch = self.hub._await(poller.fetch(self.source, self.topic, self.cursor))
        self.cursor = self.batch.cursor or self.cursor
        return list(self.batch.events)

    def one(self):
        (event,) = self.news()
        return event
