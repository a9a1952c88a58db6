"""From keys and clicks to actions.

An action `NAME` is done by the nearest `do_NAME` method, from the focused widget up to the window.
One that returns False passes it on. Textual's bindings run out of order with the text typed around
them: with a burst of keys, 20 messages of 20 were sent with the wrong text, at either priority.
"""

import inspect
import re
from collections.abc import Iterable, Mapping

from textual.dom import DOMNode
from textual.events import Key

from zero_hub.config.keys import DEFAULTS, chords

_MODIFIER = re.compile(
    r"((left|right)_(shift|control|alt|super|hyper|meta)|_lock|iso_level._shift)$"
)
_NAMES = {
    "escape": "esc",
    "pageup": "pgup",
    "pagedown": "pgdn",
    "up": "↑",
    "down": "↓",
    "comma": ",",
}


class Keymap:
    def __init__(self, rebound: Mapping[str, str]) -> None:
        self.keys = {action: chords(keys) for action, keys in {**DEFAULTS, **rebound}.items()}
        self._actions: dict[str, list[str]] = {}
        for action in sorted(self.keys, key=lambda action: action not in rebound):
            for key in self.keys[action]:
                self._actions.setdefault(key, []).append(action)

    def actions(self, event: Key) -> list[str]:
        """Those that the person bound to this key, and then those that have it by default."""
        names = dict.fromkeys([event.key, typed(event)])
        return [action for name in names for action in self._actions.get(name, ())]

    def label(self, action: str) -> str:
        """The first key of an action, as hints show it."""
        return next(map(key_label, self.keys[action]), "")


def typed(event: Key) -> str:
    """The character that a key types, if any. Textual also gives `alt+y` one."""
    held = {"ctrl", "alt", "super", "meta", "hyper"}.intersection(event.key.split("+")[:-1])
    return (event.character or "") if event.is_printable and not held else ""


def is_modifier(event: Key) -> bool:
    """Some terminals report Shift by itself, which must not count as a key."""
    return _MODIFIER.search(event.key) is not None


def key_label(key: str) -> str:
    if key[1:].isdecimal() and key[0] == "f":
        return key.upper()
    return "+".join(_NAMES.get(part, part) for part in key.split("+"))


async def perform(nodes: Iterable[DOMNode], actions: list[str], *given: object) -> bool:
    """Have the first node that can do one of the actions do it."""
    for node in nodes:
        for action in actions:
            if handler := getattr(node, f"do_{action}", None):
                outcome = handler(*given)
                if (await outcome if inspect.isawaitable(outcome) else outcome) is not False:
                    return True
    return False
