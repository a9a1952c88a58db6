"""Answers in the forms that scripts give: a plan's outcome, and picks as JSON."""

from enum import StrEnum

import msgspec

from zero_hub.api import InvalidInput
from zero_hub.api.agents import Answer, AskKind, AskState, Card, Part
from zero_hub.asks.cards import answer_to
from zero_hub.asks.model import GO_AHEADS
from zero_hub.config.documents import read_json


class Verdict(StrEnum):
    APPROVED = "approved"
    CANCELLED = "cancelled"
    ABANDONED = "abandoned"


class Pick(msgspec.Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    """Both indexes count from 0."""

    question_index: int
    selected: tuple[int, ...] = ()
    other: str | None = None


def verdict_on(card: Card, verdict: Verdict, feedback: str) -> Answer:
    if card.kind is not AskKind.PLAN:
        raise InvalidInput(
            "--outcome is for a plan review, and this is not one.", "Use --yes or --no."
        )
    if verdict is Verdict.ABANDONED:
        feedback = f"Drop this plan, and do not propose another. {feedback}"
    approved = verdict is Verdict.APPROVED
    return answer_to(card, feedback, yes=approved, no=not approved)


def picks_on(card: Card, source: str, text: str) -> Answer:
    if card.kind in GO_AHEADS:
        raise InvalidInput(
            "--answers-json is for questions, and this is not one.", "Use --yes or --no."
        )
    example = '[{"questionIndex": 0, "selected": [1], "other": "words"}]'
    picks = read_json("--answers-json", source, list[Pick], example)
    parts = card.parts or (Part(card.question, card.options),)
    picks.sort(key=lambda pick: pick.question_index)
    if [pick.question_index for pick in picks] != list(range(len(parts))):
        raise InvalidInput(
            f"This card has the questions 0 to {len(parts) - 1}.", "Answer each of them once."
        )
    words = [_words(part, pick) for part, pick in zip(parts, picks, strict=True)]
    if card.parts:
        return Answer(AskState.ANSWERED, text.strip(), parts=tuple(words))
    (only,) = picks
    own = " ".join(filter(None, [only.other, text]))
    return answer_to(card, own, option=only.selected[0] + 1 if only.selected else None)


def _words(part: Part, pick: Pick) -> tuple[str, ...]:
    which, chosen = f"Question {pick.question_index}", list(dict.fromkeys(pick.selected))
    for index in chosen:
        if not 0 <= index < len(part.options):
            has = f"It has 0 to {len(part.options) - 1}." if part.options else "Give `other`."
            raise InvalidInput(f"{which} has no option {index}.", has)
    if len(chosen) > 1 and not part.multiple:
        raise InvalidInput(f"{which} takes one option.", "Select only one.")
    own = (pick.other or "").strip()
    if not (chosen or own):
        raise InvalidInput(f"{which} has no answer.", "Give `selected` or `other`.")
    return (*(part.options[index] for index in chosen), *filter(None, [own]))
