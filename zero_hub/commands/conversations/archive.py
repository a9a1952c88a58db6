"""Archiving a task, bringing it back, and deleting it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from zero_hub.api import Argument, Caller, Effect, InvalidInput, Option, Result, command, one_line
from zero_hub.cli.parameter_markers import OptionAlias
from zero_hub.commands.options.task_names import TaskName, changed, tasks_in_charge
from zero_hub.follows.model import Follows
from zero_hub.follows.unarchive import Unarchiver
from zero_hub.operations.archive import Archiver, EndedByArchive
from zero_hub.operations.delete import TaskDeleter
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks
from zero_hub.workspaces.removal import WorktreeRemover
from zero_hub.workspaces.worktrees import Worktrees

Names = Annotated[list[str], Argument(metavar="TASK"), OptionAlias("--session")]
_MOST_LISTED = 20


async def archive_and_report(verb: str, archiver: Archiver, chosen: Sequence[Task]) -> Result:
    ended = archiver.would_end(chosen)
    team = await archiver.archive(chosen)
    removals = await archiver.remove_merged_worktrees(team)
    data = [{"id": each.worktree.id, "keptFor": each.kept_for or None} for each in removals]
    result = _extended(changed(verb, team), "worktrees", data, list(map(str, removals)))
    lines = [_describe(each) for each in ended]
    if any(each.kind == "follow" for each in ended):
        return _extended(result, "ended", ended, lines, "`zero unarchive` brings follows back.")
    return _extended(result, "ended", ended, lines)


@command("archive", Effect.WRITE)
async def archive(caller: Caller, tasks: Tasks, archiver: Archiver, names: Names) -> Result:
    """Archive tasks, with their workers, and list the turns, follows and asks that this ends."""
    chosen = await tasks_in_charge(caller, tasks, names)
    return await archive_and_report("archived", archiver, chosen)


@command("unarchive", Effect.WRITE)
async def unarchive(
    caller: Caller, tasks: Tasks, follows: Follows, unarchiver: Unarchiver, names: Names
) -> Result:
    """Bring tasks back, with their workers, follows and schedules. Waiting messages go on."""
    chosen = await tasks_in_charge(caller, tasks, names)
    away = [task for task in tasks.all() if task.archived_at is not None]
    for task in chosen:
        unarchiver.unarchive(task)
    back = [task for task in away if tasks[task.id].archived_at is None]
    again = [follow for task in back for follow in follows.of_task(task.id)]
    data = [{"task": each.task, "topic": each.topic} for each in again]
    lines = [f"{each.task} follows {one_line(each.topic)} again." for each in again]
    return _extended(changed("unarchived", back), "following", data, lines)


@command("delete")
async def delete(
    tasks: Tasks,
    follows: Follows,
    deleter: TaskDeleter,
    worktrees: Worktrees,
    remover: WorktreeRemover,
    task: TaskName,
    confirm: Annotated[bool, Option("--confirm", help="Required: it cannot be undone.")] = False,
) -> Result:
    """Delete a task and its conversation for good. Its workers stay, as tasks of their own."""
    found = tasks.find(task)
    if not confirm:
        raise InvalidInput(
            f"Deleting {found.name} cannot be undone.",
            "Add --confirm, or keep it with `zero archive`.",
            code="confirm_needed",
        )
    running = [one_line(each.topic) for each in follows.of_task(found.id) if each.work]
    workers, left = await deleter.delete(found)
    freed = [worker.id for worker in workers]
    running += [f"`{each.command}` (pid {each.pid})" for each in left]
    warnings = [f"Its workers are now tasks of their own: {', '.join(freed)}."] if freed else []
    if running:
        warnings.append(f"What it started goes on running: {', '.join(running)}.")
    made = worktrees.of(found)
    if made and not worktrees.tasks_in(made):
        removals = [await remover.remove(made)]
    else:
        removals = await deleter.archiver.remove_merged_worktrees([found])
    warnings += [str(each) for each in removals if each.kept_for]
    return Result({"deleted": found.id, "detached": freed}, f"Deleted {found.name}.", 0, warnings)


def _describe(ended: EndedByArchive) -> str:
    about = f" ({ended.text})" if ended.text else ""
    if ended.kind == "follow":
        return f"{ended.task} no longer follows {one_line(ended.id)}{about}."
    if ended.kind == "ask":
        return f"The ask {ended.id}{about} of {ended.task} is withdrawn."
    return f"The turn of {ended.task} is stopped."


def _extended(result: Result, key: str, data: object, lines: list[str], *after: str) -> Result:
    assert isinstance(result.data, dict)
    if more := len(lines[_MOST_LISTED:]):
        lines = [*lines[:_MOST_LISTED], f"`--json` lists {more:,} more."]
    text = "\n".join([str(result.text), *lines, *after])
    return replace(result, data=result.data | {key: data}, text=text)
