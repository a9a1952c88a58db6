"""Merging a task's pull request."""

from typing import Annotated

from zero_hub.api import Effect, Option, Result, TryLater, ZeroError, command
from zero_hub.cli.caller import BaseCaller
from zero_hub.commands.options.task_names import TaskOrThis, this_task
from zero_hub.operations.merge import Merger
from zero_hub.tasks.repository import Tasks


@command("merge", Effect.WRITE, tool=True)
async def merge(
    caller: BaseCaller,
    tasks: Tasks,
    merger: Merger,
    task: TaskOrThis = None,
    pr: Annotated[
        int | None, Option(metavar="NUMBER", help="Which one, if it has several open.")
    ] = None,
) -> Result:
    """Merge a task's pull request if it is ready, or add it to the merge queue.

    It never overrides a protection. From an agent, it only asks the person "Merge it?".
    """
    found = await this_task(caller, tasks, task)
    topic, pull = merger.own_pull(found, pr)
    data = {"task": found.id, "url": pull.url, "commit": pull.head}
    if caller.name or caller.confined:
        ask = await merger.ask_for(found, topic)
        said = f'Your person is asked "Merge it?" ({ask.id})' if ask else "Your person has agreed"
        data |= {"state": "asked", "ask": ask.id} if ask else {"state": "pending"}
        return Result(data, f"{said}. The task is woken when it merges, so do not wait for it.")
    try:
        result = await merger.merge_now(found, topic, pull)
    except TryLater as error:
        said = f"{pull.url} is not merged yet. {error.message} Zero will keep trying."
        return Result(data | {"state": "pending"}, said, exit_code=1)
    if result.state == "refused":
        told = "The task has been told." if result.author_can_mend else ""
        raise ZeroError(f"{pull.url} was not merged. {result.reason}", told, code="merge_refused")
    said = f"{pull.url} is already merged."
    if result.state == "queued":
        said = f"{pull.url} is in the merge queue, at {pull.head[:7]}."
    elif result.method:
        said = f"Merged {pull.url} at {pull.head[:7]} ({result.method})."
    return Result(data | {"state": result.state, "method": result.method}, said)
