"""Reads a checkout's files into trees, with an index and an object folder that are not its own."""

import asyncio
import contextlib
import json
import os
import shutil
import tempfile
import time
from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from zero_hub import limits
from zero_hub.api import InvalidInput
from zero_hub.workspaces.git import Git, GitFailed, in_repository

_SETTINGS = {
    "core.splitIndex": "false",  # a split index is partly written into the repository
    "core.safecrlf": "false",
    "core.quotePath": "false",
    "diff.suppressBlankEmpty": "false",
    "log.showSignature": "false",
    "safe.bareRepository": "explicit",
}
_PROGRAMS = r"^(filter\..*\.(clean|smudge|process)|merge\..*\.driver|lfs\.extension\..*)$"
_LFS = ("git-lfs clean -- %f", "git-lfs smudge -- %f", "git-lfs filter-process")
_BLOCK_BYTES = 4096
_PRUNE_BYTES = 10 << 20
_IN_USE_SECONDS = 300
"""Git touches an object that it would have written, so an older one is in no diff under way."""


@dataclass
class CheckoutReader:
    """Git in a checkout. It changes nothing there, and runs none of the repository's programs."""

    git: Git
    top: Path
    head: str
    """Empty before the first commit."""
    branch: str
    """The full name of the ref."""
    left_out: list[str] = field(default_factory=list)
    """What `stage` could not take."""

    async def __call__(self, *argv: str) -> str:
        return await self.git(self.top, *argv)

    async def stage(self) -> None:
        """Bring our index up to date with the files.

        `git add` would run git in each submodule, with the filters that are set there.
        """
        listed = await self.git.raw(self.top, "ls-files", "-zt", "-mo", "--exclude-standard")
        tags = {entry[2:]: entry[:1] for entry in listed.split(b"\0") if entry}
        new = [path for path, tag in tags.items() if tag == b"?"]
        skipped = await asyncio.to_thread(_not_takeable, self.top, new) if new else set()
        self.left_out = sorted(path.decode(errors="replace") for path in skipped)
        # Where a link has taken a folder's place, adding the link removes what was in the folder.
        tracked = [path for path, tag in tags.items() if tag != b"?"]
        paths = [path for path in tracked if b"?" not in map(tags.get, _folders(path))]
        paths += [path for path in new if path not in skipped]
        if paths:
            await self.git.update_index(self.top, paths)

    async def tree(self) -> str:
        """What `stage` found, as a tree."""
        return await self("write-tree", "--missing-ok")

    async def empty_tree(self) -> str:
        return await self("hash-object", "-t", "tree", os.devnull)

    async def merged(self, commits: Sequence[str]) -> str:
        """A commit that has the changes of them all. Conflicts are marked in its files."""
        merged, *others = commits
        for other in others:
            both = await self.git.raw(
                self.top, "merge-tree", "--write-tree", merged, other, allow=1
            )
            if not both:
                raise GitFailed(f"`git merge-tree` cannot merge {merged[:10]} and {other[:10]}.")
            merged = await self.git.commit_tree(self.top, both.split()[0].decode(), [merged, other])
        return merged

    async def carry(self, tree: str, old: str, new: str) -> str:
        """The tree with the changes from commit `old` to commit `new`."""
        trees = (tree, f"{new}^{{tree}}")
        return await self.merged([await self.git.commit_tree(self.top, t, [old]) for t in trees])

    async def prune(self, kept: Path, trees: Sequence[str]) -> None:
        """Remove the old objects in `kept` that the trees do not need, once they are many."""
        old = await asyncio.to_thread(_old_objects, kept)
        if sum(old.values()) > _PRUNE_BYTES:
            listing = ("rev-list", "--objects", "--no-object-names", "--missing=allow-any")
            needed = set((await self(*listing, *trees)).split())
            unused = [file for file in old if file.parent.name + file.name not in needed]
            await asyncio.to_thread(_remove, unused)


@contextlib.asynccontextmanager
async def read_checkout(
    git: Git, folder: str, kept: Path, *, keep: bool = False
) -> AsyncIterator[CheckoutReader]:
    """The objects in the folder `kept` can be read too. With `keep`, new ones are put there."""
    if not os.path.isdir(folder):
        raise InvalidInput(f"The folder {folder} no longer exists.", code="no_folder")
    if not in_repository(folder):
        raise InvalidInput(
            f"{folder} is not in a git repository, so its changes are not known.",
            "Run `git init` there.",
            code="not_a_repository",
        )
    git = replace(git, only_checkouts=True)
    (top, index, objects, head, branch), programs = await asyncio.gather(
        _locate(git, folder), git.raw(folder, "config", "-z", "--get-regexp", _PROGRAMS, allow=1)
    )
    settings = _SETTINGS | _turned_off(os.fsdecode(programs))
    kept.mkdir(0o700, parents=True, exist_ok=True)
    scratch = tempfile.mkdtemp(prefix="reading-", dir=kept.parent)
    try:
        with contextlib.suppress(FileNotFoundError):
            shutil.copy2(index, f"{scratch}/index")  # git tells fresh edits by the index's time
        others = (json.dumps(str(each), ensure_ascii=False) for each in (objects, kept))
        variables = {
            "GIT_INDEX_FILE": f"{scratch}/index",
            "GIT_OBJECT_DIRECTORY": str(kept) if keep else scratch,
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": ":".join(others),
            "GIT_ALLOW_PROTOCOL": "none",  # a partial clone would fetch what it lacks
            "GIT_CONFIG_COUNT": str(len(settings)),
        }
        for number, (key, value) in enumerate(settings.items()):
            variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        yield CheckoutReader(replace(git, variables=variables), Path(top), head, branch)
    finally:
        asyncio.get_running_loop().run_in_executor(None, shutil.rmtree, scratch, True)


async def _locate(git: Git, folder: str) -> tuple[str, str, str, str, str]:
    """The checkout's root, index, objects, commit and branch."""
    places = ("rev-parse", "--show-toplevel", "--git-path", "index", "--git-path", "objects")
    try:
        found = await git(folder, *places, "HEAD", "--symbolic-full-name", "HEAD", "--")
    except GitFailed:
        found = await git(folder, *places) + "\n\n"
    top, index, objects, head, branch = found.split("\n")[:5]
    return top, os.path.join(folder, index), os.path.join(folder, objects), head, branch


def _turned_off(listed: str) -> dict[str, str]:
    """Settings that undo those which name programs. Git LFS stays, unless it has extensions."""
    programs = dict(entry.partition("\n")[::2] for entry in listed.split("\0") if entry)
    extended = any(key.startswith("lfs.") for key in programs)
    settings = {}
    for key, program in programs.items():
        if key.startswith("merge."):
            settings[key] = "false"
        elif key.startswith("filter.") and (extended or program not in _LFS):
            settings |= {key: "", f"{key.rpartition('.')[0]}.required": "false"}
    return settings


def _old_objects(kept: Path) -> dict[Path, int]:
    """Each with the room that it takes."""
    found, newest = {file: file.stat() for file in kept.glob("??/*")}, time.time() - _IN_USE_SECONDS
    return {f: max(s.st_size, _BLOCK_BYTES) for f, s in found.items() if s.st_mtime < newest}


def _remove(files: list[Path]) -> None:
    for file in files:
        file.unlink(missing_ok=True)


def _folders(path: bytes) -> Iterable[bytes]:
    while path := path.rpartition(b"/")[0]:
        yield path


def _not_takeable(top: Path, new: list[bytes]) -> set[bytes]:
    """Repositories, files that cannot be read, and the largest files if there is too much."""
    skipped, sizes = set(), []
    for path in new:
        file = os.path.join(bytes(top), path)
        with contextlib.suppress(FileNotFoundError):
            sizes.append((max(os.lstat(file).st_size, _BLOCK_BYTES), path))
            if path.endswith(b"/") or not (os.path.islink(file) or os.access(file, os.R_OK)):
                skipped.add(path)
    room = limits.DIFF_NEW_BYTES
    for size, path in sorted(sizes):
        room -= size
        if room < 0:
            skipped.add(path)
    return skipped
