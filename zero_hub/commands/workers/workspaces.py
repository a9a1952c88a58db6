"""Workspaces."""

import os
from dataclasses import dataclass
from typing import Annotated

from msgspec.structs import asdict, replace

from zero_hub import limits
from zero_hub.api import (
    Argument,
    Caller,
    Effect,
    InvalidInput,
    Option,
    Permission,
    Result,
    columns,
    command,
    one_line,
)
from zero_hub.budgets.amounts import parse_budget
from zero_hub.cli.parameter_markers import OptionGroup
from zero_hub.mailbox.text_checks import check_line, check_text
from zero_hub.operations.moved_projects import MovedProjects
from zero_hub.operations.task_factory import check_folder, check_names
from zero_hub.store.database import Store
from zero_hub.workspaces.named_folders import Workspace, Workspaces

WorkspaceArgument = Annotated[str, Argument(help="Its id, name or folder.")]


@dataclass(frozen=True)
class WorkspaceOptions(OptionGroup):
    setup: Annotated[
        str | None, Option(metavar="COMMAND", help="Run this in each new worktree first.")
    ] = None
    base: Annotated[
        str | None, Option(metavar="REF", help="New tasks get a worktree from this, or `default`.")
    ] = None
    worktree: Annotated[str | None, Option(metavar="fresh|main", help="Or they work here.")] = None
    provider: Annotated[str | None, Option(metavar="NAME", help="Their provider.")] = None
    model: Annotated[str | None, Option(help="Their model.")] = None
    permissions: Annotated[str | None, Option(metavar="LEVEL", help="Their permissions.")] = None
    budget: Annotated[str | None, Option(metavar="USD", help="The budget of each.")] = None

    def applied(self, workspace: Workspace) -> Workspace:
        """An empty value clears a setting."""
        check_names(base=self.base, provider=self.provider, model=self.model)
        if self.base and self.worktree:
            raise InvalidInput(
                "--base makes a new worktree, so it replaces --worktree.", "Give one."
            )
        for name, choices in (("worktree", ["fresh", "main"]), ("permissions", list(Permission))):
            if getattr(self, name) not in (None, "", *choices):
                raise InvalidInput(f"--{name} must be one of {', '.join(choices)}.")
        given = {name: value or None for name, value in vars(self).items() if value is not None}
        if self.base or self.worktree:
            given = {"base": None, "worktree": None, **given}
        setup = given.pop("setup", workspace.setup)
        defaults = replace(workspace.defaults, **given)
        if self.permissions:
            defaults = replace(defaults, permissions=Permission(self.permissions))
        if self.budget:
            defaults = replace(defaults, budget=parse_budget(self.budget))
        setup = check_text(setup, limits.CODE_CHARACTERS, "set-up command") if setup else ""
        return replace(workspace, setup=setup, defaults=defaults)


def _settings(workspace: Workspace) -> str:
    given = {**asdict(workspace.defaults), "setup": workspace.setup}
    return one_line(", ".join(f"{name}: {value}" for name, value in given.items() if value))


@command("workspaces", Effect.READ)
def list_(workspaces: Workspaces) -> Result:
    """List the workspaces: id, name, folder and any settings."""
    rows = [(each.id, each.name, each.path, _settings(each)) for each in workspaces.all()]
    heading = "SETTINGS" if any(row[-1] for row in rows) else ""
    table = columns([("ID", "NAME", "FOLDER", heading), *rows])
    none = "No workspaces. Add one with `zero workspaces add FOLDER`."
    return Result({"workspaces": workspaces.all()}, table if rows else none)


@command("workspaces add")
async def add(
    caller: Caller,
    moved_projects: MovedProjects,
    store: Store,
    workspaces: Workspaces,
    settings: WorkspaceOptions,
    folder: Annotated[str, Argument(help="Default: this folder.")] = ".",
    name: Annotated[str | None, Option(help="Default: the folder's name.")] = None,
) -> Result:
    """Name a project folder, and print the workspace's id."""
    path = check_folder(caller.path(folder))
    label = check_line(name or os.path.basename(path), limits.LABEL_CHARACTERS, "name")
    for other in workspaces.all():
        if other.name == label and not os.path.isdir(other.path):
            await moved_projects.move_workspace(other, path)
    with store.transaction():
        workspace = settings.applied(workspaces.add(label, path))
        return Result(workspaces.put(workspace.id, workspace), workspace.id)


@command("workspaces set")
async def set_(
    caller: Caller,
    workspaces: Workspaces,
    moved_projects: MovedProjects,
    settings: WorkspaceOptions,
    workspace: WorkspaceArgument,
    folder: Annotated[
        str | None, Option(help="Where it is after a move. Its tasks and worktrees follow.")
    ] = None,
) -> Result:
    """Change a workspace's set-up command or its defaults for new tasks. "" clears one."""
    if settings == WorkspaceOptions() and not folder:
        raise InvalidInput("Nothing to change.", "See `zero help workspaces set`.")
    changed = settings.applied(workspaces.named(workspace, caller))
    if folder:
        moved = await moved_projects.move_workspace(changed, check_folder(caller.path(folder)))
        changed = settings.applied(moved)
    workspaces.put(changed.id, changed)
    where = f" is at {changed.path}, and" if folder else ""
    return Result(changed, f"{changed.name}{where} has {_settings(changed) or 'no settings'}.")


@command("workspaces remove")
def remove(
    caller: Caller,
    workspaces: Workspaces,
    workspace: WorkspaceArgument,
) -> Result:
    """Forget a workspace. Its folder and tasks stay."""
    found = workspaces.named(workspace, caller)
    workspaces.remove(found.id)
    return Result(found, f"Removed the workspace {found.name}.")
