"""Cards in the inbox, and the person's answers."""

from dataclasses import dataclass
from enum import StrEnum


class AskKind(StrEnum):
    """What sort of card an ask is."""

    QUESTION = "question"
    CHOICE = "choice"
    APPROVAL = "approval"
    RUN = "run"
    PERMISSION = "permission"
    PLAN = "plan"
    QUESTIONS = "questions"
    DONE = "done"
    HELD = "held"
    BREAKER = "breaker"


class AskState(StrEnum):
    """Whether an ask is open, or how it ended."""

    OPEN = "open"
    ANSWERED = "answered"
    DECLINED = "declined"
    EXPIRED = "expired"
    WITHDRAWN = "withdrawn"


@dataclass(frozen=True, slots=True)
class Part:
    """One question on a card that has several. With `multiple`, any options may be picked."""

    question: str
    options: tuple[str, ...] = ()
    multiple: bool = False


@dataclass(frozen=True, slots=True)
class Card:
    """What the person sees.

    `code` is shown exactly. The first option is the recommended one. `always` says what "always
    allow" would grant, and is empty where that is not offered. `parts` is for `QUESTIONS`.
    """

    kind: AskKind
    question: str
    title: str = ""
    body: str = ""
    code: str = ""
    options: tuple[str, ...] = ()
    always: str = ""
    parts: tuple[Part, ...] = ()


@dataclass(frozen=True, slots=True)
class Answer:
    """How an ask ended.

    On a card that asks for a go-ahead only `ANSWERED` means yes; a suggestion of something else
    is `DECLINED` with `text`. `option` counts from 1, and `text` then includes its words. `parts`
    holds, for each part, the options picked and any words of the person's own.
    """

    state: AskState
    text: str = ""
    option: int | None = None
    always: bool = False
    parts: tuple[tuple[str, ...], ...] = ()
