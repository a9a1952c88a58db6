"""Turns an entry of the outbox into the notice that its notifier gets."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from zero_hub.api import Button, NotFound, Notice, one_line, plain
from zero_hub.api.agents import Card, Part
from zero_hub.asks.inbox import Inbox
from zero_hub.asks.model import Ask
from zero_hub.asks.view import headline
from zero_hub.host.secrets import Secrets
from zero_hub.notifications.card_layout import CardLayout, fit, lay_out, outcome
from zero_hub.notifications.outbox import NoticeKind, OutboxEntry
from zero_hub.notifications.pairings import Pairings
from zero_hub.notifications.routes import Route

MORE, WORKS = "more", "works"
"""The choices of a flood's button and of a test card's."""
DELETED = "Withdrawn. It has been deleted."


@dataclass
class NoticeBuilder:
    secrets: Secrets
    inbox: Inbox
    pairings: Pairings

    def ask_of(self, entry: OutboxEntry) -> Ask | None:
        try:
            return self.inbox.get(entry.ask) if entry.ask else None
        except NotFound:
            return None

    def layout(self, route: Route, ask: Ask) -> CardLayout:
        paired = self.pairings.get(route.name)
        assert route.channel
        allowed = paired is not None and paired.allow_commands
        return lay_out(ask, route.channel, self.secrets.redact, allow_commands=allowed)

    def line(self, entry: OutboxEntry) -> str:
        """What it says, in short."""
        ask = self.ask_of(entry)
        return headline(_blanked(ask.card, self.secrets.redact)) if ask else one_line(entry.text)

    def build(self, route: Route, entry: OutboxEntry) -> Notice:
        ask, redact = self.ask_of(entry), self.secrets.redact
        ended = entry.outcome
        if entry.kind is NoticeKind.CARD:
            ended = DELETED if ask is None else outcome(ask, redact) if ask.answer else ""
        notice = Notice(
            entry.ask or entry.task or "",
            entry.title,
            self.line(entry) if ask else plain(redact(entry.text)),
            _blanked(ask.card, redact) if ask else None,
            entry.task,
            entry.id,
            receipt=entry.receipt,
            outcome=ended,
        )
        if not route.channel:
            return notice
        if ask:
            layout = self.layout(route, ask)
            text, choices = layout.text, layout.choices
        else:
            text = fit(f"{notice.text}\n\n{ended}".strip() or entry.title, route.channel.text_limit)
            choices = {} if ended else _own_choices(entry)
        buttons = tuple(
            Button(label, self.pairings.button_value(route.name, entry.id, choice))
            for choice, label in choices.items()
        )
        return replace(notice, text=text, to=self.pairings.address(route.name), buttons=buttons)


def _own_choices(entry: OutboxEntry) -> dict[str, str]:
    if entry.kind is NoticeKind.TEST:
        return {WORKS: "It works"}
    return {MORE: "Send the next cards"} if entry.lists_cards else {}


def _blanked(card: Card, redact: Callable[[str], str]) -> Card:
    return Card(
        card.kind,
        redact(card.question),
        redact(card.title),
        redact(card.body),
        redact(card.code),
        tuple(map(redact, card.options)),
        redact(card.always),
        tuple(
            Part(redact(part.question), tuple(map(redact, part.options)), part.multiple)
            for part in card.parts
        ),
    )
