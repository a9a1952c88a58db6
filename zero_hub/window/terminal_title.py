"""Tells the terminal how the most urgent task stands: its title (OSC 2) and progress (OSC 9;4).

A task's name comes from its prompt, so it is never used. A task is "named" when it has a profile
other than the built-in one. For any other, its provider stands for it.
"""

import functools
import re
from dataclasses import dataclass
from enum import IntEnum

from zero_hub.window.board import BoardState
from zero_hub.window.model import AskData, TaskData

_NAME_CHARACTERS = 32
SAVE_TITLE = "\x1b[22;2t"
_RESTORE_TITLE = "\x1b[23;2t"


class TerminalProgress(IntEnum):
    """As OSC 9;4 numbers them. A higher one is more urgent."""

    CLEAR = 0
    INDETERMINATE = 3
    WARNING = 4


@dataclass(frozen=True)
class TerminalStatus:
    progress: TerminalProgress
    title: str

    @property
    def escapes(self) -> str:
        # Some terminals draw a warning as a bar of this length, so it is full.
        length = 100 if self.progress is TerminalProgress.WARNING else 0
        return f"\x1b]2;{self.title}\x07\x1b]9;4;{self.progress:d};{length}\x07"


NEUTRAL = TerminalStatus(TerminalProgress.CLEAR, "✓ zero")
RESET_ON_EXIT = TerminalStatus(TerminalProgress.CLEAR, "zero").escapes + _RESTORE_TITLE
"""A terminal with no stack of titles keeps the neutral one."""


def most_urgent(board: BoardState, focused: str | None) -> TerminalStatus:
    """Blocked outranks working, and that idle. A named task wins a tie, then the focus."""
    if not board.connected:
        return NEUTRAL
    ranked = [
        (_of_task(task, board), _named(task), task.id == focused) for task in board.tasks.values()
    ]
    ranked += [
        (
            _status(TerminalProgress.WARNING, ask.agent if ask.from_outside else "", _awaited(ask)),
            False,
            False,
        )
        for ask in board.asks.values()
        if not (ask.task or ask.missed)
    ]
    best = max(ranked, key=lambda each: (each[0].progress, *each[1:]), default=None)
    return best[0] if best else NEUTRAL


def _of_task(task: TaskData, board: BoardState) -> TerminalStatus:
    name = task.profile if _named(task) else task.provider
    if asks := [board.asks[key] for key in task.asks if key in board.asks]:
        return _status(TerminalProgress.WARNING, name, _awaited(asks[0]))
    if task.state in ("needs-you", "blocked", "failed"):
        return _status(TerminalProgress.WARNING, name, task.state.replace("-", " "))
    if task.state == "working":
        return _status(TerminalProgress.INDETERMINATE, name, "working")
    return _status(TerminalProgress.CLEAR, name, "")


def _named(task: TaskData) -> bool:
    return task.profile not in ("", "builder")


def _awaited(ask: AskData) -> str:
    return "awaiting approval" if ask.verbs else "awaiting an answer"


@functools.lru_cache(256)
def _status(progress: TerminalProgress, name: str, doing: str) -> TerminalStatus:
    sign = {
        TerminalProgress.CLEAR: "✓",
        TerminalProgress.INDETERMINATE: "⏳",
        TerminalProgress.WARNING: "⚠",
    }[progress]
    alias = re.sub(r"[^\w .-]", "", name)[:_NAME_CHARACTERS] or "zero"
    return TerminalStatus(progress, f"{sign} {alias}" + (f" — {doing}" if doing else ""))
