"""Which tasks a caller means, and which it may act on."""

from typing import Annotated

from zero_hub.api import Argument, Caller
from zero_hub.tasks.directory import Tasks
from zero_hub.tasks.model import Task

TaskName = Annotated[str, Argument(metavar="TASK", help="A task's id or name.")]


def own_task(caller: Caller, tasks: Tasks) -> Task | None:
    """The task that the call came from."""
    return tasks[caller.inside.id] if caller.inside else None


async def this_task(caller: Caller, tasks: Tasks, session: str | None) -> Task:
    """The task named, else the caller's own, if the caller may act on it."""
    return tasks[(await caller.task(session)).id]
