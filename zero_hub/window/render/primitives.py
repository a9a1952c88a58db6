"""Small Rich renderables that every page uses: rows, headings, links and state icons."""

import re
from dataclasses import dataclass

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from zero_hub.window.sanitize import sanitize, show_invisible

_LINK = re.compile(r"https?://[^\s<>\"]*[^\s<>\".,;:!?)]")
_PATH_CHARACTERS = 48
STATES = {
    "needs-you": ("◆", "yellow"),
    "failed": ("✗", "red"),
    "over-to-you": ("▶", "magenta"),
    "blocked": ("■", "red"),
    "working": ("●", "blue"),
    "waiting": ("◔", "cyan"),
    "replied": ("○", "dim"),
    "done": ("✓", "green"),
    "paused": ("‖", "dim"),
    "parked": ("‖", "dim"),
}
"""Each has a sign of its own, so that colour is never all that tells them apart."""
_ISSUE_STATES = {"you": "needs-you", "over": "over-to-you"}


def state_named(words: str) -> str | None:
    name = words.strip().lower().replace(" ", "-")
    name = _ISSUE_STATES.get(name, name)
    return name if name in STATES else None


def state_icon(state: str) -> Text:
    return Text(*STATES[state_named(state) or "replied"])


def state_words(state: str) -> Text:
    name = state_named(state) or "replied"
    # In a border's title, Textual would read a colour's name as the web's and not the terminal's.
    return Text(f"{STATES[name][0]} {name.replace('-', ' ')}", Style.parse(STATES[name][1]))


def pill(words: str, colour: str) -> Text:
    return Text.assemble((f" {words} ", f"reverse {colour}"))


def on_click(action: str, *given: str | int) -> Style:
    return Style(meta={"press": (action, *given)})


def link(url: str) -> Style:
    return on_click("open_link", url) + Style(color="blue", underline=True, link=url)


def linked(words: str, style: str = "") -> Text:
    """Text whose web addresses open on a click. No other kind of address does."""
    text = Text(words, style, overflow="fold")
    for found in _LINK.finditer(words):
        text.stylize(link(found[0]), *found.span())
    return text


def line(*parts: str | Text | tuple[str, str | Style], style: str = "") -> Text:
    """One row, cut with an ellipsis. It is sanitized, as local file names also end up here."""
    text = Text.assemble(*parts, style=style, no_wrap=True, overflow="ellipsis")
    if not text.plain.isprintable():
        text.plain = sanitize(text.plain.replace("\n", " ").replace("\t", " "))
    return text


def heading(words: str) -> Text:
    return line((words.upper(), "bold dim"))


def path_end(path: str) -> str:
    """As much as fits in a title. The end of a path is what tells it from others."""
    return path if len(path) <= _PATH_CHARACTERS else f"…{path[1 - _PATH_CHARACTERS :]}"


@dataclass
class SplitRow:
    """One row with text at each end. The left text is truncated first."""

    left: Text
    right: Text
    share: float = 0.66
    """The most of the row that the right may take."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        left, right = line(self.left), line(self.right)
        right.truncate(int(options.max_width * self.share), overflow="ellipsis")
        room = options.max_width - right.cell_len - bool(right)
        left.truncate(max(room, 1), overflow="ellipsis", pad=True)
        yield line(left, " " if right else "", right)


@dataclass
class Prefixed:
    """A renderable with `first` before its first row and `edge` before the others."""

    inner: RenderableType
    edge: Text
    first: Text | None = None

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        room = options.update_width(max(options.max_width - self.edge.cell_len, 1))
        for number, row in enumerate(console.render_lines(self.inner, room, pad=False)):
            before = self.first if self.first and not number else self.edge
            yield from line(before).render(console)
            yield from row
            yield Segment.line()


def barred(inner: RenderableType, colour: str = "dim") -> Prefixed:
    return Prefixed(inner, Text("│ ", colour))


def hanging(first: Text, inner: RenderableType) -> Prefixed:
    return Prefixed(inner, Text(" " * first.cell_len), first)


@dataclass
class VerbatimCode:
    """Code with every space and invisible character shown. A long row wraps after a ↪."""

    code: str
    style: str = ""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for row in show_invisible(self.code).replace("\t", "→   ").split("\n"):
            for number, piece in enumerate(chop_cells(row, max(options.max_width - 2, 2)) or [""]):
                yield Segment("↪ " if number else "│ ", Style(dim=True))
                yield Segment(piece, console.get_style(self.style or "none"))
                yield Segment.line()


def facts(*pairs: tuple[str, RenderableType | None]) -> Group:
    """A table of names and values, without the empty ones. Links in a string can be clicked."""
    kept = [(name, value) for name, value in pairs if value]
    width = min(max((cell_len(name) for name, _ in kept), default=0), 12)

    def row(name: str, value: RenderableType) -> RenderableType:
        shown = linked(value) if isinstance(value, str) else value
        if cell_len(name) > width:
            return Group(Text(name, "dim"), hanging(Text(" " * (width + 1)), shown))
        return hanging(Text(set_cell_size(name, width + 1), "dim"), shown)

    return Group(*(row(name, value) for name, value in kept))
