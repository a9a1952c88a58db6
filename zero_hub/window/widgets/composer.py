"""The text area that messages are written in."""

from collections.abc import Callable

from textual import events
from textual.binding import Binding
from textual.widgets import TextArea
from textual.widgets.text_area import Edit, EditResult

from zero_hub.window.keymap import perform, typed
from zero_hub.window.sanitize import sanitize
from zero_hub.window.widgets.base import InWindow
from zero_hub.window.widgets.undo import UndoHistory, UndoState

_OURS = ("select_all", "select_word", "select_line", "cut", "copy", "paste", "undo", "redo")
_EDITING = {
    key: binding.action
    for binding in Binding.make_bindings(TextArea.BINDINGS)
    for key in [binding.key]
    if binding.action not in _OURS and key not in ("ctrl+a", "ctrl+u", "pageup", "pagedown")
} | {"alt+left": "cursor_word_left", "alt+right": "cursor_word_right"}
"""The text area's own keys for moving and deleting."""


class Composer(InWindow, TextArea, inherit_bindings=False):
    def __init__(self) -> None:
        super().__init__(highlight_cursor_line=False, max_checkpoints=1, compact=True)
        self.cursor_blink = False  # blinking would wake the process twice a second
        self.match_cursor_bracket = False
        self.edited: Callable[[], object] = lambda: None
        self._groups = UndoHistory()
        self._typed_at: float | None = None

    def start(self, text: str) -> None:
        """Begin another draft, with no history."""
        self._groups = UndoHistory()
        if text != self.text:
            self.load_text(sanitize(text))
        self.move_cursor(self.document.end)

    def edit(self, edit: Edit) -> EditResult:
        before = UndoState(self.text, self.selection)
        result = super().edit(edit)
        self._groups.record(before, UndoState(self.text, self.selection), self._typed_at)
        self._typed_at = None
        self.edited()
        return result

    def put(self, text: str) -> None:
        """Replace the selection, as one edit."""
        self.replace(text, *self.selection, maintain_selection_offset=False)

    async def take_key(self, event: events.Key) -> bool:
        if character := typed(event):
            self._typed_at = event.time
            self.put(character)
            return True
        self._groups.end_group()
        if await perform([self], self.window.keymap.actions(event)):
            return True
        if event.key in _EDITING:
            await self.run_action(_EDITING[event.key])
        return event.key in _EDITING

    def take_paste(self, text: str) -> None:
        self.put(sanitize(text.replace("\r\n", "\n").replace("\r", "\n")))

    def on_mouse_down(self) -> None:
        self._groups.end_group()

    def do_newline(self) -> None:
        self.put("\n")

    def do_select_all(self) -> None:
        self.select_all()

    def do_copy(self) -> bool:
        if self.selected_text:
            self.window.copy(self.selected_text)
        return bool(self.selected_text)

    def do_cut(self) -> None:
        if self.do_copy():
            self.put("")

    def do_paste(self) -> None:
        if self.app.clipboard:
            self.put(self.app.clipboard)

    def do_clear(self) -> None:
        self.clear()

    def do_undo(self) -> None:
        self._return_to(self._groups.undo())

    def do_redo(self) -> None:
        self._return_to(self._groups.redo())

    def _return_to(self, moment: UndoState | None) -> None:
        if moment:
            super().edit(Edit(moment.text, (0, 0), self.document.end, False))
            self.selection = moment.selection
            self.edited()
