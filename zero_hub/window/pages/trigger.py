"""Decides whether a key or a click was meant as an answer to the card on show."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from textual.timer import Timer

from zero_hub.window.guard import Guard
from zero_hub.window.pages.page import Page

LINGER_SECONDS = 0.35
"""Longer than the gap between two letters of a word."""


@dataclass(frozen=True, eq=False)
class _Stroke:
    character: str
    at: float
    fire: Callable[[], object]


class Trigger:
    def __init__(self, page: Page, lit: Callable[[], object]) -> None:
        """`lit` is called when the card has become ready for an answer."""
        self.keys = Guard()
        self.clicks = Guard()
        """Disturbed when the card moves on the screen, which matters to the mouse alone."""
        self._page = page
        self._lit = lit
        self._lighting: Timer | None = None
        self._lingering: _Stroke | None = None

    @property
    def armed(self) -> bool:
        return time.monotonic() >= self.keys.armed_at

    def disturb(self, at: float | None = None) -> None:
        self.keys.disturb(at or time.monotonic())
        if self._lighting:
            self._lighting.stop()
        wait = max(self.keys.armed_at - time.monotonic(), 0)
        self._lighting = self._page.set_timer(wait + 0.01, self._lit)

    def allows(self, at: float) -> bool:
        if self.keys.allows(at):
            return True
        self._refuse("the card is new, or keys were still coming", at)
        return False

    def allows_click(self, at: float) -> bool:
        if self.clicks.allows(at):
            return True
        self._refuse("the card has just moved", at)
        return False

    def linger(self, character: str, at: float, fire: Callable[[], object]) -> None:
        """Fire in a moment, unless the key turns out to be the first of a sentence."""
        window = self._page.window
        stroke = self._lingering = _Stroke(character, at, fire)
        # Through the window's queue, so that keys which a slow window has yet to read come first.
        self._page.set_timer(LINGER_SECONDS, lambda: window.call_later(self._fire, stroke))

    def is_typing(self, character: str, at: float) -> bool:
        """Settle a lingering key by the one that follows it, which may type no character."""
        if (stroke := self._lingering) is None:
            return False
        if character in ("", stroke.character) or at - stroke.at >= LINGER_SECONDS:
            self._fire(stroke)
            return False
        self._lingering = None
        self._page.window.keyboard.stray(at)
        self._refuse("that looked like typing", at)
        return True

    def _fire(self, stroke: _Stroke) -> None:
        if stroke is self._lingering:
            self._lingering = None
            stroke.fire()

    def _refuse(self, why: str, at: float) -> None:
        self.disturb(at)
        self._page.window.say(f"Not answered: {why}. Try again.")
