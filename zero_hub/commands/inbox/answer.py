"""Reading and answering asks."""

from textwrap import TextWrapper
from typing import Annotated

from zero_hub import limits
from zero_hub.api import (
    Argument,
    Caller,
    Effect,
    InvalidInput,
    Option,
    Result,
    columns,
    command,
    shorten,
)
from zero_hub.asks.cards import answer_to
from zero_hub.asks.inbox import Inbox
from zero_hub.asks.script_answers import Verdict, picks_on, verdict_on
from zero_hub.asks.view import card_text, headline, view
from zero_hub.cli.caller import BaseCaller
from zero_hub.clock import Clock
from zero_hub.host.secrets import Secrets
from zero_hub.mailbox.text_checks import check_text
from zero_hub.operations.asks import AskOperations

AskId = Annotated[str, Argument(metavar="ID")]


@command("list", Effect.READ)
def list_(
    caller: BaseCaller,
    inbox: Inbox,
    everything: Annotated[bool, Option("--all", help="List every ask that is kept.")] = False,
) -> Result:
    """List the open asks, and those that were missed: id, state, kind, agent and what it asks."""
    asks = inbox.everything() if everything else [*inbox.open_asks(), *inbox.missed()]
    head, for_agent = ("ID", "STATE", "KIND", "AGENT", "TITLE"), bool(caller.name)
    views = [view(ask, for_agent=for_agent) for ask in asks]

    def text() -> str:
        rows = [
            (ask.id, ask.detailed_state, shown.kind, ask.agent or "-", headline(shown))
            for ask, shown in zip(asks, views, strict=True)
        ]
        table = columns([head, *rows])
        if not caller.width or max(map(len, table.split("\n"))) <= caller.width:
            return table
        # What a card asks matters most, so on a narrow terminal it gets lines of its own.
        heads = columns(row[:-1] for row in rows).split("\n")
        wrapper = TextWrapper(caller.width, initial_indent="    ", subsequent_indent="    ")
        return "\n".join(
            f"{shorten(line, caller.width)}\n{wrapper.fill(row[-1])}"
            for line, row in zip(heads, rows, strict=True)
        )

    return Result({"asks": views}, text if asks else "No open asks.")


@command("status", Effect.READ)
def status(caller: Caller, clock: Clock, inbox: Inbox, ask_id: AskId) -> Result:
    """Print an ask's whole card, its state and its answer."""
    ask, for_agent = inbox.get(ask_id), bool(caller.name)
    return Result(view(ask, for_agent=for_agent), card_text(ask, clock.now(), for_agent=for_agent))


@command("answer")
async def answer(
    caller: Caller,
    inbox: Inbox,
    asks: AskOperations,
    secrets: Secrets,
    ask_id: AskId,
    text: Annotated[
        str, Argument(help="Your answer. Alone on an approval, it suggests something else.")
    ] = "",
    option: Annotated[int | None, Option(help="Pick this option, counting from 1.")] = None,
    yes: Annotated[bool, Option("--yes", help="Agree.")] = False,
    no: Annotated[bool, Option("--no", help="Decline.")] = False,
    always: Annotated[
        bool, Option("--always", help="Agree, and allow what the card offers.")
    ] = False,
    outcome: Annotated[Verdict | None, Option(help="What becomes of a plan.")] = None,
    feedback: Annotated[str, Option(help="A message to go with the answer.")] = "",
    answers_json: Annotated[
        str | None,
        Option(
            metavar="JSON",
            help='For each question, counting from 0: [{"questionIndex": 0, "selected": [1], '
            '"other": "words"}]. Or @FILE.',
        ),
    ] = None,
) -> Result:
    """Answer an ask."""
    forms = [outcome, answers_json is not None, yes or no or always or option is not None]
    if sum(map(bool, forms)) > 1:
        raise InvalidInput("Give only one of --outcome, --answers-json, --yes, --no and --option.")
    text = "\n\n".join(filter(None, [text, feedback]))
    if text.strip():
        text = secrets.redact(check_text(text, limits.MESSAGE_CHARACTERS, "answer"))
    card = inbox.get(ask_id).card
    if outcome:
        given = verdict_on(card, outcome, text)
    elif answers_json is not None:
        if answers_json.startswith("@"):
            answers_json = await caller.read_text(answers_json[1:])
        given = picks_on(card, secrets.redact(answers_json), text)
    else:
        given = answer_to(card, text, option=option, yes=yes, no=no, always=always)
    closed = asks.close(ask_id, given)
    late = " It had expired, so the answer goes as a message." if closed.late else ""
    return Result(view(closed), f"{closed.state.capitalize()} {closed.id}.{late}")
