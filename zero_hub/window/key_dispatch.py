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

from zero_hub.window.input_guard import PAUSE_SECONDS, Guard
from zero_hub.window.keymap import is_modifier, perform, typed
from zero_hub.window.terminal_app import Shell

LINGER_SECONDS = 0.35
"""Longer than the gap between two letters of a word."""
_PATIENCE_SECONDS = 1
"""After this much of a wait, Escape is the person giving up, and not typing ahead."""
_NOT_TYPED = "Not typed: no box has the focus."
_GIVING_UP = {"back", "cancel", "quit"}


@dataclass(frozen=True, eq=False)
class _Stroke:
    character: str
    at: float
    fire: Callable[[], object]
    refused: Callable[[float], object]


class Keyboard:
    def __init__(self, shell: Shell) -> None:
        self.pressed_at = 0.0
        """When the key that is being dealt with was pressed."""
        self._shell = shell
        self._queued: deque[Key | Paste] = deque()
        self._waits: dict[object, float] = {}
        """The jobs that keys are waiting for, and when each began."""
        self._strays = Guard()
        self._run, self._running = "", Guard()
        """The characters that have just come one after another, with no box to take them."""
        self._lingering: _Stroke | None = None

    @property
    def idle(self) -> bool:
        return not (self._queued or self._waits or self._lingering)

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
                self._shell.call_later(self._catch_up)

        return waited()

    def give_up(self) -> None:
        """What the waiting keys were meant for is not coming, and nothing else may have them."""
        words = "".join(map(_text, self._queued)).strip()
        self._queued.clear()
        self._waits.clear()
        if words:
            self._shell.copy(words, "What you typed meanwhile has been copied.")

    def linger(
        self,
        character: str,
        fire: Callable[[], object],
        refused: Callable[[float], object] = lambda at: None,
    ) -> None:
        """For a key that cannot be undone: fire in a moment, unless it has begun a sentence."""
        stroke = self._lingering = _Stroke(character, self.pressed_at, fire, refused)
        # Through the window's queue, so that keys which a slow window has yet to read come first.
        self._shell.set_timer(LINGER_SECONDS, lambda: self._shell.call_later(self._fire, stroke))

    def _fire(self, stroke: _Stroke) -> None:
        if stroke is self._lingering:
            self._lingering = None
            stroke.fire()

    def _settle(self, event: Key) -> _Stroke | None:
        """Fire a lingering key, or give it back if the one that follows makes it a word."""
        if stroke := self._lingering:
            character = "" if _box(self._shell.around_focus()) else typed(event)
            if character in ("", stroke.character) or event.time - stroke.at >= LINGER_SECONDS:
                self._fire(stroke)
        stroke, self._lingering = self._lingering, None
        return stroke

    def _stray(self, at: float) -> None:
        """Text came that no box took. The rest of its sentence must not be read as commands."""
        if at >= self._strays.armed_at or not self._shell.saying:
            self._shell.say(_NOT_TYPED)
        self._strays.disturb(at)
        self._shell.keys_missed(at)

    def _is_mid_sentence(self) -> bool:
        return bool(self._queued) and time.monotonic() < self._queued[-1].time + PAUSE_SECONDS

    def _is_giving_up(self, event: Key) -> bool:
        since = min(self._waits.values(), default=event.time)
        actions = [] if typed(event) else self._shell.keymap.actions(event)
        return event.time - since > _PATIENCE_SECONDS and not _GIVING_UP.isdisjoint(actions)

    async def _catch_up(self) -> None:
        while self._queued and not self._waits:
            event, nodes = self._queued.popleft(), self._shell.around_focus()
            if isinstance(event, Key):
                await self._press(event)
            elif box := _box(nodes):
                box.take_paste(event.text)
            else:
                await self._place(event.text, event.time, nodes)
        if self._shell.saying == _NOT_TYPED and _box(self._shell.around_focus()):
            self._shell.say("")

    async def _press(self, event: Key) -> None:
        if is_modifier(event):
            return
        began_a_word = self._settle(event)
        at = self.pressed_at = event.time
        nodes, actions = self._shell.around_focus(), self._shell.keymap.actions(event)
        if "back" in actions:
            self._shell.clear_notifications()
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
        shell = self._shell
        if quits and not loose:
            await shell.do_quit()
        elif quits and shell in nodes:  # under a dialog it is not
            self.linger(loose, lambda: shell.run_worker(shell.do_quit()))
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
