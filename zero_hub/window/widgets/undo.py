"""Undo and redo for the composer, in groups.

`TextArea.undo` in Textual 8.2 raises when it undoes a paste that made the box scroll, and takes
two steps to undo a word typed over a selection. `benchmarks/window_widgets.py` checks both.
"""

from collections import deque
from dataclasses import dataclass

from textual.widgets.text_area import Selection

GROUPS = 100
PAUSE_SECONDS = 2


@dataclass(frozen=True, slots=True)
class UndoState:
    text: str
    selection: Selection


class UndoHistory:
    """Typing joins the group of the typing just before it. Any other edit is a group alone."""

    def __init__(self) -> None:
        self._done: deque[tuple[UndoState, UndoState]] = deque(maxlen=GROUPS)
        self._undone: list[tuple[UndoState, UndoState]] = []
        self._typed_at: float | None = None

    def record(self, before: UndoState, after: UndoState, typed_at: float | None) -> None:
        if before.text == after.text:
            return
        last = self._typed_at
        recent = last is not None and typed_at is not None and typed_at - last < PAUSE_SECONDS
        if recent and self._done[-1][1] == before:
            before = self._done.pop()[0]
        self._done.append((before, after))
        self._undone.clear()
        self._typed_at = typed_at

    def end_group(self) -> None:
        self._typed_at = None

    def undo(self) -> UndoState | None:
        self.end_group()
        if not self._done:
            return None
        self._undone.append(self._done.pop())
        return self._undone[-1][0]

    def redo(self) -> UndoState | None:
        self.end_group()
        if not self._undone:
            return None
        self._done.append(self._undone.pop())
        return self._done[-1][1]
