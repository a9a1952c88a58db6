"""What `zero diff --json` reports, and its hunks as numbered lines."""

from collections.abc import Iterator
from typing import NamedTuple

from zero_hub.window.model import HubData


class HunkData(HubData, frozen=True):
    header: str
    old_start: int
    new_start: int
    lines: tuple[str, ...]


class FileData(HubData, frozen=True):
    path: str
    status: str
    old_path: str | None = None
    old_mode: str | None = None
    mode: str | None = None
    additions: int = 0
    deletions: int = 0
    binary: bool = False
    hunks: tuple[HunkData, ...] = ()


class CommitData(HubData, frozen=True):
    id: str
    subject: str


class DiffData(HubData, frozen=True):
    root: str = ""
    pull: str | None = None
    additions: int = 0
    deletions: int = 0
    files: tuple[FileData, ...] = ()
    commits: tuple[CommitData, ...] = ()
    warnings: tuple[str, ...] = ()


class DiffLine(NamedTuple):
    """`old` and `new` are its numbers. On a side that lacks it, they are those of the next line."""

    file: FileData
    hunk: HunkData
    place: int
    old: int
    new: int

    @property
    def text(self) -> str:
        return self.hunk.lines[self.place]


def numbered(file: FileData, hunk: HunkData) -> Iterator[DiffLine]:
    old, new = hunk.old_start, hunk.new_start
    for place, text in enumerate(hunk.lines):
        yield DiffLine(file, hunk, place, old, new)
        if text[0] in " -":
            old += 1
        if text[0] in " +":
            new += 1
