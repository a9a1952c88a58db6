"""Looking at tasks."""

import asyncio
from typing import Annotated

from zero_hub.agents.worker_reports import WorkerReports
from zero_hub.api import Caller, Effect, Option, Result, ZeroError, columns, command
from zero_hub.board.row_text import HEADINGS, PRESSING
from zero_hub.cli.caller import BaseCaller
from zero_hub.cli.output import encode
from zero_hub.cli.streams import styled_result
from zero_hub.clock import Changes
from zero_hub.commands.options.placement import WorkspaceName
from zero_hub.commands.options.task_names import TaskName
from zero_hub.operations.board import Board, BoardRow, by_group
from zero_hub.tasks.repository import Tasks
from zero_hub.tasks.state import State
from zero_hub.transcripts.transcript import Transcript
from zero_hub.workspaces.named_folders import Workspaces

_WATCH_GAP_SECONDS = 0.02  # so that a busy hub does not spend its time on a watcher


@command("tasks", Effect.READ)
def list_(
    caller: BaseCaller,
    workspaces: Workspaces,
    tasks: Tasks,
    board: Board,
    archived: Annotated[bool, Option("--all", help="Include the archived ones.")] = False,
    workspace: WorkspaceName = None,
) -> Result:
    """Show the tasks in groups, the most pressing first.

    Piped, it lists their id, state, lead, ticket, session, name and folder.
    """
    listed = [task for task in tasks.all() if archived or task.archived_at is None]
    if workspace is not None:
        place = workspaces.named(workspace, caller)
        listed = [task for task in listed if place.holds(task)]
    rows = board.rows(listed)

    def text(colour: bool) -> str:
        if not (rows and caller.width):
            return table(rows) or 'No tasks. Start one with `zero spawn "…"`.'
        from zero_hub.board.layout import as_text, section_lines

        rest_in = dict.fromkeys(PRESSING, "zero summary --all")  # Piped rows have no reasons.
        now, piped = board.clock.now(), "zero tasks | less"
        sections = [
            section_lines(HEADINGS[group], members, now, caller.width, rest_in.get(group, piped))
            for group, members in by_group(rows).items()
            if members
        ]
        return as_text(sections, colour=colour)

    return styled_result(caller, {"tasks": rows}, text)


@command("board", Effect.READ)
async def show_board(
    caller: Caller,
    tasks: Tasks,
    board: Board,
    changes: Changes,
    watch: Annotated[bool, Option("--watch", help="Print a new line at each change.")] = False,
) -> Result:
    """Print the tasks as the sidebar shows them, as JSON."""

    def snapshot() -> dict[str, list[BoardRow]]:
        return {"tasks": board.rows(tasks.unarchived())}

    def printed(data: object) -> Result:
        return Result(data, lambda: encode(data).decode())

    if not watch:
        return printed(snapshot())
    await caller.resume_with(["board", "--watch"])
    shown = None
    while True:
        if (data := snapshot()) == shown:
            await changes.wait()
        else:
            await caller.emit(printed(shown := data))
        await asyncio.sleep(_WATCH_GAP_SECONDS)


@command("result", Effect.READ, tool=True)
def result(
    caller: BaseCaller,
    tasks: Tasks,
    board: Board,
    transcript: Transcript,
    reports: WorkerReports,
    task: TaskName,
) -> Result:
    """Print a task's last answer."""
    found = tasks.find(task)
    row, text = board.row(found.id), transcript.result(found.id)
    status = f"Its state is {row.state}. {row.detail}".strip()
    if text is None:
        raise ZeroError(f"Task {found.id} has not answered yet.", status, code="no_result")
    earlier = row.state in (State.WORKING, State.FAILED)
    if not earlier:
        reader = caller.inside.id if caller.inside else None
        caller.on_printed.append(lambda: reports.report_seen(reader, found))
    board.mark_seen_when_printed(caller, [found])
    return Result(
        {"id": found.id, "state": row.state, "text": text},
        text,
        warnings=[f"This is from an earlier turn. {status}"] if earlier else [],
    )


def table(rows: list[BoardRow]) -> str:
    """With, below it, why each task that has failed or stalled did so."""
    head = ("ID", "STATE", "LEAD", "TICKET", "SESSION", "NAME", "FOLDER")
    cells = [
        (
            row.id,
            f"{row.state} (archived)" if row.archived else row.state.value,
            row.lead or "-",
            row.ticket or "-",
            row.session or "-",
            row.label,
            row.where,
        )
        for row in rows
    ]
    troubles = "".join(f"\n{row.id}: {row.detail}" for row in rows if _in_trouble(row))
    return columns([head, *cells]) + troubles if rows else ""


def _in_trouble(row: BoardRow) -> bool:
    going = row.state is State.WORKING or (row.state is State.NEEDS_YOU and not row.asks)
    return row.state is State.FAILED or (going and row.detail not in ("", row.note, row.needs))
