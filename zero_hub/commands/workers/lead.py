"""Leading other tasks."""

from typing import Annotated

from zero_hub.agents.environments import TaskEnvironments
from zero_hub.agents.worker_reports import WorkerReports
from zero_hub.api import (
    Argument,
    Caller,
    Effect,
    InvalidInput,
    NotAllowed,
    NotFound,
    Result,
    SessionOption,
    command,
)
from zero_hub.api.agents import Action
from zero_hub.commands.conversations.archive import archive_and_report
from zero_hub.commands.options.task_names import (
    TaskName,
    changed,
    own_task,
    tasks_in_charge,
    this_task,
)
from zero_hub.commands.tasks.board import table
from zero_hub.mailbox.rights import Rights
from zero_hub.operations.archive import Archiver
from zero_hub.operations.board import Board
from zero_hub.operations.migrate import SessionMigrator
from zero_hub.operations.pause import Pauser
from zero_hub.operations.task_factory import SpawnRequest, TaskFactory
from zero_hub.operations.workers import Workers
from zero_hub.rules.registry import RuleRegistry
from zero_hub.store.database import Store
from zero_hub.tasks.repository import Tasks

Several = Annotated[
    list[str] | None, Argument(metavar="TASK", help="Default: every task, or a task's workers.")
]


@command("workers", Effect.READ, tool=True)
async def workers(
    caller: Caller, tasks: Tasks, board: Board, session: SessionOption = None
) -> Result:
    """List the task's workers."""
    lead = await this_task(caller, tasks, session)
    rows = board.rows([each for each in tasks.workers(lead.id) if each.archived_at is None])
    return Result({"workers": rows}, table(rows) or "No workers.")


@command("adopt", Effect.WRITE, harmless=False)
async def adopt(
    caller: Caller,
    store: Store,
    tasks: Tasks,
    workers: Workers,
    migrator: SessionMigrator,
    factory: TaskFactory,
    environments: TaskEnvironments,
    rights: Rights,
    task: Annotated[str, Argument(help="A task's id or name, or an agent's own session id.")],
    session: SessionOption = None,
) -> Result:
    """Make another task, or a conversation from outside Zero, a worker of this one.

    Your person is asked first, unless this task started it.
    """
    lead, me = await this_task(caller, tasks, session), own_task(caller, tasks)
    try:
        worker, found = tasks.find(task), None
    except NotFound as no_task:
        try:
            found = await migrator.find(task.strip(), env=environments.of(lead.id))
        except NotFound:
            raise no_task from None
        worker = await migrator.draft(found, SpawnRequest("", found.conversation.folder, lead))
    try:
        if me and workers.needs_consent(me, worker):
            if not found:  # the person is not asked about what would be refused
                workers.check_adoption(lead, worker, by_task=me)
            what = f"{worker.name}, in {worker.folder}, would work for {lead.name}."
            await caller.resume_with(["adopt", f"--session={lead.id}", "--", task])
            await rights.use(me, Action.ASK, "take over a task that it did not start", what)
        with store.transaction():
            if found:
                migrator.add(worker, found.conversation)
            workers.adopt(tasks.find(lead.id), tasks.find(worker.id), by_task=me)
    finally:
        factory.end_draft(worker)
    return Result({"id": worker.id, "lead": lead.id}, f"{worker.name} now works for {lead.name}.")


@command("detach", Effect.WRITE)
async def detach(caller: Caller, tasks: Tasks, workers: Workers, task: TaskName) -> Result:
    """Let a worker go: it becomes a task of its own."""
    (worker,) = await tasks_in_charge(caller, tasks, [task])
    workers.detach(worker, by_task=own_task(caller, tasks))
    return Result({"id": worker.id, "lead": None}, f"{worker.name} is now a task of its own.")


@command("close", Effect.WRITE, tool=True)
async def close(
    caller: Caller,
    tasks: Tasks,
    archiver: Archiver,
    reports: WorkerReports,
    names: Annotated[list[str], Argument(metavar="WORKER")],
) -> Result:
    """Archive workers. A `zero send` brings one back."""
    chosen = await tasks_in_charge(caller, tasks, names)
    for worker in chosen:
        if worker.lead is None:
            raise InvalidInput(f"Task {worker.id} is not a worker.", "Use `zero archive`.")
    closed = await archive_and_report("closed", archiver, chosen)
    for worker in chosen if caller.inside else ():
        reports.report_seen(worker.lead, tasks[worker.id])
    return closed


@command("pause", Effect.WRITE)
async def pause(
    caller: Caller, tasks: Tasks, pauser: Pauser, rules: RuleRegistry, names: Several = None
) -> Result:
    """Pause tasks and their workers. One that is working gets five minutes to finish up.

    The person's pause of all tasks holds the rules too.
    """
    paused = pauser.pause(await tasks_in_charge(caller, tasks, names), by_person=not caller.name)
    return changed("paused", paused, [] if names or caller.inside else rules.pause_all(True))


@command("unpause", Effect.WRITE)
async def unpause(
    caller: Caller, tasks: Tasks, pauser: Pauser, rules: RuleRegistry, names: Several = None
) -> Result:
    """Unpause tasks. Those with messages waiting go on."""
    me = own_task(caller, tasks)
    if me and me.paused_at is not None:
        raise NotAllowed("This task is paused itself.", "Finish up and end your turn.")
    unpaused = pauser.unpause(await tasks_in_charge(caller, tasks, names))
    return changed("unpaused", unpaused, [] if names or me else rules.pause_all(False))
