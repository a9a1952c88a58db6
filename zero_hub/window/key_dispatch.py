"""Gives each key and paste to what it was meant for, in the order that they came.

A node may have these methods, each tried from the focused widget upwards:

- `take_key_first` and then `take_key`, which say whether they have dealt with a key;
- `take_paste`, which makes it a box: something that text can be typed into;
- `take_words`, for text that came while no box had the focus.
"""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass
from typing import Any

from textual.dom import DOMNode
from textual.events import Key, Paste

from zero_hub.window.input_guard import PAUSE_SECONDS, InputGuard
from zero_hub.window.keymap import is_modifier, perform, typed
from zero_hub.window.terminal_app import TerminalApp

CONFIRM_SECONDS = 0.35
"""Longer than the gap between two letters of a word."""
_PATIENCE_SECONDS = 1
"""After this much of a wait, Escape is the person giving up, and not typing ahead."""
_NOT_TYPED = "Not typed: no box has the focus."
_GIVING_UP = {"back", "cancel", "quit"}


@dataclass(frozen=True, eq=False)
class _PendingKey:
    character: str
    at: float
    fire: Callable[[], object]
    refused: Callable[[float], object]


class KeyDispatcher:
    def __init__(self, app: TerminalApp) -> None:
        self.pressed_at = 0.0
        """When the key that is being dealt with was pressed."""
        self._app = app
        self._queued: deque[Key | Paste] = deque()
        self._waits: dict[object, float] = {}
        """The jobs that keys are waiting for, and when each began."""
        self._strays = InputGuard()
        self._run, self._running = "", InputGuard()
        """The characters that have just come one after another, with no box to take them."""
        self._pending: _PendingKey | None = None

    @property
    def idle(self) -> bool:
        return not (self._queued or self._waits or self._pending)

    async def take(self, event: Key | Paste) -> None:
        if isinstance(event, Key) and self._is_giving_up(event):
            self.give_up()
        self._queued.append(event)
        await self._catch_up()

    def wait_for(self, job: Awaitable[object]) -> Coroutine[Any, Any, None]:
        """From now, keep keys for whatever has the focus once the job is done."""
        self._waits[job] = time.monotonic()

        async def waited() -> None:
            try:
                await job
            except Exception:
                while job in self._waits and self._is_mid_sentence():
                    await asyncio.sleep(0.05)  # or its rest would go to what has the focus now
                if job in self._waits:
                    self.give_up()
                raise
            finally:
                self._waits.pop(job, None)
                self._app.call_later(self._catch_up)

        return waited()

    def give_up(self) -> None:
        """Drop the waiting keys, whose target will not appear, and copy their text."""
        words = "".join(map(_text, self._queued)).strip()
        self._queued.clear()
        self._waits.clear()
        if words:
            self._app.copy(words, "What you typed meanwhile has been copied.")

    def fire_unless_typing(
        self,
        character: str,
        fire: Callable[[], object],
        refused: Callable[[float], object] = lambda at: None,
    ) -> None:
        """Delay a key that cannot be undone, in case it is the start of a word."""
        stroke = self._pending = _PendingKey(character, self.pressed_at, fire, refused)
        # Through the window's queue, so that keys which a slow window has yet to read come first.
        self._app.set_timer(CONFIRM_SECONDS, lambda: self._app.call_later(self._fire, stroke))

    def _fire(self, stroke: _PendingKey) -> None:
        if stroke is self._pending:
            self._pending = None
            stroke.fire()

    def _settle(self, event: Key) -> _PendingKey | None:
        """Fire the pending key, or return it if it began a word."""
        if stroke := self._pending:
            character = "" if _box(self._app.around_focus()) else typed(event)
            if character in ("", stroke.character) or event.time - stroke.at >= CONFIRM_SECONDS:
                self._fire(stroke)
        stroke, self._pending = self._pending, None
        return stroke

    def _stray(self, at: float) -> None:
        """No box took this text, so the rest of its sentence must not be read as commands."""
        if at >= self._strays.armed_at or not self._app.status_message:
            self._app.say(_NOT_TYPED)
        self._strays.disturb(at)
        self._app.keys_missed(at)

    def _is_mid_sentence(self) -> bool:
        return bool(self._queued) and time.monotonic() < self._queued[-1].time + PAUSE_SECONDS

    def _is_giving_up(self, event: Key) -> bool:
        since = min(self._waits.values(), default=event.time)
        actions = [] if typed(event) else self._app.keymap.actions(event)
        return event.time - since > _PATIENCE_SECONDS and not _GIVING_UP.isdisjoint(actions)

    async def _catch_up(self) -> None:
        while self._queued and not self._waits:
            event, nodes = self._queued.popleft(), self._app.around_focus()
            if isinstance(event, Key):
                await self._press(event)
            elif box := _box(nodes):
                box.take_paste(event.text)
            else:
                await self._place(event.text, event.time, nodes)
        if self._app.status_message == _NOT_TYPED and _box(self._app.around_focus()):
            self._app.say("")

    async def _press(self, event: Key) -> None:
        if is_modifier(event):
            return
        began_a_word = self._settle(event)
        at = self.pressed_at = event.time
        nodes, actions = self._app.around_focus(), self._app.keymap.actions(event)
        if "back" in actions:
            self._app.clear_notifications()
        loose = "" if _box(nodes) else typed(event)
        self._run = self._run + loose if loose and at < self._running.armed_at else loose
        self._running.disturb(at)
        if began_a_word:
            await self._place(self._run, at, nodes)
            began_a_word.refused(at)
        elif loose and at < self._strays.armed_at:
            self._stray(at)
        elif not await _give(event, nodes, [each for each in actions if each != "quit"]):
            await self._left_over(loose, nodes, quits="quit" in actions)

    async def _left_over(self, loose: str, nodes: list[DOMNode], *, quits: bool) -> None:
        app = self._app
        if quits and not loose:
            await app.do_quit()
        elif quits and app in nodes:  # under a dialog it is not
            self.fire_unless_typing(loose, lambda: app.run_worker(app.do_quit()))
        elif loose:
            await self._place(self._run, self.pressed_at, nodes)

    async def _place(self, words: str, at: float, nodes: list[DOMNode]) -> None:
        if not await _offer(nodes, "take_words", words):
            self._stray(at)


async def _give(event: Key, nodes: list[DOMNode], actions: list[str]) -> bool:
    return (
        await _offer(nodes, "take_key_first", event)
        or await _offer(nodes, "take_key", event)
        or await perform(nodes, actions)
    )


def _box(nodes: list[DOMNode]) -> Any:
    return next((node for node in nodes if hasattr(node, "take_paste")), None)


async def _offer(nodes: list[DOMNode], method: str, given: object) -> bool:
    for node in nodes:
        if hasattr(node, method) and await getattr(node, method)(given):
            return True
    return False


def _text(event: Key | Paste) -> str:
    if isinstance(event, Paste):
        return event.text
    return "\n" if event.key in ("enter", "ctrl+j", "shift+enter") else typed(event)
