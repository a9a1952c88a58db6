"""The ways to answer a card, as arguments of `zero answer`."""

import json
from dataclasses import dataclass, field

from zero_hub.window.keymap import Keymap
from zero_hub.window.model import AskData, QuestionData

ANSWERS = ("yes", "no", "always", "own_words")
_SOMETHING_ELSE = "Something else…"


@dataclass(frozen=True)
class AnswerChoice:
    name: str
    """An option's number, or the action that picks it."""
    label: str
    flags: tuple[str, ...] = ()
    words: bool = False
    """Whether it opens the box for the person's own words."""
    recommended: bool = False
    ticks: bool = False
    """Whether it only ticks a box, and answers nothing yet."""

    def key(self, keymap: Keymap) -> str:
        """Options past the ninth have none."""
        return (
            keymap.label(self.name)
            if self.name in ANSWERS
            else (self.name if len(self.name) < 2 else "")
        )


def choices(ask: AskData, form: "QuestionForm | None") -> list[AnswerChoice]:
    if form:
        return form.choices()
    if ask.verbs:
        yes, no = ask.verbs
        always = "Always allow" if ask.kind == "permission" else f"{yes}, and allow"
        words_flag = "--yes" if ask.kind == "budget" else "--no"
        return [
            AnswerChoice("yes", yes, ("--yes",)),
            *(
                [AnswerChoice("always", f"{always} {ask.always}", ("--always",))]
                if ask.always
                else []
            ),
            AnswerChoice("no", no, ("--no",)),
            *(
                [AnswerChoice("own_words", f"{ask.words_meaning}…", (words_flag,), words=True)]
                if ask.words_meaning
                else []
            ),
        ]
    options = [
        AnswerChoice(str(n), label, (f"--option={n}",), label in ask.wordy, n == 1)
        for n, label in enumerate(ask.options, 1)
    ]
    own = AnswerChoice("own_words", _SOMETHING_ELSE if options else "Answer…", words=True)
    return [*options, *([own] if not ask.wordy else []), AnswerChoice("no", "Decline", ("--no",))]


@dataclass
class QuestionForm:
    """A card with several questions, which are answered one after another."""

    parts: tuple[QuestionData, ...]
    picked: set[int] = field(default_factory=set)
    given: list[dict[str, object]] = field(default_factory=list)

    @property
    def part(self) -> QuestionData:
        return self.parts[len(self.given)]

    def choices(self) -> list[AnswerChoice]:
        part = self.part
        options = [
            AnswerChoice(str(n + 1), f"{'■' if n in self.picked else '□'} {label}", ticks=True)
            if part.multiple
            else AnswerChoice(str(n + 1), label, recommended=n == 0)
            for n, label in enumerate(part.options)
        ]
        return [
            *options,
            *([AnswerChoice("yes", "Go on with these")] if self.picked else []),
            AnswerChoice("own_words", _SOMETHING_ELSE if options else "Answer…", words=True),
            AnswerChoice("no", "Decline", ("--no",)),
        ]

    def take(self, choice: AnswerChoice, words: str) -> tuple[str, ...] | None:
        """The flags that answer the whole card, once this was its last question."""
        picked = self.picked ^ {int(choice.name) - 1} if choice.name.isdecimal() else self.picked
        if choice.ticks:
            self.picked = picked
            return None
        answer = {"questionIndex": len(self.given), "selected": sorted(picked)}
        given = [*self.given, answer | ({"other": words} if words else {})]
        if len(given) == len(self.parts):
            return (f"--answers-json={json.dumps(given)}",)
        self.given, self.picked = given, set()
        return None

    def back(self) -> bool:
        self.picked = set()
        return bool(self.given and self.given.pop())
