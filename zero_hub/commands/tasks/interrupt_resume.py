"""Interrupting a task, and letting it go on."""

from typing import Annotated

from zero_hub.agents.environments import TaskEnvironments, local_shell
from zero_hub.agents.failure_cards import FailureCards
from zero_hub.api import (
    Argument,
    Caller,
    Effect,
    InvalidInput,
    Option,
    Result,
    command,
)
from zero_hub.budgets.caps import Budgets
from zero_hub.cli.parameter_markers import OptionAlias
from zero_hub.commands.options.task_names import (
    TaskName,
    changed,
    tasks_in_charge,
    this_task,
)
from zero_hub.follows.unarchive import Unarchiver
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.mailbox.status_reset import StatusReset
from zero_hub.operations.pause import Pauser
from zero_hub.tasks.repository import Tasks


@command("interrupt", Effect.WRITE)
async def interrupt(caller: Caller, tasks: Tasks, pauser: Pauser, task: TaskName) -> Result:
    """End a task's turn now. Its queue waits for the next send or resume."""
    found = await this_task(caller, tasks, task)
    working = await pauser.interrupt(found, by_person=not caller.name)
    return Result(
        {"id": found.id, "interrupted": working},
        f"{'Interrupted' if working else 'Nothing was running in'} {found.id}. "
        "Its queue waits for the next `zero send` or `zero resume`.",
    )


@command("resume", Effect.WRITE)
async def resume(
    caller: Caller,
    tasks: Tasks,
    reset: StatusReset,
    unarchiver: Unarchiver,
    mailbox: Mailbox,
    environments: TaskEnvironments,
    failures: FailureCards,
    budgets: Budgets,
    task: Annotated[
        str | None, Argument(metavar="TASK", help="A task's id or name."), OptionAlias("--session")
    ] = None,
    keep_env: Annotated[bool, Option("--keep-env", help="Leave its environment as it is.")] = False,
    signed_in: Annotated[
        bool, Option("--signed-in", help="Resume every task that waits for a sign-in or credit.")
    ] = False,
) -> Result:
    """Resume a task after an interrupt or a failure.

    From the person, it also gives the task this shell's environment.
    """
    if signed_in == bool(task):
        raise InvalidInput("Name one task, or give --signed-in.")
    if signed_in:
        mine = {each.id for each in await tasks_in_charge(caller, tasks, None)}
        waiting = [each for each in failures.waiting_for_account() if each.id in mine]
        for each in waiting:
            tasks.update(each.id, failure=None)
        return changed("resumed", waiting)
    found = await this_task(caller, tasks, task)
    shell = None if keep_env or caller.name else local_shell(caller)
    refreshed = bool(shell and await environments.refresh(found, shell))
    unarchiver.unarchive(found)
    reset.resume(found.id)
    queued, hold = mailbox.queued(found.id), budgets.hold(found)
    warnings = ["It has this shell's environment from its next turn."] if refreshed else []
    return Result(
        {"id": found.id, "queued": queued, "environmentChanged": refreshed},
        f"Resumed {found.id}, with {queued} queued.",
        warnings=[*warnings, hold.reason] if hold else warnings,
    )
