"""Rows under their headings, fitted to a terminal's width."""

from collections.abc import Iterable, Sequence
from textwrap import wrap
from typing import Protocol

from rich.cells import cell_len, chop_cells, set_cell_size

from zero_hub.board.row_text import PRESSING, UNREAD, RowFacts, Span, cells

Line = list[Span]
ROWS_SHOWN = 20
_LABEL_CELLS = 28
_PULL_CELLS = 40
_REASON_CELLS = 36
"""A reason gets a line of its own rather than be cut shorter than this."""
_GAP: Span = ("  ", "")
_INDENT = "    "
_RIGHT_ALIGNED = (3, 4, 5)
_NO_CONTROLS = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)])
_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "magenta": 35, "cyan": 36}


class ListedRow(RowFacts, Protocol):
    @property
    def id(self) -> str: ...
    @property
    def group(self) -> str: ...
    @property
    def unread(self) -> bool: ...


def section_lines(
    heading: Span, rows: Sequence[ListedRow], now: float, width: int, rest_in: str
) -> list[Line]:
    """Rows, in aligned columns if those leave room for the reasons.

    With `rest_in`, the command that lists them all, only the first are shown.
    """
    shown = [(row, cells(row, now)) for row in (rows[:ROWS_SHOWN] if rest_in else rows)]
    label_cells = min(_LABEL_CELLS, width // 4)
    table: list[list[Line]] = [
        [[(row.id, "dim")], _cut(c.label, label_cells), _cut(c.pull, _PULL_CELLS), *c[2:5]]
        for row, c in shown
    ]
    sizes = [[_cells(cell) for cell in row] for row in table]
    widths = [max(column) for column in zip(*sizes, strict=True)]
    longest = max(cell_len(row.reason) for row, _ in shown)
    aligned = width - _total(widths) >= min(longest, _REASON_CELLS)
    lines: list[Line] = [[heading, (f" {len(rows):,}", "dim")]]
    for (row, _), columns, used in zip(shown, table, sizes, strict=True):
        given = widths if aligned else widths[:2] + used[2:]
        line: Line = [UNREAD if row.unread else (" ", ""), (" ", "")]
        for place, cell in enumerate(columns):
            if given[place]:
                pad: Span = (" " * (given[place] - used[place]), "")
                line += [pad, *cell, _GAP] if place in _RIGHT_ALIGNED else [*cell, pad, _GAP]
        lines += _with_reason(line, row, width - _total(given), width)
    if more := len(rows) - len(shown):
        lines.append(_cut([(f"  and {more:,} more: `{rest_in}` lists all", "dim")], width))
    return lines


def as_text(sections: Iterable[list[Line]], *, colour: bool) -> str:
    def styled(line: Line) -> str:
        line = [(text.translate(_NO_CONTROLS), style) for text, style in line]
        return "".join(
            f"\x1b[{_CODES[style]}m{text}\x1b[m" if colour and style else text
            for text, style in line
        ).rstrip()

    return "\n\n".join("\n".join(map(styled, lines)) for lines in sections)


def _with_reason(line: Line, row: ListedRow, room: int, width: int) -> list[Line]:
    """The person acts on the reason of a pressing row, so that one is never cut."""
    pressing = row.group in PRESSING
    if cell_len(row.reason) <= room or (room >= _REASON_CELLS and not pressing):
        return [_cut([*line, (row.reason, "")], width)]
    inner = width - len(_INDENT)
    parts = [row.reason]
    if pressing:
        parts = [part for words in wrap(row.reason, inner) for part in chop_cells(words, inner)]
    below = [_cut([(_INDENT + part, "")], width) for part in parts if part]
    return [_cut(line[:-1], width), *below]


def _total(widths: list[int]) -> int:
    """With the unread mark, and the gap after each column that is used."""
    return 2 + sum(width + 2 for width in widths if width)


def _cells(line: Line) -> int:
    return cell_len("".join([text for text, _ in line]))


def _cut(line: Line, room: int) -> Line:
    if _cells(line) <= room:
        return line
    kept: Line = []
    for text, style in line:
        if cell_len(text) >= room:
            return [*kept, (f"{set_cell_size(text, max(room - 1, 0)).rstrip()}…", style)]
        kept.append((text, style))
        room -= cell_len(text)
    return kept
