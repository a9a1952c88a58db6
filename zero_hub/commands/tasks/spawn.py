"""Starting tasks."""

from typing import Annotated

import msgspec

from zero_hub import limits
from zero_hub.api import Argument, Effect, InvalidInput, Option, Result, command
from zero_hub.cli.caller import BaseCaller
from zero_hub.commands.options.permissions import PermissionOptions
from zero_hub.commands.options.task_names import TaskName, own_task
from zero_hub.follows.manager import FollowManager
from zero_hub.follows.model import Filters
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.mailbox.messages import MessageKind
from zero_hub.operations.attachments import SELDOM_NEEDED, ContentOptions
from zero_hub.operations.board import Board
from zero_hub.operations.placement import FRESH, PlaceOptions, Placer, WorktreeName
from zero_hub.operations.spawn import AgentOptions, Spawner
from zero_hub.operations.task_factory import SpawnRequest
from zero_hub.relay.home import Home
from zero_hub.tasks.repository import Tasks
from zero_hub.transcripts.transcript import ENTRY_PREFIX, Transcript
from zero_hub.turns.fork_history import ForkHistory
from zero_hub.workspaces.loop_prompts import read_loop

Opening = Annotated[
    str | None, Argument(help="What the task is to do. With none, it waits for a `zero send`.")
]

_FORKED = {
    "resume": "The agent goes on from its own copy of the session.",
    "copy": "The agent gets the history quoted in its first turn.",
}


@command("spawn", Effect.WRITE, tool=True, harmless=False, tool_omits=SELDOM_NEEDED)
async def spawn(
    caller: BaseCaller,
    tasks: Tasks,
    placing: Placer,
    home: Home,
    starting: Spawner,
    following: FollowManager,
    mailbox: Mailbox,
    board: Board,
    choices: AgentOptions,
    level: PermissionOptions,
    place: PlaceOptions,
    contents: ContentOptions,
    text: Opening = None,
    brief: Annotated[
        str | None, Option(metavar="FILE", help="Add this file's text; - for standard input.")
    ] = None,
    loop: Annotated[
        str | None, Option(metavar="NAME", help="Start with this loop's words.")
    ] = None,
    follow: Annotated[
        list[str] | None, Option(metavar="URL", help="Follow this from the start.")
    ] = None,
    ticket: Annotated[str, Option(metavar="ID", help="The ticket that it is about.")] = "",
    terminal: Annotated[
        bool, Option("--terminal", help="Run the agent's own interface, for `zero attach`.")
    ] = False,
    origin: Annotated[str, Option(hidden=True)] = "",
) -> Result:
    """Start a task, or inside a task a worker of it, and print its id.

    A worker has its lead's folder, permissions and profile unless it is given others. Any other
    task has this folder and `auto` permissions.
    """
    lead, rung = own_task(caller, tasks), level.level()
    spot = await placing.choose(caller, place, lead)
    parts = [read_loop(home, spot.folder, loop) if loop else None, text]
    if brief:
        parts.append(await caller.read_text(brief, limits.MESSAGE_CHARACTERS))
    words = await contents.words(caller, *parts)
    about = (text or "").strip() or words or ""
    request = SpawnRequest(
        about,
        spot.folder,
        lead,
        permission=rung,
        ticket=ticket,
        workspace=spot.workspace,
        terminal=terminal,
        origin=origin,
    )
    async with starting.start(caller, choices.applied(request), spot, words, contents) as ready:
        task = ready.task
        openings = await following.open_all(follow or (), caller)
        with ready.storing:
            for opening in openings:
                following.add(task.id, opening, Filters())
                title = "It is over, so you do not follow it" if opening.over else "You follow this"
                mailbox.put(
                    task.id,
                    MessageKind.NOTICE,
                    opening.topic.state,
                    title=title,
                    peer=opening.topic.id,
                    delay=0 if words else None,
                )
            warnings = [*ready.warnings, *following.advice(caller, openings)]
            if terminal and not lead:
                warnings.append(f"`zero attach {task.id}` shows it.")
            return caller.keep(Result(board.new_row(task.id), task.id, warnings=warnings))


@command("fork", Effect.WRITE, harmless=False)
async def fork(
    caller: BaseCaller,
    tasks: Tasks,
    transcript: Transcript,
    placing: Placer,
    starting: Spawner,
    forking: ForkHistory,
    board: Board,
    choices: AgentOptions,
    level: PermissionOptions,
    contents: ContentOptions,
    task: TaskName,
    text: Opening = None,
    message: Annotated[
        str | None, Option(metavar="ID", help="The last message to keep. Default: the newest.")
    ] = None,
    beside: Annotated[bool, Option("--beside", help="Share the source's folder.")] = False,
    worktree: WorktreeName = None,
) -> Result:
    """Start a task that goes on from a message of another, and print its id.

    It gets a fresh worktree unless it is given a place, and the source's provider, model,
    permissions and profile unless it is given others.
    """
    lead, source, rung = own_task(caller, tasks), tasks.find(task), level.level()
    through = transcript.find([source.id], message)[1] if message else transcript.end(source.id)
    if not through:
        raise InvalidInput(f"Task {source.id} has no messages to fork.", "Use `zero spawn`.")
    place = PlaceOptions(
        worktree=worktree or (None if beside else FRESH), beside=source.id if beside else None
    )
    spot = await placing.choose(caller, place, source)
    words = await contents.words(caller, text)
    request = SpawnRequest(
        (words or "").strip() or f"Fork of {source.label}",
        spot.folder,
        lead,
        permission=rung,
        ticket=source.ticket,
        workspace=spot.workspace,
        source=source,
    )
    async with starting.start(caller, choices.applied(request), spot, words, contents) as ready:
        with ready.storing:
            mode = forking.begin(ready.task, tasks.find(source.id), through).mode
            data = msgspec.to_builtins(board.new_row(ready.task.id))
            data |= {"forkMode": mode, "source": source.id, "message": f"{ENTRY_PREFIX}{through}"}
            notes = ready.warnings if caller.json else [_FORKED[mode], *ready.warnings]
            return caller.keep(Result(data, ready.task.id, warnings=notes))
