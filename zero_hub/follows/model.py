"""Topics and follows as they are stored."""

import msgspec

from zero_hub.api import PullStatus
from zero_hub.clock import Changes
from zero_hub.store.database import Store
from zero_hub.store.records import Records

RULE_PREFIX = "rule:"
"""A rule follows under its name with this before it, in place of a task's id."""


class Topic(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str
    source: str
    epoch: str
    """Tells this stretch of following from earlier ones, whose event keys may recur."""
    cursor: str | None = None
    state: str = ""
    names: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    pull: PullStatus | None = None
    trust_scope: str = ""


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
    work: bool = False
    """Whether the topic is work of the task's own, such as a command that it started."""
    own: bool = False
    """Whether the task made the topic or was put in charge of it. It then has an `Ownership`."""
    adopted: bool = False
    """Whether the hub began the follow, and nobody has asked for it since."""


class Topics(Records[Topic]):
    def __init__(self, store: Store, changes: Changes) -> None:
        super().__init__(store, "topics", Topic)
        self._changes = changes

    def put(self, key: str, record: Topic) -> Topic:
        """A cursor moves at most reads, so only a pull request's status counts as a change."""
        before = self.get(key)
        super().put(key, record)
        if record.pull != (before.pull if before else None):
            self._store.after_commit(self._changes.fire)
        return record


class Follows(Records[Follow]):
    def __init__(self, store: Store, changes: Changes) -> None:
        super().__init__(store, "follows", Follow, changes.fire)
        self.by_task = self.index(lambda each: each.task)
        self._by_topic = self.index(lambda each: each.topic)
        self.work = self.index(lambda each: each.task if each.work else None)
        """By task, the follows that are work of its own."""

    def one(self, task: str, topic: str) -> Follow | None:
        return self.get(f"{task} {topic}")

    def save(self, follow: Follow) -> None:
        self.put(f"{follow.task} {follow.topic}", follow)

    def drop(self, follow: Follow) -> None:
        self.remove(f"{follow.task} {follow.topic}")

    def of_task(self, task: str) -> list[Follow]:
        return list(self.by_task.get(task, {}).values())

    def of_topic(self, topic: str) -> list[Follow]:
        return list(self._by_topic.get(topic, {}).values())
