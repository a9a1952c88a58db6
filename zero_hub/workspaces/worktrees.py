"""The git worktrees that the hub made for tasks."""

import asyncio
import contextlib
import os
import time
from collections.abc import AsyncIterator, Awaitable, Iterator, Mapping
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from zero_hub.api import InvalidInput, NotFound, PullStatus, ZeroError, one_line
from zero_hub.host.secrets import Secrets
from zero_hub.relay.home import Home
from zero_hub.store.database import Store
from zero_hub.store.records import Records, new_id
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks
from zero_hub.workspaces import (
    branch_names,
    included_files,
    submodules_and_lfs,
    unsaved_files,
    worktree_config,
    worktree_variables,
)
from zero_hub.workspaces.git import Git, GitFailed
from zero_hub.workspaces.included_files import Selection
from zero_hub.workspaces.pull_checkout import pull_start
from zero_hub.workspaces.remotes import Fetcher
from zero_hub.workspaces.start_points import StartFinder, StartPoint, WorktreeRequest
from zero_hub.workspaces.worktree_config import NO_HOOKS

A = TypeVar("A")
B = TypeVar("B")


class Worktree(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str
    path: str
    branch: str
    repository: str
    """The main checkout."""
    base: str
    """The commit that it began at."""
    workspace: str | None = None
    used: bool = False
    """Set in the transaction that gives it a task. Without that, it is a failed call's."""
    base_ref: str = ""
    """The ref that it is based on, such as `refs/remotes/origin/main`, or empty if there is none.

    For a pull request this is the branch that it merges into, and `base` is where the two part.
    """
    made_branch: bool = True
    """Whether Zero made its branch. Any other is the person's, and is never deleted."""
    pull: str | None = None
    """The topic of the pull request that it was made from."""
    untrusted: bool = False
    """It has a stranger's commits, and the person has not agreed to run them."""
    stranger_text: str = ""
    """If set, its code is trusted, and `untrusted` is for this text that its task started on."""
    copied: tuple[str, ...] = ()
    """The files and folders that Zero copied in or that the set-up made, relative to `path`."""
    head: str = ""
    """The commit that was checked out, which is the one that the person is asked to trust."""
    source: str = ""
    """The checkout that it was made from, whose ignored files it gets."""
    port: int = 0
    """The first of its own ports."""
    incomplete: bool = False
    """Set while its files are being written."""
    needs_files: bool = False
    """Whether its copies, submodules and LFS files are still to come."""
    needs_setup: bool = False
    fetched: str = ""
    """The commit that came from its pull request, which the forge therefore has."""
    copied_at: float = 0
    """When `copied` was last added to, by the clock that files have."""
    merged: tuple[PullStatus, ...] = ()
    """The merged pull requests of its tasks."""
    merges_moved_past: int = 0
    """How many of those there were when it was last put on the fetched base."""
    removed: bool = False
    """It has gone with its branch. Its tasks remain, and it is made again if one comes back."""
    saved: str = ""
    """The ref that got its unsaved work when it was removed by force."""

    @property
    def source_checkout(self) -> Path:
        return Path(self.source if os.path.isdir(self.source) else self.repository)


class Worktrees(Records[Worktree]):
    def __init__(self, store: Store, home: Home, secrets: Secrets, tasks: Tasks) -> None:
        super().__init__(store, "worktrees", Worktree)
        self._folder = Path(home.root, "worktrees")
        self._secrets = secrets
        self._tasks = tasks
        self.one_at_a_time = asyncio.Lock()  # git can trip over a worktree that is half made
        self._going: str | None = None
        self.fetcher = Fetcher()

    @property
    def git(self) -> Git:
        return Git(self._secrets.open_env)

    def of(self, task: Task) -> Worktree | None:
        return self.get(task.worktree or "")

    def containing(self, folder: str | Path) -> Worktree | None:
        return next((each for each in self.all() if Path(folder).is_relative_to(each.path)), None)

    def tasks_in(self, worktree: Worktree) -> list[Task]:
        return [task for task in self._tasks.all() if task.worktree == worktree.id]

    def join(self, folder: str) -> str | None:
        """Note that a task now has a folder, and give the id of any worktree that this is in."""
        made = self.containing(folder)
        if made and made.id == self._going:
            raise InvalidInput(f"The worktree {made.id} is being removed.", "Choose another.")
        if made is None:
            return None
        port = made.port or worktree_variables.choose_port(made.id, {w.port for w in self.all()})
        return self.update(made.id, used=True, port=port).id

    async def existing(self, typed: str, folder: Path, path: Path) -> Path:
        """A checkout of `folder`'s repository: `main`, or one by its id, branch or `path`."""
        async with self.one_at_a_time:
            main, *others = await self.git.checkouts(folder)
        if typed == "main":
            return await self.git.top(main.path)
        wanted = Path(self[typed].path) if typed in self else path.resolve()
        checkouts = [each for each in (main, *others) if each.path.is_dir()]
        for each in checkouts:
            if each.path == wanted or (each.branch and typed == each.branch):
                return each.path
        ids = [getattr(self.containing(each.path), "id", str(each.path)) for each in checkouts[1:]]
        raise NotFound(
            f"{main.path} has no worktree {one_line(typed, 60)!r}.",
            f"Choose from {', '.join(['fresh', 'main', *ids[-10:]])}.",
            details={"candidates": ids},
        )

    def variables(self, task: str | None, env: Mapping[str, str]) -> Mapping[str, str]:
        """A task's variables, as they are to be in its worktree if it has one."""
        found = self._tasks.get(task or "")
        made = self.of(found) if found else None
        if made is None:
            return env
        originals = {made.repository, made.source or made.repository}
        env = worktree_variables.moved(env, list(originals), made.path, untrusted=made.untrusted)
        return {**env, "ZERO_PORT": str(made.port)} if made.port else env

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
        key, git = new_id("wt_", self), Git(env) if env else self.git
        try:
            async with self.one_at_a_time:
                checkouts, _ = await _both(git.checkouts(folder), git.refuse_embedded(folder))
            finder = StartFinder(git, self.fetcher, folder, checkouts)
            finding = (
                pull_start(finder, wanted.pull, wanted.branch)
                if wanted.pull
                else finder.find(wanted)
            )
            start, source = await _both(finding, git.top(folder))
            if (around := self.containing(source)) and around.needs_files:
                source = around.source_checkout  # a stranger's has none of the person's files
            strangers_code = await self._is_strangers(finder.main, wanted, start)
            parent = self.containing(folder)  # a fork has its source's text too
            text = parent.stranger_text if parent and parent.untrusted else ""
            text = "" if strangers_code else wanted.stranger_text or text
            made = Worktree(
                key,
                os.path.realpath(self._folder / f"{finder.main.name}-{key}"),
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
            yield self.update(key, incomplete=False), list(map(self._secrets.redact, notes))
        finally:
            if key in self and not self[key].used:
                await asyncio.shield(self._discard(self[key]))

    async def remake(
        self, git: Git, was: Worktree, start: StartPoint, pull: PullStatus | None
    ) -> list[str]:
        """Make one again under its id, ready but for its set-up. `pull` is what `start` is from."""
        reused = not start.made_branch and start.branch == was.branch
        # Without a `base` of its own, the start is the base branch, which has no stranger's code.
        strangers = not pull.trusted if pull else was.untrusted and bool(start.base)
        made = replace(
            was,
            path=os.path.realpath(self._folder / Path(was.path).name),
            branch=start.branch,
            made_branch=start.made_branch,
            base=start.base or start.commit,
            base_ref=start.base_ref,
            pull=was.pull if start.base else None,
            head=start.commit,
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
        self.update(was.id, incomplete=False, made_branch=ours, saved="")
        return [self._secrets.redact(note) for note in (*start.notes, *notes)]

    async def _undo_remake(self, was: Worktree) -> None:
        async with self.one_at_a_time:
            if self[was.id].incomplete:
                await self.erase(self[was.id])
                self.put(was.id, was)

    async def fill_once_trusted(self, worktree: Worktree, env: Mapping[str, str]) -> list[str]:
        """Give it what it was denied as a stranger's, and give notes."""
        git = Git(env)
        await worktree_config.allow_hooks(git, worktree.path)
        chosen = await included_files.select(git, worktree.source_checkout)
        async with self.noting_new_files(worktree.id):
            notes = await self._fill(git, worktree, chosen)
        self.update(worktree.id, needs_files=False)
        return list(map(self._secrets.redact, notes))

    @contextlib.asynccontextmanager
    async def noting_new_files(self, key: str) -> AsyncIterator[None]:
        """Add what the block makes to `copied`, even if it then fails."""
        before = await self._untracked(self[key])
        try:
            yield
        finally:
            new = await self._untracked(self[key]) - before
            copied = tuple(sorted(new.union(self[key].copied)))
            self.update(key, copied=copied, copied_at=time.time())

    async def recover(self) -> None:
        """Remove those that the last hub made and never got to use."""
        for worktree in [each for each in self.all() if not each.used]:
            await self._discard(worktree)

    async def _is_strangers(self, main: Path, wanted: WorktreeRequest, start: StartPoint) -> bool:
        """A fork of a task in a stranger's code has that code too."""
        if wanted.pull:
            return not wanted.pull.trusted
        if start.base_ref.startswith("refs/remotes/"):
            return False
        for other in self.all():
            if other.untrusted and not other.stranger_text and other.repository == str(main):
                with contextlib.suppress(GitFailed):
                    await self.git(main, "merge-base", "--is-ancestor", other.head, start.commit)
                    return True
        return False

    async def _add(
        self, git: Git, made: Worktree, folder: Path, wanted: WorktreeRequest, start: StartPoint
    ) -> Worktree:
        """Record it and have git register it, with its branch and settings and no files yet."""
        async with self.one_at_a_time:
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
            self.put(made.id, made)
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
        self.update(made.id, needs_files=False, copied=copied, copied_at=time.time())
        return notes

    async def _fill(self, git: Git, made: Worktree, chosen: Selection) -> list[str]:
        path = Path(made.path)
        missing, uncopied = await _both(
            submodules_and_lfs.fill_in(git, path),
            included_files.copy(git, chosen, made.source_checkout, path),
        )
        return [*missing, *uncopied]

    async def _untracked(self, worktree: Worktree) -> set[str]:
        names = await self.git.paths(worktree.path, "ls-files", "--others", "--directory")
        return {os.fsencode(name).decode(errors="replace").rstrip("/") for name in names}

    async def _discard(self, worktree: Worktree) -> None:
        """Remove one that never had a task. After a crash, someone may have worked in it."""
        with contextlib.suppress(ZeroError):
            if worktree.incomplete or await self._is_untouched(worktree):
                async with self.one_at_a_time:
                    await self.erase(worktree)
                    self.remove(worktree.id)

    async def _is_untouched(self, worktree: Worktree) -> bool:
        files = await unsaved_files.find(self.git, worktree.path, unsaved_files.ProvidedFiles())
        at_start = await self.git.commit(worktree.path, "HEAD") == (worktree.head or worktree.base)
        return at_start and not (files.changed or files.overlooked or files.checkouts)

    @contextlib.contextmanager
    def leaving(self, key: str) -> Iterator[None]:
        """No task can join it during the block."""
        self._going = key
        try:
            yield
        finally:
            self._going = None

    def is_leaving(self, key: str) -> bool:
        return key == self._going

    async def erase(self, worktree: Worktree) -> None:
        """Delete its folder whatever is in it, and any branch that Zero made. Hold the lock."""
        git, main = self.git, worktree.repository
        if Path(worktree.path) in [each.path for each in await git.checkouts(Path(main))]:
            await git(main, "worktree", "remove", "--force", worktree.path)
        if worktree.made_branch and await git.commit(main, f"refs/heads/{worktree.branch}"):
            await git(main, "branch", "--quiet", "-D", worktree.branch)
        await worktree_config.forget(git, worktree.id, main)


async def _both(first: Awaitable[A], second: Awaitable[B]) -> tuple[A, B]:
    """Run them side by side. Both have ended by the time that a failure is raised."""
    one, other = await asyncio.gather(first, second, return_exceptions=True)
    if isinstance(one, BaseException):
        raise one
    if isinstance(other, BaseException):
        raise other
    return one, other
