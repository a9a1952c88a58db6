"""The follows of archived tasks, kept with their cursors so that any source can go on later."""

from dataclasses import dataclass, field

import msgspec

from zero_hub.follows.events import Events
from zero_hub.follows.held_cards import HeldCards
from zero_hub.follows.model import Follow, Follows, Topic, Topics
from zero_hub.listeners import Listeners
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.mailbox.messages import MessageKind
from zero_hub.store.database import Store

_GAP = "You follow this again. You may not hear of what changed while you were archived"


class ArchivedFollow(msgspec.Struct, frozen=True, omit_defaults=True):
    follow: Follow
    topic: Topic
    newest_event: int | None = None
    """The hub's newest when it was archived. Later ones were read for other tasks."""


@dataclass
class ArchivedFollows:
    store: Store
    topics: Topics
    follows: Follows
    mailbox: Mailbox
    held: HeldCards
    events: Events
    restored: Listeners[[]] = field(default_factory=Listeners)
    behind: Listeners[[Follow, int]] = field(default_factory=Listeners)
    """Hears of each follow that is to get its topic's stored events after this number."""

    def keep(self, task: str) -> None:
        """Store what `restore` needs, before a task's follows are ended."""
        with self.store.transaction():
            for follow in self.follows.of_task(task):
                kept = ArchivedFollow(follow, self.topics[follow.topic], self.events.newest())
                self.store.execute(
                    "INSERT OR REPLACE INTO archived_follows VALUES (?, ?, ?, ?)",
                    *(task, follow.topic, kept.topic.epoch, msgspec.json.encode(kept).decode()),
                )

    def restore(self, task: str) -> None:
        """What was missed comes from the store if others read it, and else from the cursor."""
        rows = "SELECT data FROM archived_follows WHERE task = ? ORDER BY rowid"
        with self.store.transaction():
            for (data,) in self.store.execute(rows, task).fetchall():
                kept = msgspec.json.decode(data, type=ArchivedFollow)
                topic = self.topics.get(kept.topic.id) or self.topics.put(kept.topic.id, kept.topic)
                self.follows.save(kept.follow)
                self.held.reopen(task, topic.id)
                if kept.newest_event is not None:
                    self.behind.announce(kept.follow, kept.newest_event)
                if self._has_gap(kept, topic):
                    self.mailbox.put(
                        task, MessageKind.NOTICE, topic.state, title=_GAP, peer=topic.id, delay=None
                    )
                self.store.after_commit(self.restored.announce)
            self.forget(task)

    def _has_gap(self, kept: ArchivedFollow, topic: Topic) -> bool:
        """As when another task began it afresh, or what others heard has been pruned."""
        if kept.newest_event is None or topic.epoch != kept.topic.epoch:
            return True
        missed = self.events.after(topic, kept.newest_event)
        return not all(self.mailbox.of_event(each.id) for each in missed)

    def forget(self, task: str) -> None:
        self.store.execute("DELETE FROM archived_follows WHERE task = ?", task)

    def epochs(self) -> list[str]:
        """Their events' keys must be kept, since a source may report an old change again."""
        rows = self.store.execute("SELECT DISTINCT epoch FROM archived_follows")
        return [epoch for (epoch,) in rows]
