"""How a card reads on a phone, and which answers are safe to offer there."""

from collections.abc import Callable
from dataclasses import dataclass

from zero_hub.api import Channel, one_line, plain
from zero_hub.api.agents import AskKind, AskState, Card
from zero_hub.asks.cards import wants_words
from zero_hub.asks.model import GO_AHEADS, WORDLESS, Ask
from zero_hub.asks.view import verbs, view

YES, NO, ALWAYS = "yes", "no", "always"
"""A button's choice is one of these, or an option's number."""
_RUN_A_COMMAND = (AskKind.RUN, AskKind.PERMISSION, AskKind.TRUST, AskKind.PLAN)
_LABEL_CHARACTERS = 60
_FOOTER_BYTES = 400


@dataclass(frozen=True)
class CardLayout:
    text: str
    choices: dict[str, str]
    """Each button's label, by its choice."""
    no_yes: str = ""
    """Why a yes is not taken on this channel."""


def fit(text: str, limit: int) -> str:
    """Cut text to `limit` bytes of UTF-8."""
    data = text.encode()
    return text if len(data) <= limit else data[: limit - 3].decode(errors="ignore") + "…"


def lay_out(
    ask: Ask, channel: Channel, redact: Callable[[str], str], *, allow_commands: bool
) -> CardLayout:
    card = ask.card
    whole = redact(_content(ask))
    text = fit(plain(whole), channel.text_limit - _FOOTER_BYTES)
    if ask.answer:
        return CardLayout(f"{text}\n\n{fit(outcome(ask, redact), _FOOTER_BYTES - 2)}", {})
    no_yes = ""
    if text != whole:
        no_yes = f"This is not all of it. Read it with `zero status {ask.id}`, and answer there."
    elif _can_run_a_command(card) and not allow_commands:
        no_yes = f"A yes can run a command, so give it with `zero answer {ask.id} --yes`."
    offered = {
        choice: one_line(redact(label), _LABEL_CHARACTERS)
        for choice, label in _choices(ask).items()
        if choice == NO or not no_yes
    }
    choices = dict(list(offered.items())[: channel.button_limit])
    footer = no_yes or _other_ways(ask, channel, choices)
    return CardLayout(f"{text}\n\n{footer}".rstrip(), choices, no_yes)


def outcome(ask: Ask, redact: Callable[[str], str]) -> str:
    """How a card ended, as the person is told it."""
    words = one_line(redact(ask.answer.text)) if ask.answer else ""
    if ask.state is AskState.EXPIRED:
        return "Expired, which was a no." if ask.lapsed else "Expired with no answer."
    if ask.state is AskState.WITHDRAWN:
        return f"Withdrawn. {words}".strip()
    if ask.card.kind in GO_AHEADS:
        yes, no = verbs(ask)
        return f"Answered: {yes if ask.state is AskState.ANSWERED else no}. {words}".strip()
    if ask.state is AskState.DECLINED:
        return f"Declined. {words}".strip()
    return f"Answered: {words}" if words else "Answered."


def _can_run_a_command(card: Card) -> bool:
    """A yes to a plan raises its task's permissions. One to a rule's new lines starts tasks."""
    return card.kind in _RUN_A_COMMAND or (card.kind is AskKind.FAILURE and bool(card.code))


def _content(ask: Ask) -> str:
    """Code has a bar before each line, so that it cannot pass for the rest of the card."""
    card, folder = ask.card, view(ask).folder
    heading = dict.fromkeys(filter(None, [card.title, card.question, card.body]))
    sections = [
        "\n".join(heading),
        card.code and "\n".join(f"│ {line}" for line in card.code.split("\n")),
        folder and f"In {folder}",
        card.always and f"“Always” allows {card.always}",
        _numbered(card.options),
        *(
            f"{n}. {p.question}\n{_numbered(p.options)}".strip()
            for n, p in enumerate(card.parts, 1)
        ),
    ]
    return "\n\n".join(filter(None, sections))


def _numbered(options: tuple[str, ...]) -> str:
    return "\n".join(f"{number}) {option}" for number, option in enumerate(options, 1))


def _choices(ask: Ask) -> dict[str, str]:
    card = ask.card
    if card.kind in GO_AHEADS:
        yes, no = verbs(ask)
        return {YES: yes, NO: no} | ({ALWAYS: "Always"} if card.always else {})
    options = card.parts[0].options if len(card.parts) == 1 else card.options
    # Long labels are cut, and may then differ only by their numbers.
    numbered = any(len(option) > _LABEL_CHARACTERS for option in options)
    picks = {
        str(number): f"{number}) {option}" if numbered else option
        for number, option in enumerate(options, 1)
        if not wants_words(option)
    }
    return picks | {NO: "Decline"}


def _other_ways(ask: Ask, channel: Channel, choices: dict[str, str]) -> str:
    card = ask.card
    if card.kind in GO_AHEADS:
        if not channel.takes_text or card.kind in (*WORDLESS, AskKind.BUDGET):
            return ""
        return "A reply in your own words is a no, with your suggestion."
    if channel.takes_text:
        if len(card.parts) > 1:
            return "Reply with one line for each question."
        return "Or reply in your own words." if card.options else "Reply to answer."
    if card.options and all(str(n) in choices for n in range(1, len(card.options) + 1)):
        return ""
    return f"For {'another' if card.options else 'your'} answer, use `zero answer {ask.id}`."
