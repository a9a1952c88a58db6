"""The Inbox page: the open asks, the selected ask's card, and a message box."""

import time
from collections.abc import Awaitable, Callable
from functools import partial

from rich.text import Text
from textual import events
from textual.app import ComposeResult

from zero_hub.window.connection import HubError
from zero_hub.window.drafts import MessageDraft
from zero_hub.window.keymap import typed
from zero_hub.window.model import AskData, TaskData
from zero_hub.window.pages.answer_choices import ANSWERS, AnswerChoice, QuestionForm, choices
from zero_hub.window.pages.answer_guard import AnswerGuard
from zero_hub.window.pages.base import BasePage
from zero_hub.window.pages.inbox_card import card_blocks
from zero_hub.window.render import cards, empty_states
from zero_hub.window.widgets.base import Hints
from zero_hub.window.widgets.block_list import BlockList
from zero_hub.window.widgets.blocks import ListBlock, fixed
from zero_hub.window.widgets.message_box import MessageBox, MessageTarget

_ROOMY_ROWS = 30


class InboxPage(BasePage):
    """The cursor follows an ask, not a place, and moves only when the person moves or answers."""

    with_sidebar = True

    def __init__(
        self, send: Callable[[TaskData, MessageDraft], Awaitable[None]], card: BlockList
    ) -> None:
        super().__init__()
        self._send = send
        self.rows = BlockList("asks", "rows fit pane")
        self.rows.border_title = "Inbox"
        self.rows.moved = self.choose
        self.card = card
        self.card.clicked = self._clicked
        self.message_box = MessageBox()
        self.answer_guard = AnswerGuard(self, self._draw_card)
        self.ask: AskData | None = None
        """The selected ask. It may have left the inbox since."""
        self._forms: dict[str, QuestionForm] = {}
        self._writing: AnswerChoice | None = None
        self._answering: set[str] = set()

    @property
    def home(self) -> BlockList:
        """What has the focus while no box does."""
        return self.rows

    def listed(self) -> list[AskData]:
        return [ask for ask in self.window.board.asks.values() if ask.id not in self._answering]

    def compose(self) -> ComposeResult:
        yield from (self.rows, self.card)

    async def finish(self) -> None:
        """Add what the first paint can do without."""
        await self.mount(self.message_box)

    def hints(self) -> Hints:
        if self.ask is None or self.message_box.composer.has_keys:
            return [("back", "back")] if self.ask else []
        verbs = [*zip(("yes", "no"), map(str.lower, self.ask.verbs), strict=False)]
        message = [("message", "message")] if self._reachable(self.ask) else []
        return [
            *verbs,
            *message,
            ("down", "next"),
            *([("go_to_task", "task")] if self.ask.task else []),
        ]

    def enter(self) -> None:
        if (
            self.ask
            and self.ask.id not in self.window.board.asks
            and not self.message_box.composer.text
        ):
            self._turn_to(None)
        self.answer_guard.disturb()
        self.update()
        self.screen.set_focus(self.home)

    def update(self) -> None:
        board = self.window.board
        asks = self.listed()
        self._answering &= board.asks.keys()
        shown = self.ask.id if self.ask else None
        self._forms = {k: form for k, form in self._forms.items() if k in board.asks or k == shown}
        if self.ask and self._writing and shown not in board.asks:
            self._keep_as_a_message(self.ask)
        if (
            self.ask
            and self.ask.id not in board.asks
            and not (asks or self.message_box.composer.text)
        ):
            self._turn_to(None)
        if self.ask is None and asks:
            self._turn_to(asks[0])
        elif self.ask and (current := board.asks.get(self.ask.id, self.ask)) != self.ask:
            self.ask = current
            self.answer_guard.disturb()
        if max(len(asks), 1) != len(self.rows.blocks):  # the list grows, and the card gives way
            self.answer_guard.clicks.disturb(time.monotonic())
        now = board.now()
        self.rows.show(
            [
                ListBlock(
                    ask.id, partial(cards.row, ask, board.asker(ask), cards.time_left(ask, now))
                )
                for ask in asks
            ]
            or [fixed("none", Text("Nothing is waiting for you.", "dim"))]
        )
        self._draw_card()

    def choose(self, key: str) -> None:
        if (ask := self.window.board.asks.get(key)) and ask != self.ask:
            self._turn_to(ask)
            self.update()
            self.window.redraw_bars()

    async def take_key(self, event: events.Key) -> bool:
        if not (character := typed(event)):
            return False
        actions = self.window.keymap.actions(event)
        names = [character, *(action for action in actions if action in ANSWERS)]
        for choice in self._choices():
            if choice.name in names or (choice.words and "own_words" in names):
                self._pick(choice.name, event.time, character)
                return True
        if event.time < self.answer_guard.keys.armed_at:
            self.answer_guard.disturb(event.time)
        return False

    def do_yes(self) -> None:
        self._pressed("yes")

    def do_no(self) -> None:
        self._pressed("no")

    def do_always(self) -> None:
        self._pressed("always")

    def do_own_words(self) -> None:
        self._pressed("own_words")

    def do_open(self) -> None:
        if self.card.has_keys and self.card.cursor:
            self._pressed(self.card.cursor)
        elif names := self.card.keys():
            self.screen.set_focus(self.card)
            self.card.point(names[0])
            self.answer_guard.disturb()

    def do_back(self) -> None:
        form = self._form()
        if form and not self.message_box.composer.has_keys and form.back():
            self.answer_guard.disturb()
        self._writing = None
        self.screen.set_focus(self.home)
        self.update()

    def do_message(self) -> None:
        if self.ask and (self._writing or self._reachable(self.ask)):
            self.message_box.display = True
            self.screen.set_focus(self.message_box.composer)

    def do_go_to_task(self) -> None:
        if self.ask and self.ask.task in self.window.board.tasks:
            self.window.show_task(self.ask.task)

    def do_yank(self) -> None:
        if self.ask:
            self.window.copy(self.ask.code or self.ask.question)

    def scrolled(self) -> BlockList:
        return self.card

    def _turn_to(self, ask: AskData | None) -> None:
        self.ask, self._writing = ask, None
        self.rows.point(ask.id if ask else None)
        self.card.show([], afresh=True)
        self.answer_guard.disturb()

    def _keep_as_a_message(self, gone: AskData) -> None:
        """Move an answer to an ask that has gone into the message box."""
        composer = self.message_box.composer
        if (words := composer.text) and self._reachable(gone):
            self.message_box.discard()
            self._writing = None
            self.message_box.set_target(self._target(gone))
            composer.put(("\n" if composer.text else "") + words)

    def _form(self) -> QuestionForm | None:
        ask = self.ask
        return (
            self._forms.setdefault(ask.id, QuestionForm(ask.parts)) if ask and ask.parts else None
        )

    def _choices(self) -> list[AnswerChoice]:
        if self.ask is None or self.ask.id not in self.window.board.asks:
            return []
        return choices(self.ask, self._form())

    def _draw_card(self) -> None:
        ask, board, keymap = self.ask, self.window.board, self.window.keymap
        self.card.border_title = cards.kind(ask).plain.capitalize() if ask else None
        self.card.more_below = f"↓ more: {keymap.label('page_down')}"
        self._serve_box()
        if ask is None:
            advice = empty_states.nothing_open(board, keymap, self.window.connection.computer)
            self.card.show([fixed("empty", advice)])
        else:
            self.card.show(
                card_blocks(ask, self._form(), board, keymap, armed=self.answer_guard.armed)
            )

    def _serve_box(self) -> None:
        """In a short window the card needs the rows, so an idle box is hidden."""
        ask, composer = self.ask, self.message_box.composer
        if ask:
            self.message_box.set_target(self._target(ask))
        focused = composer.has_keys
        wanted = focused or composer.text or self.app.size.height >= _ROOMY_ROWS
        self.message_box.display = bool(
            ask and (self._writing or (self._reachable(ask) and wanted))
        )
        if focused and not self.message_box.display:
            self.screen.set_focus(self.home)

    def _target(self, ask: AskData) -> MessageTarget:
        if choice := self._writing:
            key = f"answer {ask.id} {len(form.given) if (form := self._form()) else ''}"
            answer = partial(self._answer_in_words, ask, choice)
            return MessageTarget(key, choice.label, answer, once=True)
        board = self.window.board
        hint = f"A message ({self.window.keymap.label('message')}) leaves the ask open."
        if self._reachable(ask) and (task := board.tasks.get(ask.task or "")):
            send = partial(self._send, task)
            return MessageTarget(
                f"task {task.id}", f"Message {task.label}", send, task.folder, hint
            )
        return MessageTarget(
            f"agent {ask.agent}" if self._reachable(ask) else "nobody",
            f"Message {ask.agent}",
            lambda draft: self.window.run_command(
                "say", "--", ask.task or ask.agent, draft.text, said="Sent."
            ),
            hint=hint,
        )

    def _pressed(self, name: str) -> None:
        self._pick(name, self.window.keyboard.pressed_at)

    def _clicked(self, name: str) -> None:
        if self.answer_guard.allows_click(at := time.monotonic()):
            self._pick(name, at)

    def _pick(self, name: str, at: float, character: str = "") -> None:
        ask, choice = self.ask, next((each for each in self._choices() if each.name == name), None)
        if (
            not (ask and choice)
            or self.message_box.composer.has_keys
            or not self.answer_guard.allows(at)
        ):
            return
        if choice.words:
            self._writing = choice
            self._draw_card()
            self.screen.set_focus(self.message_box.composer)
        elif character and not choice.ticks:
            self.answer_guard.fire_unless_typing(character, partial(self._take, ask, choice))
        else:
            self._take(ask, choice)

    def _take(self, ask: AskData, choice: AnswerChoice) -> None:
        async def answered(flags: tuple[str, ...]) -> None:
            async with self.window.sending:  # quitting waits for it
                await self._answer(ask, choice, flags)

        if self.window.board.asks.get(ask.id) != ask:
            self.window.say("Not answered: the card has just changed.")
        elif (flags := self._flags(ask, choice, "")) is not None:
            self._move_on(ask)
            self.window.work(answered(flags))

    async def _answer_in_words(
        self, ask: AskData, choice: AnswerChoice, draft: MessageDraft
    ) -> None:
        flags = self._flags(ask, choice, draft.text)
        if flags is not None:
            await self._answer(ask, choice, flags, *([draft.text] if not ask.parts else []))
            self._move_on(ask)
        if self.display:
            self.screen.set_focus(self.home)

    def _flags(self, ask: AskData, choice: AnswerChoice, words: str) -> tuple[str, ...] | None:
        """None while the card has more questions."""
        form = self._forms.get(ask.id)
        if form is None or choice.name == "no":
            return choice.flags
        answered = len(form.given)
        flags = form.take(choice, words)
        if len(form.given) > answered:
            self._turn_to(ask)
        self._draw_card()
        return flags

    def _move_on(self, answered: AskData) -> None:
        keys = self.rows.keys()
        after = keys[keys.index(answered.id) + 1 :] if answered.id in keys else []
        self._answering.add(answered.id)
        if self.ask and self.ask.id == answered.id:
            self._turn_to(self.window.board.asks.get(after[0]) if after else None)
        self.update()

    async def _answer(
        self, ask: AskData, choice: AnswerChoice, flags: tuple[str, ...], *words: str
    ) -> None:
        try:
            await self.window.connection.call("answer", *flags, "--", ask.id, *words)
        except HubError:
            self._answering.discard(ask.id)
            self.update()
            raise
        said = "your answer" if choice.words or ask.parts else f"“{choice.label}”"
        to = "" if ask.from_hub else f" to {self.window.board.asker(ask)}"
        self.window.say(f"Sent {said}{to}.")

    def _reachable(self, ask: AskData) -> bool:
        """Whether a message can be written here to whoever asked."""
        return bool(ask.task or (ask.agent and not ask.from_hub))
