"""Decides whether a key or a click was meant as an answer to the card on show."""

import time
from collections.abc import Callable
from functools import partial

from textual.timer import Timer

from zero_hub.window.input_guard import Guard
from zero_hub.window.pages.base import Page


class Trigger:
    def __init__(self, page: Page, lit: Callable[[], object]) -> None:
        """`lit` is called when the card has become ready for an answer."""
        self.keys = Guard()
        self.clicks = Guard()
        """Disturbed when the card moves on the screen, which matters to the mouse alone."""
        self._page = page
        self._lit = lit
        self._lighting: Timer | None = None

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

    def linger(self, character: str, fire: Callable[[], object]) -> None:
        refused = partial(self._refuse, "that looked like typing")
        self._page.window.keyboard.linger(character, fire, refused)

    def _refuse(self, why: str, at: float) -> None:
        self.disturb(at)
        self._page.window.say(f"Not answered: {why}. Try again.")
