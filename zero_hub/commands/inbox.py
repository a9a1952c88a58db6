"""Reading and answering asks."""

from typing import Annotated

from zero_hub import limits
from zero_hub.api import (
    Argument,
    Caller,
    Effect,
    Option,
    Result,
    columns,
    command,
    one_line,
)
from zero_hub.asks.cards import answer_to
from zero_hub.asks.inbox import Inbox
from zero_hub.asks.model import Ask
from zero_hub.asks.view import card_text, view
from zero_hub.clock import Clock
from zero_hub.host.secrets import Secrets
from zero_hub.tasks.sending import check_words

AskId = Annotated[str, Argument(metavar="ID")]


@command("list", Effect.READ)
def list_(
    caller: Caller,
    inbox: Inbox,
    everything: Annotated[bool, Option("--all", help="List every ask that is kept.")] = False,
) -> Result:
    """List the open asks, and the questions that were missed: id, state, kind, agent and title."""
    asks = inbox.everything() if everything else [*inbox.open_asks(), *inbox.missed()]
    rows = [(a.id, a.standing, a.card.kind, a.agent or "-", _headline(a)) for a in asks]
    return Result(
        {"asks": [view(ask, for_task=caller.inside is not None) for ask in asks]},
        columns([("ID", "STATE", "KIND", "AGENT", "TITLE"), *rows]) if rows else "No open asks.",
    )


@command("status", Effect.READ)
def status(caller: Caller, clock: Clock, inbox: Inbox, ask_id: AskId) -> Result:
    """Print an ask's whole card, its state and its answer."""
    ask, for_task = inbox.get(ask_id), caller.inside is not None
    return Result(view(ask, for_task=for_task), card_text(ask, clock.now(), for_task=for_task))


@command("answer")
def answer(
    inbox: Inbox,
    secrets: Secrets,
    ask_id: AskId,
    text: Annotated[
        str, Argument(help="Your own words. Alone on a go-ahead, they suggest something else.")
    ] = "",
    option: Annotated[int | None, Option(help="Pick this option, counting from 1.")] = None,
    yes: Annotated[bool, Option("--yes", help="Agree.")] = False,
    no: Annotated[bool, Option("--no", help="Decline.")] = False,
    always: Annotated[
        bool, Option("--always", help="Agree, and allow what the card offers.")
    ] = False,
) -> Result:
    """Answer an ask."""
    if text.strip():
        text = secrets.redact(check_words(text, limits.MESSAGE_CHARACTERS, "answer"))
    given = answer_to(inbox.get(ask_id).card, text, option=option, yes=yes, no=no, always=always)
    closed = inbox.close(ask_id, given)
    late = " It had expired, so the answer goes as a message." * closed.late
    return Result(view(closed), f"{closed.state.capitalize()} {closed.id}.{late}")


def _headline(ask: Ask) -> str:
    card = ask.card
    code = card.code if card.kind in ("run", "permission") else ""
    return one_line(" ".join([card.title or card.question, code]), 100)
