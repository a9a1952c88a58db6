"""A task's open ask, under its conversation. It answers as the inbox does, with the same guards."""

from collections.abc import Awaitable, Callable

from textual.app import ComposeResult

from zero_hub.window.drafts import MessageDraft
from zero_hub.window.model import AskData, TaskData
from zero_hub.window.pages.inbox import InboxPage
from zero_hub.window.widgets.block_list import BlockList, FittedList
from zero_hub.window.widgets.composer import Composer


class AskPanel(InboxPage):
    def __init__(
        self, send: Callable[[TaskData, MessageDraft], Awaitable[None]], composer: Composer
    ) -> None:
        """`composer` is the task's, which has the focus whenever the card does not."""
        super().__init__(send, FittedList("own-card", "pane"))
        self.display = False
        self.task_id: str | None = None
        self._composer = composer

    @property
    def home(self) -> BlockList:
        return self.card

    def compose(self) -> ComposeResult:
        yield from (self.card, self.message_box)

    def hints(self) -> list[tuple[str, str]]:
        return [hint for hint in super().hints() if hint[0] not in ("down", "go_to_task")]

    def show_for(self, task: str | None) -> None:
        if task != self.task_id:
            self.task_id = task
            self._turn_to(None)
        self.update()

    def listed(self) -> list[AskData]:
        return [ask for ask in super().listed() if ask.task == self.task_id]

    def update(self) -> None:
        focused = self.card.has_keys or self.message_box.composer.has_keys
        if self.ask and self.ask.id not in self.window.board.asks:
            if self._writing and (words := self.message_box.composer.text):
                self.message_box.discard()
                self._composer.put(("\n" if self._composer.text else "") + words)
            self._turn_to(None)
        super().update()
        self.display = self.ask is not None
        if focused and not self.display:
            self.screen.set_focus(self._composer)

    def do_back(self) -> None:
        form = self._form()
        if self._writing or (form and form.given):
            super().do_back()
        else:
            self.do_message()

    def do_message(self) -> None:
        self.screen.set_focus(self._composer)

    def _draw_card(self) -> None:
        super()._draw_card()
        if self.ask and (more := len(self.listed()) - 1) > 0:
            self.card.border_title = f"{self.card.border_title} · {more} more"

    def _reachable(self, ask: AskData) -> bool:
        """Its own box is only for answers: messages are written in the task's."""
        return False
