"""The morning after, in the window. The person may do anything there, so nothing is checked."""

import asyncio
import os
import signal
import time
from collections.abc import Mapping

from zero_github.demo.scenario import RULE, UPLOADS, fix_uploads, label, open_card, turn
from zero_github.demo.scratch_hub import ScratchHub
from zero_github.standin.state import FakeIssue

_NIGHT_SECONDS = 8 * 3600
_OF_THE_TERMINAL = ("TERM", "TERM_PROGRAM", "TERMINFO", "COLORTERM", "COLORFGBG", "NO_COLOR")


async def tour(hub: ScratchHub, env: Mapping[str, str]) -> None:
    """Play a night, then show its hub in a window on this terminal until the person leaves."""
    await hub.zero(*RULE, "--max=4", "--permissions=unrestricted")
    uploads = label(hub, *UPLOADS)
    preview = label(hub, "Empty files crash the preview", "Show a short note in its place.")
    column = label(hub, "Drop the old size column", "Nothing has read it since March.")
    thumbnails = label(hub, "Thumbnails are slow", "Each is made again for every visit.")
    colleague = asyncio.create_task(_review(hub, [preview, column]))
    try:
        async for _ in fix_uploads(hub, uploads):
            pass
        await open_card(hub, preview, "merge")
        await open_card(hub, column, "choice")
        await turn(hub, thumbnails, thumbnails.body)
        await _show_window(hub, env)
    finally:
        colleague.cancel()


async def _review(hub: ScratchHub, issues: list[FakeIssue]) -> None:
    """It goes on behind the window, so that an answer there leads to a merge too."""
    while True:
        with hub.github.lock:
            for pull in map(hub.github.pull_for, issues):
                if pull and not pull.reviews:
                    pull.check("tests", "success")
                    pull.review("bob", "", "APPROVED")
        await asyncio.sleep(1)


async def _show_window(hub: ScratchHub, env: Mapping[str, str]) -> None:
    # The window opens on the summary when it was last used long ago.
    (last_used := hub.root / ".zero/data/window-used").touch()
    os.utime(last_used, (time.time() - _NIGHT_SECONDS,) * 2)
    shown = {name: env[name] for name in _OF_THE_TERMINAL if name in env}
    window = await asyncio.create_subprocess_exec(
        hub.executable, env=hub.env | shown, cwd=hub.folder
    )
    for number in (signal.SIGHUP, signal.SIGTERM):  # the scratch hub must still be stopped
        asyncio.get_running_loop().add_signal_handler(number, _end, window)
    try:
        await window.wait()
    finally:
        _end(window)


def _end(window: asyncio.subprocess.Process) -> None:
    if window.returncode is None:
        window.terminate()
