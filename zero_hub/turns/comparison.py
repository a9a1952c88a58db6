"""Compares two states of a task's checkout."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field

import msgspec

from zero_hub.workspaces.diff_base import BaseCommits
from zero_hub.workspaces.git import GitFailed
from zero_hub.workspaces.snapshots import CheckoutReader


class FilesSnapshot(msgspec.Struct, frozen=True):
    tree: str
    base: BaseCommits


class TaskCommit(msgspec.Struct, frozen=True):
    id: str
    at: int
    author: str
    subject: str


@dataclass
class Comparison:
    """Two states of a checkout. With no `new`, the second is its files as they are now."""

    read: CheckoutReader
    base: BaseCommits
    old: str = ""
    new: str = ""
    warnings: list[str] = field(default_factory=list)

    async def diff(self, *options: str) -> bytes:
        read, shared = self.read, ("-M", "--ignore-submodules=dirty", *options, self.old)
        if self.new:
            return await read.git.raw(read.top, "diff-tree", "-r", *shared, self.new, "--")
        return await read.git.raw(read.top, "diff-index", "--cached", *shared, "--")

    async def commits(self) -> list[TaskCommit]:
        """The task's own, newest first."""
        if self.read.head in ("", *self.base):
            return []
        span = (self.read.head, "--not", *self.base)
        listed = await self.read("log", "-z", "--format=%H%n%at%n%an%n%s", *span, "--")
        rows = (entry.split("\n", 3) for entry in listed.split("\0") if entry)
        return [TaskCommit(commit, int(at or 0), who, what) for commit, at, who, what in rows]

    async def since(self, snapshot: FilesSnapshot, base: BaseCommits) -> None:
        """Start at a snapshot, with whatever has come in from others on the way to `base`."""
        self.old = snapshot.tree
        if snapshot.base and base and base != snapshot.base:
            with self._needs_merge_tree():
                old, new = await self.read.merged(snapshot.base), await self.read.merged(base)
                self.old = await self.read.carry(snapshot.tree, old, new)

    async def since_base(self) -> None:
        self.old = self.base[0] if self.base else await self.read.empty_tree()
        with self._needs_merge_tree():
            self.old = await self.read.merged([self.old, *self.base[1:]])

    @contextlib.contextmanager
    def _needs_merge_tree(self) -> Iterator[None]:
        try:
            yield
        except GitFailed as error:
            self.warnings.append(
                "This may include what a rebase or merge brought in. Leaving that out takes "
                f"git 2.38 or later. {error.message}"
            )
