"""Starting tasks."""

from functools import partial
from typing import Annotated

import msgspec

from zero_hub.agents.environments import local_shell
from zero_hub.api import Argument, Effect, InvalidInput, Option, Result, command
from zero_hub.cli.caller import BaseCaller
from zero_hub.commands.options.agent import AgentOptions
from zero_hub.commands.options.content import SELDOM_NEEDED, ContentOptions
from zero_hub.commands.options.permissions import PermissionOptions
from zero_hub.commands.options.placement import (
    PlaceOptions,
    WorktreeName,
    choose_place,
    choose_pull,
)
from zero_hub.commands.options.start import StartOptions
from zero_hub.commands.options.task_names import TaskName, own_task
from zero_hub.follows.manager import FollowManager
from zero_hub.operations.attachments import AttachmentBuilder
from zero_hub.operations.board import Board
from zero_hub.operations.placement import FRESH, Placer
from zero_hub.operations.spawn import Spawner
from zero_hub.operations.task_factory import SpawnRequest
from zero_hub.relay.home import Home
from zero_hub.tasks.repository import Tasks
from zero_hub.transcripts.transcript import ENTRY_PREFIX, Transcript
from zero_hub.turns.fork_history import ForkHistory
from zero_hub.workspaces.loop_prompts import find_loop, read_loop

FirstMessage = Annotated[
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
    placer: Placer,
    home: Home,
    spawner: Spawner,
    attachments: AttachmentBuilder,
    follow_manager: FollowManager,
    board: Board,
    choices: AgentOptions,
    permission_options: PermissionOptions,
    place: PlaceOptions,
    contents: ContentOptions,
    start: StartOptions,
    text: FirstMessage = None,
    origin: Annotated[str, Option(hidden=True)] = "",
) -> Result:
    """Start a task, or inside a task a worker of it, and print its id.

    A worker has its lead's folder, permissions and profile unless it is given others. Any other
    task has this folder, this shell's environment and `auto` permissions.
    """
    lead, level = own_task(caller, tasks), permission_options.level()
    if place.pr:
        spot = await choose_pull(caller, placer, follow_manager, place, lead)
    else:
        spot = await choose_place(caller, placer, place, lead)
    loop = read_loop(find_loop(home, spot.folder, start.loop)) if start.loop else None
    words = await contents.words(caller, loop, text, await start.brief_text(caller))
    enclosed = contents.attachments
    about = (text or "").strip() or words or ""
    request = SpawnRequest(
        about,
        spot.folder,
        lead,
        permission=level,
        ticket=start.ticket,
        workspace=spot.workspace,
        terminal=start.terminal,
        origin=origin or caller.origin,
        shell=local_shell(caller),
        confined=caller.confined,
    )
    attach = partial(attachments.prepare, caller, enclosed) if enclosed else None
    request = choices.applied(request)
    async with spawner.start(request, spot, words, attach, caller.quoted) as ready:
        task = ready.task
        openings = await follow_manager.open_all(start.follow or (), caller)
        followed = [*openings, spot.pull] if spot.pull else openings
        with ready.storing:
            spawner.follow(task, openings, wake=bool(words or place.pr))
            warnings = [*ready.warnings, *follow_manager.advice(caller, followed)]
            if start.terminal and not lead:
                warnings.append(f"`zero attach {task.id}` shows it.")
            return caller.keep(Result(board.new_row(task.id), task.id, warnings=warnings))


@command("fork", Effect.WRITE, harmless=False)
async def fork(
    caller: BaseCaller,
    tasks: Tasks,
    transcript: Transcript,
    placer: Placer,
    spawner: Spawner,
    attachments: AttachmentBuilder,
    forks: ForkHistory,
    board: Board,
    choices: AgentOptions,
    permission_options: PermissionOptions,
    contents: ContentOptions,
    task: TaskName,
    text: FirstMessage = None,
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
    lead, source, level = own_task(caller, tasks), tasks.find(task), permission_options.level()
    through = transcript.find([source.id], message)[1] if message else transcript.end(source.id)
    if not through:
        raise InvalidInput(f"Task {source.id} has no messages to fork.", "Use `zero spawn`.")
    place = PlaceOptions(
        worktree=worktree or (None if beside else FRESH), beside=source.id if beside else None
    )
    spot = await choose_place(caller, placer, place, source)
    words, enclosed = await contents.words(caller, text), contents.attachments
    request = SpawnRequest(
        (words or "").strip() or f"Fork of {source.label}",
        spot.folder,
        lead,
        permission=level,
        ticket=source.ticket,
        workspace=spot.workspace,
        source=source,
        origin=caller.origin,
        confined=caller.confined,
    )
    attach = partial(attachments.prepare, caller, enclosed) if enclosed else None
    async with spawner.start(choices.applied(request), spot, words, attach) as ready:
        with ready.storing:
            mode = forks.begin(ready.task, tasks.find(source.id), through).mode
            data = msgspec.to_builtins(board.new_row(ready.task.id))
            data |= {"forkMode": mode, "source": source.id, "message": f"{ENTRY_PREFIX}{through}"}
            notes = ready.warnings if caller.json else [_FORKED[mode], *ready.warnings]
            return caller.keep(Result(data, ready.task.id, warnings=notes))
