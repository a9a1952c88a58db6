"""Passes on or discards a stranger's text, as the person decides."""

from dataclasses import dataclass

from zero_hub.api import InvalidInput
from zero_hub.api.agents import AskKind, AskState
from zero_hub.asks.inbox import Inbox
from zero_hub.asks.model import Ask
from zero_hub.clock import Clock
from zero_hub.config.file import Config
from zero_hub.follows.events import StoredEvent
from zero_hub.follows.held_cards import HeldCards, scope_of
from zero_hub.follows.model import Topics
from zero_hub.follows.trusted_authors import TrustedAuthor, TrustedAuthors
from zero_hub.follows.unarchive import Unarchiver
from zero_hub.mailbox.loop_breaker import LoopBreaker
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.mailbox.messages import Fate, Message
from zero_hub.store.database import Store


@dataclass
class HeldText:
    store: Store
    config: Config
    mailbox: Mailbox
    breaker: LoopBreaker
    inbox: Inbox
    clock: Clock
    topics: Topics
    authors: TrustedAuthors
    cards: HeldCards
    unarchiver: Unarchiver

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
            self.cards.review(stored.topic)

    def settle(self, ask: Ask) -> None:
        """Pass on or discard the text of a card that has been answered or declined."""
        topic, author, newest = ask.about[:3]
        if ask.answer and ask.answer.always:
            self._trust(author, scope_of(ask), topic)
            return
        if ask.state is not AskState.ANSWERED and len(ask.about) > 4:
            newest = ask.about[4]  # One no is enough for a flood, and `zero release` undoes it.
        shown = [m for m in self.cards.held(topic, author) if (m.event or 0) <= int(newest)]
        if ask.state is AskState.ANSWERED:
            self._pass_on(shown)
        else:
            self.mailbox.settle(shown, Fate.DISCARDED)
        self.cards.show(topic, author)

    def _trust(self, author: str, scope: str, topic: str) -> None:
        """Trust an author in a scope, and pass on all that is held of theirs in it."""
        self.authors.save(TrustedAuthor(author, scope, self.clock.now()))
        cards = self.inbox.open_asks(AskKind.HELD)
        topics = {topic, *(ask.about[0] for ask in cards if scope_of(ask) == scope)}
        for each in topics | {each.id for each in self.topics.all() if each.trust_scope == scope}:
            if held := self.mailbox.held(each, author):
                self._pass_on(held)
                self.cards.review(each)

    def _pass_on(self, messages: list[Message]) -> None:
        self.mailbox.release(messages, self.config.core.wake.settle_seconds)
        for message in messages:
            self.unarchiver.unarchive_lingering([message.task], message.peer)
