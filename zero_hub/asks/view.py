"""An ask as scripts and the person see it."""

from dataclasses import replace

import msgspec

from zero_hub.api import format_duration, one_line
from zero_hub.api.agents import Answer, AskKind, AskState, Card, Part
from zero_hub.asks import outcome_text
from zero_hub.asks.cards import wants_words
from zero_hub.asks.model import GO_AHEADS, WORDLESS, Ask

_YES_AND_NO = {
    AskKind.RUN: ("Run", "Reject"),
    AskKind.PERMISSION: ("Allow", "Deny"),
    AskKind.TRUST: ("Trust", "Do not trust"),
    AskKind.HELD: ("Release", "Discard"),
    AskKind.FAILURE: ("Go on", "Leave it"),
    AskKind.BREAKER: ("Go on", "Leave it stopped"),
    AskKind.MERGE: ("Merge", "Leave it open"),
    AskKind.BUDGET: ("Raise it", "Leave it paused"),
}


class AskView(msgspec.Struct, frozen=True, rename="camel"):
    id: str
    state: AskState
    missed: bool
    kind: AskKind
    task: str | None
    agent: str
    ticket: str
    title: str
    question: str
    body: str
    code: str
    folder: str | None
    options: tuple[str, ...]
    parts: tuple[Part, ...]
    always: str
    created: float
    expires: float | None
    answer: Answer | None
    output: str | None
    exit_code: int | None


def view(ask: Ask, *, for_agent: bool = False) -> AskView:
    card = ask.card
    if for_agent and card.kind is AskKind.HELD:  # a stranger chooses their own name, too
        card = replace(card, question="Pass on a stranger's text?", code="", always="")
    return AskView(
        ask.id,
        ask.state,
        ask.missed,
        card.kind,
        ask.task,
        ask.agent,
        ask.ticket,
        card.title,
        card.question,
        card.body,
        card.code,
        ask.about[0] if card.kind is AskKind.RUN else None,
        card.options,
        card.parts,
        "" if ask.lapsed else card.always,
        ask.created,
        ask.expires,
        ask.answer,
        ask.ran.output if ask.ran else None,
        ask.ran.exit_code if ask.ran else None,
    )


def headline(card: Card | AskView) -> str:
    """What a card asks, in a line, with the command if it is about one."""
    code = card.code if card.kind in (AskKind.RUN, AskKind.PERMISSION) else ""
    title = f"{card.title.rstrip('.:')}." if card.title not in ("", card.question) else ""
    questions = dict.fromkeys([card.question, *(part.question for part in card.parts)])
    return one_line(" ".join([title, *questions, code]))


def verbs(ask: Ask) -> tuple[str, str]:
    """What yes and no are called on a card that asks for a go-ahead."""
    if ask.lapsed:
        return "Tell it yes", "Dismiss"
    return _YES_AND_NO.get(ask.card.kind, ("Yes", "No"))


def words_meaning(card: Card) -> str:
    """What an answer in words does on a card that asks for a go-ahead, if it takes one."""
    if card.kind is AskKind.BUDGET:
        return "Raise it to another amount"
    return "" if card.kind in WORDLESS else "Suggest something else"


def card_text(ask: Ask, now: float, *, for_agent: bool = False) -> str:
    """The whole card, with how to answer it or how it was answered."""
    shown = view(ask, for_agent=for_agent)
    origin = " ".join(filter(None, [ask.agent, ask.task and f"({ask.task})"])) or "a terminal"
    left = ask.expires and not ask.answer and f"{format_duration(ask.expires - now)} left"
    facts = [ask.id, ask.detailed_state, shown.kind, f"from {origin}", ask.ticket, left]
    questions = [f"{n}. {p.question}\n{_numbered(p.options)}" for n, p in enumerate(shown.parts, 1)]
    sections = [
        " · ".join(fact for fact in facts if fact),
        "\n".join(filter(None, [shown.title, shown.question, shown.body])),
        shown.code and "\n".join(f"  │ {line}" for line in shown.code.split("\n")),
        shown.folder and f"In {shown.folder}",
        _numbered(shown.options),
        *questions,
        "It expired, which was a no. A yes now runs nothing." if ask.lapsed and ask.missed else "",
        _ways(ask, shown.always) if ask.answer is None or ask.missed else _end(ask),
    ]
    return "\n\n".join(filter(None, sections))


def _numbered(options: tuple[str, ...]) -> str:
    return "\n".join(
        f"  {n}) {option}{' (recommended)' if n == 1 else ''}"
        for n, option in enumerate(options, 1)
    )


def _end(ask: Ask) -> str:
    if not ask.settled:
        return "The command is running."
    text = outcome_text.outcome(ask)
    return f"{text.rstrip()}\nExit code {ask.ran.exit_code}." if ask.ran else text


def _ways(ask: Ask, always: str) -> str:
    card = ask.card
    if card.kind in GO_AHEADS:
        yes, no = verbs(ask)
        ways = [("--yes", yes), ("--no", no)]
        if always:
            ways.append(("--always", f"{yes}, and allow {always}"))
        if meaning := words_meaning(card):
            ways.append(("USD" if card.kind is AskKind.BUDGET else '"text"', meaning))
    else:
        words = ' ["text"]' if any(map(wants_words, card.options)) else ""
        ways = [(f"--option N{words}", "Pick one")] if card.options else []
        own = "Something else, in your own words" if card.options else "Answer in your own words"
        ways += [('"text"', own), ("--no", "Decline")]
    width = max(len(how) for how, _ in ways)
    return "\n".join(f"zero answer {ask.id} {how:<{width}}  # {what}" for how, what in ways)
