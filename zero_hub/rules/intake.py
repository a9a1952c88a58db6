"""Decides what each event in a rule's mailbox leads to, and notes that for `zero why`."""

import asyncio
from dataclasses import dataclass, replace

import msgspec

from zero_hub.api import Item
from zero_hub.clock import Clock
from zero_hub.follows.events import Events, StoredEvent
from zero_hub.follows.held_cards import HeldCards
from zero_hub.follows.model import Topic, Topics
from zero_hub.follows.rule_definition import RuleDefinition
from zero_hub.follows.rule_records import (
    UNMATCHED,
    QueuedItem,
    RuleRecords,
    StartedItem,
    key_of,
    mailbox_of,
)
from zero_hub.follows.trusted_authors import TrustedAuthors
from zero_hub.follows.unarchive import Unarchiver
from zero_hub.mailbox.loop_breaker import LoopBreaker
from zero_hub.mailbox.mailbox import Mailbox, RoutedEvent
from zero_hub.mailbox.messages import Fate, Message
from zero_hub.rules.capacity import RuleCapacity
from zero_hub.rules.circles import CircleFinder, EventOrigin
from zero_hub.store.database import Store
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks
from zero_hub.workspaces.named_folders import Workspaces

_EVENTS_IN_A_COMMIT = 50
_STOPPED_MATCHING = (
    "What you were started for no longer matches the rule {rule}. Unless your work is merged, "
    "check whether it is still wanted before you go on."
)


@dataclass
class RuleIntake:
    store: Store
    clock: Clock
    records: RuleRecords
    tasks: Tasks
    topics: Topics
    events: Events
    mailbox: Mailbox
    breaker: LoopBreaker
    unarchiver: Unarchiver
    held: HeldCards
    authors: TrustedAuthors
    circles: CircleFinder
    capacity: RuleCapacity
    workspaces: Workspaces

    async def take(self, name: str, rule: RuleDefinition) -> None:
        key = mailbox_of(name)
        messages = self.mailbox.with_fate(key, Fate.QUEUED)
        maybe_own = {message.id for message in self.mailbox.unscreened(key)}
        for start in range(0, len(messages), _EVENTS_IN_A_COMMIT):
            chunk = messages[start : start + _EVENTS_IN_A_COMMIT]
            stored = self.events.get(message.event for message in chunk if message.event)
            origins = {
                m.id: await self.circles.origin(stored[m.event], maybe_own=m.id in maybe_own)
                for m in chunk
                if m.event and not self.records.started.one(name, key_of(stored[m.event]))
            }
            with self.store.transaction():
                self.mailbox.screened(chunk)
                for message in filter(None, (self.mailbox.get(each.id) for each in chunk)):
                    if message.fate is not Fate.QUEUED:  # something newer has replaced it
                        continue
                    if message.event is None:  # word of trouble, for which a rule has a card
                        self.mailbox.settle([message], Fate.SEEN)
                        continue
                    event, own = stored[message.event], message.id in maybe_own
                    self._decide(name, rule, message, event, origins.get(message.id), own)
            await asyncio.sleep(0)

    def leave_queue(self, queued: QueuedItem, fate: Fate, why: str) -> None:
        with self.store.transaction():
            self.records.queue.drop(queued)
            for message in filter(None, map(self.mailbox.get, queued.messages)):
                self.mailbox.revise(message, fate=fate, title=why)

    def _decide(
        self,
        name: str,
        rule: RuleDefinition,
        message: Message,
        stored: StoredEvent,
        origin: EventOrigin | None,
        maybe_own: bool,
    ) -> None:
        item, key = stored.event.item, key_of(stored)
        started, queued = self.records.started.one(name, key), self.records.queue.one(name, key)
        owner = self.circles.owner(stored) if item and item.matches and not started else None
        if owner and owner.rule == name:  # the rule's own task made it, and so already has it
            started = owner
        fate, why = Fate.SKIPPED, ""
        if started:
            fate, why = self._pass_on(started, message, stored, maybe_own)
        elif item and not item.matches:
            why = "it no longer matches"
            self.mailbox.replace(stored.topic, _held_subject(item), message.task)
            self.held.review(stored.topic)
            if queued:
                self.leave_queue(queued, Fate.SKIPPED, f"it stopped matching, in {stored.name}")
        elif message.due is None:
            why = "its source marks it as not worth a turn"
        elif origin and origin.closes_circle(name):
            doubt = "" if origin.sure else "seems to have "
            way = " → ".join([*origin.chain, name])
            why = f"{origin.started.task} {doubt}caused it, which would make a circle: {way}"
        elif rule.cron and (unfinished := self.capacity.unfinished(name)):
            why = unfinished
        elif item and (copy := self._hold_text(rule, message, stored, item)):
            why = f"its item's text is a stranger's, and waits for you as {copy}"
        else:
            fate = Fate.PENDING
            self.circles.count_round(name, stored, message.cause)
            queued = queued or QueuedItem(name, key, origin.chain if origin else (), ())
            messages = (*queued.messages, message.id)
            self.records.queue.save(msgspec.structs.replace(queued, messages=messages))
        self.mailbox.revise(message, fate=fate, title=why)

    def _pass_on(
        self, started: StartedItem, message: Message, stored: StoredEvent, maybe_own: bool
    ) -> tuple[Fate, str]:
        """Give an event to the task that its item has, bringing that back if need be."""
        if started.elsewhere:
            matches = stored.event.item is None or stored.event.item.matches
            self.records.started.save(msgspec.structs.replace(started, matches=matches))
            return Fate.SKIPPED, f"{started.elsewhere} has its item"
        if (task := self.tasks.get(started.task)) is None:
            return Fate.SKIPPED, f"its item has had a task, {started.task}, which was deleted"
        event, due = stored.event, message.due
        matches = event.item is None or event.item.matches
        if started.key == key_of(stored):
            self.records.started.save(msgspec.structs.replace(started, matches=matches))
        if not (matches or started.matches):  # or a stranger could wake it again and again
            return Fate.SKIPPED, f"{task.id} already knows that it no longer matches"
        if not matches:
            delay = None if self.capacity.is_finished(task) else 0
            due = None if delay is None else self.clock.now()
            told = _STOPPED_MATCHING.format(rule=started.rule)
            self.mailbox.tell(task.id, told, UNMATCHED, delay=delay)
            if not event.trusted:  # it was never held, so its words go no further
                return Fate.PASSED_ON, task.id
        else:
            self.mailbox.take_back(task.id, UNMATCHED)
        has_it = any(copy.task == task.id for copy in self.mailbox.of_event(stored.id))
        topic = self._topic(stored)
        if not (has_it or (event.shared and task.id in self.events.had_elsewhere(topic, event))):
            fate, cause = self.breaker.fate(task.id, stored.topic), message.cause or "task"
            row = RoutedEvent(task.id, fate, due, stored.topic, None, stored.id, maybe_own, cause)
            self.mailbox.put_events([row])
            if due is not None and fate is Fate.QUEUED and task.archived_at is not None:
                self._bring_back(started.rule, task)
        return Fate.PASSED_ON, task.id

    def _bring_back(self, name: str, task: Task) -> None:
        """A pause of everything passed over the archive, and must hold what comes out of it."""
        self.unarchiver.unarchive(task)
        if self.records.states[name].paused == "all":
            for each in self.tasks.team(task):
                self.tasks.update(each.id, paused_at=self.clock.now(), held_by_person=True)

    def _hold_text(
        self, rule: RuleDefinition, message: Message, stored: StoredEvent, item: Item
    ) -> str:
        """Hold a stranger's item as an event of theirs, if it must be, and give that one's name.

        Without a worktree nothing can restrict its task, so the person is asked first.
        """
        topic, event = self._topic(stored), stored.event
        if item.trusted or self.authors.covers(item.author, topic.trust_scope):
            return ""
        was_read = not event.trusted and all(
            part in f"{event.text}\n{event.body}" for part in (item.title, item.text)
        )
        restricted = rule.can_restrict(item, self.workspaces)
        if restricted and (item.vouched or was_read):
            return ""
        copy = replace(
            event,
            text=f"The text of {item.url or item.id}",
            body="\n\n".join(filter(None, [event.text, event.body, item.title, item.text])),
            author=item.author,
            trusted=False,
            shared="",
            item=replace(item, vouched=True, trusted=not restricted),
        )
        number, subject = self.events.add_copy(topic, copy, self.clock.now()), _held_subject(item)
        self.mailbox.replace(topic.id, subject, message.task)
        self.mailbox.put_events(
            [RoutedEvent(message.task, Fate.HELD, message.due, topic.id, subject, number, False)]
        )
        self.held.show(topic.id, item.author)
        self.held.review(topic.id)
        return self.events.get([number])[number].name

    def _topic(self, stored: StoredEvent) -> Topic:
        """It may have ended since the event was read."""
        return self.topics.get(stored.topic) or Topic(stored.topic, stored.source, stored.name)


def _held_subject(item: Item) -> str:
    return f"zero:item {item.id}"
