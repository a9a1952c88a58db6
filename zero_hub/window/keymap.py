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

from zero_hub.config.key_bindings import ACTIONS, DEFAULTS, chords
from zero_hub.window.model import PageData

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
    def __init__(self, rebound: Mapping[str, str], pages: Iterable[PageData] = ()) -> None:
        self.pages = {page.name: page for page in pages if page.name not in DEFAULTS}
        tabs = {name: (page.keys, name.capitalize()) for name, page in self.pages.items()}
        given = [each for page in self.pages.values() for each in page.actions]
        added = {a.name: (a.keys, a.help or a.hint) for a in given if a.name not in DEFAULTS}
        anywhere = list(ACTIONS["Anywhere"].items())
        at = list(ACTIONS["Anywhere"]).index("following")
        self.groups = ACTIONS | {
            "Anywhere": dict([*anywhere[:at], *tabs.items(), *anywhere[at:]]),
            "Other pages": added | ACTIONS["Other pages"],
        }
        """Each action's default keys and help, with those of plugins' pages."""
        self.keys = {
            action: chords(rebound.get(action, keys))
            for group in self.groups.values()
            for action, (keys, _) in group.items()
        }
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
        return next(map(key_label, self.keys.get(action, ())), "")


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
            named = getattr(node, "handlers", {})  # for actions that are known only at run time
            if handler := getattr(node, f"do_{action}", None) or named.get(action):
                outcome = handler(*given)
                if (await outcome if inspect.isawaitable(outcome) else outcome) is not False:
                    return True
    return False
