"""The row of pages at the top, and the status line."""

import zlib
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from zero_hub.board.row_text import dollars
from zero_hub.window.board import BoardState
from zero_hub.window.keymap import Keymap
from zero_hub.window.render.primitives import SplitRow, line, on_click
from zero_hub.window.widgets.base import Hints

_DOTS = ("magenta", "cyan", "yellow", "blue", "green")
_TAB_LAYOUTS = ((True, True, " "), (False, True, " "), (False, True, ""), (False, False, " "))
"""Widest first: whether it has the name and the keys, and what follows each tab."""


def page_names(keymap: Keymap) -> list[str]:
    return ["inbox", "tasks", *keymap.pages, "following", "integrations", "settings"]


@dataclass
class Tabs:
    page: str
    counts: dict[str, int]
    keymap: Keymap

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for brand, keys, gap in _TAB_LAYOUTS:
            row = line(
                ("Zero  " if brand else "", "bold blue"),
                *(self._tab(p, keys, gap) for p in page_names(self.keymap)),
            )
            if row.cell_len <= options.max_width:
                break
        yield row

    def _tab(self, page: str, with_key: bool, gap: str) -> Text:
        here, count = page == self.page, self.counts.get(page)
        key = self.keymap.label(page) if with_key else ""
        tab = line(
            (f" {key}" if key else "", "" if here else "dim"),
            f" {page.capitalize()}",
            (f" {count}" if count else "", "" if here else "bold yellow"),
            gap,
            style="bold reverse blue" if here else "",
        )
        tab.stylize(on_click(page))
        return tab


@dataclass
class StatusLine:
    left: Text
    hints: Hints
    keymap: Keymap

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        """As many hints as fit, and always the one for the help."""
        keyed = [(self.keymap.label(action), words) for action, words in self.hints]
        shown = [line("  ", (key, "bold"), (f" {words}", "dim")) for key, words in keyed if key]
        room = options.max_width - self.left.cell_len - 1
        while len(shown) > 1 and sum(each.cell_len for each in shown) > room:
            del shown[-2]
        yield SplitRow(self.left, line(*shown), share=1)


def connection_status(board: BoardState, computer: str, keymap: Keymap) -> Text:
    """The connection, the day's cost, and a dot for each outside agent that has an open ask."""
    if not board.connected:
        if not board.trouble:
            return Text("○ connecting…", "dim")
        start = f" · {keymap.label('resume')} starts the hub" if not computer else ""
        return line(("✗ reconnecting…", "bold red"), (start, "dim"))
    text = line(("● ", "green"), (computer or "connected", "dim"))
    if (today := board.today).cost or today.cap:
        cap = f" of {dollars(today.cap)}" if today.cap else ""
        spent = f"  {'~' if today.estimated else ''}{dollars(today.cost)}{cap} today"
        over = today.cap and today.cost >= today.cap
        text.append(Text.assemble((spent, on_click("summary")), style="red" if over else ""))
    if board.problem:
        text.append(Text.assemble(("  ! settings", on_click("settings")), style="red"))
    for name in board.outside_agents():
        colour = _DOTS[zlib.crc32(name.encode()) % len(_DOTS)]
        text.append(Text.assemble((f"  ◆ {name}", on_click("inbox")), style=colour))
    return text
