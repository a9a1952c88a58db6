"""`zero demo`. It runs on the caller's side, and starts a hub of its own."""

import asyncio
import os
import shutil
import textwrap
import time
from typing import TYPE_CHECKING, Annotated

from zero_hub.api import Caller, Command, Effect, InvalidInput, Option, Result, command, hookimpl

if TYPE_CHECKING:
    from zero_github.demo.scenario import DemoStep

_OPENING = """\
Real: the hub, git, the `zero` commands, and every line behind a │.
Stand-ins: GitHub (a local server) and the agent (a script). No account or network is used.
"""
_READING_SECONDS = 0.6


@command("demo", Effect.READ)
async def demo(
    caller: Caller,
    window: Annotated[
        bool, Option("--window", help="Open the window on the morning after, with cards to answer.")
    ] = False,
) -> Result:
    """Watch an issue go from a label to a merge, with no account. Nothing is left behind."""
    from zero_github.demo.scenario import UPLOADS, play
    from zero_github.demo.scratch_hub import scratch_hub

    if window:
        return await _in_the_window(caller)

    async def show(text: str) -> None:
        if not caller.json:
            await caller.emit(Result({}, text))

    start = shown = time.monotonic()
    await show(f"{_OPENING}\n")
    steps = []
    width = max(shutil.get_terminal_size().columns, 40) if caller.terminal else 1000
    async with scratch_hub(caller.env.get("PATH")) as hub:
        async for step in play(hub):
            if caller.terminal:
                await asyncio.sleep(shown + _READING_SECONDS - time.monotonic())
            steps.append(step)
            await show(f"{_printed(step, width)}\n")
            shown = time.monotonic()
        wake_ups = len(hub.turns(UPLOADS[0])) - 1
    return Result(
        {"wakeUps": wake_ups, "beats": steps},
        f"Done in {time.monotonic() - start:.0f} s: {wake_ups} wake-ups, and nothing left behind.\n"
        "Next, `zero demo --window` shows the morning after a night with four issues.",
    )


async def _in_the_window(caller: Caller) -> Result:
    from zero_github.demo.in_window import tour
    from zero_github.demo.scratch_hub import scratch_hub

    # This runs on the caller's side, so the process's streams are the caller's.
    if caller.json or not all(map(os.isatty, (0, 1, 2))) or caller.env.get("TERM") == "dumb":
        raise InvalidInput("--window needs a terminal, and no --json.", "Use `zero demo` alone.")
    await caller.emit(Result({}, f"{_OPENING}Playing a night with four issues, in a few seconds…"))
    async with scratch_hub(caller.env.get("PATH")) as hub:
        await tour(hub, caller.env)
    return Result({}, "Nothing is left behind. `zero` opens the window on your own hub.")


def _printed(step: "DemoStep", width: int) -> str:
    wrapper = textwrap.TextWrapper(width - 10, break_long_words=False, break_on_hyphens=False)
    detail = [part for line in step.detail.splitlines() for part in wrapper.wrap(line) or [""]]
    return "\n        │ ".join([f"{step.who:<8}{step.what}", *detail]) + "\n"


@hookimpl
def zero_commands() -> list[Command]:
    return [demo]
