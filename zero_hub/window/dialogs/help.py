"""The help dialog, which lists every action with its current keys."""

from rich.console import Group, RenderableType
from rich.text import Text
from textual.events import Key

from zero_hub.window.dialogs.picker import Dialog
from zero_hub.window.keymap import Keymap, key_label, typed
from zero_hub.window.render.primitives import SplitRow, heading, line
from zero_hub.window.widgets.block_list import BlockList
from zero_hub.window.widgets.blocks import fixed
from zero_hub.window.widgets.message_box import COMMANDS

_FIXED = {
    "Inbox": {"1 to 9": "Pick that option"},
    "Composer": {"shift+arrows": "Select", "@": "Name a profile", **COMMANDS},
}


class HelpDialog(Dialog):
    AUTO_FOCUS = "BlockList"

    def __init__(self, keymap: Keymap) -> None:
        page = BlockList("keys")
        super().__init__("Keys", page, classes="tall")
        rebind = "zero config set window.keys.NAME KEY"
        self.box.border_subtitle = Text(f"↑↓ scroll · rebind: {rebind}")
        page.show([fixed(name, _group(name, keymap)) for name in keymap.groups])

    async def take_key(self, event: Key) -> bool:
        """`q` closes it, as it does a pager."""
        if closes := bool(typed(event)) and "quit" in self.window.keymap.actions(event):
            self.close()
        return closes

    def do_help(self) -> None:
        self.close()


def _group(name: str, keymap: Keymap) -> RenderableType:
    rows = [(keys, about, "") for keys, about in _FIXED.get(name, {}).items()]
    for action, (_, about) in keymap.groups[name].items():
        rows.append((", ".join(map(key_label, keymap.keys[action])) or "(none)", about, action))
    shown = [
        SplitRow(line((f"{keys:<21} ", "bold blue"), about), Text(action, "dim"))
        for keys, about, action in rows
    ]
    return Group(heading(name), *shown, Text())
