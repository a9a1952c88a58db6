"""`zero attach`, which runs on the caller's side because it takes over their terminal."""

import os
import subprocess
from typing import Annotated, Any

from zero_hub.api import (
    Argument,
    Caller,
    Command,
    InvalidInput,
    Result,
    ZeroError,
    columns,
    command,
    hookimpl,
)
from zero_hub.cli.output import ERRORS
from zero_hub.relay.calls import CapturedTerminal, call


@command("attach")
def attach(
    caller: Caller,
    agent: Annotated[str | None, Argument(help="A task's id or name. Default: list them.")] = None,
) -> Result:
    """Show a terminal agent here, to watch or type in. Ctrl-] detaches."""
    if agent is None:
        listed = _call_hub(caller, "terminals")
        rows = [(each["id"], each["state"], each["label"]) for each in listed["terminals"]]
        return Result(listed, columns(rows) or "None. `zero spawn --terminal` starts one.")
    opened = _call_hub(caller, "terminals", "open", "--", agent)
    if not (caller.interactive and os.isatty(1)):
        raise InvalidInput("`zero attach` needs a terminal.", "Run it in one, with no pipe.")
    # tmux refuses to nest when it sees TMUX, and ours takes none of the outer one's keys.
    env = {name: value for name, value in caller.env.items() if name != "TMUX"}
    shown = subprocess.run(opened["argv"], cwd=opened["folder"], env=env, check=False)
    return Result({"id": opened["id"]}, exit_code=shown.returncode)


def _call_hub(caller: Caller, *argv: str) -> Any:
    reply = call(["--json", *argv], CapturedTerminal(caller.env, "/"))
    if reply.code:
        error = reply.envelope["error"]
        raise ERRORS.get(reply.code, ZeroError)(error["message"], code=error["code"])
    return reply.envelope["data"]


@hookimpl
def zero_commands() -> list[Command]:
    return [attach]
