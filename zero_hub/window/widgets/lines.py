"""A scrolling list of blocks that draws only those in view, however many there are.

Its place is a block and a row within it, so it never needs the heights of the others.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from rich.cells import cell_len
from rich.console import RenderableType
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.geometry import Region, Size
from textual.selection import Selection
from textual.strip import Strip
from textual.widget import Widget

from zero_hub.window.keymap import perform
from zero_hub.window.widgets.base import InWindow

Place = tuple[int, int]
_WHEEL_ROWS = 3
_MOST_DRAWN = 600
_THUMB = Style(dim=True)


@dataclass(frozen=True, slots=True)
class Block:
    """It is drawn again only when the function or arguments of `draw` change."""

    key: str
    draw: partial[Any]
    selectable: bool = True

    @property
    def recipe(self) -> object:
        return self.key, self.draw.func, self.draw.args


def fixed(key: str, picture: RenderableType) -> Block:
    """A block that the cursor passes over."""
    return Block(key, partial(_itself, picture), selectable=False)


def _itself(picture: RenderableType) -> RenderableType:
    return picture


class Lines(InWindow, Widget):
    """With the class `rows`, the cursor's block is shaded and shows without the focus too."""

    COMPONENT_CLASSES = {"lines--cursor", "lines--bar"}

    def __init__(
        self, id: str, classes: str = "", *, focusable: bool = True, tail: bool = False
    ) -> None:
        super().__init__(id=id, classes=classes)
        self.can_focus = focusable
        self.blocks: Sequence[Block] = ()
        self.cursor: str | None = None
        self.moved: Callable[[str], object] = lambda key: None
        """Called when the person moves the cursor."""
        self.clicked: Callable[[str], object] = lambda key: None
        self.reached_top: Callable[[], object] = lambda: None
        self.more_below = ""
        """What its border says while the end is out of view."""
        self._tail = tail
        self._at_end = tail
        self._top: Place = (0, 0)
        self._reveal = False
        self._painted: list[Strip] | None = None
        self._places: dict[str, int] = {}
        self._drawn: dict[str, tuple[object, list[Strip]]] = {}
        self._view: list[tuple[Place, Strip]] | None = None

    @property
    def allow_select(self) -> bool:
        return not {"rows", "bar"} & self.classes

    def show(self, blocks: Sequence[Block], *, afresh: bool = False) -> None:
        """What is in view stays where it is, unless this starts `afresh`."""
        same = (new.recipe == old.recipe for new, old in zip(blocks, self.blocks, strict=True))
        if len(blocks) == len(self.blocks) and all(same) and not afresh:
            return
        index, row = self._top
        anchored = index < len(self.blocks) and (self._tail or self._top > (0, 0))
        anchor = self.blocks[index].key if anchored else ""
        resized = len(blocks) != len(self.blocks) and self.has_class("fit")
        self.blocks = blocks
        self._places = {block.key: place for place, block in enumerate(blocks)}
        self._top = (self._places[anchor], row) if anchor in self._places else (index, row)
        if afresh:
            self._top, self._at_end, self.cursor = (0, 0), self._tail, None
        self._redraw(layout=resized)

    def point(self, key: str | None) -> None:
        """Put the cursor on a block, and bring it into view."""
        self.cursor, self._reveal = key, True
        self._redraw()

    def holds(self, key: str | None) -> bool:
        return key in self._places

    def keys(self) -> list[str]:
        return [block.key for block in self.blocks if block.selectable]

    def in_view(self) -> list[str]:
        return list(dict.fromkeys(self.blocks[index].key for (index, _), _ in self._rows()))

    def follow_the_end(self) -> None:
        self._at_end, self.cursor = True, None
        self._redraw()

    def slide(self, rows: int) -> None:
        self._rows()
        end = self._end()
        self._top = min(self._shifted(self._top, rows), end)
        self._at_end = self._tail and self._top == end
        self._redraw()
        if self._top[0] == 0:
            self.reached_top()

    def step(self, by: int) -> None:
        """Move the cursor. Through a block that is taller than the view, scroll first."""
        keys, rows = self.keys(), self._rows()
        if not keys:
            return self.slide(by)
        if self.cursor not in keys:
            seen = [key for key in self.in_view() if key in keys]
            return self._move(seen[-1 if self._tail else 0]) if seen else self.slide(by)
        place, here = keys.index(self.cursor) + by, self._places[self.cursor]
        edge, row = rows[-1 if by > 0 else 0][0] if rows else (-1, 0)
        cut = edge == here and 0 <= row + by < len(self._strips(here))
        if abs(by) == 1 and (cut or not 0 <= place < len(keys)):
            return self.slide(by * _WHEEL_ROWS)
        return self._move(keys[max(0, min(place, len(keys) - 1))])

    def do_up(self) -> None:
        self.step(-1)

    def do_down(self) -> None:
        self.step(1)

    def do_page_up(self) -> bool:
        return self._page(-1)

    def do_page_down(self) -> bool:
        return self._page(1)

    def do_first(self) -> None:
        self._jump(self.keys()[:1], (0, 0))

    def do_last(self) -> None:
        self._jump(self.keys()[-1:], self._end())

    def on_resize(self) -> None:
        self._redraw()

    def on_focus(self) -> None:
        self._redraw()

    def on_mouse_scroll_up(self) -> None:
        self.slide(-_WHEEL_ROWS)

    def on_mouse_scroll_down(self) -> None:
        self.slide(_WHEEL_ROWS)

    async def on_click(self, event: events.Click) -> None:
        at, rows = event.get_content_offset(self), self._rows()
        if press := event.style.meta.get("press"):
            await perform(self.ancestors_with_self, [press[0]], *press[1:])
        elif at is not None and at.y < len(rows) and not self.text_selection:
            block = self.blocks[rows[at.y][0][0]]
            if block.selectable:
                self._move(block.key)
                self.clicked(block.key)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.blocks)

    def get_selection(self, selection: Selection) -> tuple[str, str]:
        text = "\n".join(strip.text.rstrip() for _, strip in self._rows())
        return selection.extract(text + "\n" * self.size.height).rstrip("\n"), "\n"

    def render_lines(self, crop: Region) -> list[Strip]:
        self._painted = None
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        if self._painted is None:
            self._painted = self._paint()
        return self._painted[min(y, len(self._painted) - 1)]

    def _paint(self) -> list[Strip]:
        """Every row and then a blank one, at once, as Textual's styles are slow to look up."""
        rows, base, shaded = self._rows(), self.rich_style, self.has_class("rows")
        bar = self.get_component_rich_style("lines--bar", partial=True)
        cursor = self.get_component_rich_style("lines--cursor") if shaded else base
        marked = self.cursor if shaded or self.has_focus else None
        thumb = self._thumb() if rows else range(0)
        painted = []
        for y, ((index, _), strip) in enumerate(rows):
            if self.allow_select:
                strip = self._with_selection(strip, y).apply_offsets(0, y)
            here = self.blocks[index].key == marked
            left = Segment("▌" if here and strip.text.strip() else " ", bar)
            right = Segment("▕" if y in thumb else " ", _THUMB)
            painted.append(Strip([left, *strip, right]).apply_style(cursor if here else base))
        return [*painted, Strip.blank(self.size.width, base)]

    def _with_selection(self, strip: Strip, y: int) -> Strip:
        found = self.text_selection and self.text_selection.get_span(y)
        if not found:
            return strip
        text = strip.text.rstrip()
        cuts = [cell_len(text[: found[0]]), cell_len(text if found[1] < 0 else text[: found[1]])]
        before, within = strip.crop(0, cuts[0]), strip.crop(*cuts)
        return Strip.join([before, within.apply_style(Style(reverse=True)), strip.crop(cuts[1])])

    def _move(self, key: str) -> None:
        self.point(key)
        self.moved(key)
        if self.keys()[:1] == [key]:
            self.reached_top()

    def _page(self, way: int) -> bool:
        if self.has_class("fit"):
            return False  # it is short, and what is beside it has more need of the keys
        if self.has_class("rows"):
            self.step(way * max(len(self.in_view()) - 1, 2))
        else:
            self.cursor = None
            self.slide(way * max(self.size.height - 2, 1))
        return True

    def _jump(self, keys: list[str], top: Place) -> None:
        for key in keys:
            self._move(key)
        self._top, self._at_end, self._reveal = top, False, False
        self.slide(0)

    def _redraw(self, *, layout: bool = False) -> None:
        self._view = None
        self.refresh(layout=layout)

    def _rows(self) -> list[tuple[Place, Strip]]:
        height = self.size.height
        if not (height and self.blocks):
            return []
        if self._view is None:
            end = self._end()
            self._top = end if self._at_end else min(self._top, end)
            if self._reveal and self.cursor in self._places:
                self._top = self._revealing(self._places[self.cursor])
                self._at_end = self._tail and self._top == end
            self._reveal, self._view = False, []
            index, first = self._top
            while index < len(self.blocks) and (room := height - len(self._view)):
                strips = self._strips(index)[first : first + room]
                self._view += [((index, row), strip) for row, strip in enumerate(strips, first)]
                index, first = index + 1, 0
            if self.more_below:
                self.call_later(self._mark_the_end, self._top < end)
        return self._view

    def _mark_the_end(self, hidden: bool) -> None:
        if hidden != bool(self.border_subtitle):
            self.border_subtitle = Text(self.more_below, "bold") if hidden else None

    def _revealing(self, index: int) -> Place:
        if (index, 0) < self._top:
            under_heading = (
                index and not self.blocks[index - 1].selectable and self.has_class("rows")
            )
            return (index - 1 if under_heading else index, 0)
        return max(self._top, min((index, 0), self._shifted((index + 1, 0), -self.size.height)))

    def _end(self) -> Place:
        return self._shifted((len(self.blocks), 0), -self.size.height)

    def _shifted(self, place: Place, rows: int) -> Place:
        index, row = place[0], place[1] + rows
        while row < 0 and index > 0:
            index -= 1
            row += len(self._strips(index))
        while index < len(self.blocks) and row >= len(self._strips(index)):
            row -= len(self._strips(index))
            index += 1
        return index, max(row, 0)

    def _thumb(self) -> range:
        """The rows that show how far down the view is, going by blocks."""
        rows = self._rows()
        (first, start), (last, stop) = rows[0][0], rows[-1][0]
        top = (first + start / len(self._strips(first))) / len(self.blocks)
        bottom = (last + (stop + 1) / len(self._strips(last))) / len(self.blocks)
        if (top, bottom) == (0, 1):
            return range(0)
        return range(min(int(top * len(rows)), len(rows) - 1), math.ceil(bottom * len(rows)))

    def _strips(self, index: int) -> list[Strip]:
        block, width = self.blocks[index], max(self.size.width - 2, 4)
        made_of = (width, block.recipe)
        known = self._drawn.get(block.key)
        if known is None or known[0] != made_of:
            if len(self._drawn) > _MOST_DRAWN:
                self._drawn.clear()
            console = self.app.console
            options = console.options.update(
                width=width, height=None, markup=False, highlight=False
            )
            rows = console.render_lines(block.draw(), options)
            known = self._drawn[block.key] = (made_of, [Strip(row, width) for row in rows])
        return known[1]
