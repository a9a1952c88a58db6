"""The files that only a worktree has."""

import asyncio
import filecmp
import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from zero_hub.workspaces.context_files import handed_over
from zero_hub.workspaces.git import Git

# Tools make these again by themselves. Most others mark their folders with one of `_CACHE_MARKS`.
_CACHES = frozenset(
    "__pycache__ node_modules .coverage .DS_Store .eslintcache .gradle .hypothesis .next .nox .tox "
    ".turbo".split()
)
_CACHE_SUFFIXES = (".pyc", ".egg-info", ".tsbuildinfo")
_CACHE_MARKS = ("CACHEDIR.TAG", "pyvenv.cfg")


@dataclass(frozen=True)
class ProvidedFiles:
    """What Zero put in a worktree. Paths are from its root."""

    paths: Collection[str] = ()
    at: float = 0
    source: str = ""
    copies: Collection[str] = ()
    """The files that are copied from `source`. The other `paths` are the set-up's."""


@dataclass
class UnsavedFiles:
    changed: list[str] = field(default_factory=list)
    """Those that a commit would take."""
    overlooked: list[str] = field(default_factory=list)
    """Those marked assume-unchanged or skip-worktree."""
    ignored: list[str] = field(default_factory=list)
    checkouts: list[str] = field(default_factory=list)
    """Other repositories inside it, and submodules with changes."""


async def find(git: Git, path: str, provided: ProvidedFiles) -> UnsavedFiles:
    if not os.path.exists(path):
        return UnsavedFiles()
    shown = ("--untracked-files=all", "--ignored=matching", "--ignore-submodules=none")
    status = await git.paths(path, "status", "--porcelain", "--no-renames", *shown)
    marked = await git.paths(path, "ls-files", "-v")
    return await asyncio.to_thread(_Sorter(Path(path), provided).sort, status, marked)


def size_of(root: str, names: Collection[str]) -> int:
    paths = (os.path.join(root, name) for name in names)
    return sum(os.lstat(each).st_size for each in paths if os.path.lexists(each))


class _Sorter:
    def __init__(self, root: Path, provided: ProvidedFiles) -> None:
        self._root = root
        self._provided = provided
        self._paths = set(provided.paths)
        self._with_copies = {part for name in provided.copies for part in _with_parents(name)}

    def sort(self, status: list[str], marked: list[str]) -> UnsavedFiles:
        found, root = UnsavedFiles(), self._root
        ours = handed_over(root)
        for entry in status:
            code, name = entry[:2], entry[3:].rstrip("/")
            if code == "!!":
                for each in self._walk(name):
                    if PurePath(each).name == ".git":
                        if not self._is_as_provided(each):
                            found.checkouts.append(os.path.dirname(each))
                    elif not (each in ours or self._is_set_up(each) or self._is_as_provided(each)):
                        found.ignored.append(each)
            elif not (code == "??" and self._is_as_provided(name)):
                nested = os.path.lexists(root / name / ".git") and not (root / name).is_symlink()
                (found.checkouts if nested else found.changed).append(name)
        # A sparse checkout lacks the files that it marks.
        names = (entry[2:] for entry in marked if entry[0] in "hsS")
        found.overlooked = [name for name in names if os.path.lexists(root / name)]
        return found

    def _walk(self, name: str) -> Iterator[str]:
        """The files at or below an ignored path, apart from caches."""
        if any(map(self._is_cache, _with_parents(name))):
            return
        waiting = [name]
        while waiting:
            path = self._root / (name := waiting.pop())
            if path.name == ".git" or path.is_symlink() or not path.is_dir():
                yield name
            else:
                inside = (f"{name}/{each}" for each in os.listdir(path))
                waiting += [each for each in inside if not self._is_cache(each)]

    def _is_cache(self, name: str) -> bool:
        named = os.path.basename(name) in _CACHES or name.endswith(_CACHE_SUFFIXES)
        return named or any(os.path.exists(self._root / name / mark) for mark in _CACHE_MARKS)

    def _provided_as(self, name: str) -> str | None:
        return next((each for each in _with_parents(name) if each in self._paths), None)

    def _is_set_up(self, name: str) -> bool:
        """What a set-up builds is built again as the task works, so it may have changed."""
        return (top := self._provided_as(name)) is not None and top not in self._with_copies

    def _is_as_provided(self, name: str) -> bool:
        if self._provided_as(name) is None:
            return False
        path, original = self._root / name, Path(self._provided.source, name)
        if path.lstat().st_ctime <= self._provided.at:
            return True
        return path.is_file() and original.is_file() and filecmp.cmp(path, original, shallow=False)


def _with_parents(name: str) -> list[str]:
    return [name, *map(str, PurePath(name).parents[:-1])]
