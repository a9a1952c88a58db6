"""Topics and follows as they are stored."""

import msgspec

from zero_hub.clock import Changes
from zero_hub.store.database import Store
from zero_hub.store.records import Records


class Topic(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str
    source: str
    epoch: str
    """Tells this stretch of following from earlier ones, whose event keys may recur."""
    cursor: str | None = None
    state: str = ""
    names: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()


class Filters(msgspec.Struct, frozen=True, omit_defaults=True):
    """With both set, an event passes if it meets either."""

    mine: bool = False
    about: tuple[str, ...] = ()


class Follow(msgspec.Struct, frozen=True, omit_defaults=True):
    task: str
    topic: str
    since: float
    filters: Filters = Filters()
    told: str = ""
    """The cause of the trouble that the task was last told of."""


class Topics(Records[Topic]):
    def __init__(self, store: Store) -> None:
        super().__init__(store, "topics", Topic)


class Follows(Records[Follow]):
    def __init__(self, store: Store, changes: Changes) -> None:
        super().__init__(store, "follows", Follow, changes.fire)
        self._by_task: dict[str, dict[str, Follow]] = {}
        self._by_topic: dict[str, dict[str, Follow]] = {}
        for key, follow in self.items():
            self._index(key, follow, follow)

    def one(self, task: str, topic: str) -> Follow | None:
        return self.get(f"{task} {topic}")

    def save(self, follow: Follow) -> None:
        self.put(f"{follow.task} {follow.topic}", follow)

    def drop(self, follow: Follow) -> None:
        self.remove(f"{follow.task} {follow.topic}")

    def of_task(self, task: str) -> list[Follow]:
        return list(self._by_task.get(task, {}).values())

    def of_topic(self, topic: str) -> list[Follow]:
        return list(self._by_topic.get(topic, {}).values())

    def _hold(self, key: str, record: Follow | None) -> None:
        self._index(key, record or self[key], record)
        super()._hold(key, record)

    def _index(self, key: str, follow: Follow, now: Follow | None) -> None:
        for index, name in ((self._by_task, follow.task), (self._by_topic, follow.topic)):
            if now:
                index.setdefault(name, {})[key] = now
            elif index[name].pop(key) and not index[name]:
                del index[name]
