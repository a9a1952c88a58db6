"""A scrolling list of blocks with a cursor. It draws only those in view, however many there are.

Textual's `OptionList` and `ScrollView` need every item's height, so every item is rendered first.
For 600 answers that takes 30 times the CPU, far over the 100 ms that a switch of task may take.
"""

from collections.abc import Callable, Sequence

from rich.cells import cell_len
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
from zero_hub.window.widgets.blocks import ListBlock
from zero_hub.window.widgets.viewport import START, RowPosition, Viewport

_WHEEL_ROWS = 3
_MOST_DRAWN = 600
_THUMB = Style(dim=True)


class BlockList(InWindow, Widget):
    """With the class `rows`, the cursor's block is shaded and shows without the focus too."""

    COMPONENT_CLASSES = {"lines--cursor", "lines--bar"}

    def __init__(
        self, id: str, classes: str = "", *, focusable: bool = True, tail: bool = False
    ) -> None:
        super().__init__(id=id, classes=classes)
        self.can_focus = focusable
        self.cursor: str | None = None
        self.moved: Callable[[str], object] = lambda key: None
        """Called when the person moves the cursor."""
        self.clicked: Callable[[str], object] = lambda key: None
        self.reached_top: Callable[[], object] = lambda: None
        self.more_below = ""
        """The text on the bottom border while the end is out of view."""
        self._port = Viewport(self._strips, tail=tail)
        self._reveal = False
        self._painted: list[Strip] | None = None
        self._drawn: dict[str, tuple[object, list[Strip]]] = {}
        self._view: list[tuple[RowPosition, Strip]] | None = None

    @property
    def blocks(self) -> Sequence[ListBlock]:
        return self._port.blocks

    @property
    def allow_select(self) -> bool:
        return not {"rows", "bar"} & self.classes

    def show(self, blocks: Sequence[ListBlock], *, afresh: bool = False) -> None:
        """What is in view stays where it is, unless this starts `afresh`."""
        same = (new.recipe == old.recipe for new, old in zip(blocks, self.blocks, strict=True))
        if len(blocks) == len(self.blocks) and all(same) and not afresh:
            return
        resized = len(blocks) != len(self.blocks) and self.has_class("fit")
        self._port.fill(blocks)
        if afresh:
            self._port.top, self._port.at_end, self.cursor = START, self._port.tail, None
        self._redraw(layout=resized)

    def point(self, key: str | None) -> None:
        """Put the cursor on a block, and bring it into view."""
        self.cursor, self._reveal = key, True
        self._redraw()

    def holds(self, key: str | None) -> bool:
        return key in self._port.indexes

    def keys(self) -> list[str]:
        return [block.key for block in self.blocks if block.selectable]

    def in_view(self) -> list[str]:
        return list(dict.fromkeys(self.blocks[place.block].key for place, _ in self._rows()))

    def follow_the_end(self) -> None:
        self._port.at_end, self.cursor = True, None
        self._redraw()

    def slide(self, rows: int) -> None:
        self._rows()
        self._port.slide(rows)
        self._redraw()
        if self._port.top.block == 0:
            self.reached_top()

    def step(self, by: int) -> None:
        """Move the cursor. Through a block that is taller than the view, scroll first."""
        keys, rows = self.keys(), self._rows()
        if not keys:
            return self.slide(by)
        if self.cursor not in keys:
            seen = [key for key in self.in_view() if key in keys]
            return self._move(seen[-1 if self._port.tail else 0]) if seen else self.slide(by)
        wanted, here = keys.index(self.cursor) + by, self._port.indexes[self.cursor]
        edge = rows[-1 if by > 0 else 0][0] if rows else RowPosition(-1)
        cut = edge.block == here and 0 <= edge.row + by < self._port.height_of(here)
        if abs(by) == 1 and (cut or not 0 <= wanted < len(keys)):
            return self.slide(by * _WHEEL_ROWS)
        return self._move(keys[max(0, min(wanted, len(keys) - 1))])

    def do_up(self) -> None:
        self.step(-1)

    def do_down(self) -> None:
        self.step(1)

    def do_page_up(self) -> bool:
        return self._page(-1)

    def do_page_down(self) -> bool:
        return self._page(1)

    def do_first(self) -> None:
        self._jump(self.keys()[:1], START)

    def do_last(self) -> None:
        self._jump(self.keys()[-1:], self._port.end)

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
            block = self.blocks[rows[at.y][0].block]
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
        thumb = self._port.thumb(rows[0][0], rows[-1][0]) if rows else range(0)
        painted = []
        for y, (place, strip) in enumerate(rows):
            if self.allow_select:
                strip = self._with_selection(strip, y).apply_offsets(0, y)
            here = self.blocks[place.block].key == marked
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

    def _jump(self, keys: list[str], top: RowPosition) -> None:
        for key in keys:
            self._move(key)
        self._port.top, self._port.at_end, self._reveal = top, False, False
        self.slide(0)

    def _redraw(self, *, layout: bool = False) -> None:
        self._view = None
        self.refresh(layout=layout)

    def _rows(self) -> list[tuple[RowPosition, Strip]]:
        port = self._port
        port.height = self.size.height
        if not (port.height and port.blocks):
            return []
        if self._view is None:
            port.settle()
            if self._reveal and self.cursor in port.indexes:
                port.reveal(port.indexes[self.cursor], with_heading=self.has_class("rows"))
            self._reveal, self._view = False, port.rows()
            if self.more_below:
                self.call_later(self._mark_the_end, port.top < port.end)
        return self._view

    def _mark_the_end(self, hidden: bool) -> None:
        if hidden != bool(self.border_subtitle):
            self.border_subtitle = Text(self.more_below, "bold") if hidden else None

    def _strips(self, block: ListBlock, outer_width: int = 0) -> list[Strip]:
        width = max((outer_width or self.size.width) - 2, 4)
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


class FittedList(BlockList):
    """As tall as its few blocks, up to half of the window."""

    def show(self, blocks: Sequence[ListBlock], *, afresh: bool = False) -> None:
        before = self.blocks
        super().show(blocks, afresh=afresh)
        if self.blocks is not before:
            self.refresh(layout=True)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        rows = sum(len(self._strips(block, width)) for block in self.blocks)
        return min(rows, viewport.height // 2 - 1)
