"""Text from strangers waits for the person, behind one card for each author and topic."""

import msgspec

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


class HeldText:
    def __init__(
        self,
        store: Store,
        config: Config,
        mailbox: Mailbox,
        breaker: LoopBreaker,
        inbox: Inbox,
        events: Events,
    ) -> None:
        self._store = store
        self._config = config
        self._mailbox = mailbox
        self._breaker = breaker
        self._inbox = inbox
        self._events = events

    def show(self, topic: str, author: str) -> None:
        """Open, update or withdraw the card, so that it shows what is held.

        A card is about its topic, author and newest event. It never takes in later text or an
        edit, since the person may have read it by then, and their yes is to what they read.
        """
        ids = sorted(
            {message.event for message in self._mailbox.held(topic, author) if message.event}
        )
        found = (a for a in self._inbox.open_asks() if a.card.kind is AskKind.HELD)
        ask = next((ask for ask in found if ask.about[:2] == (topic, author)), None)
        covered = [each for each in ids if ask and each <= int(ask.about[2])]
        if ask and covered:
            card = self._card(topic, author, covered, len(ids) - len(covered))
            if ask.card != card:
                self._inbox.save(msgspec.structs.replace(ask, card=card))
            return
        if ask:
            self._inbox.close(ask.id, Answer(AskState.WITHDRAWN, "That text is held no more."))
        if ids:
            card, about = self._card(topic, author, ids, 0), (topic, author, str(ids[-1]))
            self._inbox.open(card, lasting=True, agent="zero", about=about)

    def review(self, topic: str) -> None:
        for ask in self._inbox.open_asks():
            if ask.card.kind is AskKind.HELD and ask.about[0] == topic:
                self.show(*ask.about[:2])

    def release(self, stored: StoredEvent) -> list[str]:
        """Pass one event on, lifting the breaker if that is what stopped it. Gives the tasks."""
        kept = (Fate.HELD, Fate.DISCARDED, Fate.STOPPED)
        messages = [m for m in self._mailbox.of_event(stored.id) if m.fate in kept]
        if not messages:
            raise InvalidInput(
                f"Event {stored.name} is not held.", f"`zero why {stored.name}` shows its fate."
            )
        with self._store.transaction():
            for message in messages:
                if message.fate is Fate.STOPPED:
                    self._breaker.lift(message.task, message.peer)
            self._pass_on([message for message in messages if message.fate is not Fate.STOPPED])
            self.review(stored.topic)
        return [message.task for message in messages]

    def settle(self, ask: Ask) -> None:
        """Pass on or discard the text of a card that has been answered or declined."""
        topic, author, newest = ask.about
        shown = [m for m in self._mailbox.held(topic, author) if (m.event or 0) <= int(newest)]
        if ask.state is AskState.ANSWERED:
            self._pass_on(shown)
        else:
            self._mailbox.settle(shown, Fate.DISCARDED)
        self.show(topic, author)

    def _card(self, topic: str, author: str, ids: list[int], later: int) -> Card:
        return _card(topic, author, list(self._events.get(ids[:_SHOWN]).values()), len(ids), later)

    def _pass_on(self, messages: list[Message]) -> None:
        self._mailbox.release(messages, self._config.core.wake.settle_seconds)


def _card(topic: str, author: str, shown: list[StoredEvent], count: int, later: int) -> Card:
    parts = [f"{s.name}: {s.event.text}\n{shorten(s.event.body, 1000)}".rstrip() for s in shown]
    if count > len(shown):
        parts.append(f"And {count - len(shown)} more.")
    return Card(
        AskKind.HELD,
        f"Pass on {'this text' if count == 1 else f'{count} texts'} from {author or 'a stranger'}?",
        title="Held text",
        body=f"They have no standing on {topic}, so no agent has seen it. "
        "`zero why EVENT` prints one in full, and `zero release EVENT` passes on one alone."
        + (f" {later} more came since, for the next card." if later else ""),
        code="\n\n".join(parts),
    )
