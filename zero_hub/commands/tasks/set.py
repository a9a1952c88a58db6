"""Changing how a task runs."""

from typing import Annotated

import msgspec

from zero_hub.agents.environments import TaskEnvironments
from zero_hub.agents.providers import Providers
from zero_hub.api import Effect, InvalidInput, Option, Result, command
from zero_hub.budgets.amounts import parse_budget
from zero_hub.budgets.caps import Budgets
from zero_hub.cli.caller import BaseCaller
from zero_hub.commands.options.permissions import PermissionOptions
from zero_hub.commands.options.placement import PlaceOptions, WorktreeName, choose_place
from zero_hub.commands.options.task_names import TaskName, own_task, this_task
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.operations.board import Board
from zero_hub.operations.moved_projects import MovedProjects
from zero_hub.operations.placement import Placer
from zero_hub.operations.spawn import Spawner
from zero_hub.operations.task_factory import TaskFactory, check_folder, check_names, fit_permission
from zero_hub.store.database import Store
from zero_hub.tasks.activity import Activity
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks
from zero_hub.workspaces.removal import WorktreeRemover
from zero_hub.workspaces.worktrees import Worktrees


@command("set", Effect.WRITE, harmless=False)
async def set_(
    caller: BaseCaller,
    tasks: Tasks,
    mailbox: Mailbox,
    activity: Activity,
    providers: Providers,
    environments: TaskEnvironments,
    worktrees: Worktrees,
    remover: WorktreeRemover,
    moved_projects: MovedProjects,
    factory: TaskFactory,
    placer: Placer,
    store: Store,
    spawner: Spawner,
    board: Board,
    budgets: Budgets,
    permission_options: PermissionOptions,
    task: TaskName,
    model: Annotated[str | None, Option(help='The model; "" for the provider\'s own.')] = None,
    effort: Annotated[str | None, Option(help="The reasoning effort.")] = None,
    provider: Annotated[
        str | None, Option(metavar="NAME", help="Only before the first message.")
    ] = None,
    worktree: WorktreeName = None,
    cwd: Annotated[
        str | None,
        Option(metavar="FOLDER", help="Where its folder or repository is, after a move."),
    ] = None,
    budget: Annotated[
        str | None,
        Option(metavar="USD", help="The most that it and its workers may spend, or none."),
    ] = None,
) -> Result:
    """Change a task's model or permissions, from its next turn, or its budget at once.

    Its provider and its worktree can be changed until its first message; after that, fork it.
    """
    level = permission_options.level()
    check_names(model=model, effort=effort)
    found = await this_task(caller, tasks, task)
    changes: dict[str, object] = {}
    warnings: list[str] = []
    cap = None if budget is None else parse_budget(budget)
    from_next_turn = level or provider or (model, effort, worktree) != (None, None, None)
    if not (from_next_turn or cap or cwd):
        raise InvalidInput("Nothing to change.", "See `zero help set`.")
    chosen = providers.get(provider or found.provider, environments.of(found.id))
    moving = chosen.name != found.provider or worktree is not None

    def check_unstarted(task: Task) -> None:
        if moving and mailbox.has_begun(task):
            raise InvalidInput(
                f"Task {task.id} has had its first message, so its provider and worktree stay.",
                f"`zero fork {task.id}` goes on from it with others.",
                code="already_started",
            )
        for message in mailbox.waiting(task.id) if worktree is not None else ():
            if message.enclosed and message.enclosed.files:
                raise InvalidInput(
                    f"The queued message {message.name} points to files in {task.folder}.",
                    "Take it out with `zero queue delete`, and add it again after the move.",
                )

    check_unstarted(found)
    if chosen.name != found.provider:
        moved = msgspec.structs.replace(found, provider=chosen.name)
        await spawner.check_sandbox(own_task(caller, tasks), moved, confined=caller.confined)
        chosen = await providers.negotiate(chosen, found.folder)
        warnings += await factory.check_provider(chosen, found)
        fork = found.fork and msgspec.structs.replace(found.fork, session=None)
        changes |= {"provider": chosen.name, "model": None, "effort": None, "fork": fork}
    if level or changes:
        usual = factory.chosen_permission(found)
        changes["permission"] = fit_permission(chosen, level, own_task(caller, tasks), usual)
    given = {"model": model, "effort": effort}
    changes |= {name: value or None for name, value in given.items() if value is not None}
    if effort:
        kept = found.model if chosen.name == found.provider else None
        await providers.require_effort(chosen, kept if model is None else model, effort)
    if cap or chosen.name != found.provider:
        me, now = own_task(caller, tasks), tasks.find(found.id)
        if cap:
            budgets.check_change(now, cap, me)
            changes["budget"] = cap
        changed = msgspec.structs.replace(now, budget=cap or now.budget)
        warnings += factory.check_budget(chosen, changed, me, asked=changed.budget)
    if cwd:
        await caller.require(Effect.ADMINISTER, "Moving a task")
        await moved_projects.move_task(tasks.find(found.id), check_folder(caller.path(cwd)))
        found = tasks.find(found.id)
    if worktree is None:
        check_unstarted(tasks.find(found.id))
        tasks.update(found.id, **changes)
    else:
        wanted = await choose_place(caller, placer, PlaceOptions(worktree=worktree), found)
        async with placer.enter(wanted) as spot:
            warnings += spot.warnings
            with store.transaction():
                check_unstarted(tasks.find(found.id))
                factory.settle(tasks.update(found.id, **changes), spot.folder)
        if (left := worktrees.of(found)) and not worktrees.tasks_in(left):
            await remover.remove(left)
    if cap and (hold := budgets.hold(tasks[found.id])) and hold.cap:
        warnings.append(hold.reason)
    if from_next_turn and activity.busy(found.id):
        warnings.append("It is working, and goes on as it was until its next turn.")
    return Result(board.row(found.id), f"Updated {found.name}.", warnings=warnings)
