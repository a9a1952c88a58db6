"""The hub's side of `zero attach`."""

import re
from typing import Annotated

from zero_hub.agents import tmux
from zero_hub.agents.supervisor import AgentSupervisor
from zero_hub.api import Argument, Effect, InvalidInput, Result, command
from zero_hub.operations.board import Board
from zero_hub.tasks.repository import Tasks


@command("terminals", Effect.READ, hidden=True)
def terminals(tasks: Tasks, board: Board, agents: AgentSupervisor) -> Result:
    """List the terminal agents."""
    rows = board.rows([task for task in tasks.unarchived() if task.terminal])
    listed = [
        {"id": row.id, "label": row.label, "state": row.state, "running": row.id in agents.live}
        for row in rows
    ]
    return Result({"terminals": listed})


@command("terminals open", Effect.ADMINISTER, hidden=True)
async def open_terminal(
    tasks: Tasks, agents: AgentSupervisor, task: Annotated[str, Argument()]
) -> Result:
    """Start a terminal agent if it has stopped, and say how to attach to it."""
    found = tasks.find(task)
    if not found.terminal:
        raise InvalidInput(
            f"Task {found.name} has no terminal.", "Only `zero spawn --terminal` gives one."
        )
    if found.archived_at is not None:
        raise InvalidInput(f"Task {found.name} is archived.", "`zero resume` brings it back.")
    launch = (await agents.running(found.id)).launch
    program = await tmux.find_tmux(launch.program.env)
    argv = [program, "-uN", "-S", tmux.SOCKET, *_attaching(found.id, found.label)]
    return Result({"id": found.id, "folder": launch.scratch, "argv": argv})


def _attaching(task: str, label: str) -> list[str]:
    """tmux's commands. It would act on a `#` or `%` in the label."""
    title = re.sub(r"[^\w .,:/-]", "", label)[:50]
    return [
        *("set", "-g", "status-left", f" Zero: {title} ({task}) ", ";"),
        *("set", "-g", "status-left-length", "80", ";"),
        # An agent that suspended itself would wait for ever, with no shell to bring it back.
        *("bind", "-n", "C-z", "display-message", "To leave it running, press Ctrl-]", ";"),
        "attach-session",
    ]
