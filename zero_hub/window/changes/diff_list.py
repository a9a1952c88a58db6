"""The diff as a list with a cursor, a range of lines, and the draft comments in their places."""

from collections.abc import Sequence
from functools import partial

from rich.text import Text

from zero_hub.window.changes import render
from zero_hub.window.changes.comments import anchor
from zero_hub.window.changes.model import DiffLine, FileData, numbered
from zero_hub.window.drafts import LineComment
from zero_hub.window.widgets.block_list import BlockList
from zero_hub.window.widgets.blocks import ListBlock, fixed
from zero_hub.window.widgets.viewport import RowPosition


class DiffList(BlockList):
    """A block's key is its file's path, alone for the heading, or with a NUL and more."""

    def __init__(self) -> None:
        super().__init__("diff", "pane rows")
        self.range_start: str | None = None
        self._painter = render.LinePainter("", 1)
        self._code: list[ListBlock] = []
        self._lines: dict[str, DiffLine] = {}
        self._comments: dict[str, LineComment] = {}
        self._under: dict[str, list[ListBlock]] = {}
        """The comments' blocks, by the key of the block that they follow."""

    @property
    def line(self) -> DiffLine | None:
        return self._lines.get(self.cursor or "")

    @property
    def comment(self) -> LineComment | None:
        return self._comments.get(self.cursor or "")

    @property
    def path(self) -> str:
        return self.comment.path if self.comment else (self.cursor or "").partition("\0")[0]

    def fill(self, files: Sequence[FileData], notices: Sequence[Text]) -> None:
        """`place` then shows them."""
        ends = (max(h.old_start, h.new_start) + len(h.lines) for f in files for h in f.hunks[-1:])
        self._painter = render.LinePainter(self.app.theme, len(str(max(ends, default=0))))
        self._code = [fixed(f"\0notice {n}", notice) for n, notice in enumerate(notices)]
        self._lines, self.range_start, draw = {}, None, self._painter.draw
        for file in files:
            heading = partial(render.file_heading, file, file is files[0])
            self._code.append(ListBlock(file.path, heading))
            for hunk in file.hunks:
                heading = partial(render.hunk_heading, hunk.header)
                self._code.append(ListBlock(f"{file.path}\0{hunk.header}", heading, False))
                for line in numbered(file, hunk):
                    self._lines[key := _key(line)] = line
                    self._code.append(ListBlock(key, partial(draw, line)))

    def place(self, comments: Sequence[LineComment]) -> None:
        by_file: dict[str, list[DiffLine]] = {comment.path: [] for comment in comments}
        for line in self._lines.values() if comments else ():
            by_file.get(line.file.path, []).append(line)
        self._comments, self._under = {}, {}
        for comment in comments:
            found, key = anchor(comment, by_file[comment.path]), f"\0comment {comment.id}"
            self._comments[key] = comment
            block = ListBlock(key, partial(render.comment_row, comment, found is not None))
            self._under.setdefault(_key(found) if found else "", []).append(block)
        self.refill()

    def refill(self) -> None:
        marked = {_key(line) for line in self.chosen()} if self.range_start else set()
        blocks = list(self._under.get("", ()))
        for block in self._code:
            if block.key in marked:
                blocks.append(ListBlock(block.key, partial(block.draw, True)))
            else:
                blocks.append(block)
            if block.key in self._under:
                blocks += self._under[block.key]
        at = self._port.indexes.get(self.cursor or "", 0)
        self.show(blocks)
        if not self.holds(self.cursor):
            near = (*blocks[at::-1], *blocks[at:])
            self.point(next((block.key for block in near if block.selectable), None))

    def chosen(self) -> list[DiffLine]:
        """The line at the cursor, or the range as far as it is in the file where it began."""
        start, indexes = self.range_start or self.cursor or "", self._port.indexes
        if start not in self._lines or self.cursor not in indexes:
            return []
        low, high = sorted((indexes[start], indexes[self.cursor]))
        lines = (self._lines.get(block.key) for block in self.blocks[low : high + 1])
        return [line for line in lines if line and line.file is self._lines[start].file]

    def mark(self, start: str | None) -> None:
        self.range_start = start
        self.refill()

    def put_at_top(self, key: str) -> None:
        if self.holds(key):
            self._jump([key], RowPosition(self._port.indexes[key]))

    def do_select_lines(self) -> None:
        self.mark(self.cursor if self.line and not self.range_start else None)

    def do_next_hunk(self) -> None:
        self._to_hunk(1)

    def do_previous_hunk(self) -> None:
        self._to_hunk(-1)

    def _to_hunk(self, way: int) -> None:
        blocks, here = self.blocks, self._port.indexes.get(self.cursor or "", 0)
        for index in range(here + way, len(blocks) if way > 0 else 0, way):
            if (line := self._lines.get(blocks[index].key)) and line.place == 0:
                return self._jump([blocks[index].key], RowPosition(index - 1))
        return None


def _key(line: DiffLine) -> str:
    return f"{line.file.path}\0{line.old} {line.new}{line.text[0]}"
