"""Colours. Everything is drawn in the terminal's named ones, and a theme says what they are."""

from collections.abc import Mapping
from dataclasses import replace

from rich.terminal_theme import TerminalTheme
from textual.color import Color
from textual.theme import BUILTIN_THEMES, Theme


def _pair(name: str, colours: str, rule: str, cursor: str) -> tuple[Theme, TerminalTheme]:
    back, fore, red, green, yellow, blue, magenta, cyan = colours.split()
    rgb = [Color.parse(each).rgb for each in (back, red, green, yellow, blue, magenta, cyan, fore)]
    theme = Theme(
        name,
        primary=blue,
        warning=yellow,
        error=red,
        success=green,
        foreground=fore,
        background=back,
        surface=back,
        panel=cursor,
        dark=name == "dark",
        variables={"rule": rule, "row": cursor},
    )
    return theme, TerminalTheme(rgb[0], rgb[7], rgb, [Color.parse(rule).rgb, *rgb[1:]])


DARK, DARK_COLOURS = _pair(
    "dark", "#14171f #d3d8e4 #f07681 #8fcf86 #e8bd6d #78a6f5 #c39bef #6cc7d4", "#3b4256", "#232a3b"
)
LIGHT, LIGHT_COLOURS = _pair(
    "light", "#fcfcfa #23272f #c02b3a #23762f #8f6000 #1f5fc9 #8140c2 #0c7382", "#b9bfcc", "#e6ebf5"
)
_ANSI = BUILTIN_THEMES["ansi-dark"]
TERMINAL = replace(
    _ANSI,
    name="terminal",
    variables={**_ANSI.variables, "rule": "ansi_bright_black", "row": "ansi_default"},
)


def theme_name(wanted: str, env: Mapping[str, str]) -> str:
    """`auto` is light if `COLORFGBG` says so, else dark where the terminal has the colours."""
    if env.get("NO_COLOR"):
        return "terminal"
    if wanted != "auto":
        return wanted
    background = env.get("COLORFGBG", "").rpartition(";")[2]
    if background in ("7", "15"):
        return "light"
    return "dark" if env.get("COLORTERM") in ("truecolor", "24bit") else "terminal"
