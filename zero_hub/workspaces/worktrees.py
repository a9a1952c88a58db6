"""The git worktrees that the hub made for tasks."""

import asyncio
import contextlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec

from zero_hub.api import InvalidInput, NotFound, PullStatus, one_line
from zero_hub.host.secrets import Secrets
from zero_hub.relay.home import Home
from zero_hub.store.database import Store
from zero_hub.store.records import Records
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks
from zero_hub.workspaces import (
    worktree_config,
    worktree_variables,
)
from zero_hub.workspaces.git import Git
from zero_hub.workspaces.remotes import Fetcher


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
    pushed: str = ""
    """A commit that its stranger pushed later. If set, the person is asked about this one."""
    agreed: tuple[str, ...] = ()
    """The heads of its pull request that the person agreed to, or that its tasks made."""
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
    def commit_to_trust(self) -> str:
        return self.pushed or self.head

    @property
    def source_checkout(self) -> Path:
        return Path(self.source if os.path.isdir(self.source) else self.repository)


class Worktrees(Records[Worktree]):
    def __init__(self, store: Store, home: Home, secrets: Secrets, tasks: Tasks) -> None:
        super().__init__(store, "worktrees", Worktree)
        self.folder = Path(home.root, "worktrees")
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
