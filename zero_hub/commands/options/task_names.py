"""Which tasks a caller means, and which it may act on."""

from collections.abc import Sequence
from typing import Annotated

from zero_hub import limits
from zero_hub.api import Argument, Caller, InvalidInput, NotAllowed, Option, Result, one_line
from zero_hub.cli.caller import BaseCaller
from zero_hub.cli.parameter_markers import OptionAlias
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks

TaskName = Annotated[
    str, Argument(metavar="TASK", help="A task's id or name."), OptionAlias("--session")
]
TaskOrThis = Annotated[
    str | None,
    Argument(metavar="TASK", help="A task's id or name. Default: this task."),
    OptionAlias("--session"),
]


def own_task(caller: Caller, tasks: Tasks) -> Task | None:
    """The task that the call came from."""
    return tasks[caller.inside.id] if caller.inside else None


async def this_task(caller: Caller, tasks: Tasks, session: str | None) -> Task:
    """The task named, else the caller's own, if the caller may act on it."""
    return tasks[(await caller.task(session)).id]


async def recipient(caller: BaseCaller, tasks: Tasks, name: str) -> Task:
    """The task that a message is for. Any task may write to any other."""
    await caller.confirm_task_access()
    return tasks.find(name)


async def tasks_in_charge(caller: Caller, tasks: Tasks, names: list[str] | None) -> list[Task]:
    """The tasks named, or all that the caller has a say over. A task has none over itself."""
    me = caller.inside
    if not names:
        return tasks.workers(me.id) if me else tasks.all()
    chosen = [await this_task(caller, tasks, name) for name in names]
    if me and any(task.id == me.id for task in chosen):
        raise NotAllowed("A task can do this to its workers, but not to itself.")
    return chosen


def changed(verb: str, tasks: list[Task], rules: Sequence[str] = ()) -> Result:
    ids = [task.id for task in tasks]
    names = ", ".join([*ids, *(f"the rule {name}" for name in rules)])
    said = f"{verb.capitalize()} {names}." if names else f"No task needed to be {verb}."
    return Result({verb: ids, "rules": rules} if rules else {verb: ids}, said)


OutsideAgent = Annotated[
    str, Option(metavar="NAME", help="The name of an agent that is no task. Default: ZERO_AGENT.")
]


def outside_agent(caller: Caller, given: str, session: str | None = None) -> str:
    """The name that the call is made under, or nothing if it is made for a task or the person."""
    if not (caller.inside or session):
        return one_line(given or caller.name, limits.LABEL_CHARACTERS)
    if given:
        raise InvalidInput("--agent is for an agent that is not a task.", "Leave it out.")
    return ""
