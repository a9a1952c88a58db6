"""`zero demo`. It runs on the caller's side, and starts a hub of its own."""

import asyncio
import os
import textwrap
import time
from typing import TYPE_CHECKING, Annotated

from zero_hub.api import Caller, Command, Effect, InvalidInput, Option, Result, command, hookimpl

if TYPE_CHECKING:
    from zero_github.demo.scenario import DemoStep

_OPENING = """\
Real: the hub, the `zero` command, the GitHub plugin, and every message that the agent gets.
Stand-ins: GitHub (a local server) and the agent (a short script). No account or network is used.
"""


@command("demo", Effect.READ)
async def demo(
    caller: Caller,
    window: Annotated[
        bool, Option("--window", help="Play it in the window, with an ask to answer.")
    ] = False,
) -> Result:
    """See a pull request wake a task, with no account, token or agent. Nothing is left behind."""
    from zero_github.demo.scenario import play
    from zero_github.demo.scratch_hub import scratch_hub

    if window:
        return await _in_the_window(caller)

    async def show(text: str) -> None:
        if not caller.json:
            await caller.emit(Result({}, text))

    start = time.monotonic()
    await show(f"{_OPENING}\n")
    steps = []
    async with scratch_hub() as hub:
        async for step in play(hub):
            steps.append(step)
            await show(f"{_printed(step)}\n")
            await asyncio.sleep(0.8 * caller.terminal)  # time to read it
    wake_ups = sum(step.who == "hub" for step in steps)
    return Result(
        {"wakeUps": wake_ups, "beats": steps},
        f"Done in {time.monotonic() - start:.0f} s: {wake_ups} wake-ups, and nothing left behind.\n"
        'With a real one: zero spawn "Look after this pull request" --follow URL',
    )


async def _in_the_window(caller: Caller) -> Result:
    from zero_github.demo.in_window import tour
    from zero_github.demo.scratch_hub import scratch_hub

    # This runs on the caller's side, so the process's streams are the caller's.
    if caller.json or not all(map(os.isatty, (0, 1, 2))) or caller.env.get("TERM") == "dumb":
        raise InvalidInput("--window needs a terminal, and no --json.", "Use `zero demo` alone.")
    async with scratch_hub() as hub:
        await tour(hub, caller.env)
    return Result({}, f"{_OPENING}Nothing is left behind. `zero` opens the window on your own hub.")


def _printed(step: "DemoStep") -> str:
    detail = textwrap.indent(step.detail, " " * 8 + "│ ", lambda line: True)
    return "\n".join(filter(None, [f"{step.who:<8}{step.what}", detail])) + "\n"


@hookimpl
def zero_commands() -> list[Command]:
    return [demo]
