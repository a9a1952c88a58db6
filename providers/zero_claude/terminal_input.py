"""Types messages into Claude Code's input box, as a person would."""

import asyncio
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from zero_claude import terminal_text
from zero_claude.terminal_turns import POLL_SECONDS
from zero_hub.api.agents import Screen

_SHOW_SECONDS = 15.0
_ENTER_AGAIN_SECONDS = 0.5
_TAKE_SECONDS = 60.0


class TerminalInput:
    """Each step waits for the one before to show, or Claude Code would read both as one paste."""

    def __init__(self, screen: Screen) -> None:
        self._screen = screen

    async def draft(self) -> str | None:
        return terminal_text.draft_on(await self._screen.lines())

    async def write(self, lead_in: str, text: str, pictures: Sequence[Path] = ()) -> None:
        await self._screen.type(lead_in)
        typed = await self._until(lambda draft: draft != "")
        await self._screen.paste(text)
        await self._until(lambda draft: draft != typed)
        for count, picture in enumerate(pictures, 1):
            await self._attach(picture, count)

    async def submit(self, mark: str, is_pending: Callable[[], bool]) -> None:
        """Press Enter until it is taken. A list of completions, say, may swallow one."""
        deadline, press_at = time.monotonic() + _TAKE_SECONDS, 0.0
        while is_pending() and time.monotonic() < deadline:
            if time.monotonic() > press_at:
                await self.enter(mark)
                press_at = time.monotonic() + _ENTER_AGAIN_SECONDS
            await asyncio.sleep(POLL_SECONDS)

    async def enter(self, mark: str) -> None:
        """Press Enter only if the draft starts with `mark`. At a dialog, Enter would answer it."""
        if (await self.draft() or "").startswith(mark):
            await self._screen.press("Enter")

    async def _attach(self, picture: Path, count: int) -> None:
        """A path that is pasted by itself becomes the picture, once Claude Code has read it."""
        await self._screen.paste(str(picture))
        await self._until(lambda draft: draft.count("[Image") >= count)

    async def _until(self, shows: Callable[[str], bool]) -> str | None:
        """Wait until `shows` accepts the draft, Claude Code exits or time runs out. Return it."""
        deadline = time.monotonic() + _SHOW_SECONDS
        while True:
            await asyncio.sleep(POLL_SECONDS / 2)
            lines = await self._screen.lines()
            draft = terminal_text.draft_on(lines)
            if (draft is not None and shows(draft)) or not lines or time.monotonic() > deadline:
                return draft
