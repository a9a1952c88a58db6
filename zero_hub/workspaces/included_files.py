"""Copies what git does not bring to a worktree: the files of `.worktreeinclude`, and hooks."""

import asyncio
import contextlib
import errno
import fcntl
import os
import re
import shutil
import stat
import sys
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from zero_hub.api import ZeroError, one_line
from zero_hub.workspaces.git import FULL_DISK_REMEDY, Git

INCLUDE_FILE = ".worktreeinclude"
_FICLONE = 0x40049409
_CHUNK_BYTES = 1 << 20


@dataclass
class Selection:
    """Paths are from the root of the checkout."""

    files: list[str] = field(default_factory=list)
    hooks: str = ""
    """The folder of hooks, if it is in the checkout."""
    notes: list[str] = field(default_factory=list)


async def select(git: Git, source: Path) -> Selection:
    """The files that the list names and that git ignores, and the hooks that git does not track."""
    chosen, hooks = await asyncio.gather(_listed(git, source), git.hooks_path(source))
    hooks = os.path.normpath(hooks)
    if not hooks.startswith(("/", "~", "../")) and hooks.split("/")[0] not in (".", "..", ".git"):
        chosen.hooks = hooks
        chosen.files += await git.paths(source, "ls-files", "--others", "--", f":(literal){hooks}")
    return chosen


async def copy(git: Git, chosen: Selection, source: Path, target: Path) -> list[str]:
    """Gives notes. Nothing is overwritten, and nothing is left that `git add` would take."""
    if not chosen.files:
        return chosen.notes
    hooks = target / chosen.hooks
    hooks_are_new = not os.path.lexists(hooks)
    copier = _Copier(str(source), str(target))
    work = asyncio.ensure_future(asyncio.to_thread(copier.copy_all, chosen.files))
    try:
        await asyncio.shield(work)
    except asyncio.CancelledError:
        copier.stop.set()  # the worktree is about to be removed, so the thread must end first
        await asyncio.wait([work])
        raise
    if hooks_are_new and hooks.is_dir() and not os.path.lexists(hooks / ".gitignore"):
        with contextlib.suppress(OSError):  # the hooks are then taken out again, with a note
            (hooks / ".gitignore").write_text("*\n")
    seen = await git.paths(target, "ls-files", "--others", "--exclude-standard")
    exposed = sorted(copier.copied.intersection(seen))
    for name in exposed:
        (target / name).unlink()
    notes = list(chosen.notes)
    for names, why in ((exposed, "this branch does not ignore"), (copier.unread, "cannot be read")):
        if names:
            notes.append(f"Files that {why} were not copied: {one_line(', '.join(names), 200)}.")
    return notes


async def _listed(git: Git, source: Path) -> Selection:
    listing = source / INCLUDE_FILE
    if not listing.is_file():
        return Selection()
    named = await git.raw(
        source, "ls-files", "-z", "--others", "--ignored", f"--exclude-from={listing}"
    )
    if re.search(rb"\0|\r[^\n]", listing.read_bytes()):  # git finds no patterns in such a file
        remedy = "Save it as UTF-8, with LF or CRLF at the ends of lines."
        return Selection(notes=[f"Nothing was copied, since git cannot read {listing}. {remedy}"])
    # The prefix keeps a name that starts with a colon from being read as a pathspec's magic.
    asked = b"".join(b"./%s\0" % name for name in named.split(b"\0") if name)
    ignored = asked and await git.raw(
        source, "check-ignore", "-z", "--stdin", "--no-index", stdin=asked, allow=1
    )
    # A name that ends in a slash is another repository, or a worktree.
    files = [name[2:] for name in os.fsdecode(ignored).split("\0") if name and name[-1] != "/"]
    environments = tuple(n.removesuffix("pyvenv.cfg") for n in files if n.endswith("/pyvenv.cfg"))
    notes = [
        f"The virtual environment {name} was not copied, since it would run the code in {source}. "
        "A workspace's --setup command can make one."
        for name in environments
    ]
    return Selection([name for name in files if not name.startswith(environments)], notes=notes)


class _Copier:
    def __init__(self, source: str, target: str) -> None:
        self.copied: set[str] = set()
        self.unread: list[str] = []
        self.stop = threading.Event()
        self._source, self._target = source, target
        self._folders = {"": True}
        self._may_clone = True

    def copy_all(self, names: Sequence[str]) -> None:
        for name in names:
            if self.stop.is_set():
                return
            try:
                if self._make_folder(name.rpartition("/")[0]):
                    self._copy(f"{self._source}/{name}", f"{self._target}/{name}")
                    self.copied.add(name)
            except (FileExistsError, FileNotFoundError):
                pass  # the branch tracks it, or a build has just removed it
            except PermissionError:
                self.unread.append(name)
            except OSError as error:
                full = error.errno in (errno.ENOSPC, errno.EDQUOT)
                raise ZeroError(
                    f"Cannot copy {one_line(name)} to {self._target}: {error.strerror}.",
                    FULL_DISK_REMEDY
                    if full
                    else f"Check the file, or take it out of {INCLUDE_FILE}.",
                ) from None

    def _make_folder(self, name: str) -> bool:
        """False if a file or a link is in the way. A branch's link could lead anywhere."""
        if name not in self._folders:
            usable, path = self._make_folder(name.rpartition("/")[0]), f"{self._target}/{name}"
            if usable:
                with contextlib.suppress(FileExistsError):
                    os.mkdir(path)
            self._folders[name] = usable and stat.S_ISDIR(os.lstat(path).st_mode)
        return self._folders[name]

    def _copy(self, old: str, new: str) -> None:
        found = os.lstat(old)
        if stat.S_ISLNK(found.st_mode):
            link = os.readlink(old)
            if link.startswith(f"{self._source}/"):
                link = self._target + link.removeprefix(self._source)
            return os.symlink(link, new)
        if sys.platform == "darwin" and _clone_on_mac(old, new):
            return None
        with open(old, "rb", buffering=0) as reader:
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
            with open(os.open(new, flags, stat.S_IMODE(found.st_mode)), "wb") as writer:
                try:
                    if not self._clone_on_linux(reader.fileno(), writer.fileno()):
                        shutil.copyfileobj(reader, writer, min(found.st_size + 1, _CHUNK_BYTES))
                        writer.flush()
                except OSError:
                    os.unlink(new)  # a later try would take half a file for a whole one
                    raise
                return os.utime(writer.fileno(), ns=(found.st_atime_ns, found.st_mtime_ns))

    def _clone_on_linux(self, reader: int, writer: int) -> bool:
        if self._may_clone and sys.platform == "linux":
            with contextlib.suppress(OSError):
                fcntl.ioctl(writer, _FICLONE, reader)
                return True
        self._may_clone = False
        return False


def _clone_on_mac(old: str, new: str) -> bool:
    import ctypes

    return not ctypes.CDLL(None).clonefile(os.fsencode(old), os.fsencode(new), 0)
