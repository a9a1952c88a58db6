"""Text from strangers waits for the person, behind one card for each author and topic."""

from dataclasses import dataclass

import msgspec

from zero_hub import limits
from zero_hub.api import InvalidInput, shorten
from zero_hub.api.agents import Answer, AskKind, AskState, Card
from zero_hub.asks.inbox import Inbox
from zero_hub.asks.model import Ask
from zero_hub.config.file import Config
from zero_hub.follows.events import Events, StoredEvent
from zero_hub.mailbox.loop_breaker import LoopBreaker
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.mailbox.messages import Fate, Message
from zero_hub.store.database import Store

_SHOWN = 20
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

    def show(self, topic: str, author: str) -> None:
        """Open, update or withdraw the card, so that it shows what is held.

        A card is about its topic, author and newest event. It never takes in later text or an
        edit, since the person may have read it by then, and their yes is to what they read.
        """
        cards = self._cards(topic)
        ask, full = cards.get(author), len(cards.keys() - {CROWD}) >= limits.HELD_CARDS_FOR_A_TOPIC
        if full and not ask and author != CROWD:
            return  # `review` shows it on the crowd's card
        ids = sorted({message.event for message in self._held(topic, author) if message.event})
        covered = [each for each in ids if ask and each <= int(ask.about[2])]
        if ask and covered:
            card = self._card(topic, author, covered, len(ids) - len(covered))
            if ask.card != card:
                self.inbox.save(msgspec.structs.replace(ask, card=card))
            return
        if ask:
            self.inbox.close(ask.id, Answer(AskState.WITHDRAWN, "That text is held no more."))
        if ids:
            card, about = self._card(topic, author, ids, 0), (topic, author, str(ids[-1]))
            self.inbox.open(card, lasting=True, agent="zero", about=about)

    def review(self, topic: str) -> None:
        for author in self._cards(topic).keys() - {CROWD}:
            self.show(topic, author)
        self.show(topic, CROWD)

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
        topic, author, newest = ask.about
        shown = [m for m in self._held(topic, author) if (m.event or 0) <= int(newest)]
        if ask.state is AskState.ANSWERED:
            self._pass_on(shown)
        else:
            self.mailbox.settle(shown, Fate.DISCARDED)
        self.show(topic, author)

    def _cards(self, topic: str) -> dict[str, Ask]:
        """A topic's open cards, by author."""
        held = (ask for ask in self.inbox.open_asks() if ask.card.kind is AskKind.HELD)
        return {ask.about[1]: ask for ask in held if ask.about[0] == topic}

    def _held(self, topic: str, author: str) -> list[Message]:
        if author == CROWD:
            return self.mailbox.held_except(topic, list(self._cards(topic)))
        return self.mailbox.held(topic, author)

    def _card(self, topic: str, author: str, ids: list[int], later: int) -> Card:
        shown = self.events.get(ids[:_SHOWN]).values()
        count = len(ids)
        texts = "this text" if count == 1 else f"{count} texts"
        parts = []
        for stored in shown:
            event = stored.event
            name = f"{stored.name} by {event.author}" if author == CROWD else stored.name
            parts.append(f"{name}: {event.text}\n{shorten(event.body, 1000)}".rstrip())
        who = "other strangers" if author == CROWD else author or "a stranger"
        if count > len(shown):
            parts.append(f"And {count - len(shown)} more.")
        return Card(
            AskKind.HELD,
            f"Pass on {texts} from {who}?",
            title="Held text",
            body=f"They have no standing on {topic}, so no agent has seen it. "
            "`zero why EVENT` prints one in full, and `zero release EVENT` passes on one alone."
            + (f" {later} more came since, for the next card." if later else ""),
            code="\n\n".join(parts),
        )

    def _pass_on(self, messages: list[Message]) -> None:
        self.mailbox.release(messages, self.config.core.wake.settle_seconds)
