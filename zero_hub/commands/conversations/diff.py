"""`zero diff`: what a task has changed."""

import asyncio
import os
import re
from dataclasses import dataclass
from typing import Annotated

from zero_hub.api import Effect, InvalidInput, Option, Result, command
from zero_hub.cli.caller import BaseCaller
from zero_hub.cli.output import render
from zero_hub.cli.streams import StreamedResult
from zero_hub.commands.options.task_names import TaskOrThis, this_task
from zero_hub.relay import wire
from zero_hub.relay.call_output import CallOutput
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks
from zero_hub.turns.missing_folders import MissingFolders
from zero_hub.turns.task_changes import TaskChanges
from zero_hub.workspaces import patches

_FRAME_BYTES = 1 << 20
_COLOURS = {"+": "32", "-": "31", "@": "36", "\\": "2"}
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


@dataclass(frozen=True, slots=True)
class PatchResult(StreamedResult):
    """A patch goes into a pipe byte for byte, since cleaning it would stop it from applying."""

    patch: bytes = b""

    def whole(self) -> Result:
        return Result(self.data, self.patch.decode(errors="replace"))

    async def send_to(self, caller: BaseCaller) -> CallOutput:
        if caller.pages and self.patch:
            await caller.send(
                wire.PAGE, await asyncio.to_thread(_for_terminal, self.patch, caller.colour)
            )
        else:
            for start in range(0, len(self.patch), _FRAME_BYTES):
                await caller.send(wire.STDOUT, self.patch[start : start + _FRAME_BYTES])
        return render(Result(None, warnings=self.warnings), as_json=False)


@command("diff", Effect.READ)
async def diff(
    caller: BaseCaller,
    tasks: Tasks,
    changes: TaskChanges,
    missing: MissingFolders,
    task: TaskOrThis = None,
    stat: Annotated[bool, Option("--stat", help="List the files and commits only.")] = False,
    turn: Annotated[bool, Option("--turn", help="Only its current or last turn.")] = False,
    commit: Annotated[str | None, Option(metavar="ID", help="Only this commit of its.")] = None,
) -> Result:
    """Show all that a task has changed since its base, with new and uncommitted files.

    Piped, it is a patch for `git apply`. What a rebase or merge brought in is left out.
    """
    if turn and commit is not None:
        raise InvalidInput("--turn conflicts with --commit.", "Give one of them.")
    found = await this_task(caller, tasks, task)
    if caller.inside and not tasks.is_or_leads(caller.inside.id, found):
        await caller.readable(found.folder)
    if found.worktree:
        _check_worktree(found, changes, missing)
    async with changes.compare(found, turn=turn, commit=commit) as compared:
        warnings = compared.warnings
        if not (stat or caller.json):
            patch = await compared.diff("--patch", *([] if caller.pages else ["--binary"]))
            if caller.pages and not patch:
                return Result({}, "No changes.", warnings=warnings)
            return PatchResult({"task": found.id}, warnings=warnings, patch=patch)
        output, commits = await asyncio.gather(
            compared.diff(*patches.LISTING, *([] if stat else ["--patch"])), compared.commits()
        )
        table = b"" if caller.json else await compared.diff("--stat=80", "--compact-summary")
    files, pull = await asyncio.to_thread(patches.parse, output), changes.own_pull(found)
    data = {
        "task": found.id,
        "root": compared.read.top,
        "base": next(iter(compared.base), None),
        "head": compared.read.head or None,
        "pull": pull and pull.url,
        "additions": sum(each.additions for each in files),
        "deletions": sum(each.deletions for each in files),
        "files": files,
        "commits": commits,
        "warnings": warnings,
    }
    listed = [] if turn or commit else [f"{each.id[:10]} {each.subject}" for each in commits]
    parts = ("\n".join(listed), table.decode(errors="replace") or "No changes.")
    return Result(data, "\n\n".join(filter(None, parts)), warnings=warnings)


def _check_worktree(task: Task, changes: TaskChanges, missing: MissingFolders) -> None:
    if problem := missing.problem(task):
        raise problem
    if not os.path.isdir(task.folder):
        pull = changes.own_pull(task)
        raise InvalidInput(
            f"The worktree of {task.name} has gone.",
            f"Its work is merged, and {pull.url} shows it."
            if pull and pull.state == "merged"
            else f"`zero send {task.id} TEXT` makes it again.",
            code="no_folder",
        )


def _for_terminal(patch: bytes, colour: bool) -> bytes:
    """Control characters are spelt out, so that a file can neither hide text nor send escapes."""
    text = _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], patch.decode(errors="replace"))
    if not colour:
        return text.encode()
    rows, in_header = [], False
    for row in text.removesuffix("\n").split("\n"):
        in_header = row.startswith("diff ") or (in_header and not row.startswith("@@"))
        code = "1" if in_header else _COLOURS.get(row[:1])
        rows.append(f"\x1b[{code}m{row}\x1b[m\n" if code else f"{row}\n")
    return "".join(rows).encode()
