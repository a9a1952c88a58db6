"""Which rows of a list of blocks are in view.

A place is a block and a row within it, so the heights of blocks out of view are never needed.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from textual.strip import Strip

from zero_hub.window.widgets.blocks import ListBlock


class RowPosition(NamedTuple):
    block: int
    row: int = 0


START = RowPosition(0)


class Viewport:
    """With `tail`, a view that is at the end stays there as the list grows."""

    def __init__(self, draw: Callable[[ListBlock], list[Strip]], *, tail: bool) -> None:
        self.blocks: Sequence[ListBlock] = ()
        self.indexes: dict[str, int] = {}
        self.height = 0
        self.tail = tail
        self.at_end = tail
        self.top = START
        self._draw = draw

    def fill(self, blocks: Sequence[ListBlock]) -> None:
        """The block at the top stays there, unless this is the start of a list with no tail."""
        anchored = self.top.block < len(self.blocks) and (self.tail or self.top > START)
        anchor = self.blocks[self.top.block].key if anchored else ""
        self.blocks = blocks
        self.indexes = {block.key: index for index, block in enumerate(blocks)}
        self.top = RowPosition(self.indexes.get(anchor, self.top.block), self.top.row)

    def settle(self) -> None:
        """Make up for a change in the blocks or the height."""
        self.top = self.end if self.at_end else min(self.top, self.end)

    def go_to(self, place: RowPosition) -> None:
        end = self.end
        self.top = min(place, end)
        self.at_end = self.tail and self.top == end

    def slide(self, rows: int) -> None:
        self.go_to(self._shifted(self.top, rows))

    def reveal(self, index: int, *, with_heading: bool) -> None:
        """Move as little as brings a block into view, or its start if it is too tall."""
        if RowPosition(index) >= self.top:
            ending_with_it = self._shifted(RowPosition(index + 1), -self.height)
            self.go_to(max(self.top, min(RowPosition(index), ending_with_it)))
        elif with_heading and index and not self.blocks[index - 1].selectable:
            self.go_to(RowPosition(index - 1))
        else:
            self.go_to(RowPosition(index))

    @property
    def end(self) -> RowPosition:
        """What is at the top when the last row is at the bottom."""
        return self._shifted(RowPosition(len(self.blocks)), -self.height)

    def rows(self) -> list[tuple[RowPosition, Strip]]:
        rows: list[tuple[RowPosition, Strip]] = []
        index, first = self.top
        while index < len(self.blocks) and (room := self.height - len(rows)):
            strips = self._draw(self.blocks[index])[first : first + room]
            rows += [(RowPosition(index, row), strip) for row, strip in enumerate(strips, first)]
            index, first = index + 1, 0
        return rows

    def thumb(self, first: RowPosition, last: RowPosition) -> range:
        """The rows of a scroll bar for a view between these two, going by blocks."""
        top = (first.block + first.row / self.height_of(first.block)) / len(self.blocks)
        bottom = (last.block + (last.row + 1) / self.height_of(last.block)) / len(self.blocks)
        if (top, bottom) == (0, 1):
            return range(0)
        return range(min(int(top * self.height), self.height - 1), math.ceil(bottom * self.height))

    def height_of(self, index: int) -> int:
        return len(self._draw(self.blocks[index]))

    def _shifted(self, place: RowPosition, rows: int) -> RowPosition:
        index, row = place.block, place.row + rows
        while row < 0 and index > 0:
            index -= 1
            row += self.height_of(index)
        while index < len(self.blocks) and row >= self.height_of(index):
            row -= self.height_of(index)
            index += 1
        return RowPosition(index, max(row, 0))
