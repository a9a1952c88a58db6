"""Which topics are a task's own, such as the pull request that it opened."""

from collections.abc import Iterable

import msgspec

from zero_hub.api import PullStatus
from zero_hub.clock import Changes
from zero_hub.follows.model import Topics
from zero_hub.store.database import Store
from zero_hub.store.records import Records


class Ownership(msgspec.Struct, frozen=True, omit_defaults=True):
    """It outlasts the follow, and goes when the task is deleted."""

    task: str
    topic: str
    last_pull: PullStatus | None = None
    """How the topic stood when the hub stopped reading it."""
    lingers_until: float = 0
    """If set, the follow is over, yet the topic's events still come to the task until then."""
    ended: float = 0
    """When the hub learnt that the topic was over, as by a merge."""


class Ownerships(Records[Ownership]):
    def __init__(self, store: Store, changes: Changes, topics: Topics) -> None:
        super().__init__(store, "ownerships", Ownership, changes.fire)
        self._topics = topics
        self.by_task = self.index(lambda each: each.task)
        self.by_topic = self.index(lambda each: each.topic)
        self._lingering = self.index(lambda each: each.topic if each.lingers_until else None)

    def one(self, task: str, topic: str) -> Ownership | None:
        return self.get(f"{task} {topic}")

    def save(self, ownership: Ownership) -> None:
        self.put(f"{ownership.task} {ownership.topic}", ownership)

    def of_task(self, task: str) -> list[Ownership]:
        """Oldest first."""
        return list(self.by_task.get(task, {}).values())

    def pull(self, ownership: Ownership) -> PullStatus | None:
        """How the pull request stands, or how it last stood if it is no longer read."""
        topic = self._topics.get(ownership.topic)
        return (topic.pull if topic else None) or ownership.last_pull

    def with_pulls(self, task: str) -> list[tuple[Ownership, PullStatus]]:
        """Those of a task's that are pull requests, oldest first."""
        return [(each, pull) for each in self.of_task(task) if (pull := self.pull(each))]

    def pulls_of(self, tasks: Iterable[str]) -> list[PullStatus]:
        return [pull for task in tasks for _, pull in self.with_pulls(task)]

    def main_pull(self, task: str) -> tuple[str, PullStatus | None]:
        """The task's newest open pull request, or else its newest, with its topic."""
        found = [(each.topic, pull) for each, pull in reversed(self.with_pulls(task))]
        return min(found, key=lambda each: each[1].state != "open", default=("", None))

    def lingering(self, topic: str | None = None) -> list[Ownership]:
        topics = self._lingering if topic is None else [topic]
        return [each for key in topics for each in self._lingering.get(key, {}).values()]

    def keep_last_pull(self, topic: str) -> None:
        """Call this before a topic is removed."""
        if pull := self._topics[topic].pull:
            for key in list(self.by_topic.get(topic, {})):
                self.update(key, last_pull=pull)

    def forget(self, task: str) -> None:
        for key in list(self.by_task.get(task, {})):
            self.remove(key)
