"""Bringing in a conversation from outside Zero."""

from typing import Annotated

from zero_hub.agents.environments import TaskEnvironments, local_shell
from zero_hub.api import Argument, Effect, InvalidInput, Option, Permission, Result, command
from zero_hub.cli.caller import BaseCaller
from zero_hub.commands.options.placement import check_roots
from zero_hub.commands.options.task_names import own_task
from zero_hub.operations.board import Board
from zero_hub.operations.migrate import SessionMigrator
from zero_hub.operations.placement import Placer
from zero_hub.operations.task_factory import SpawnRequest, TaskFactory
from zero_hub.store.database import Store
from zero_hub.tasks.repository import Tasks
from zero_hub.workspaces.named_folders import Workspaces


@command("migrate", Effect.RUN, resumable=True)
async def migrate(
    caller: BaseCaller,
    store: Store,
    tasks: Tasks,
    placer: Placer,
    migrator: SessionMigrator,
    workspaces: Workspaces,
    board: Board,
    factory: TaskFactory,
    environments: TaskEnvironments,
    session: Annotated[str, Argument(metavar="SESSION_ID", help="The agent's own id for it.")],
    label: Annotated[str | None, Option(help="The task's name. Default: its title.")] = None,
    workspace: Annotated[str | None, Option(metavar="ID", help="List it in this one.")] = None,
    provider: Annotated[
        str | None, Option(metavar="NAME", help="Whose it is. Default: ask each.")
    ] = None,
    permissions: Annotated[
        Permission | None, Option(help="Default: this task's, else auto.")
    ] = None,
    cwd: Annotated[
        str | None, Option(metavar="FOLDER", help="Default: the folder that it was in.")
    ] = None,
) -> Result:
    """Import a Claude Code, Codex or OpenCode session as a task, and print its id.

    It keeps its history, and waits for a `zero send`. One that is still open elsewhere is refused.
    """
    place = workspaces.named(workspace, caller) if workspace else None
    env = await environments.choose(local_shell(caller), own_task(caller, tasks))
    found = await migrator.find(session.strip(), provider, env=env)
    if not (cwd or found.conversation.folder.is_dir()):
        raise InvalidInput(
            f"Its folder, {found.conversation.folder}, has gone.", "Name another with --cwd."
        )
    request = SpawnRequest(
        "",
        caller.path(cwd) if cwd else found.conversation.folder,
        own_task(caller, tasks),
        label,
        permission=permissions,
        workspace=place.id if place else None,
        shell=env,
    )
    check_roots(caller, placer, request.folder)
    task = await migrator.draft(found, request)
    try:
        with store.transaction():
            migrator.add(task, found.conversation)
            return caller.keep(Result(board.new_row(task.id), task.id))
    finally:
        factory.end_draft(task)
