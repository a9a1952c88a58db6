"""Reading a task's conversation."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated

import msgspec

from zero_hub.agents.one_shot import OneShotRunner
from zero_hub.agents.processes import left_running
from zero_hub.api import Caller, Effect, InvalidInput, Option, Result, columns, command
from zero_hub.asks.inbox import Inbox
from zero_hub.board.pull_view import PullView
from zero_hub.board.row_text import pull_spans
from zero_hub.cli.caller import BaseCaller
from zero_hub.cli.streams import StreamedResult
from zero_hub.commands.options.task_names import TaskOrThis, this_task
from zero_hub.follows.model import Follows
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.operations.board import Board
from zero_hub.tasks.model import IssueRow
from zero_hub.tasks.repository import Tasks
from zero_hub.transcripts.markdown_export import markdown, section
from zero_hub.transcripts.transcript import Transcript


@command("show", Effect.READ)
async def show(
    caller: Caller,
    tasks: Tasks,
    board: Board,
    mailbox: Mailbox,
    follows: Follows,
    task: TaskOrThis = None,
) -> Result:
    """Print all that is known of a task."""
    found = await this_task(caller, tasks, task)
    row = board.row(found.id)
    data = msgspec.to_builtins(row) | {
        "effort": found.effort,
        "tokens": found.tokens,
        "forkOf": found.fork and found.fork.source,
        "forkMode": found.fork and found.fork.mode,
        "started": mailbox.has_begun(found),
        "workers": [worker.id for worker in tasks.workers(found.id)],
        "following": [follow.topic for follow in follows.of_task(found.id)],
        "leftRunning": [{"pid": p.pid, "command": p.command} for p in left_running(found)],
    }
    return Result(data, lambda: _details(data, found.issues, row.pull))


@command("read", Effect.READ)
async def read(
    caller: BaseCaller,
    tasks: Tasks,
    board: Board,
    transcript: Transcript,
    task: TaskOrThis = None,
    limit: Annotated[int, Option(min=1, max=1000, help="How many of the last messages.")] = 20,
    before: Annotated[
        str | None, Option(metavar="ID", help="Only those before this message.")
    ] = None,
) -> Result:
    """Print the end of a task's conversation, with each message's id and time."""
    found = await this_task(caller, tasks, task)
    end = transcript.find([found.id], before)[1] if before else None
    entries = transcript.last(found.id, limit + 1, before=end)
    shown = entries[-limit:]
    board.mark_seen_when_printed(caller, [] if before else [found])
    messages = [
        {"id": e.name, "at": e.at, "kind": e.kind, "text": e.text, "data": e.data} for e in shown
    ]
    return Result(
        {"task": found.id, "messages": messages, "more": len(entries) > limit},
        lambda: "\n\n".join(section(each, timed=True) for each in shown) or "No messages yet.",
    )


@command("transcript", Effect.READ)
async def show_transcript(
    caller: Caller,
    one_shot: OneShotRunner,
    tasks: Tasks,
    transcript: Transcript,
    task: TaskOrThis = None,
    through_message: Annotated[
        str | None, Option(metavar="ID", help="End at this message, from `zero read`.")
    ] = None,
    summary: Annotated[bool, Option("--summary", help="Have its model summarise it.")] = False,
) -> Result:
    """Print a task's whole conversation as Markdown."""
    found = await this_task(caller, tasks, task)
    end = transcript.find([found.id], through_message)[1] if through_message else None
    if summary:
        if not transcript.end(found.id):
            raise InvalidInput(f"Task {found.id} has no messages to summarise.")
        await caller.require(Effect.RUN, f"zero transcript {found.id} --summary")
        text = await one_shot.digest("summary", found, found.id, end or transcript.end(found.id))
        return Result({"task": found.id, "text": text}, text)
    return StreamedResult({"task": found.id}, pieces=markdown(transcript, found, end))


@command("plan", Effect.READ)
async def plan(
    caller: Caller, tasks: Tasks, inbox: Inbox, transcript: Transcript, task: TaskOrThis = None
) -> Result:
    """Print the plan that a task last proposed."""
    from zero_hub.transcripts.plans import latest_plan

    found = latest_plan(await this_task(caller, tasks, task), inbox, transcript)
    return Result(found, found.text)


def _details(data: dict[str, object], issues: Sequence[IssueRow], pull: PullView | None) -> str:
    def cell(name: str, value: object) -> str:
        if name in ("created", "endedAt") and isinstance(value, float):
            return datetime.fromtimestamp(value).astimezone().isoformat(" ", "seconds")
        if isinstance(value, dict):
            return ", ".join(f"{key}: {each}" for key, each in value.items() if each is not None)
        if isinstance(value, list | tuple):
            return "; ".join(cell(name, each) for each in value)
        return "yes" if value is True else " ".join(str(value).split())

    shown = {**data, "where": data["where"] != data["folder"] and data["where"]}
    shown["pull"] = pull and f"{''.join(text for text, _ in pull_spans(pull))}  {pull.url}"
    shown["reason"] = data["reason"] != data["detail"] and data["reason"]
    shown["issues"] = [f"{each.ticket} ({each.state}) {each.text}" for each in issues]
    return columns((name, cell(name, value)) for name, value in shown.items() if value)
