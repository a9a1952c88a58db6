"""Checks the cards that agents write, and the answers that the person gives."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

from zero_hub import limits
from zero_hub.api import InvalidInput, one_line, plain
from zero_hub.api.agents import Answer, AskKind, AskState, Card
from zero_hub.asks.model import GO_AHEADS, WORDLESS

_CHOICES = re.compile(
    r"(?<![^\s:,;])\(?(?:a\)\s.*\s\(?b\)|1\)\s.*\s\(?2\))(?!\S)", re.IGNORECASE | re.DOTALL
)


def checked(card: Card) -> Card:
    """An agent's card, cleaned. One that would be hard to answer at a glance is refused."""
    if not card.question.strip():
        raise InvalidInput("The question is empty.", "Say what you are asking.")
    for what, text, limit in [
        ("question", card.question, limits.QUESTION_CHARACTERS),
        ("title", card.title, limits.QUESTION_CHARACTERS),
        ("detail", card.body, limits.DETAIL_CHARACTERS),
        ("code", card.code, limits.CODE_CHARACTERS),
        *(("option", option, limits.DETAIL_CHARACTERS) for option in card.options),
    ]:
        if len(text.strip()) > limit:
            raise InvalidInput(
                f"The {what} has {len(text.strip()):,} characters, and the limit is {limit:,}.",
                "Shorten it.",
                code="too_long",
            )
    if _CHOICES.search(card.question):
        raise InvalidInput(
            "The question has choices written into it.", "Give each one with `zero ask --option`."
        )
    options = tuple(one_line(option, limits.DETAIL_CHARACTERS) for option in card.options)
    if len(options) > limits.OPTIONS or not all(options):
        raise InvalidInput(f"Give at most {limits.OPTIONS} options, none of them empty.")
    for letter in card.code:
        if letter not in "\n\t" and unicodedata.category(letter) in ("Cc", "Cf", "Zl", "Zp"):
            raise InvalidInput(
                f"The code has a character that a card cannot show (U+{ord(letter):04X}).",
                "Write it as an escape.",
            )
    return replace(
        card,
        question=one_line(card.question),
        title=one_line(card.title),
        body=plain(card.body).strip(),
        options=options,
    )


def wants_words(option: str) -> bool:
    return option.endswith(("…", "..."))


def answer_to(
    card: Card,
    text: str = "",
    *,
    option: int | None = None,
    yes: bool = False,
    no: bool = False,
    always: bool = False,
    parts: Sequence[Sequence[str]] = (),
) -> Answer:
    """What the person's input means on this card."""
    text = text.strip()
    if (yes or always) + no + (option is not None) > 1:
        raise InvalidInput("Give only one of --yes, --no, --always and --option.")
    if always and not card.always:
        raise InvalidInput("This card does not offer --always.", "Use --yes.")
    if no:
        return Answer(AskState.DECLINED, text)
    if option is not None:
        return _picked(card, option, text)
    if card.kind in GO_AHEADS:
        if not (yes or always) and text.casefold() in ("yes", "y", "no", "n"):
            return Answer(AskState.ANSWERED if text[0] in "yY" else AskState.DECLINED)
        if yes or always or (text and card.kind is AskKind.BUDGET):
            return Answer(AskState.ANSWERED, text, always=always)
        if not text or card.kind in WORDLESS:
            raise InvalidInput("This card needs --yes or --no.")
        return Answer(AskState.DECLINED, text)
    if card.parts:
        given = tuple(map(tuple, parts)) or ((text,),) * len(card.parts)
        if len(given) != len(card.parts) or not all(part and all(part) for part in given):
            raise InvalidInput(f"This card has {len(card.parts)} questions.", "Answer each.")
        return Answer(AskState.ANSWERED, text, parts=given)
    numbers = [str(place) for place in range(1, len(card.options) + 1)]
    if text in numbers and not yes and not any(map(_has_digits, card.options)):
        return _picked(card, int(text), "")  # the asker never saw the card's numbers
    if yes and card.options:
        raise InvalidInput(
            "This card has options.", "Pick one with --option, or use your own words."
        )
    if not (text or yes):
        raise InvalidInput("The answer is empty.", "Give text, --option N, or --no to decline.")
    return Answer(AskState.ANSWERED, f"Yes. {text}".strip() if yes else text)


def _has_digits(option: str) -> bool:
    return any(map(str.isdigit, option))


def _picked(card: Card, option: int, text: str) -> Answer:
    if not 1 <= option <= len(card.options):
        raise InvalidInput(
            f"There is no option {option}.",
            f"The card has options 1 to {len(card.options)}." if card.options else "It has none.",
        )
    label = card.options[option - 1]
    if wants_words(label) and not text:
        raise InvalidInput(f"Option {option} ({label}) needs your own words.", "Add them.")
    words = f"{label.rstrip('….') if wants_words(label) else label}: {text}" if text else label
    return Answer(AskState.ANSWERED, words, option)
