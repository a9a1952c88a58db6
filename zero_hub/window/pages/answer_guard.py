"""Decides whether a key or a click was meant as an answer to the selected card."""

import time
from collections.abc import Callable
from functools import partial

from textual.timer import Timer

from zero_hub.window.input_guard import InputGuard
from zero_hub.window.pages.base import BasePage


class AnswerGuard:
    def __init__(self, page: BasePage, on_ready: Callable[[], object]) -> None:
        """`on_ready` is called when the card has become ready for an answer."""
        self.keys = InputGuard()
        self.clicks = InputGuard()
        """Disturbed when the card moves on the screen, which matters to the mouse alone."""
        self._page = page
        self._on_ready = on_ready
        self._lighting: Timer | None = None

    @property
    def armed(self) -> bool:
        return time.monotonic() >= self.keys.armed_at

    def disturb(self, at: float | None = None) -> None:
        self.keys.disturb(at or time.monotonic())
        if self._lighting:
            self._lighting.stop()
        wait = max(self.keys.armed_at - time.monotonic(), 0)
        self._lighting = self._page.set_timer(wait + 0.01, self._on_ready)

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

    def fire_unless_typing(self, character: str, fire: Callable[[], object]) -> None:
        refused = partial(self._refuse, "that looked like typing")
        self._page.window.keyboard.fire_unless_typing(character, fire, refused)

    def _refuse(self, why: str, at: float) -> None:
        self.disturb(at)
        self._page.window.say(f"Not answered: {why}. Try again.")
