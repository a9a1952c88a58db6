"""Keeps hold of a log while it is renamed, copied, compressed, truncated or replaced."""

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
from zero_watch.model import Place

_HEAD_BYTES = 256
_TAIL_BYTES = 1024


class Opened:
    """An open file. It closes when nothing refers to it, so no reader has it closed under it."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def __del__(self) -> None:
        self._file.close()

    def read(self, offset: int, count: int) -> bytes:
        return os.pread(self._file.fileno(), count, offset)

    def status(self) -> os.stat_result:
        return os.fstat(self._file.fileno())

    def mark(self, place: Place) -> Place:
        """The place, with what will tell later whether a file still holds what was read."""
        return replace(
            place,
            head=self._head(place.end),
            tail=self._tail(place.end),
            modified=self.status().st_mtime_ns,
        )

    def holds(self, place: Place) -> bool:
        return (
            self.status().st_size >= place.end
            and self._head(place.end) == place.head
            and self._tail(place.end) == place.tail
        )

    def is_copy_of(self, place: Place) -> bool:
        """A copy may lack the last lines, if they were written between copying and truncating."""
        short = self.status().st_size < place.end and self._head(place.end) == place.head
        return place.end > 0 and (short or self.holds(place))

    def _head(self, end: int) -> int:
        return zlib.crc32(self.read(0, min(end, _HEAD_BYTES)))

    def _tail(self, end: int) -> int:
        count = min(end, _TAIL_BYTES)
        return zlib.crc32(self.read(end - count, count))


class OpenFiles(dict[int, Opened]):
    """One watch's files, by inode. Kept open, they can be read after any move or deletion."""


def open_log(path: str, within: Sequence[str]) -> Opened | None:
    """The file that is at a path now, if there is one."""
    real = Path(os.path.realpath(path))
    if not any(real.is_relative_to(folder) for folder in within):
        raise Trouble(
            f"{path} has become a link to another folder.", "Watch the file that it leads to."
        )
    try:
        if not stat.S_ISREG(real.stat().st_mode):
            raise Trouble(f"{path} is not a regular file.", "Watch a file that is written to disk.")
        return Opened(real.open("rb", buffering=0))
    except FileNotFoundError:
        return None


def locate(
    path: str, live: Opened | None, places: Sequence[Place], files: OpenFiles
) -> tuple[list[Place], bool]:
    """Where to read on, oldest first, and whether a file that was being read has vanished.

    Afterwards `files` has the file of each of those places, and no other.
    """
    inode = live.status().st_ino if live else None
    found: dict[int, tuple[Place, Opened]] = {}
    lost = False
    for place in places:
        kept = live if place.inode == inode else files.get(place.inode)
        if kept and not kept.holds(place):
            kept = None
        if live and kept is live and not place.end and live.status().st_mtime_ns > place.modified:
            # It was empty, so only a newer copy beside it can show that it was truncated since.
            for each, file in _generations(path, place, places, inode)[1]:
                found[each.inode] = replace(each, retired=True), file
        if kept and (kept is live or place.retired):
            found[place.inode] = replace(place, retired=kept is not live), kept
            continue
        ours, later = _generations(path, place, places, inode)
        if kept:
            ours = place, kept
        lost |= not (ours or place.retired or place.inode in files or place.inode == inode)
        for each, file in [*([ours] if ours else []), *([] if place.retired else later)]:
            found[each.inode] = replace(each, retired=True), file
    if live and inode is not None:
        place = found.pop(inode, (Place(inode), live))[0]
        if not place.end:
            newest = [file.status().st_mtime_ns for _, file in [*found.values(), (place, live)]]
            place = replace(place, modified=max(place.modified, *newest))
        found[inode] = place, live
    files.clear()
    files.update({number: file for number, (_, file) in found.items()})
    return [place for place, _ in found.values()], lost


def _generations(
    watched: str, place: Place, places: Sequence[Place], live: int | None
) -> tuple[tuple[Place, Opened] | None, list[tuple[Place, Opened]]]:
    """What became of the file of `place`, and the files that were rotated away after it."""
    path = Path(os.path.realpath(watched))
    known = {live, *(each.inode for each in places)}
    numbered = re.compile(re.escape(path.name) + r"[._-](\d[\d._T:-]*?)(\.gz)?")
    ours = None
    later: list[tuple[Place, Opened]] = []
    for status, sibling in _changed_siblings(path, place, numbered):
        same = status.st_ino == place.inode
        if not same and (status.st_ino in known or not sibling.name.startswith(path.stem)):
            continue
        with contextlib.suppress(OSError, EOFError, zlib.error):  # being compressed or removed
            file = _open_sibling(sibling)
            if file.is_copy_of(place) or (same and file.holds(place)):
                if ours is None:
                    ours, later = (replace(place, inode=status.st_ino), file), []
            elif any(map(file.is_copy_of, places)):
                continue
            elif numbered.fullmatch(sibling.name) and (ours or status.st_mtime_ns > place.modified):
                later.append((Place(status.st_ino), file))
    return ours, later


def _changed_siblings(
    path: Path, place: Place, numbered: re.Pattern[str]
) -> list[tuple[os.stat_result, Path]]:
    """Oldest first. Of two with one time, `log.2` is older than `log.1`."""
    found = []
    with contextlib.suppress(OSError):
        for sibling in path.parent.iterdir():
            with contextlib.suppress(OSError):
                status = sibling.lstat()
                changed = status.st_mtime_ns >= place.modified or status.st_ino == place.inode
                if changed and sibling != path and stat.S_ISREG(status.st_mode):
                    name = numbered.fullmatch(sibling.name)
                    age = int(name[1]) if name and name[1].isdecimal() else 0
                    found.append((status.st_mtime_ns, -age, sibling, status))
    return [(status, sibling) for _, _, sibling, status in sorted(found)]


def _open_sibling(path: Path) -> Opened:
    if path.suffix != ".gz":
        return Opened(path.open("rb", buffering=0))
    import gzip
    import shutil
    import tempfile

    unpacked = tempfile.TemporaryFile()  # noqa: SIM115
    opened = Opened(unpacked)
    with gzip.open(path) as packed:
        shutil.copyfileobj(packed, unpacked)
    unpacked.flush()
    status = path.stat()
    os.utime(unpacked.fileno(), ns=(status.st_atime_ns, status.st_mtime_ns))
    return opened
