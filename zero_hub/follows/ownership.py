"""Which topics are a task's own, such as the pull request that it opened."""

from collections.abc import Collection, Iterable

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
        self._by_task: dict[str, dict[str, Ownership]] = {}
        self._lingering: dict[str, Ownership] = {}
        for key, each in self.items():
            self._index(key, each, each)

    def one(self, task: str, topic: str) -> Ownership | None:
        return self.get(f"{task} {topic}")

    def save(self, ownership: Ownership) -> None:
        self.put(f"{ownership.task} {ownership.topic}", ownership)

    def of_task(self, task: str) -> list[Ownership]:
        """Oldest first."""
        return list(self._by_task.get(task, {}).values())

    def owners(self) -> Collection[str]:
        return self._by_task.keys()

    def pull(self, ownership: Ownership) -> PullStatus | None:
        """How the pull request stands, or how it last stood if it is no longer read."""
        topic = self._topics.get(ownership.topic)
        return (topic.pull if topic else None) or ownership.last_pull

    def pulls_of(self, tasks: Iterable[str]) -> list[PullStatus]:
        """The tasks' own pull requests, oldest first for each."""
        return [pull for task in tasks for each in self.of_task(task) if (pull := self.pull(each))]

    def lingering(self, topic: str | None = None) -> list[Ownership]:
        return [each for each in self._lingering.values() if topic in (None, each.topic)]

    def keep_last_pull(self, topic: str) -> None:
        """Call this before a topic is removed."""
        if pull := self._topics[topic].pull:
            for key in [key for key, each in self.items() if each.topic == topic]:
                self.update(key, last_pull=pull)

    def forget(self, task: str) -> None:
        for key in list(self._by_task.get(task, {})):
            self.remove(key)

    def _hold(self, key: str, record: Ownership | None) -> None:
        self._index(key, record or self[key], record)
        super()._hold(key, record)

    def _index(self, key: str, known: Ownership, now: Ownership | None) -> None:
        if now:
            self._by_task.setdefault(known.task, {})[key] = now
        elif self._by_task[known.task].pop(key) and not self._by_task[known.task]:
            del self._by_task[known.task]
        if now and now.lingers_until:
            self._lingering[key] = now
        else:
            self._lingering.pop(key, None)
