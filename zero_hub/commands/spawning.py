"""Starting tasks."""

import asyncio
from pathlib import Path
from typing import Annotated

from zero_hub import limits
from zero_hub.api import (
    Argument,
    Caller,
    Effect,
    InvalidInput,
    Option,
    Permission,
    Result,
    command,
)
from zero_hub.client.home import Home
from zero_hub.commands.callers import own_task
from zero_hub.commands.enclosing import Contents, Enclosing
from zero_hub.follows.following import Following
from zero_hub.follows.model import Filters
from zero_hub.store.database import Store
from zero_hub.tasks.board import Board
from zero_hub.tasks.loops import read_loop
from zero_hub.tasks.mailbox import Mailbox
from zero_hub.tasks.messages import Kind
from zero_hub.tasks.sending import Sending, check_words
from zero_hub.tasks.spawning import Request, Spawning, check_folder
from zero_hub.tasks.workspaces import Workspaces


@command("spawn", Effect.WRITE, tool=True, harmless=False)
async def spawn(
    caller: Caller,
    home: Home,
    store: Store,
    spawning: Spawning,
    sending: Sending,
    following: Following,
    workspaces: Workspaces,
    mailbox: Mailbox,
    board: Board,
    enclosing: Enclosing,
    contents: Contents,
    text: Annotated[
        str | None, Argument(help="What the task is to do. With none, it waits for a `zero send`.")
    ] = None,
    brief: Annotated[
        str | None, Option(metavar="FILE", help="Add this file's text; - for standard input.")
    ] = None,
    loop: Annotated[
        str | None, Option(metavar="NAME", help="Start with this loop's words.")
    ] = None,
    follow: Annotated[
        list[str] | None, Option(metavar="URL", help="Follow this from the start.")
    ] = None,
    provider: Annotated[
        str | None, Option(metavar="NAME", help="claude, codex, opencode or one of your own.")
    ] = None,
    model: Annotated[str | None, Option(help="The model, as the provider names it.")] = None,
    effort: Annotated[str | None, Option(help="The reasoning effort, such as low or high.")] = None,
    permissions: Annotated[
        Permission | None, Option(help="Default: the lead's, else auto.")
    ] = None,
    cwd: Annotated[
        str | None, Option(metavar="FOLDER", help="Default: the lead's folder, else this one.")
    ] = None,
    workspace: Annotated[str | None, Option(metavar="ID", help="Start in this workspace.")] = None,
    label: Annotated[str | None, Option(help="The task's name.")] = None,
    ticket: Annotated[str, Option(metavar="ID", help="The ticket that it is about.")] = "",
    terminal: Annotated[
        bool, Option("--terminal", help="Run the agent's own interface, for `zero attach`.")
    ] = False,
) -> Result:
    """Start a task, or inside a task a worker of it, and print its id."""
    lead = own_task(caller, spawning.tasks)
    place = workspace and workspaces.find(workspace, str(caller.path(workspace)))
    usual = place.path if place else lead.folder if lead else None
    folder = Path(check_folder(caller.path(cwd) if cwd else Path(usual or caller.folder)))
    if place and not folder.is_relative_to(place.path):
        raise InvalidInput(f"{folder} is not in the workspace {place.name}.", "Give only one.")
    if lead and not folder.is_relative_to(lead.folder):
        await caller.require(Effect.RUN, f"zero spawn, in {folder}")
    parts = [read_loop(home, folder, loop) if loop else None, text]
    if brief:
        parts.append(await caller.read_text(brief, limits.MESSAGE_CHARACTERS))
    words = await contents.words(caller, *parts)
    if words is not None or contents.count:
        words = check_words((words or "").strip(), what="task")
    task = await spawning.draft(
        Request(
            (text or "").strip() or words or "",
            folder,
            lead,
            label,
            provider,
            model,
            effort,
            permissions,
            ticket,
            place.id if place else lead.workspace if lead and not cwd else None,
            terminal=terminal,
        )
    )
    if lead and spawning.leaves_sandbox(lead, task):
        await caller.require(Effect.RUN, f"zero spawn, with {task.provider}, which has no sandbox")
    openings = await asyncio.gather(*(following.open(target, caller) for target in follow or ()))
    enclosed, warnings = await enclosing.prepare(caller, task, contents)
    with store.transaction():
        spawning.add(task)
        if words:
            sending.send(task, words, lead, enclosed)
        else:
            warnings.append(f'It has no message yet. Give it one with `zero send {task.id} "…"`.')
        for opening in {each.topic.id: each for each in openings}.values():
            following.add(task.id, opening, Filters())
            title = "It is over, so you do not follow it" if opening.over else "You follow this"
            mailbox.put(
                task.id,
                Kind.NOTICE,
                opening.topic.state,
                title=title,
                peer=opening.topic.id,
                delay=0 if words else None,
            )
    if terminal and not lead:
        warnings.append(f"`zero attach {task.id}` shows it.")
    return Result(
        board.row(task.id), task.id, warnings=[*warnings, *following.advice(caller, openings)]
    )
