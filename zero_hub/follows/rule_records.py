"""What the hub stores for rules: how each stands, what waits, and what has had a task."""

from typing import Generic, Literal, TypeVar

import msgspec

from zero_hub.api import Item, ItemProgress
from zero_hub.clock import Changes
from zero_hub.follows.events import StoredEvent
from zero_hub.follows.model import RULE_PREFIX, Follow
from zero_hub.follows.rule_definition import LoadedRule
from zero_hub.store.database import Store
from zero_hub.store.records import Records

UNMATCHED = "unmatched"
"""The subject of the message that tells a task that its item no longer matches."""


def mailbox_of(rule: str) -> str:
    """The name under which a rule follows, and has a mailbox and an environment."""
    return f"{RULE_PREFIX}{rule}"


def item_key(source: str, item: Item) -> str:
    return f"{source} {item.id}"


def key_of(stored: StoredEvent) -> str:
    """An event that names no item is an item of its own."""
    item = stored.event.item
    return item_key(stored.source, item) if item else stored.name


class RuleState(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str
    target: str = ""
    """What its follow was made from. If its file says something else, it follows that instead."""
    paused: Literal["", "rule", "all"] = ""
    """Whether `zero rule pause` did it, or a `zero pause` of everything."""
    card: str = ""
    problem: str = ""
    """What that card was raised for. One problem gets one card, even if it is declined."""
    agreed: LoadedRule | None = None
    """The rule as it was last known to be the person's."""
    proposed: LoadedRule | None = None
    """What its file says instead, if a task may have written that. It waits for a card."""
    rounds: int = 0
    """How often in a row a task of its was followed by an event that nobody can trace."""
    round_at: float = 0
    """When that count last changed."""


class RuleItem(msgspec.Struct, frozen=True, omit_defaults=True):
    rule: str
    key: str
    chain: tuple[str, ...]
    """The rules whose tasks led to it, one after another."""


class QueuedItem(RuleItem, frozen=True):
    messages: tuple[int, ...]
    """Its events in the rule's mailbox, oldest first."""
    failure: str = ""
    """Why its task could not be started."""
    tries: int = 0
    failed_at: float = 0


class StartedItem(RuleItem, frozen=True):
    """It outlasts the task and the rule, so that no item ever gets a second task."""

    at: float
    task: str = ""
    url: str = ""
    topic: str = ""
    """The item's own topic, which its task follows."""
    elsewhere: str = ""
    """The computer of the pool that took it, in place of a task here."""
    messages: tuple[int, ...] = ()
    """The events of one that is elsewhere, from which it can still start here."""
    pool_key: str = ""
    """Its name among the hubs of its pool, if it has one."""
    progress: ItemProgress | Literal["doubtful"] = "working"
    """What this hub last told the pool or heard from it. One silence alone is `doubtful`."""
    matches: bool = True
    """False once its task has been told that it stopped matching, until it matches again."""


T = TypeVar("T", bound=RuleItem)


class ItemTable(Records[T], Generic[T]):
    def __init__(self, store: Store, table: str, kind: type[T], changes: Changes) -> None:
        super().__init__(store, table, kind, changes.fire)
        self._by_rule: dict[str, dict[str, T]] = {}
        for each in self.all():
            self._by_rule.setdefault(each.rule, {})[each.key] = each

    def one(self, rule: str, key: str) -> T | None:
        return self.get(f"{rule} {key}")

    def of_rule(self, rule: str) -> list[T]:
        """Oldest first."""
        return list(self._by_rule.get(rule, {}).values())

    def save(self, item: T) -> None:
        self.put(f"{item.rule} {item.key}", item)

    def drop(self, item: T) -> None:
        self.remove(f"{item.rule} {item.key}")

    def _hold(self, key: str, record: T | None) -> None:
        if record:
            self._by_rule.setdefault(record.rule, {})[record.key] = record
        else:
            del self._by_rule[self[key].rule][self[key].key]
        super()._hold(key, record)


class StartedItems(ItemTable[StartedItem]):
    def __init__(self, store: Store, changes: Changes) -> None:
        super().__init__(store, "started_items", StartedItem, changes)
        self.by_task = {each.task: each for each in self.all() if each.task}

    def has_lost_item(self, task: str) -> bool:
        """Whether a rule started the task for an item that no longer matches."""
        return task in self.by_task and not self.by_task[task].matches

    def is_over(self, follow: Follow, merged: bool) -> bool:
        """A closed issue is still followed, which must not keep its task from the archive."""
        item = self.by_task.get(follow.task)
        return bool(item and item.topic == follow.topic and (merged or not item.matches))

    def _hold(self, key: str, record: StartedItem | None) -> None:
        if record is None:
            self.by_task.pop(self[key].task, None)
        elif record.task:
            self.by_task[record.task] = record
        super()._hold(key, record)


class RuleRecords:
    def __init__(self, store: Store, changes: Changes) -> None:
        self.states = Records(store, "rules", RuleState, changes.fire)
        self.queue = ItemTable(store, "queued_items", QueuedItem, changes)
        self.started = StartedItems(store, changes)
