"""The Settings page, which shows and changes every setting."""

import json
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from rich.console import Group
from rich.text import Text

from zero_hub.config.key_bindings import ACTIONS, DEFAULTS
from zero_hub.window.dialogs.prompts import ValueDialog, confirm
from zero_hub.window.pages.list_page import ListPage
from zero_hub.window.render import empty_states
from zero_hub.window.render.primitives import SplitRow, VerbatimCode, facts
from zero_hub.window.widgets.base import Hints
from zero_hub.window.widgets.blocks import ListBlock, fixed, section

_ABOUT = {
    "default_provider": "The agent that a task gets unless it names another.",
    "default_agent": "The profile that a task gets unless it names another.",
    "wake.settle_seconds": "How long a burst of events is gathered for. Your messages never wait.",
    "wake.max_rounds": "How often a task may wake itself with no word from a human.",
    "asks.expiry_minutes": "How long an ask waits for you, unless it sets its own time.",
    "tasks.archive_done_minutes": "When a task that is done is archived: minutes, or never.",
    "tasks.max_running": "How many turns may run at once.",
    "tasks.idle_minutes": "When an idle agent's process is stopped. A message starts it again.",
    "tasks.resume_after_limit": "Whether a task goes on by itself after a usage limit.",
    "tasks.keep_awake": "Whether the machine is kept from sleeping while a turn runs.",
    "tasks.continue_turns": "How many turns in a row a task gets by ending with [zero: working].",
    "tasks.auto_title": "Whether a model names each new task. This costs tokens.",
    "budget.task": "The most US dollars that a task with its workers may spend, unless it is set.",
    "budget.day": "The most US dollars that all tasks together may spend in a day.",
    "budget.reserve_percent": "The share of a usage window that is kept for your own messages.",
    "hub.idle_minutes": "When a hub that a command started exits, with nothing to do.",
    "hub.keep_days": "How long old events are kept. Conversations stay whole.",
    "window.theme": "auto, dark, light, or terminal for the terminal's own colours.",
    **{
        f"window.keys.{action}": f"{group}: {about}. Give keys with commas between them."
        for group, actions in ACTIONS.items()
        for action, (_, about) in actions.items()
    },
}


class SettingsPage(ListPage):
    def __init__(self) -> None:
        super().__init__("Settings")
        self._values: dict[str, object] = {}
        self._about = _ABOUT
        self._path = ""

    def hints(self) -> Hints:
        return [("edit", "change"), ("remove", "reset")]

    async def fetch(self) -> None:
        data = await self.window.connection.call("config")
        settings, self._path = data["settings"], data["path"]
        self._about = _ABOUT | data.get("descriptions", {})  # another computer may run 0.1.0
        window = settings.pop("window")
        settings["window"] = window | {"keys": DEFAULTS | window["keys"]}
        self._values = dict(sorted(flattened(settings), key=lambda pair: "." in pair[0]))

    def listed(self) -> list[ListBlock]:
        blocks: list[ListBlock] = []
        last = None
        for key, value in self._values.items():
            first, _, rest = key.partition(".")
            if (name := first if rest else "General") != last:
                blocks.append(section(last := name, gap=bool(blocks)))
            shown = Text(words, "cyan") if (words := _shown(key, value)) else Text("not set", "dim")
            blocks.append(ListBlock(key, partial(SplitRow, Text(rest or first), shown)))
        return blocks

    def detail(self, key: str) -> list[ListBlock]:
        label = self.window.keymap.label
        steps = (label("edit"), "Change it, at once"), (label("remove"), "Back to its default")
        about = empty_states.advice(key, self._about.get(key, ""), *steps)
        value = VerbatimCode(_shown(key, self._values[key]), "cyan")
        return [fixed("about", Group(about, Text(), value, Text(), facts(("File", self._path))))]

    def do_open(self) -> None:
        self.do_edit()

    def do_edit(self) -> None:
        if key := self.chosen:
            value = "" if _private(key) else _shown(key, self._values[key])
            self.window.open(
                ValueDialog(key, self._about.get(key, ""), value, partial(self._set, key))
            )

    def do_remove(self) -> None:
        if key := self.chosen:
            reset = partial(self.act, "config", "unset", "--", key, said=f"Reset {key}.")
            confirm(self.window, "Put it back to its default?", key, reset)

    async def _set(self, key: str, typed: str) -> None:
        words = key.startswith("window.keys.") or _private(key)  # `?` and `]` are not YAML
        value = json.dumps(typed) if words else typed
        await self.window.run_command("config", "set", "--", key, value, said=f"Set {key}.")
        self.tick()


def flattened(settings: Mapping[str, Any], above: str = "") -> Iterator[tuple[str, object]]:
    """Each value with its name for `zero config set`, in which a step with dots is quoted."""
    for name, value in settings.items():
        key = above + (f'"{name}"' if "." in name else name)
        if isinstance(value, dict):
            yield from flattened(value, f"{key}.")
        else:
            yield key, value


def _private(key: str) -> bool:
    """An agent's environment often holds its API key, and screens get shared."""
    return ".env." in key


def _shown(key: str, value: object) -> str:
    if _private(key):
        return "••••••"
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
