"""Showing the person things on a task."""

import re
from typing import Annotated

import msgspec

from zero_hub import limits
from zero_hub.api import (
    Argument,
    Caller,
    Effect,
    InvalidInput,
    Option,
    Result,
    SessionOption,
    columns,
    command,
    one_line,
)
from zero_hub.cli.caller import BaseCaller
from zero_hub.commands.options.task_names import this_task
from zero_hub.mailbox.text_checks import check_line
from zero_hub.plurals import counted
from zero_hub.store.database import Store
from zero_hub.tasks.repository import Tasks
from zero_hub.tasks.status_updates import StatusUpdates
from zero_hub.transcripts.transcript import EntryKind, Transcript


class Table(msgspec.Struct, forbid_unknown_fields=True):
    columns: list[str]
    rows: list[list[str | int | float | bool | None]] = []
    title: str = ""


@command("table", Effect.WRITE, tool=True)
async def table(
    caller: BaseCaller,
    store: Store,
    tasks: Tasks,
    transcript: Transcript,
    title: Annotated[str, Argument()] = "",
    column: Annotated[list[str] | None, Option(metavar="NAME", help="A column.")] = None,
    row: Annotated[
        list[str] | None, Option(help='A row, as "a | b". Write \\| for a bar in a cell.')
    ] = None,
    session: SessionOption = None,
) -> Result:
    """Show a table in the task's conversation.

    With no --column, it is read from standard input as JSON: {"title", "columns", "rows"}.
    """
    task = await this_task(caller, tasks, session)
    if column:
        given = Table(column, [list(_cells(each, len(column))) for each in row or ()])
    elif not (row or caller.interactive) and (piped := await caller.read_text("-", 4 << 20)):
        given = _decode(piped)
    else:
        raise InvalidInput("The table has no columns.", "Give --column for each, or pipe in JSON.")
    if not given.columns or len(given.columns) * (len(given.rows) + 1) > limits.TABLE_CELLS:
        raise InvalidInput(
            f"A table has at least a column, and {limits.TABLE_CELLS:,} cells at most."
        )
    for place, cells in enumerate(given.rows, 1):
        if len(cells) != len(given.columns):
            raise InvalidInput(
                f"Row {place} has {counted(len(cells), 'cell')}.",
                f"Give one for each column: {len(given.columns)}.",
            )

    def cell(value: object) -> str:
        text = value if isinstance(value, str) else msgspec.json.encode(value).decode()
        return "" if value is None else one_line(transcript.clean(text), limits.NOTE_CHARACTERS)

    name = check_line(title or given.title, limits.LABEL_CHARACTERS, "title")
    head, body = list(map(cell, given.columns)), [list(map(cell, each)) for each in given.rows]
    data = {"title": name, "columns": head, "rows": body}
    with store.transaction():
        transcript.add(task.id, EntryKind.TABLE, f"{name}\n{columns([head, *body])}", data)
        said = f"Showed the table, with {counted(len(body), 'row')}."
        return caller.keep(Result({"id": task.id, "table": data}, said))


@command("attr", Effect.WRITE)
async def attr(
    caller: Caller,
    tasks: Tasks,
    status: StatusUpdates,
    name: Annotated[str, Argument()],
    value: Annotated[str, Argument(help="With none, the attribute is removed.")] = "",
    session: SessionOption = None,
) -> Result:
    """Set an attribute in the task's details, such as its pull request's link."""
    task = await this_task(caller, tasks, session)
    name = check_line(name, limits.LABEL_CHARACTERS, "name")
    value = value.strip() and check_line(value, limits.NOTE_CHARACTERS, "value")
    status.set_attr(task.id, name, value)
    attrs = tasks[task.id].attrs
    did = "Set" if name in attrs else "Removed" if name in task.attrs else "There is no attribute"
    return Result({"id": task.id, "attrs": attrs}, f"{did} {name}.")


@command("label", Effect.WRITE)
async def label(
    caller: Caller,
    tasks: Tasks,
    name: Annotated[str | None, Argument()] = None,
    ticket: Annotated[str | None, Option(metavar="ID", help="Set its ticket.")] = None,
    where: Annotated[
        str | None, Option(metavar="PLACE", help='Show this in place of its folder; "" undoes it.')
    ] = None,
    session: SessionOption = None,
) -> Result:
    """Rename the task."""
    task = await this_task(caller, tasks, session)
    given = {"label": name, "ticket": ticket, "where": where}
    changes = {
        what: check_line(text, limits.LABEL_CHARACTERS, what)
        if text.strip() or what == "label"
        else ""
        for what, text in given.items()
        if text is not None
    }
    if not changes:
        raise InvalidInput("Give a name, --ticket or --where.")
    task = tasks.update(task.id, **changes)
    data = {"id": task.id, "label": task.label, "ticket": task.ticket, "where": task.where}
    return Result(data, f"Updated {task.name}.")


def _cells(row: str, wanted: int) -> list[str]:
    """A row as typed, with or without the outer bars that Markdown has."""
    cells = [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", row)]
    return cells[1:-1] if len(cells) == wanted + 2 and not cells[0] and not cells[-1] else cells


def _decode(text: str) -> Table:
    try:
        return msgspec.json.decode(text, type=Table)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InvalidInput(
            f"Standard input is not a table: {error}.",
            'Give --column and --row, or {"title": "T", "columns": ["A"], "rows": [["x"]]}.',
        ) from None
