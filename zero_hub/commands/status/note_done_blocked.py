"""A task saying where it stands."""

from typing import Annotated

from zero_hub import limits
from zero_hub.api import (
    Argument,
    Caller,
    Effect,
    InvalidInput,
    Option,
    Result,
    SessionOption,
    command,
    shorten,
)
from zero_hub.api.agents import AskKind, Card
from zero_hub.cli.caller import BaseCaller
from zero_hub.commands.inbox.ask import finish_ask, open_ask
from zero_hub.commands.options.task_names import this_task
from zero_hub.mailbox.text_checks import check_line
from zero_hub.operations.asks import AskOperations
from zero_hub.tasks.model import IssueState, Note
from zero_hub.tasks.repository import Tasks
from zero_hub.tasks.status_updates import StatusUpdates

Confirm = Annotated[str | None, Option(metavar="TOKEN", help="The token that the first run gave.")]


def _line(text: str, what: str) -> str:
    return check_line(text, limits.NOTE_CHARACTERS, what)


@command("note", Effect.WRITE, tool=True)
async def note(
    caller: Caller,
    tasks: Tasks,
    text: Annotated[str, Argument(help="Where you are, in a few words.")],
    waiting: Annotated[bool, Option("--waiting", help="The next move is someone else's.")] = False,
    needs: Annotated[
        str | None, Option(help="Your work is done; this step is left for the person.")
    ] = None,
    session: SessionOption = None,
) -> Result:
    """Show a few words on the task's row."""
    task = await this_task(caller, tasks, session)
    noted = Note(_line(text, "note"), waiting, "" if needs is None else _line(needs, "step"))
    tasks.update(task.id, note=noted)
    return Result({"id": task.id, "note": noted.text}, "Noted.")


@command("done", Effect.WRITE, tool=True)
async def done(
    caller: BaseCaller,
    tasks: Tasks,
    status: StatusUpdates,
    asks: AskOperations,
    text: Annotated[str, Argument(help="What is done.")],
    confirm: Confirm = None,
    ask: Annotated[bool, Option("--ask", help="Ask the person whether it is done.")] = False,
    session: SessionOption = None,
) -> Result:
    """Mark the task done.

    The first run is refused, and gives a token to confirm with within five minutes. A worker is
    marked at once, since its lead judges it.
    """
    task, text = await this_task(caller, tasks, session), _line(text, "text")
    if task.lead:
        status.mark(task.id, "done", text)
    elif ask:
        if caller.inside is None:
            raise InvalidInput("--ask is for a task to ask its person.", "Leave it out.")
        body = shorten(text, limits.DETAIL_CHARACTERS)
        card = Card(AskKind.DONE, "Is this task done?", body=body)
        return await finish_ask(caller, asks, open_ask(caller, asks, card), later=False)
    else:
        status.confirm(task.id, "done", text, confirm)
    return Result({"id": task.id, "marked": "done"}, "Marked done. End your turn with [zero: done]")


@command("blocked", Effect.WRITE, tool=True)
async def blocked(
    caller: Caller,
    tasks: Tasks,
    status: StatusUpdates,
    text: Annotated[str, Argument(help="What blocks it.")],
    confirm: Confirm = None,
    session: SessionOption = None,
) -> Result:
    """Mark the task blocked on something outside it and its person.

    The first run is refused, and gives a token to confirm with within five minutes.
    """
    task = await this_task(caller, tasks, session)
    status.confirm(task.id, "blocked", _line(text, "text"), confirm)
    return Result(
        {"id": task.id, "marked": "blocked"}, "Marked blocked. End your turn with [zero: blocked]"
    )


@command("issue", Effect.WRITE, tool=True)
async def issue(
    caller: Caller,
    tasks: Tasks,
    status: StatusUpdates,
    ticket: Annotated[str, Argument()],
    state: Annotated[
        IssueState,
        Argument(help="`you`: it needs the person's decision. `over`: a step is left for them."),
    ],
    text: Annotated[str, Argument()] = "",
    session: SessionOption = None,
) -> Result:
    """Set the row, under the task, for an issue that it leads."""
    task = await this_task(caller, tasks, session)
    name = check_line(ticket, limits.LABEL_CHARACTERS, "ticket")
    row = status.set_issue(task.id, name, state, text.strip() and _line(text, "text"))
    return Result({"id": task.id, "issue": row}, f"Set {name} to `{state}`.")
