"""Text from strangers waits for the person, behind one card for each author and topic."""

from collections.abc import Callable

import msgspec

from zero_hub.api import Answer, AskKind, AskState, Card, InvalidInput, shorten
from zero_hub.asks.inbox import Inbox
from zero_hub.asks.model import Ask
from zero_hub.config.file import Config
from zero_hub.follows.events import Events, Stored
from zero_hub.store.database import Store
from zero_hub.tasks.breaker import Breaker
from zero_hub.tasks.mailbox import Mailbox
from zero_hub.tasks.messages import Fate, Message

_SHOWN = 20


class Held:
    def __init__(
        self,
        store: Store,
        config: Config,
        mailbox: Mailbox,
        breaker: Breaker,
        inbox: Inbox,
        events: Events,
    ) -> None:
        self._store = store
        self._config = config
        self._mailbox = mailbox
        self._breaker = breaker
        self._inbox = inbox
        self._events = events
        inbox.on_change.append(self._on_ask)

    def show(self, topic: str, author: str) -> None:
        """Open, update or withdraw the card, so that it shows what is held."""
        ids = sorted({message.event for message in self._held(topic, author) if message.event})
        found = (a for a in self._inbox.open_asks() if a.card.kind is AskKind.HELD)
        ask = next((ask for ask in found if ask.about == (topic, author)), None)
        if not ids:
            if ask:
                self._inbox.close(ask.id, Answer(AskState.WITHDRAWN, "Nothing is held any more."))
            return
        card = _card(topic, author, list(self._events.get(ids[:_SHOWN]).values()), len(ids))
        if ask is None:
            self._inbox.open(card, lasting=True, agent="zero", about=(topic, author))
        elif ask.card != card:
            self._inbox.save(msgspec.structs.replace(ask, card=card))

    def review(self, topic: str) -> None:
        for ask in self._inbox.open_asks():
            if ask.card.kind is AskKind.HELD and ask.about[0] == topic:
                self.show(*ask.about)

    def release(self, stored: Stored) -> list[str]:
        """Pass one event on, lifting the breaker if that is what stopped it. Gives the tasks."""
        kept = (Fate.HELD, Fate.DISCARDED, Fate.STOPPED)
        messages = [m for m in self._mailbox.select("event = ?", stored.id) if m.fate in kept]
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

    def _on_ask(self, ask: Ask) -> None:
        if ask.card.kind is AskKind.HELD:
            acts: dict[AskState, Callable[[list[Message]], None]] = {
                AskState.ANSWERED: self._pass_on,
                AskState.DECLINED: lambda held: self._mailbox.settle(held, Fate.DISCARDED),
            }
            if ask.state in acts:
                acts[ask.state](self._held(*ask.about))

    def _pass_on(self, messages: list[Message]) -> None:
        self._mailbox.release(messages, self._config.core.wake.settle_seconds)

    def _held(self, topic: str, author: str) -> list[Message]:
        return self._mailbox.select(
            "fate = 'held' AND peer = ? AND (SELECT author FROM events WHERE id = event) = ?",
            topic,
            author,
        )


def _card(topic: str, author: str, shown: list[Stored], count: int) -> Card:
    parts = [f"{s.name}: {s.event.text}\n{shorten(s.event.body, 1000)}".rstrip() for s in shown]
    if count > len(shown):
        parts.append(f"And {count - len(shown)} more.")
    return Card(
        AskKind.HELD,
        f"Pass on {'this text' if count == 1 else f'{count} texts'} from {author or 'a stranger'}?",
        title="Held text",
        body=f"They have no standing on {topic}, so no agent has seen it. "
        "`zero why EVENT` prints one in full, and `zero release EVENT` passes on one alone.",
        code="\n\n".join(parts),
    )
