"""`zero hub logs`, which reads the file on the caller's side and so works with no hub."""

import asyncio
import os
from pathlib import Path
from typing import Annotated

from zero_hub.api import Caller, Command, Effect, Option, Result, command, hookimpl
from zero_hub.relay.home import Home


@command("hub logs", Effect.READ)
async def logs(
    caller: Caller,
    lines: Annotated[int, Option(min=1, help="How many of the last lines to print.")] = 100,
    follow: Annotated[bool, Option("--follow", help="Keep printing new lines.")] = False,
) -> Result:
    """Print the end of the hub's log."""
    path = Path(Home.of(dict(caller.env)).log)
    seen = _read(path)
    last = (_read(Path(f"{path}.1")) + seen).splitlines()[-lines:]
    result = Result({"path": path, "lines": last}, "\n".join(last))
    if not follow:
        return result
    await caller.emit(result)
    while True:
        await asyncio.sleep(0.5)
        now = _read(path)
        if new := now.removeprefix(seen):
            await caller.emit(Result({"path": path, "lines": new.splitlines()}, new))
        seen = now


def _read(path: Path) -> str:
    return path.read_text(errors="replace") if os.path.exists(path) else ""


@hookimpl
def zero_commands() -> list[Command]:
    return [logs]
