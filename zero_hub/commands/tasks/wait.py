"""Waiting for tasks and asks."""

from functools import partial
from typing import Annotated

from zero_hub.agents.worker_reports import WorkerReports
from zero_hub.api import (
    Argument,
    Effect,
    InvalidInput,
    Option,
    Result,
    command,
    parse_duration,
    shorten,
)
from zero_hub.asks.inbox import ASK_PREFIX, Inbox
from zero_hub.cli.caller import BaseCaller
from zero_hub.clock import Changes, Clock
from zero_hub.commands.inbox.ask import await_answer
from zero_hub.mailbox.ask_answers import AskAnswers
from zero_hub.operations.board import Board, BoardRow
from zero_hub.tasks.activity import Activity
from zero_hub.tasks.repository import Tasks
from zero_hub.tasks.state import State
from zero_hub.transcripts.transcript import Transcript

_TIMED_OUT = 3
_ANSWER_CHARACTERS = 2000


@command("wait", Effect.READ, tool=True)
async def wait(
    caller: BaseCaller,
    clock: Clock,
    changes: Changes,
    tasks: Tasks,
    activity: Activity,
    board: Board,
    transcript: Transcript,
    reports: WorkerReports,
    inbox: Inbox,
    answers: AskAnswers,
    ids: Annotated[list[str], Argument(metavar="ID", help="Tasks, by id or name, or one ask.")],
    any_one: Annotated[bool, Option("--any", help="Return when the first has stopped.")] = False,
    timeout: Annotated[
        str | None, Option(metavar="MINUTES", help="Give up then, with exit code 3.")
    ] = None,
    deadline: Annotated[float | None, Option(hidden=True)] = None,
    agent: Annotated[str, Option(hidden=True)] = "",
) -> Result:
    """Wait until tasks stop working, or for an ask's answer, and print how each ended."""
    if timeout is not None:
        deadline = clock.now() + parse_duration(timeout, 60)
    if any(typed.startswith(ASK_PREFIX) and not _is_task(typed, tasks) for typed in ids):
        if len(ids) > 1:
            raise InvalidInput("An ask is waited for alone.", "Give tasks, or one ask.")
        caller.agent = agent or caller.agent
        return await await_answer(caller, answers, inbox.get(ids[0]), deadline)
    wanted = list(dict.fromkeys(tasks.find(typed).id for typed in ids))
    me = caller.inside.id if caller.inside else None
    if me in wanted:
        raise InvalidInput("A task cannot wait for itself.")
    stuck = [each for each in wanted if me in activity.awaited_by([each])]
    if stuck and deadline is None and (stuck == wanted or not any_one):
        raise InvalidInput(
            f"Task {stuck[0]} is waiting for this one, so neither wait would end.",
            "End your turn: a message will wake you.",
        )
    limit = [f"--deadline={deadline}"] if deadline else []
    await caller.resume_with(["wait", *wanted, *(["--any"] if any_one else []), *limit])

    def rows() -> list[BoardRow]:
        return board.rows([tasks.find(each) for each in wanted])

    def stopped(row: BoardRow) -> bool:
        finishing = row.state is State.PAUSED and activity.busy(row.id)
        return row.state is not State.WORKING and not finishing

    with activity.parked(me, wanted):
        over = await changes.until(
            lambda: (any if any_one else all)(map(stopped, rows())), deadline
        )
    # One that has stopped on an ask, in the middle of a turn, has no new answer yet.
    ended = {row.id for row in rows() if stopped(row) and not activity.talking(row.id)}
    ends = [(row, transcript.result(row.id) if row.id in ended else None) for row in rows()]
    caller.on_printed += [partial(reports.report_seen, me, tasks[each]) for each in ended]
    board.mark_seen_when_printed(caller, [tasks[each] for each in ended])
    data = [
        {"id": r.id, "label": r.label, "state": r.state, "detail": r.detail, "text": text}
        | {"archived": r.archived, "retrying": tasks[r.id].retrying}
        for r, text in ends
    ]
    said = "\n".join(_ending(row, text) for row, text in ends)
    return Result({"tasks": data, "timedOut": not over}, said, 0 if over else _TIMED_OUT)


def _is_task(typed: str, tasks: Tasks) -> bool:
    return any(task.label == typed for task in tasks.all())


def _ending(row: BoardRow, answer: str | None) -> str:
    archived = " (archived)" if row.archived else ""
    head = f"{row.id} ({row.label}): {row.state}{archived}. {row.detail}".strip()
    if not answer or row.state is State.FAILED:
        return head
    shown = shorten(answer, _ANSWER_CHARACTERS)
    more = f"\n  (`zero result {row.id}` prints all of it.)" if shown != answer else ""
    return head + "".join(f"\n  {line}".rstrip(" ") for line in shown.split("\n")) + more
