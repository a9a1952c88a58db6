"""Makes a worktree, with its branch and its files, or makes a lost one again."""

import asyncio
import contextlib
import os
import time
from collections.abc import AsyncIterator, Awaitable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from zero_hub.api import InvalidInput, PullStatus, ZeroError
from zero_hub.host.secrets import Secrets
from zero_hub.store.records import new_id
from zero_hub.workspaces import (
    branch_names,
    included_files,
    submodules_and_lfs,
    unsaved_files,
    worktree_config,
)
from zero_hub.workspaces.git import Git, GitFailed
from zero_hub.workspaces.included_files import Selection
from zero_hub.workspaces.pull_checkout import pull_start
from zero_hub.workspaces.start_points import StartFinder, StartPoint, WorktreeRequest
from zero_hub.workspaces.worktree_config import NO_HOOKS
from zero_hub.workspaces.worktrees import Worktree, Worktrees

A = TypeVar("A")
B = TypeVar("B")


@dataclass
class WorktreeMaker:
    worktrees: Worktrees
    secrets: Secrets

    @contextlib.asynccontextmanager
    async def fresh(
        self,
        folder: Path,
        workspace: str | None,
        wanted: WorktreeRequest,
        env: Mapping[str, str] | None = None,
    ) -> AsyncIterator[tuple[Worktree, list[str]]]:
        """A new one that is ready but for its set-up, with notes for the person and the agent.

        It goes again unless the block gives it a task. Git fetches with the variables `env`.
        """
        key, git = new_id("wt_", self.worktrees), Git(env) if env else self.worktrees.git
        try:
            async with self.worktrees.one_at_a_time:
                checkouts, _ = await _both(git.checkouts(folder), git.refuse_embedded(folder))
            finder = StartFinder(git, self.worktrees.fetcher, folder, checkouts)
            finding = (
                pull_start(finder, wanted.pull, wanted.branch)
                if wanted.pull
                else finder.find(wanted)
            )
            start, source = await _both(finding, git.top(folder))
            if (around := self.worktrees.containing(source)) and around.needs_files:
                source = around.source_checkout  # a stranger's has none of the person's files
            strangers_code = await self._is_strangers(finder.main, wanted, start)
            parent = self.worktrees.containing(folder)  # a fork has its source's text too
            text = parent.stranger_text if parent and parent.untrusted else ""
            text = "" if strangers_code else wanted.stranger_text or text
            made = Worktree(
                key,
                os.path.realpath(self.worktrees.folder / f"{finder.main.name}-{key}"),
                start.branch,
                str(finder.main),
                start.base or start.commit,
                workspace,
                base_ref=start.base_ref,
                made_branch=start.made_branch,
                pull=wanted.topic,
                untrusted=strangers_code or bool(text),
                stranger_text=text,
                head=start.commit,
                fetched=start.commit if wanted.pull else "",
                source=str(source),
                incomplete=True,
                needs_files=True,
                needs_setup=True,
            )
            made = await self._add(git, made, folder, wanted, start)
            notes = [*start.notes, *await self._check_out(git, made, start)]
            yield (
                self.worktrees.update(key, incomplete=False),
                list(map(self.secrets.redact, notes)),
            )
        finally:
            if key in self.worktrees and not self.worktrees[key].used:
                await asyncio.shield(self._discard(self.worktrees[key]))

    async def remake(
        self, git: Git, was: Worktree, start: StartPoint, pull: PullStatus | None
    ) -> list[str]:
        """Make one again under its id, ready but for its set-up. `pull` is what `start` is from."""
        reused = not start.made_branch and start.branch == was.branch
        # Without a `base` of its own, the start is the base branch, which has no stranger's code.
        strangers = not pull.trusted if pull else was.untrusted and bool(start.base)
        made = replace(
            was,
            path=os.path.realpath(self.worktrees.folder / Path(was.path).name),
            branch=start.branch,
            made_branch=start.made_branch,
            base=start.base or start.commit,
            base_ref=start.base_ref,
            pull=was.pull if start.base else None,
            head=start.commit,
            pushed="",
            fetched=start.commit if pull else was.fetched,
            untrusted=strangers or (was.untrusted and bool(was.stranger_text)),
            copied=(),
            removed=False,
            incomplete=True,
            needs_files=True,
            needs_setup=True,
        )
        try:
            made = await self._add(git, made, Path(was.repository), WorktreeRequest(), start)
            notes = await self._check_out(git, made, start)
        except BaseException:
            await asyncio.shield(self._undo_remake(was))
            raise
        ours = was.made_branch if reused and not was.removed else made.made_branch
        self.worktrees.update(was.id, incomplete=False, made_branch=ours, saved="")
        return [self.secrets.redact(note) for note in (*start.notes, *notes)]

    async def _undo_remake(self, was: Worktree) -> None:
        async with self.worktrees.one_at_a_time:
            if self.worktrees[was.id].incomplete:
                await self.worktrees.erase(self.worktrees[was.id])
                self.worktrees.put(was.id, was)

    async def fill_once_trusted(self, worktree: Worktree, env: Mapping[str, str]) -> list[str]:
        """Give it what it was denied as a stranger's, and give notes."""
        git = Git(env)
        await worktree_config.allow_hooks(git, worktree.path)
        chosen = await included_files.select(git, worktree.source_checkout)
        async with self.noting_new_files(worktree.id):
            notes = await self._fill(git, worktree, chosen)
        self.worktrees.update(worktree.id, needs_files=False)
        return list(map(self.secrets.redact, notes))

    @contextlib.asynccontextmanager
    async def noting_new_files(self, key: str) -> AsyncIterator[None]:
        """Add what the block makes to `copied`, even if it then fails."""
        before = await self._untracked(self.worktrees[key])
        try:
            yield
        finally:
            new = await self._untracked(self.worktrees[key]) - before
            copied = tuple(sorted(new.union(self.worktrees[key].copied)))
            self.worktrees.update(key, copied=copied, copied_at=time.time())

    async def recover(self) -> None:
        """Remove those that the last hub made and never got to use."""
        for worktree in [each for each in self.worktrees.all() if not each.used]:
            await self._discard(worktree)

    async def _is_strangers(self, main: Path, wanted: WorktreeRequest, start: StartPoint) -> bool:
        """A fork of a task in a stranger's code has that code too."""
        if wanted.pull:
            return not wanted.pull.trusted
        if start.base_ref.startswith("refs/remotes/"):
            return False
        for other in self.worktrees.all():
            if other.untrusted and not other.stranger_text and other.repository == str(main):
                with contextlib.suppress(GitFailed):
                    await self.worktrees.git(
                        main, "merge-base", "--is-ancestor", other.head, start.commit
                    )
                    return True
        return False

    async def _add(
        self, git: Git, made: Worktree, folder: Path, wanted: WorktreeRequest, start: StartPoint
    ) -> Worktree:
        """Record it and have git register it, with its branch and settings and no files yet."""
        async with self.worktrees.one_at_a_time:
            branches = await branch_names.local_branches(git, folder)
            if not made.branch:
                name = branch_names.slug(wanted.label) if wanted.base else ""
                made = replace(
                    made, branch=branch_names.free_name(f"zero/{name or made.id}", branches)
                )
            elif made.made_branch and (other := branch_names.clash(made.branch, branches)):
                raise InvalidInput(
                    f"{made.repository} already has a branch {other}.",
                    "Name another with --branch.",
                )
            self.worktrees.put(made.id, made)
            # Only a branch that is at this commit or behind it is ever reset.
            branch = ("-b" if made.made_branch else "-B", made.branch, "--no-track")
            await git(
                folder, "worktree", "add", "--quiet", "--no-checkout", *branch, made.path, made.head
            )
            for name, value in start.tracking.items():
                await git(folder, "config", "--", f"branch.{made.branch}.{name}", value)
            if settings := {**start.settings, **(NO_HOOKS if made.untrusted else {})}:
                await worktree_config.write(git, made.id, made.path, settings)
        return made

    async def _check_out(self, git: Git, made: Worktree, start: StartPoint) -> list[str]:
        for ref, commit in start.own_refs.items():
            await git(made.path, "update-ref", ref, commit)
        # A stranger's .lfsconfig could name any server.
        lfs = "GIT_LFS_SKIP_SMUDGE" if made.untrusted else "GIT_LFS_SKIP_DOWNLOAD_ERRORS"
        reset = Git(git.env, variables={lfs: "1"})(
            made.path, "reset", "--quiet", "--hard", "--no-recurse-submodules"
        )
        if made.untrusted:
            await reset
            return []
        _, chosen = await _both(reset, included_files.select(git, made.source_checkout))
        notes = await self._fill(git, made, chosen)
        copied = tuple(sorted(await self._untracked(made))) if chosen.files else ()
        self.worktrees.update(made.id, needs_files=False, copied=copied, copied_at=time.time())
        return notes

    async def _fill(self, git: Git, made: Worktree, chosen: Selection) -> list[str]:
        path = Path(made.path)
        missing, uncopied = await _both(
            submodules_and_lfs.fill_in(git, path),
            included_files.copy(git, chosen, made.source_checkout, path),
        )
        return [*missing, *uncopied]

    async def _untracked(self, worktree: Worktree) -> set[str]:
        names = await self.worktrees.git.paths(worktree.path, "ls-files", "--others", "--directory")
        return {os.fsencode(name).decode(errors="replace").rstrip("/") for name in names}

    async def _discard(self, worktree: Worktree) -> None:
        """Remove one that never had a task. After a crash, someone may have worked in it."""
        with contextlib.suppress(ZeroError):
            if worktree.incomplete or await self._is_untouched(worktree):
                async with self.worktrees.one_at_a_time:
                    await self.worktrees.erase(worktree)
                    self.worktrees.remove(worktree.id)

    async def _is_untouched(self, worktree: Worktree) -> bool:
        files = await unsaved_files.find(
            self.worktrees.git, worktree.path, unsaved_files.ProvidedFiles()
        )
        at_start = await self.worktrees.git.commit(worktree.path, "HEAD") == (
            worktree.head or worktree.base
        )
        return at_start and not (files.changed or files.overlooked or files.checkouts)


async def _both(first: Awaitable[A], second: Awaitable[B]) -> tuple[A, B]:
    """Run them side by side. Both have ended by the time that a failure is raised."""
    one, other = await asyncio.gather(first, second, return_exceptions=True)
    if isinstance(one, BaseException):
        raise one
    if isinstance(other, BaseException):
        raise other
    return one, other
