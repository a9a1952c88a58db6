"""The mixin that gives a widget typed access to the window."""

from typing import cast

from textual.dom import DOMNode

from zero_hub.window.base_window import BaseWindow

Hints = list[tuple[str, str]]
"""Actions for the status line, each with a word or two."""


class InWindow:
    """Not a `DOMNode` itself, as Textual takes a widget's styles from its first such base."""

    @property
    def window(self) -> BaseWindow:
        return cast(BaseWindow, cast(DOMNode, self).app)

    @property
    def has_keys(self) -> bool:
        """Whether it has the focus. Textual's `has_focus` lags behind keys that come quickly."""
        return any(screen.focused is cast(object, self) for screen in self.window.screen_stack)

    def hints(self) -> Hints:
        return []
