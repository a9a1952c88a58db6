"""Text from strangers waits for the person, behind one card for each author and topic."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import accumulate

import msgspec

from zero_hub import limits
from zero_hub.api import Event, InvalidInput
from zero_hub.api.agents import Answer, AskKind, AskState, Card
from zero_hub.asks.inbox import Inbox
from zero_hub.asks.model import Ask
from zero_hub.clock import Clock
from zero_hub.config.file import Config
from zero_hub.follows.events import Events, StoredEvent
from zero_hub.follows.model import Topic, Topics
from zero_hub.follows.ownership import Ownerships
from zero_hub.follows.trusted_authors import TrustedAuthor, TrustedAuthors
from zero_hub.mailbox.loop_breaker import LoopBreaker
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.mailbox.messages import Fate, Message
from zero_hub.store.database import Store
from zero_hub.tasks.repository import Tasks

_MOST_SHOWN = 200
CROWD = "\n"
"""Stands for all of a topic's strangers who have no card of their own. No author has this name."""


@dataclass
class HeldText:
    store: Store
    config: Config
    mailbox: Mailbox
    breaker: LoopBreaker
    inbox: Inbox
    events: Events
    clock: Clock
    tasks: Tasks
    topics: Topics
    ownerships: Ownerships
    authors: TrustedAuthors
    effect_of_release: Callable[[str, StoredEvent], str]
    """Says what an event sets off in a mailbox, where that is more than a turn."""

    def vetted(self, topic: Topic, event: Event) -> Event:
        """The event, marked as trusted if the person has trusted its author there."""
        if not event.trusted and self.authors.covers(event.author, topic.trust_scope):
            return replace(event, trusted=True)
        return event

    def show(self, topic: str, author: str) -> None:
        """Open, update or withdraw the card, so that it shows what is held.

        A card is about its topic, its author, the newest event that it prints, the trust scope and
        the newest event held when it opened. A yes is to what the person read, so a card prints its
        texts whole and never takes in later text or an edit. It only counts the rest.
        """
        cards = self._cards(topic)
        ask, full = cards.get(author), len(cards.keys() - {CROWD}) >= limits.HELD_CARDS_FOR_A_TOPIC
        if full and not ask and author != CROWD:
            return  # `review` shows it on the crowd's card
        held = self._held(topic, author)
        if topic not in self.topics and all(self._is_archived(m.task) for m in held):
            held = []  # it stays held, and has a card again if a task comes back to the topic
        ids = sorted({message.event for message in held if message.event})
        scope = self.topics[topic].trust_scope if topic in self.topics else _scope(ask)
        scope = "" if author in ("", CROWD) else scope
        covered = [each for each in ids if ask and each <= int(ask.about[2])]
        if ask and covered:
            card = self._card(topic, author, scope, covered, len(ids) - len(covered))
            if ask.card != card:
                about = (*ask.about[:3], scope, *ask.about[4:])
                self.inbox.save(msgspec.structs.replace(ask, card=card, about=about))
            return
        if ask:
            self.inbox.close(ask.id, Answer(AskState.WITHDRAWN, "That text is held no more."))
        if ids:
            shown = self._fitting(ids)
            card = self._card(topic, author, scope, shown, len(ids) - len(shown))
            about = (topic, author, str(shown[-1]), scope, str(ids[-1]))
            self.inbox.open(card, lasting=True, agent="zero", about=about)

    def review(self, topic: str) -> None:
        for author in self._cards(topic).keys() - {CROWD}:
            self.show(topic, author)
        self.show(topic, CROWD)

    def review_task(self, task: str) -> None:
        """Withdraw the cards that were only for a task which has been archived."""
        for topic in {message.peer for message in self.mailbox.with_fate(task, Fate.HELD)}:
            self.review(topic)

    def reopen(self, task: str, topic: str) -> None:
        """Give what is still held for a task its cards again, as it comes back to a topic."""
        if held := self.mailbox.from_peer(task, topic, Fate.HELD):
            stored = self.events.get(message.event for message in held if message.event)
            for author in sorted({each.event.author for each in stored.values()}):
                self.show(topic, author)
            self.review(topic)

    def discard(self, task: str) -> None:
        """Throw away what is held for a task that is going for good."""
        held = self.mailbox.with_fate(task, Fate.HELD)
        self.mailbox.settle(held, Fate.DISCARDED)
        for topic in {message.peer for message in held}:
            self.review(topic)

    def release(self, stored: StoredEvent) -> None:
        """Pass one event on, lifting the breaker if that is what stopped it."""
        kept = (Fate.HELD, Fate.DISCARDED, Fate.STOPPED)
        messages = [m for m in self.mailbox.of_event(stored.id) if m.fate in kept]
        if not messages:
            raise InvalidInput(
                f"Event {stored.name} is not held.", f"`zero why {stored.name}` shows its fate."
            )
        with self.store.transaction():
            for message in messages:
                if message.fate is Fate.STOPPED:
                    self.breaker.lift(message.task, message.peer)
            self._pass_on([message for message in messages if message.fate is not Fate.STOPPED])
            self.review(stored.topic)

    def settle(self, ask: Ask) -> None:
        """Pass on or discard the text of a card that has been answered or declined."""
        topic, author, newest = ask.about[:3]
        if ask.answer and ask.answer.always:
            self._trust(author, _scope(ask), topic)
            return
        if ask.state is not AskState.ANSWERED and len(ask.about) > 4:
            newest = ask.about[4]  # One no is enough for a flood, and `zero release` undoes it.
        shown = [m for m in self._held(topic, author) if (m.event or 0) <= int(newest)]
        if ask.state is AskState.ANSWERED:
            self._pass_on(shown)
        else:
            self.mailbox.settle(shown, Fate.DISCARDED)
        self.show(topic, author)

    def _trust(self, author: str, scope: str, topic: str) -> None:
        """Trust an author in a scope, and pass on all that is held of theirs in it."""
        self.authors.save(TrustedAuthor(author, scope, self.clock.now()))
        cards = (ask for ask in self.inbox.open_asks() if ask.card.kind is AskKind.HELD)
        topics = {topic, *(ask.about[0] for ask in cards if _scope(ask) == scope)}
        for each in topics | {each.id for each in self.topics.all() if each.trust_scope == scope}:
            if held := self.mailbox.held(each, author):
                self._pass_on(held)
                self.review(each)

    def _is_archived(self, task: str) -> bool:
        return task in self.tasks and self.tasks[task].archived_at is not None

    def _cards(self, topic: str) -> dict[str, Ask]:
        """A topic's open cards, by author."""
        held = (ask for ask in self.inbox.open_asks() if ask.card.kind is AskKind.HELD)
        return {ask.about[1]: ask for ask in held if ask.about[0] == topic}

    def _held(self, topic: str, author: str) -> list[Message]:
        if author == CROWD:
            return self.mailbox.held_except(topic, list(self._cards(topic)))
        return self.mailbox.held(topic, author)

    def _fitting(self, ids: list[int]) -> list[int]:
        """The first of these events that one card has room for, and at least one."""
        stored = self.events.get(ids[:_MOST_SHOWN])
        sizes = accumulate(
            len(stored[n].event.text) + len(stored[n].event.body) for n in ids[:_MOST_SHOWN]
        )
        return ids[: max(sum(size <= limits.CODE_CHARACTERS for size in sizes), 1)]

    def _card(self, topic: str, author: str, scope: str, ids: list[int], later: int) -> Card:
        shown = self.events.get(ids).values()
        count = len(ids)
        texts = "this text" if count == 1 else f"{count} texts"
        parts = []
        for stored in shown:
            event = stored.event
            name = f"{stored.name} by {event.author}" if author == CROWD else stored.name
            parts.append(f"{name}: {event.text}\n{event.body}".rstrip())
        who = "other strangers" if author == CROWD else author or "a stranger"
        effects = {
            self.effect_of_release(message.task, stored)
            for stored in shown
            for message in self.mailbox.of_event(stored.id)
            if message.fate is Fate.HELD
        }
        body = [
            *sorted(effects),
            f"Not from a trusted author on {topic}, so no agent has seen it. "
            "`zero release EVENT` passes on one alone.",
            f"{later} more did not fit or came since, and a yes leaves those for the next card."
            if later
            else "",
            "Trusting them passes on all that they write there, until `zero trusted remove`."
            if scope
            else "",
        ]
        return Card(
            AskKind.HELD,
            f"Pass on {texts} from {who}?",
            title="Held text",
            body="\n\n".join(filter(None, body)),
            code="\n\n".join(parts),
            always=f"all text from {author} in {scope}" if scope else "",
        )

    def _pass_on(self, messages: list[Message]) -> None:
        self.mailbox.release(messages, self.config.core.wake.settle_seconds)
        for message in messages:
            self.ownerships.bring_back([message.task], message.peer)


def _scope(ask: Ask | None) -> str:
    """A card that 0.1.0 opened has none."""
    return ask.about[3] if ask and len(ask.about) > 3 else ""
