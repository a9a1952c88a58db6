"""The rows of the Changes pane. Code is coloured only when it comes into view."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import PurePosixPath

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.segment import Segment
from rich.syntax import Syntax
from rich.text import Text

from zero_hub.window.changes.model import DiffLine, FileData
from zero_hub.window.drafts import LineComment
from zero_hub.window.render.primitives import Prefixed, SplitRow, line
from zero_hub.window.sanitize import show_invisible

_STRETCH_LINES = 150
"""How many lines are coloured together. A string or comment that spans two stretches may be off."""
_COLOURED_CHARACTERS = 500
_SHOWN_CHARACTERS = 5_000
_SIGNS = {"+": "green", "-": "red"}
_SHADES = {
    "dark": {"+": "on #182b22", "-": "on #331e26"},
    "light": {"+": "on #e3f6e5", "-": "on #fde7e9"},
}
_STATUSES = {
    "added": ("A", "green"),
    "deleted": ("D", "red"),
    "renamed": ("R", "cyan"),
    "modified": ("M", "yellow"),
}


@dataclass(eq=False)
class LinePainter:
    theme: str
    digits: int
    """The width of a line's number."""
    _coloured: dict[tuple[int, int, str], dict[int, Text]] = field(default_factory=dict)

    def draw(self, row: DiffLine, selected: bool = False) -> RenderableType:
        sign = row.text[0]
        old = row.old if sign in " -" else ""
        new = row.new if sign in " +" else ""
        numbers = Text(
            f"{old:>{self.digits}} {new:>{self.digits}} ", "reverse" if selected else "dim"
        )
        if sign == "\\":
            return line(numbers, (row.text, "dim"))
        shade = _SHADES.get(self.theme, {}).get(sign, "")
        # Where there is no shade to tell them apart, removed lines are plain red.
        code = Text(_shown(row.text), "red") if sign == "-" and not shade else self._code(row)
        return _CodeRow(numbers, Text(f"{sign} ", f"bold {_SIGNS.get(sign, '')}"), code, shade)

    def _code(self, row: DiffLine) -> Text:
        signs = " -" if row.text[0] == "-" else " +"
        start = row.place - row.place % _STRETCH_LINES
        key = id(row.hunk), start, signs
        if key not in self._coloured:
            stretch = enumerate(row.hunk.lines[start : start + _STRETCH_LINES], start)
            side = {place: _shown(text) for place, text in stretch if text[0] in signs}
            self._coloured[key] = _colour(row.file.path, side)
        return self._coloured[key].get(row.place) or Text(_shown(row.text))


@dataclass
class _CodeRow:
    """A line that is too long goes on after ↪, so that none of it is hidden."""

    numbers: Text
    sign: Text
    code: Text
    shade: str

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        room = max(options.max_width - self.numbers.cell_len - 2, 2)
        cuts, used = [], 0
        for place, width in enumerate(map(cell_len, self.code.plain)):
            if (used := used + width) > room:
                cuts.append(place)
                used = width
        for number, piece in enumerate(self.code.divide(cuts)):
            piece.pad_right(room - piece.cell_len)
            sign = Text("↪ ", "dim") if number else self.sign
            before = Text(" " * self.numbers.cell_len) if number else self.numbers
            yield from Text.assemble(before, Text.assemble(sign, piece, style=self.shade)).render(
                console
            )
            yield Segment.line()


def counts(additions: int, deletions: int) -> Text:
    return line((f"+{additions:,}", "green"), " ", (f"−{deletions:,}", "red"))


def file_row(file: FileData, comments: int) -> RenderableType:
    """The name comes before its folder, which is what a narrow list can do without."""
    folder, _, name = file.path.rpartition("/")
    left = line(_STATUSES.get(file.status, "?"), f" {name} ", (folder, "dim"))
    return SplitRow(left, line((f"✎{comments} " if comments else "", "yellow"), _size(file)))


def file_heading(file: FileData, first: bool) -> RenderableType:
    name = f"{file.old_path} → {file.path}" if file.old_path else file.path
    notes = [] if file.status == "modified" else [file.status]
    if file.old_mode and file.mode and file.old_mode != file.mode:
        notes.append(f"mode {file.old_mode} → {file.mode}")
    about = line((f"{', '.join(notes)} ", "dim"), _size(file))
    row = SplitRow(line((show_invisible(name), "bold blue")), about)
    return row if first else Group(Text(), row)


def hunk_heading(header: str) -> RenderableType:
    return line((header, "dim cyan"))


def comment_row(comment: LineComment, placed: bool) -> RenderableType:
    about = "draft" if placed else "draft, on lines that are not in this diff"
    title = line((f"✎ {comment.where}", "bold yellow"), (f"  {about}", "dim"))
    return Prefixed(Group(title, Text(comment.text, overflow="fold")), Text("  ┃ ", "yellow"))


def _size(file: FileData) -> Text:
    return Text("binary", "dim") if file.binary else counts(file.additions, file.deletions)


def _shown(text: str) -> str:
    code = show_invisible(text[1 : _SHOWN_CHARACTERS + 1]).expandtabs(4)
    more = len(text) - 1 - _SHOWN_CHARACTERS
    return f"{code}… and {more:,} more characters" if more > 0 else code


def _colour(path: str, lines: dict[int, str]) -> dict[int, Text]:
    short = {place: text for place, text in lines.items() if len(text) <= _COLOURED_CHARACTERS}
    lexer = _lexer(PurePosixPath(path).name)
    if lexer is None:
        return {}
    coloured = Syntax("", lexer, theme="ansi_dark").highlight("\n".join(short.values()))
    pieces = zip(short, coloured.split(allow_blank=True), strict=False)
    return {place: text for place, text in pieces if text.plain == short[place]}


@lru_cache(256)
def _lexer(name: str) -> Lexer | None:
    kind = find_lexer_class_for_filename(name)
    return kind(stripnl=False) if kind else None
