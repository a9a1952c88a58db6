"""Gives each key and paste to what it was meant for, in the order that they came.

A node may have these methods, each tried from the focused widget upwards:

- `take_key_first` and then `take_key`, which say whether they have dealt with a key;
- `take_paste`, which makes it a box: something that text can be typed into;
- `take_words`, for text that came while no box had the focus.
"""

import time
from collections import deque
from collections.abc import Awaitable, Coroutine
from typing import TYPE_CHECKING, Any

from textual.dom import DOMNode
from textual.events import Key, Paste

from zero_hub.window.guard import Guard
from zero_hub.window.keymap import is_modifier, perform, typed

if TYPE_CHECKING:
    from zero_hub.window.shell import Shell

_PATIENCE_SECONDS = 1
"""After this much of a wait, Escape is the person giving up, and not typing ahead."""
_NOT_TYPED = "Not typed: no box has the focus."
_GIVING_UP = {"back", "cancel", "quit"}


class Keyboard:
    def __init__(self, shell: "Shell") -> None:
        self.pressed_at = 0.0
        """When the key that is being dealt with was pressed."""
        self._shell = shell
        self._queued: deque[Key | Paste] = deque()
        self._waits: dict[object, float] = {}
        """The jobs that keys are waiting for, and when each began."""
        self._strays = Guard()
        self._run, self._running = "", Guard()
        """The characters that have just come one after another, with no box to take them."""

    @property
    def idle(self) -> bool:
        return not (self._queued or self._waits)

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

    def stray(self, at: float) -> None:
        """Text came that no box took. The rest of its sentence must not be read as commands."""
        if at >= self._strays.armed_at or not self._shell.saying:
            self._shell.say(_NOT_TYPED)
        self._strays.disturb(at)
        self._shell.keys_missed(at)

    def _is_giving_up(self, event: Key) -> bool:
        since = min(self._waits.values(), default=event.time)
        actions = [] if typed(event) else self._shell.keymap.actions(event)
        return event.time - since > _PATIENCE_SECONDS and not _GIVING_UP.isdisjoint(actions)

    async def _catch_up(self) -> None:
        while self._queued and not self._waits:
            event, nodes = self._queued.popleft(), self._shell.around_focus()
            if isinstance(event, Key):
                await self._press(event, nodes)
            elif box := _box(nodes):
                box.take_paste(event.text)
            else:
                await self._place(event.text, event.time, nodes)
        if self._shell.saying == _NOT_TYPED and _box(self._shell.around_focus()):
            self._shell.say("")

    async def _press(self, event: Key, nodes: list[DOMNode]) -> None:
        if is_modifier(event):
            return
        at = self.pressed_at = event.time
        actions = self._shell.keymap.actions(event)
        if "back" in actions:
            self._shell.clear_notifications()
        loose = "" if _box(nodes) else typed(event)
        self._run = self._run + loose if loose and at < self._running.armed_at else loose
        self._running.disturb(at)
        if await _offer(nodes, "take_key_first", event):
            return
        if loose and at < self._strays.armed_at:
            self.stray(at)
        elif await _offer(nodes, "take_key", event) or await perform(nodes, actions):
            return
        elif loose:
            await self._place(self._run, at, nodes)
        elif "quit" in actions:  # under a dialog, the window is not among the nodes
            await self._shell.do_quit()

    async def _place(self, words: str, at: float, nodes: list[DOMNode]) -> None:
        if not await _offer(nodes, "take_words", words):
            self.stray(at)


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
