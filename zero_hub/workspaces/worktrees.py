"""The git worktrees that the hub made for tasks."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator
from pathlib import Path

import msgspec

from zero_hub.api import InvalidInput, NotFound, ZeroError, one_line
from zero_hub.host.secrets import Secrets
from zero_hub.relay.home import Home
from zero_hub.store.database import Store
from zero_hub.store.records import Records, new_id
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks
from zero_hub.workspaces import unsaved_work
from zero_hub.workspaces.git import Git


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
    copied: tuple[str, ...] = ()
    """The files and folders that Zero copied in or that the set-up made, relative to `path`."""


class Worktrees(Records[Worktree]):
    def __init__(self, store: Store, home: Home, secrets: Secrets, tasks: Tasks) -> None:
        super().__init__(store, "worktrees", Worktree)
        self._folder = Path(home.root, "worktrees")
        self._secrets = secrets
        self._tasks = tasks
        self._one_at_a_time = asyncio.Lock()  # git can trip over a worktree that is half made
        self._going: str | None = None

    @property
    def git(self) -> Git:
        return Git(self._secrets.open_env)

    def containing(self, folder: str | Path) -> Worktree | None:
        return next((each for each in self.all() if Path(folder).is_relative_to(each.path)), None)

    def tasks_in(self, worktree: Worktree) -> list[Task]:
        return [task for task in self._tasks.all() if task.worktree == worktree.id]

    def join(self, folder: str) -> str | None:
        """Note that a task now has a folder, and give the id of any worktree that this is in."""
        made = self.containing(folder)
        if made and made.id == self._going:
            raise InvalidInput(f"The worktree {made.id} is being removed.", "Choose another.")
        return self.update(made.id, used=True).id if made else None

    async def existing(self, typed: str, folder: Path, path: Path) -> Path:
        """A checkout of `folder`'s repository: `main`, or one by its id, branch or `path`."""
        async with self._one_at_a_time:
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

    @contextlib.asynccontextmanager
    async def fresh(self, folder: Path, workspace: str | None) -> AsyncIterator[Worktree]:
        """A new one at `folder`'s commit. It goes again unless the block gives it a task."""
        key = new_id("wt_", self)
        try:
            async with self._one_at_a_time:
                await self.git.refuse_embedded(folder)
                main = (await self.git.checkouts(folder))[0].path
                base = await self.git.commit(folder, "HEAD")
                if base is None:
                    raise InvalidInput(f"{main} has no commit to start a worktree at.", "Make one.")
                path = os.path.realpath(self._folder / f"{main.name}-{key}")
                made = self.put(key, Worktree(key, path, f"zero/{key}", str(main), base, workspace))
                await self.git(folder, "worktree", "add", "--quiet", "-b", made.branch, path, base)
            yield made
        finally:
            if key in self and not self[key].used:
                await asyncio.shield(self.tidy(self[key], ignored_too=True))

    async def recover(self) -> None:
        """Remove those that the last hub made and never got to use."""
        for worktree in [each for each in self.all() if not each.used]:
            await self.tidy(worktree, ignored_too=True)

    async def tidy(self, worktree: Worktree, *, ignored_too: bool = False) -> str:
        """Remove it with its branch, unless that could lose work. Gives why it was kept."""
        if not (os.path.exists(worktree.path) or os.path.exists(worktree.repository)):
            self.remove(worktree.id)
            return ""
        async with self._one_at_a_time:
            if worktree.id not in self:  # another call has just removed it
                return ""
            try:
                return await self._work_in(worktree, ignored_too) or await self._remove(worktree)
            except ZeroError as error:
                return error.message.rstrip(".")
            finally:
                self._going = None

    async def _work_in(self, worktree: Worktree, ignored_too: bool) -> str:
        git, path = self.git, worktree.path
        if why := await unsaved_work.in_files(git, path, ignored_too=ignored_too):
            return why
        return await unsaved_work.in_commits(
            git, worktree.repository, path, worktree.branch, worktree.base
        )

    async def _remove(self, worktree: Worktree) -> str:
        git, main = self.git, worktree.repository
        listed = Path(worktree.path) in [each.path for each in await git.checkouts(Path(main))]
        if not self.tasks_in(worktree) and (why := await unsaved_work.in_programs(worktree.path)):
            return self._secrets.redact(why)
        if users := self.tasks_in(worktree):  # checked last, and from here on none can join
            return f"it is the folder of {', '.join(task.id for task in users[:10])}"
        self._going = worktree.id
        if listed:
            await git(main, "worktree", "remove", worktree.path)
        if await git.commit(main, f"refs/heads/{worktree.branch}"):
            await git(main, "branch", "--quiet", "-D", worktree.branch)
        self.remove(worktree.id)
        return ""
