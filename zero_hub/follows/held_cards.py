"""Text from strangers waits for the person, behind one card for each author and topic."""

from dataclasses import dataclass
from itertools import accumulate

import msgspec

from zero_hub import limits
from zero_hub.api.agents import Answer, AskKind, AskState, Card
from zero_hub.asks.inbox import Inbox
from zero_hub.asks.model import Ask
from zero_hub.follows.events import Events, StoredEvent
from zero_hub.follows.model import RULE_PREFIX, Topics
from zero_hub.follows.rule_records import RuleRecords, key_of
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.mailbox.messages import Fate, Message
from zero_hub.tasks.repository import Tasks
from zero_hub.workspaces.named_folders import Workspaces

_MOST_SHOWN = 200
CROWD = "\n"
"""Stands for all of a topic's strangers who have no card of their own. No author has this name."""


@dataclass
class HeldCards:
    mailbox: Mailbox
    inbox: Inbox
    events: Events
    tasks: Tasks
    topics: Topics
    rules: RuleRecords
    workspaces: Workspaces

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
        held = self.held(topic, author)
        if topic not in self.topics and all(self._is_archived(m.task) for m in held):
            held = []  # it stays held, and has a card again if a task comes back to the topic
        ids = sorted({message.event for message in held if message.event})
        scope = self.topics[topic].trust_scope if topic in self.topics else scope_of(ask)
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

    def _is_archived(self, task: str) -> bool:
        return task in self.tasks and self.tasks[task].archived_at is not None

    def _cards(self, topic: str) -> dict[str, Ask]:
        """A topic's open cards, by author."""
        held = self.inbox.open_asks(AskKind.HELD)
        return {ask.about[1]: ask for ask in held if ask.about[0] == topic}

    def held(self, topic: str, author: str) -> list[Message]:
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
            self._effect_of_release(message.task, stored)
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
            title=f"Held text on {topic}",
            body="\n\n".join(filter(None, body)),
            code="\n\n".join(parts),
            always=f"all text from {author} in {scope}" if scope else "",
        )

    def _effect_of_release(self, mailbox: str, stored: StoredEvent) -> str:
        """What a yes starts, if the event waits in a rule's mailbox and its item has no task."""
        name = mailbox.removeprefix(RULE_PREFIX)
        state = self.rules.states.get(name) if name != mailbox else None
        if not (state and state.agreed) or self.rules.started.one(name, key_of(stored)):
            return ""
        rights = (
            "which only reads and plans until you agree to more"
            if state.agreed.can_restrict(stored.event.item, self.workspaces)
            else "with all of its permissions"
        )
        return f"A yes starts a task of the rule {name}, {rights}."


def scope_of(ask: Ask | None) -> str:
    """A card that 0.1.0 opened has none."""
    return ask.about[3] if ask and len(ask.about) > 3 else ""
