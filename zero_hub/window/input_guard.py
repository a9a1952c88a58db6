"""Keeps a key that was meant for something else from answering a card."""

PAUSE_SECONDS = 0.6
"""Longer than a reaction, and than the wait before a held key repeats."""


class InputGuard:
    """A card takes an answer once it has stood still, with the keyboard quiet, for a moment.

    Times are those at which keys were pressed, so a window that lags does not shorten the pause.
    """

    def __init__(self) -> None:
        self.armed_at = 0.0

    def disturb(self, at: float) -> None:
        """The card changed, or a key was pressed that means nothing here."""
        self.armed_at = max(self.armed_at, at + PAUSE_SECONDS)

    def allows(self, at: float) -> bool:
        """A refusal starts the pause again, so that a held key or a sentence never gets through."""
        allowed = at >= self.armed_at
        if not allowed:
            self.disturb(at)
        return allowed
