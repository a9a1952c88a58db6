"""Follows a log while it is renamed, copied, compressed, truncated or replaced."""

import contextlib
import os
import re
import stat
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from msgspec.structs import replace

from zero_hub.api import Trouble
from zero_watch.model import ReadPosition

_HEAD_BYTES = 256
_TAIL_BYTES = 1024


class OpenLog:
    """An open file. It closes when nothing refers to it, so no reader has it closed under it."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def __del__(self) -> None:
        self._file.close()

    def read(self, offset: int, count: int) -> bytes:
        return os.pread(self._file.fileno(), count, offset)

    def status(self) -> os.stat_result:
        return os.fstat(self._file.fileno())

    def mark(self, pos: ReadPosition) -> ReadPosition:
        """Add the checksums that will later tell whether a file still holds what was read."""
        head, tail = self._head(pos.end), self._tail(pos.end)
        return replace(pos, head=head, tail=tail, modified=self.status().st_mtime_ns)

    def holds(self, pos: ReadPosition) -> bool:
        return (
            self.status().st_size >= pos.end
            and self._head(pos.end) == pos.head
            and self._tail(pos.end) == pos.tail
        )

    def is_copy_of(self, pos: ReadPosition) -> bool:
        """A copy may lack the last lines, if they were written between copying and truncating."""
        short = self.status().st_size < pos.end and self._head(pos.end) == pos.head
        return pos.end > 0 and (short or self.holds(pos))

    def _head(self, end: int) -> int:
        return zlib.crc32(self.read(0, min(end, _HEAD_BYTES)))

    def _tail(self, end: int) -> int:
        count = min(end, _TAIL_BYTES)
        return zlib.crc32(self.read(end - count, count))


class OpenFiles(dict[int, OpenLog]):
    """One watch's files, by inode. Kept open, they can be read after any move or deletion."""


def open_log(path: str, within: Sequence[str]) -> OpenLog | None:
    """The file that is at a path now, if there is one."""
    real = Path(os.path.realpath(path))
    if not any(real.is_relative_to(folder) for folder in within):
        raise Trouble(
            f"{path} has become a link to another folder.", "Watch the file that it leads to."
        )
    try:
        if not stat.S_ISREG(real.stat().st_mode):
            raise Trouble(f"{path} is not a regular file.", "Watch a file that is written to disk.")
        return OpenLog(real.open("rb", buffering=0))
    except FileNotFoundError:
        return None


def locate(
    path: str, live: OpenLog | None, places: Sequence[ReadPosition], files: OpenFiles
) -> tuple[list[ReadPosition], bool]:
    """Where to read on, oldest first, and whether a file that was being read has vanished.

    Afterwards `files` has the file of each of those positions, and no other.
    """
    inode = live.status().st_ino if live else None
    found: dict[int, tuple[ReadPosition, OpenLog]] = {}
    lost = False
    for pos in places:
        kept = live if pos.inode == inode else files.get(pos.inode)
        if kept and not kept.holds(pos):
            kept = None
        if live and kept is live and not pos.end and live.status().st_mtime_ns > pos.modified:
            # It was empty, so only a newer copy beside it can show that it was truncated since.
            for each, file in _rotated_files(path, pos, places, inode)[1]:
                found[each.inode] = replace(each, retired=True), file
        if kept and (kept is live or pos.retired):
            found[pos.inode] = replace(pos, retired=kept is not live), kept
            continue
        ours, later = _rotated_files(path, pos, places, inode)
        if kept:
            ours = pos, kept
        lost |= not (ours or pos.retired or pos.inode in files or pos.inode == inode)
        for each, file in [*([ours] if ours else []), *([] if pos.retired else later)]:
            found[each.inode] = replace(each, retired=True), file
    if live and inode is not None:
        pos = found.pop(inode, (ReadPosition(inode), live))[0]
        if not pos.end:
            newest = [file.status().st_mtime_ns for _, file in [*found.values(), (pos, live)]]
            pos = replace(pos, modified=max(pos.modified, *newest))
        found[inode] = pos, live
    files.clear()
    files.update({number: file for number, (_, file) in found.items()})
    return [pos for pos, _ in found.values()], lost


def _rotated_files(
    watched: str, pos: ReadPosition, places: Sequence[ReadPosition], live: int | None
) -> tuple[tuple[ReadPosition, OpenLog] | None, list[tuple[ReadPosition, OpenLog]]]:
    """What became of the file of `pos`, and the files that were rotated away after it."""
    path = Path(os.path.realpath(watched))
    known = {live, *(each.inode for each in places)}
    numbered = re.compile(re.escape(path.name) + r"[._-](\d[\d._T:-]*?)(\.gz)?")
    ours = None
    later: list[tuple[ReadPosition, OpenLog]] = []
    for status, sibling in _changed_siblings(path, pos, numbered):
        same = status.st_ino == pos.inode
        if not same and (status.st_ino in known or not sibling.name.startswith(path.stem)):
            continue
        with contextlib.suppress(OSError, EOFError, zlib.error):  # being compressed or removed
            file = _open_sibling(sibling)
            if file.is_copy_of(pos) or (same and file.holds(pos)):
                if ours is None:
                    ours, later = (replace(pos, inode=status.st_ino), file), []
            elif any(map(file.is_copy_of, places)):
                continue
            elif numbered.fullmatch(sibling.name) and (ours or status.st_mtime_ns > pos.modified):
                later.append((ReadPosition(status.st_ino), file))
    return ours, later


def _changed_siblings(
    path: Path, pos: ReadPosition, numbered: re.Pattern[str]
) -> list[tuple[os.stat_result, Path]]:
    """Oldest first. Of two with one time, `log.2` is older than `log.1`."""
    found = []
    with contextlib.suppress(OSError):
        for sibling in path.parent.iterdir():
            with contextlib.suppress(OSError):
                status = sibling.lstat()
                changed = status.st_mtime_ns >= pos.modified or status.st_ino == pos.inode
                if changed and sibling != path and stat.S_ISREG(status.st_mode):
                    name = numbered.fullmatch(sibling.name)
                    age = int(name[1]) if name and name[1].isdecimal() else 0
                    found.append((status.st_mtime_ns, -age, sibling, status))
    return [(status, sibling) for _, _, sibling, status in sorted(found)]


def _open_sibling(path: Path) -> OpenLog:
    if path.suffix != ".gz":
        return OpenLog(path.open("rb", buffering=0))
    import gzip
    import shutil
    import tempfile

    unpacked = tempfile.TemporaryFile()  # noqa: SIM115
    opened = OpenLog(unpacked)
    with gzip.open(path) as packed:
        shutil.copyfileobj(packed, unpacked)
    unpacked.flush()
    status = path.stat()
    os.utime(unpacked.fileno(), ns=(status.st_atime_ns, status.st_mtime_ns))
    return opened
