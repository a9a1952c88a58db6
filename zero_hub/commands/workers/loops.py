"""Loops: prompts to reuse."""

from pathlib import Path
from typing import Annotated

from zero_hub.api import Argument, Caller, Effect, Result, columns, command
from zero_hub.commands.project import caller_project
from zero_hub.relay.home import Home
from zero_hub.workspaces.loop_prompts import find_loop, find_loops, read_loop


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
    """Print a loop's prompt."""
    text = read_loop(find_loop(home, caller_project(caller) or Path("/"), name))
    return Result({"name": name, "text": text}, text)
