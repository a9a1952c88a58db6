"""Workspaces and loops."""

import os
from pathlib import Path
from typing import Annotated

from zero_hub import limits
from zero_hub.api import Argument, Caller, Effect, Option, Result, columns, command
from zero_hub.commands.project import caller_project
from zero_hub.mailbox.sender import check_line
from zero_hub.operations.task_factory import check_folder
from zero_hub.relay.home import Home
from zero_hub.workspaces.loop_prompts import find_loops, read_loop
from zero_hub.workspaces.named_folders import Workspaces


@command("workspaces", Effect.READ)
def list_(workspaces: Workspaces) -> Result:
    """List the workspaces: id, name and folder."""
    rows = [(each.id, each.name, each.path) for each in workspaces.all()]
    table = columns([("ID", "NAME", "FOLDER"), *rows])
    none = "No workspaces. Add one with `zero workspaces add FOLDER`."
    return Result({"workspaces": workspaces.all()}, table if rows else none)


@command("workspaces add")
def add(
    caller: Caller,
    workspaces: Workspaces,
    folder: Annotated[str, Argument(help="Default: this folder.")] = ".",
    name: Annotated[str | None, Option(help="Default: the folder's name.")] = None,
) -> Result:
    """Name a project folder, and print the workspace's id."""
    path = check_folder(caller.path(folder))
    label = check_line(name or os.path.basename(path), limits.LABEL_CHARACTERS, "name")
    workspace = workspaces.add(label, path)
    return Result(workspace, workspace.id)


@command("workspaces remove")
def remove(
    caller: Caller,
    workspaces: Workspaces,
    workspace: Annotated[str, Argument(help="Its id, name or folder.")],
) -> Result:
    """Forget a workspace. Its folder and tasks stay."""
    found = workspaces.find(workspace, str(caller.path(workspace)))
    workspaces.remove(found.id)
    return Result(found, f"Removed the workspace {found.name}.")


@command("loops", Effect.READ)
def loops(caller: Caller, home: Home) -> Result:
    """List the loops: prompts to reuse, from your home and this project."""
    found = find_loops(home, caller_project(caller) or Path("/"))
    return Result(
        {"loops": [{"name": name, "path": path} for name, path in found.items()]},
        columns((name, str(path)) for name, path in found.items())
        or f"No loops. Write one as NAME.md in {home.root}/loops or a project's .zero/loops.",
    )


@command("loop", Effect.READ)
def loop(caller: Caller, home: Home, name: Annotated[str, Argument()]) -> Result:
    """Print a loop's words."""
    text = read_loop(home, caller_project(caller) or Path("/"), name)
    return Result({"name": name, "text": text}, text)
