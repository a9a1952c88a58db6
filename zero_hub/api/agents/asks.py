"""Cards in the inbox, and the person's answers."""

from dataclasses import dataclass
from enum import StrEnum


class AskKind(StrEnum):
    """What sort of card an ask is."""

    QUESTION = "question"
    """Answered with free text."""
    CHOICE = "choice"
    """Answered with one of `Card.options`."""
    APPROVAL = "approval"
    """A yes or a no, from `zero approve`."""
    RUN = "run"
    """A command to run on a yes, from `zero run`."""
    PERMISSION = "permission"
    """A CLI's own permission prompt."""
    PLAN = "plan"
    """A plan to review."""
    QUESTIONS = "questions"
    """Several questions at once, in `Card.parts`."""
    DONE = "done"
    """Whether to close a task, from `zero done --ask`."""
    HELD = "held"
    """Asked by the hub: whether to release text from an untrusted author."""
    TRUST = "trust"
    """Asked by the hub: whether a folder's own programs may load."""
    BREAKER = "breaker"
    """Asked by the hub: whether to resume something that it stopped as a loop."""
    BUDGET = "budget"
    """Asked by the hub: whether to raise a budget that is used up."""
    FAILURE = "failure"
    """Asked by the hub: whether to go on after a failure that only the person can mend."""
    MERGE = "merge"
    """Asked by the hub: whether to merge a task's pull request at one commit."""


class AskState(StrEnum):
    """Whether an ask is open, or how it ended."""

    OPEN = "open"
    ANSWERED = "answered"
    DECLINED = "declined"
    """The person said no."""
    EXPIRED = "expired"
    """Nobody answered in time."""
    WITHDRAWN = "withdrawn"
    """The asker withdrew it."""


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
    """Text that explains the question."""
    code: str = ""
    options: tuple[str, ...] = ()
    always: str = ""
    parts: tuple[Part, ...] = ()


@dataclass(frozen=True, slots=True)
class Answer:
    """How an ask ended.

    On a card that asks for a go-ahead only `ANSWERED` means yes; a suggestion of something else
    is `DECLINED` with `text`. `option` counts from 1, and `text` then includes its label. `parts`
    holds, for each part, the options picked and any text that the person wrote.
    """

    state: AskState
    text: str = ""
    option: int | None = None
    always: bool = False
    """Whether the person also granted what `Card.always` offered."""
    parts: tuple[tuple[str, ...], ...] = ()
