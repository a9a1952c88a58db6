"""Asking the person."""

import shlex
from dataclasses import replace
from typing import Annotated

from msgspec.structs import replace as replace_fields

from zero_hub import limits
from zero_hub.api import (
    Argument,
    Effect,
    InvalidInput,
    NotAllowed,
    Option,
    Result,
    command,
    one_line,
    parse_duration,
)
from zero_hub.api.agents import Action, Answer, AskKind, AskState, Card
from zero_hub.api.agents.shell import simple_words
from zero_hub.asks import allowed_prefixes, outcome_text
from zero_hub.asks.inbox import Inbox
from zero_hub.asks.model import FROM_HUB, Ask
from zero_hub.asks.view import view
from zero_hub.cli.caller import BaseCaller
from zero_hub.commands.options.task_names import own_task
from zero_hub.mailbox.ask_answers import AskAnswers
from zero_hub.mailbox.rights import Rights
from zero_hub.mailbox.text_checks import check_text
from zero_hub.operations.approved_commands import ApprovedCommands
from zero_hub.operations.asks import AskOperations
from zero_hub.operations.task_factory import check_folder
from zero_hub.store.database import Store
from zero_hub.tasks.repository import Tasks

Body = Annotated[str, Option(help="A few sentences of detail: 280 characters at most.")]
Title = Annotated[str, Option(help="A heading for the card.")]
Code = Annotated[str, Option(help="A command or snippet, shown exactly.")]
Async = Annotated[
    bool, Option("--async", help="Print the ask's id and return. The answer comes as a message.")
]
AgentName = Annotated[
    str, Option(metavar="NAME", help="Who is asking. Default: this task, else ZERO_AGENT.")
]
Ticket = Annotated[str, Option(metavar="ID", help="The ticket that it is about.")]
Ttl = Annotated[str | None, Option(metavar="MINUTES", help="How long it waits before it expires.")]


def open_ask(
    caller: BaseCaller,
    asks: AskOperations,
    card: Card,
    agent: str = "",
    ticket: str = "",
    ttl: str | None = None,
    about: tuple[str, ...] = (),
    *,
    later: bool = False,
) -> Ask:
    seconds = None if ttl is None else parse_duration(ttl, 60)
    if seconds == 0:
        raise InvalidInput("--ttl must be more than 0.")
    caller.agent = one_line(agent or caller.agent, limits.LABEL_CHARACTERS)
    task = caller.inside
    name = one_line(agent, limits.LABEL_CHARACTERS) or (task.label if task else caller.agent)
    with asks.store.transaction():
        ask = asks.open(card, task.id if task else None, name, ticket, seconds, about)
        caller.keep(Result(view(ask), ask.id), () if later else _wait_for(ask, caller))
    return ask


async def finish_ask(caller: BaseCaller, asks: AskOperations, ask: Ask, *, later: bool) -> Result:
    if later:
        return Result(view(ask), ask.id)
    await caller.resume_with(_wait_for(ask, caller))
    if ask.answer is None:
        await caller.tell(f"zero: waiting for the answer to {ask.id}")
    return await await_answer(caller, asks.answers, ask)


async def await_answer(
    caller: BaseCaller, answers: AskAnswers, ask: Ask, deadline: float | None = None
) -> Result:
    task = caller.inside.id if caller.inside else None
    limit = [f"--deadline={deadline}"] if deadline else []
    await caller.resume_with([*_wait_for(ask, caller), *limit])
    ask = await answers.wait(ask, task, deadline)
    if ask.settled and _is_asker(caller, ask):
        caller.on_printed.append(lambda: answers.seen(ask))
    shown = view(ask, for_agent=bool(caller.name))
    code = outcome_text.exit_code(ask) if ask.settled else 3
    remark = outcome_text.remark(ask)
    return Result(shown, outcome_text.outcome(ask), code, [remark] if remark else [])


def _wait_for(ask: Ask, caller: BaseCaller) -> list[str]:
    return ["wait", ask.id, f"--agent={caller.agent}"]


def _is_asker(caller: BaseCaller, ask: Ask) -> bool:
    """Anyone else who looks at an answer must not take it from the asker."""
    if caller.inside:
        return ask.task == caller.inside.id
    return ask.task is None and ask.agent == one_line(caller.agent, limits.LABEL_CHARACTERS)


@command("ask", Effect.WRITE, tool=True, tool_omits=["--block"])
async def ask(
    caller: BaseCaller,
    asks: AskOperations,
    question: Annotated[str, Argument(help="140 characters at most.")],
    option: Annotated[
        list[str] | None,
        Option(
            help="A choice; the recommended one first. One that ends in … takes a typed answer."
        ),
    ] = None,
    body: Body = "",
    title: Title = "",
    code: Code = "",
    block: Annotated[bool, Option("--block", help="Wait for the answer, as by default.")] = False,
    later: Async = False,
    agent: AgentName = "",
    ticket: Ticket = "",
    ttl: Ttl = None,
) -> Result:
    """Ask the person a question, and print the answer.

    The exit code is 0 if they answered, 2 if they declined, and 3 if the ask expired or was
    withdrawn.
    """
    if block and later:
        raise InvalidInput("--block and --async conflict.", "Give one.")
    kind = AskKind.CHOICE if option else AskKind.QUESTION
    card = Card(kind, question, title, body, code, tuple(option or ()))
    opened = open_ask(caller, asks, card, agent, ticket, ttl, later=later)
    return await finish_ask(caller, asks, opened, later=later)


@command("approve", Effect.WRITE, tool=True)
async def approve(
    caller: BaseCaller,
    asks: AskOperations,
    what: Annotated[str, Argument(help="What you want to do: 140 characters at most.")],
    body: Body = "",
    code: Code = "",
    later: Async = False,
    agent: AgentName = "",
    ticket: Ticket = "",
    ttl: Ttl = None,
) -> Result:
    """Ask for the person's approval. Only exit code 0 is a yes."""
    card = Card(AskKind.APPROVAL, what, body=body, code=code)
    opened = open_ask(caller, asks, card, agent, ticket, ttl, later=later)
    return await finish_ask(caller, asks, opened, later=later)


@command("run", Effect.WRITE, tool=True)
async def run(
    caller: BaseCaller,
    store: Store,
    asks: AskOperations,
    tasks: Tasks,
    approved: ApprovedCommands,
    rights: Rights,
    line: Annotated[str, Argument(metavar="COMMAND", help="One argument, run by bash.")],
    why: Annotated[str, Option(help="What you need it for: 280 characters at most.")],
    cwd: Annotated[str, Option(metavar="FOLDER", help="Default: this folder.")] = "",
    title: Title = "",
    allow: Annotated[
        str | None,
        Option(metavar="PREFIX", help="Offer to allow later commands that start with these words."),
    ] = None,
    later: Async = False,
    agent: AgentName = "",
    ticket: Ticket = "",
    ttl: Ttl = None,
) -> Result:
    """Have the hub run a command once the person agrees, and print its output.

    The exit code is the command's own, 2 if they rejected it, and 3 if the ask expired.
    """
    check_text(line, limits.CODE_CHARACTERS, "command")
    check_text(why, limits.DETAIL_CHARACTERS, "reason")
    task, folder = own_task(caller, tasks), check_folder(caller.path(cwd or "."))
    if task and task.profile.on_command(line) is Action.DENY:
        await rights.use(task, Action.DENY, "run that command", line)
    prefix, warnings = _offer(allow, line, in_task=task is not None)
    offer = f"commands that start with `{shlex.join(prefix)}`, from this task, in {folder}"
    always = offer if prefix else ""
    card = Card(AskKind.RUN, "Allow this command?", title, why, line, always=always)
    with store.transaction():
        opened = open_ask(caller, asks, card, agent, ticket, ttl, (folder, *prefix), later=later)
        if task and not opened.answer and approved.allowed(task, folder, line):
            opened = asks.close(opened.id, Answer(AskState.ANSWERED, outcome_text.ALLOWED_EARLIER))
    result = await finish_ask(caller, asks, opened, later=later)
    return replace(result, warnings=[*warnings, *result.warnings])


@command("withdraw", Effect.WRITE, tool=True)
async def withdraw(
    caller: BaseCaller,
    store: Store,
    inbox: Inbox,
    asks: AskOperations,
    answers: AskAnswers,
    tasks: Tasks,
    approved: ApprovedCommands,
    ask_id: Annotated[str, Argument(metavar="ID")],
    reason: Annotated[str, Option(help="Why it is no longer needed.")] = "",
) -> Result:
    """Cancel an ask, or stop the command that it is running."""
    found = inbox.get(ask_id)
    me = caller.inside
    if me and not (found.replies and found.task and tasks.is_or_leads(me.id, tasks[found.task])):
        raise NotAllowed(f"Ask {found.id} is not this task's.", "Only the person can close it.")
    if found.card.kind in FROM_HUB:
        raise InvalidInput("This card cannot be withdrawn.", f"Use `zero answer {found.id}`.")
    if await approved.stop(found):
        return Result(view(found), f"Stopped the command of {found.id}.")
    with store.transaction():
        closed = asks.close(found.id, Answer(AskState.WITHDRAWN, one_line(reason, 280)))
        if not _is_asker(caller, closed):  # or the asker would wait for good
            # A lead's reason would read as the person's.
            answers.tell(replace_fields(closed, answer=Answer(closed.state)) if me else closed)
    return Result(view(closed), f"Withdrew {closed.id}.")


def _offer(allow: str | None, line: str, *, in_task: bool) -> tuple[list[str], list[str]]:
    """The prefix that the card offers to allow, or a warning that says why it offers none."""
    if allow is None:
        return [], []
    prefix = simple_words(allow) if len(allow) <= limits.CODE_CHARACTERS else None
    if not in_task:
        why = "it applies only inside a task"
    elif not prefix or not allowed_prefixes.covers(prefix, line):
        why = "the command is not one simple command that starts with those words"
    elif allowed_prefixes.can_run_anything(prefix):
        why = f"`{one_line(allow, 60)}` can run anything"
    else:
        return prefix, []
    return [], [f"--allow was not offered: {why}."]
