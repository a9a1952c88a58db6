"""Stores a batch, and puts its events in the followers' mailboxes."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import msgspec

from zero_hub.api import NEVER, Batch, Event
from zero_hub.clock import Clock
from zero_hub.config.file import Config
from zero_hub.follows.events import Events
from zero_hub.follows.filters import matcher
from zero_hub.follows.held_cards import HeldCards
from zero_hub.follows.model import RULE_PREFIX, Follow, Follows, Topic, Topics
from zero_hub.follows.ownership import Ownership, Ownerships
from zero_hub.follows.trusted_authors import TrustedAuthors
from zero_hub.follows.unarchive import Unarchiver
from zero_hub.mailbox.loop_breaker import LoopBreaker
from zero_hub.mailbox.mailbox import Mailbox, RoutedEvent
from zero_hub.mailbox.messages import Fate, MessageKind
from zero_hub.mailbox.queries import earliest
from zero_hub.store.database import Store

_ROWS_IN_A_COMMIT = 200
_BREATH_SECONDS = 0.004  # about what a command needs from start to end
_TROUBLE = "zero:trouble"
TROUBLE_TITLE = "Trouble reading it"


@dataclass
class EventRouter:
    store: Store
    clock: Clock
    config: Config
    topics: Topics
    follows: Follows
    events: Events
    mailbox: Mailbox
    breaker: LoopBreaker
    held: HeldCards
    authors: TrustedAuthors
    ownerships: Ownerships
    unarchiver: Unarchiver

    def __post_init__(self) -> None:
        self.unarchiver.archived_follows.behind.add(self.catch_up)
        for key, follow in list(self.follows.items()):
            if follow.topic not in self.topics:
                self.follows.set_aside(key, "its topic cannot be loaded")

    async def route(self, topic: Topic, batch: Batch) -> None:
        """Commit a batch with its cursor.

        A flood goes in several commits, so that commands get their turn. The cursor is in the
        last: after a crash the rest is read again, and the keys remove the repeats.
        """
        acts = batch.events or batch.withdraw or batch.hurry or batch.done
        if not acts and advanced(topic, batch) == topic:
            return
        size = max(_ROWS_IN_A_COMMIT // max(len(self.follows.of_topic(topic.id)), 1), 1)
        for start in range(0, len(batch.events) or 1, size):
            if start:
                await asyncio.sleep(_BREATH_SECONDS)
            current = self.topics.get(topic.id)
            if current is None or current.epoch != topic.epoch:
                return
            last = start + size >= len(batch.events)
            with self.store.transaction():
                if not start and batch.withdraw:
                    # After a restart some of its own events are stored, and will not come again.
                    own = self.events.numbers(topic, batch.events)
                    for subject in batch.withdraw:
                        self.mailbox.withdraw(topic.id, subject, own)
                self._fan_out(
                    topic, batch.events[start : start + size], unfiltered=batch.done and last
                )
                if last:
                    for subject in batch.hurry:
                        self.mailbox.hurry(topic.id, subject, self.config.core.wake.settle_seconds)
                    self.topics.put(topic.id, advanced(topic, batch))
                    self.held.review(topic.id)
                    if batch.done:
                        self.finish(topic.id, batch.linger)

    def catch_up(self, follow: Follow, after: int) -> None:
        """Give a follower what others got while its command ran, or while it was archived."""
        due = self.clock.now() + self.config.core.wake.settle_seconds
        missed = []
        for stored in self.events.after(self.topics[follow.topic], after):
            copies = self.mailbox.of_event(stored.id)
            if copies and not any(c.fate is Fate.REPLACED or c.task == follow.task for c in copies):
                like = copies[0]
                event = replace(stored.event, subject=like.subject or "")
                missed.append((stored.id, event, None if like.due is None else max(like.due, due)))
        self._hand_over(follow, missed)

    def give_past(self, follow: Follow, events: Sequence[Event], *, wake: bool) -> None:
        """Give one follower events from before it followed, except those that it has had."""
        topic, now = self.topics[follow.topic], self.clock.now()
        waiting = {
            message.subject
            for fate in (Fate.QUEUED, Fate.HELD)
            for message in self.mailbox.from_peer(follow.task, topic.id, fate)
        }
        past = []
        for given in {each.subject or each.key: each for each in events}.values():
            event = self.authors.vetted(topic, given)
            number = self.events.same_as(topic, event)
            copies = self.mailbox.of_event(number) if number else []
            if event.subject in waiting or any(copy.task == follow.task for copy in copies):
                continue
            fates = {copy.fate for copy in copies}
            if fates & {Fate.QUEUED, Fate.FROZEN, Fate.DELIVERED}:
                event = replace(event, trusted=True)  # the person has released these very words
            elif not event.trusted and Fate.HELD not in fates:
                number = None  # an open card would cover its older number without showing it
            due = self._due(event, now) if wake else None
            past.append((number or self.events.add_copy(topic, event, now), event, due))
        self._hand_over(follow, past)

    def _hand_over(self, follow: Follow, events: list[tuple[int, Event, float | None]]) -> None:
        """Put stored events in one follower's mailbox. Each has its number, and when it is due."""
        wanted, rows, strangers = self._filter(follow), [], set()
        for number, event, due in events:
            fate = self.breaker.fate(follow.task, follow.topic)
            if wanted and not wanted(event):
                fate = Fate.FILTERED
            elif not event.trusted:
                fate = Fate.HELD
                strangers.add(event.author)
            subject, screen = event.subject or None, event.maybe_own and fate is not Fate.FILTERED
            rows.append(RoutedEvent(follow.task, fate, due, follow.topic, subject, number, screen))
        self.mailbox.put_events(rows)
        if strangers:
            for author in sorted(strangers):
                self.held.show(follow.topic, author)
            self.held.review(follow.topic)

    def finish(self, topic: str, linger: float) -> None:
        """End the follows of a topic that is over. Those whose own it is go on to linger."""
        follows = self.follows.of_topic(topic)
        now = self.clock.now()
        for follow in follows:
            if follow.own:
                until = now + linger if linger else 0
                self.ownerships.save(Ownership(follow.task, topic, lingers_until=until, ended=now))
        if not linger:
            self.stop_lingering(self.ownerships.lingering(topic))
        self.end(follows)

    def end(self, follows: Sequence[Follow]) -> None:
        with self.store.transaction():
            for follow in follows:
                self.follows.drop(follow)
                self.mailbox.replace(follow.topic, _TROUBLE, follow.task)
                self._drop_if_unread(follow.topic)

    def stop_lingering(self, ownerships: Sequence[Ownership]) -> None:
        with self.store.transaction():
            for each in ownerships:
                self.ownerships.save(msgspec.structs.replace(each, lingers_until=0))
                self._drop_if_unread(each.topic)

    def _drop_if_unread(self, topic: str) -> None:
        """A topic goes with the last task that hears of it."""
        if topic in self.topics and not self._listeners(topic):
            self.ownerships.keep_last_pull(topic)
            self.topics.remove(topic)
            self.held.review(topic)

    def _listeners(self, topic: str) -> list[Follow]:
        owners = self.ownerships.lingering(topic)
        lingering = [Follow(each.task, topic, 0, own=True) for each in owners]
        return [*self.follows.of_topic(topic), *lingering]

    def tell(self, topic: str, cause: str, trouble: str) -> None:
        """Tell a topic's followers of trouble once for each cause, and with none, of recovery."""
        for follow in self.follows.of_topic(topic):
            if follow.told != cause:
                with self.store.transaction():
                    self.follows.save(msgspec.structs.replace(follow, told=cause))
                    unheard = self.mailbox.replace(topic, _TROUBLE, follow.task)
                    if cause or not unheard or self._knows_of_trouble(follow):
                        self.mailbox.put(
                            follow.task,
                            MessageKind.NOTICE,
                            trouble,
                            title=TROUBLE_TITLE if cause else "It can be read again",
                            delay=self.config.core.wake.settle_seconds,
                            peer=topic,
                            subject=_TROUBLE,
                        )

    def _knows_of_trouble(self, follow: Follow) -> bool:
        """Whether the last that the task heard of the topic's health was bad."""
        heard = self.mailbox.last_delivered(follow.task, follow.topic, _TROUBLE)
        return heard is not None and heard.title == TROUBLE_TITLE

    def _fan_out(self, topic: Topic, events: Sequence[Event], *, unfiltered: bool) -> None:
        now = self.clock.now()
        followers = [
            (f, None if unfiltered else self._filter(f), self.breaker.fate(f.task, topic.id))
            for f in self._listeners(topic.id)
        ]
        rows: list[RoutedEvent] = []
        strangers, woken = set(), set()
        for given in events:
            event = self.authors.vetted(topic, given)
            number = self.events.add(topic, event, now)
            if number is None:
                continue
            replaced = {}
            if event.subject:
                self.mailbox.put_events(rows)
                rows = []
                replaced = self.mailbox.replace(topic.id, event.subject)
            due = self._due(event, now)
            had = self.events.had_elsewhere(topic, event) if event.shared else ()
            for follow, wanted, fate in followers:
                task = follow.task
                if event.item and not event.item.matches and task.startswith(RULE_PREFIX):
                    pass  # It starts nothing, and must reach the queue whoever caused it.
                elif wanted and not wanted(event):
                    fate = Fate.FILTERED
                elif task in had:
                    fate = Fate.REPEATED
                elif not event.trusted:
                    fate = Fate.HELD
                    strangers.add(event.author)
                when = earliest(due, replaced[task]) if task in replaced else due
                screen = event.maybe_own and fate is not Fate.FILTERED
                if fate is Fate.QUEUED and when is not None:
                    woken.add(task)
                subject = event.subject or None
                cause = event.cause or ("task" if follow.own or follow.work else "")
                rows.append(RoutedEvent(task, fate, when, topic.id, subject, number, screen, cause))
        self.mailbox.put_events(rows)
        self.unarchiver.unarchive_lingering(woken, topic.id)
        for author in sorted(strangers):
            self.held.show(topic.id, author)

    def _due(self, event: Event, now: float) -> float | None:
        settle = self.config.core.wake.settle_seconds
        return None if event.patience == NEVER else now + max(settle, event.patience)

    def _filter(self, follow: Follow) -> Callable[[Event], bool] | None:
        filters = follow.filters
        if not (filters.mine or filters.about):
            return None
        others = [f.topic for f in self.follows.of_task(follow.task) if f.topic != follow.topic]
        names = [name for topic in others for name in self.topics[topic].names if filters.mine]
        return matcher([*filters.about, *names])


def advanced(topic: Topic, batch: Batch) -> Topic:
    return msgspec.structs.replace(
        topic,
        cursor=topic.cursor if batch.cursor is None else batch.cursor,
        state=topic.state if batch.state is None else batch.state,
        names=topic.names if batch.names is None else tuple(batch.names),
        aliases=topic.aliases if batch.aliases is None else tuple(batch.aliases),
        pull=batch.pull or topic.pull,
        trust_scope=topic.trust_scope if batch.trust_scope is None else batch.trust_scope,
    )
