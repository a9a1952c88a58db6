"""The demo in the window. The person may do anything there, so nothing is checked."""

import asyncio
import signal
from collections.abc import Mapping

from zero_github.demo.scenario import open_pull, review
from zero_github.demo.scratch_hub import ScratchHub

_READING_SECONDS = 4
_OF_THE_TERMINAL = ("TERM", "TERM_PROGRAM", "TERMINFO", "COLORTERM", "COLORFGBG", "NO_COLOR")


async def tour(hub: ScratchHub, env: Mapping[str, str]) -> None:
    """Show the scratch hub in a window on this terminal, until the person leaves it."""
    (hub.folder / "may-ask").touch()
    pull, task = await open_pull(hub)
    await hub.zero("attr", "PR", pull.url, "--session", task)
    shown = {name: env[name] for name in _OF_THE_TERMINAL if name in env}
    window = await asyncio.create_subprocess_exec(
        hub.executable, env=hub.env | shown | {"ZERO_OPEN_TASK": task}, cwd=hub.folder
    )
    for number in (signal.SIGHUP, signal.SIGTERM):  # the scratch hub must still be stopped
        asyncio.get_running_loop().add_signal_handler(number, _end, window)

    async def events() -> None:
        await asyncio.sleep(_READING_SECONDS)
        review(hub, pull)
        while not (hub.folder / "go-ahead").exists():
            await asyncio.sleep(0.2)
        await asyncio.sleep(_READING_SECONDS / 2)
        pull.merge("bob")

    story = asyncio.create_task(events())
    try:
        await window.wait()
    finally:
        story.cancel()
        _end(window)


def _end(window: asyncio.subprocess.Process) -> None:
    if window.returncode is None:
        window.terminate()
