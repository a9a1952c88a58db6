"""Every event that was read, stored once however many tasks hear of it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import msgspec

from zero_hub.api import Event, Item, NotFound, one_line
from zero_hub.follows.model import Topic
from zero_hub.mailbox.messages import EVENT_PREFIX, parse_id
from zero_hub.store.database import Store
from zero_hub.store.records import new_id

_COPY = "\ncopy "
_FEW = 1000


@dataclass(frozen=True, slots=True)
class StoredEvent:
    id: int
    topic: str
    source: str
    at: float
    event: Event

    @property
    def name(self) -> str:
        return f"{EVENT_PREFIX}{self.id}"


class Events:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, topic: Topic, event: Event, at: float) -> int | None:
        """Store an event and give its number, or None if its key has been seen."""
        row = self._store.execute(
            "INSERT OR IGNORE INTO events (epoch, key, topic, source, at, "
            "text, body, author, url, ref, trusted, shared, priority, keep_whole, item) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(topic.epoch, event.key, topic.id, topic.source, at),
            *(event.text, event.body, event.author, event.url, event.ref, event.trusted),
            *(event.shared or None, event.priority, event.keep_whole),
            event.item and msgspec.json.encode(event.item).decode(),
        )
        return row.lastrowid if row.rowcount else None

    def add_copy(self, topic: Topic, event: Event, at: float) -> int:
        """Store an event for one follower. Its key stays free, for the others to hear of it."""
        key = new_id(f"{event.key}{_COPY}", length=10)
        return self.add(topic, replace(event, key=key), at) or 0

    def same_as(self, topic: Topic, event: Event) -> int | None:
        """The number of the newest stored event, or copy, with the same key and the same words."""
        row = self._store.execute(
            "SELECT max(id) FROM events WHERE epoch = ? AND key BETWEEN ? AND ? "
            "AND (key = ? OR key > ?) AND (text, body, author, trusted) = (?, ?, ?, ?)",
            *(topic.epoch, event.key, f"{event.key}{_COPY}~", event.key, event.key + _COPY),
            *(event.text, event.body, event.author, event.trusted),
        ).fetchone()
        return row[0] or None

    def with_link(self, link: str) -> list[int]:
        """The numbers of the events that have this link, newest first."""
        rows = self._store.execute("SELECT id FROM events WHERE url = ? ORDER BY id DESC", link)
        return [number for (number,) in rows]

    def priorities(self, ids: Iterable[int]) -> dict[int, int]:
        query = "SELECT id, priority FROM events WHERE id IN (SELECT value FROM json_each(?))"
        return dict(self._store.execute(query, str(list(ids))).fetchall())

    def newest(self) -> int:
        return self._store.execute("SELECT max(id) FROM events").fetchone()[0] or 0

    def after(self, topic: Topic, number: int) -> list[StoredEvent]:
        """Without the copies, which were for one follower."""
        # The + keeps SQLite from a column's index: a few new events are quicker to find by id.
        few = self.newest() - number < _FEW
        where = "id > ? AND +epoch = ?" if few else "+id > ? AND epoch = ?"
        later = f"SELECT id FROM events WHERE {where} AND NOT instr(key, ?)"
        found = self.get(n for (n,) in self._store.execute(later, number, topic.epoch, _COPY))
        return [found[n] for n in sorted(found)]

    def numbers(self, topic: Topic, events: Iterable[Event]) -> set[int]:
        """The numbers of those that are stored already."""
        known = "SELECT id FROM events WHERE epoch = ? AND key = ?"
        return {n for e in events for (n,) in self._store.execute(known, topic.epoch, e.key)}

    def had_elsewhere(self, topic: Topic, event: Event) -> set[str]:
        """The tasks whose latest copy of a shared message is from another topic, and the same."""
        rows = self._store.execute(
            "SELECT task, topic != ? AND body = ? FROM events "
            "CROSS JOIN mailbox ON event = events.id WHERE source = ? AND shared = ? "
            "AND fate NOT IN ('filtered', 'replaced', 'repeated') ORDER BY events.id",
            *(topic.id, event.body, topic.source, event.shared),
        )
        return {task for task, same in dict(rows.fetchall()).items() if same}

    def get(self, ids: Iterable[int]) -> dict[int, StoredEvent]:
        rows = self._store.execute(
            "SELECT id, topic, source, at, trusted, ref, priority, keep_whole, shared, item, "
            "key, text, body, author, url FROM events WHERE id IN (SELECT value FROM json_each(?))",
            str(list(ids)),
        )
        found = {}
        for number, topic, source, at, trusted, ref, priority, whole, shared, item, *words in rows:
            event = replace(
                Event(*words),
                trusted=bool(trusted),
                ref=ref,
                priority=priority,
                keep_whole=bool(whole),
                shared=shared or "",
                item=item and msgspec.json.decode(item, type=Item),
            )
            found[number] = StoredEvent(number, topic, source, at, event)
        return found

    def find(self, typed: str) -> StoredEvent:
        for stored in self.get([parse_id(typed, EVENT_PREFIX) or 0]).values():
            return stored
        raise NotFound(
            f"There is no event {one_line(typed, 60)!r}.", "An event's id looks like e_12."
        )

    def note_post(self, task: str, topic: str, key: str, at: float) -> None:
        self._store.execute("REPLACE INTO posts VALUES (?, ?, ?, ?)", task, topic, key, at)

    def post_time(self, task: str, topic: str, key: str) -> float | None:
        found = "SELECT max(at) FROM posts WHERE task = ? AND topic = ? AND key = ?"
        at: float | None = self._store.execute(found, task, topic, key).fetchone()[0]
        return at

    def since(self, topic: str, at: float) -> list[StoredEvent]:
        later = "SELECT id FROM events WHERE topic = ? AND at >= ?"
        return list(self.get(n for (n,) in self._store.execute(later, topic, at)).values())

    def forget_posts(self, task: str) -> None:
        self._store.execute("DELETE FROM posts WHERE task = ?", task)

    def was_posted(self, task: str | None, stored: StoredEvent) -> bool:
        """Whether it is a reply of that task's, or with None, of any task's."""
        if task is None:
            found = "SELECT 1 FROM posts WHERE topic = ? AND key = ?"
            return bool(self._store.execute(found, stored.topic, stored.event.key).fetchone())
        found = "SELECT 1 FROM posts WHERE task = ? AND topic = ? AND key = ?"
        return bool(self._store.execute(found, task, stored.topic, stored.event.key).fetchone())
