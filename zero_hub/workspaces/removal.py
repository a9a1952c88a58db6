"""Removes a worktree with its branch, unless that would lose work."""

import contextlib
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from zero_hub import limits
from zero_hub.api import PullStatus, ZeroError
from zero_hub.host.secrets import Secrets
from zero_hub.workspaces import unsaved_work
from zero_hub.workspaces.remotes import remote_for, remotes_of
from zero_hub.workspaces.worktrees import Worktree, Worktrees


@dataclass(frozen=True)
class Removal:
    worktree: Worktree
    kept_for: str = ""
    """Why it stays. Empty if it has gone."""
    saved: str = ""
    """The ref that has its unsaved work."""

    def __str__(self) -> str:
        if self.kept_for:
            return (
                f"The worktree {self.worktree.id} stays, at {self.worktree.path}: {self.kept_for}."
            )
        saved = f" Its unsaved work is at {self.saved}." if self.saved else ""
        return f"Removed {self.worktree.path}.{saved}"


@dataclass
class WorktreeRemover:
    worktrees: Worktrees
    secrets: Secrets

    def note_merged(self, key: str | None, pulls: Iterable[PullStatus]) -> None:
        """The worktree keeps these, since it can outlast its tasks."""
        if worktree := self.worktrees.get(key or ""):
            merged = {p.url: p for p in (*worktree.merged, *pulls) if p.state == "merged"}
            self.worktrees.update(worktree.id, merged=tuple(merged.values()))

    async def reasons_to_keep(self, worktree: Worktree) -> list[str]:
        """For a listing, so nothing is fetched."""
        try:
            found = (await unsaved_work.find(self.worktrees.git, worktree)).reasons()
        except (ZeroError, OSError) as error:
            return [str(error).rstrip(".")]
        running = await unsaved_work.in_programs(worktree.path)
        return [*found, self.secrets.redact(running)] if running else found

    async def remove(
        self,
        worktree: Worktree,
        *,
        ignored_too: bool = False,
        force: bool = False,
        to_remake: bool = False,
    ) -> Removal:
        """With `force`, unsaved work is put under a ref and is no reason to keep it.

        Tasks that are not archived keep it, unless it is removed `to_remake` it for them.
        """
        worktrees, key = self.worktrees, worktree.id
        try:
            targets = await self._fetch_merged(worktree)
            async with worktrees.one_at_a_time:
                if not (now := worktrees.get(key)):  # another call has just removed it
                    return Removal(worktree)
                saved = ""
                if not now.removed and any(map(os.path.exists, (now.path, now.repository))):
                    work = await unsaved_work.find(worktrees.git, now, targets)
                    reasons = (
                        work.beyond_saving() if force else work.reasons(ignored_too=ignored_too)
                    )
                    if why := "; ".join(reasons) or await self._in_use(now, to_remake):
                        return Removal(now, why)
                    with worktrees.leaving(key):
                        if force and work.reasons():
                            saved = await unsaved_work.save(worktrees.git, now, work)
                        await worktrees.erase(now)
                if worktrees.tasks_in(now):
                    worktrees.update(key, removed=True, port=0, saved=saved or now.saved)
                else:
                    worktrees.remove(key)
                return Removal(now, saved=saved)
        except (ZeroError, OSError) as error:
            return Removal(worktree, self.secrets.redact(str(error)).rstrip("."))

    async def _in_use(self, worktree: Worktree, to_remake: bool) -> str:
        def users() -> list[str]:
            tasks = [] if to_remake else self.worktrees.tasks_in(worktree)
            return [task.id for task in tasks if task.archived_at is None]

        if not (to_remake or users()) and (why := await unsaved_work.in_programs(worktree.path)):
            return self.secrets.redact(why)
        # This is checked last, and from here on no task can join.
        return f"it is the folder of {', '.join(users()[:10])}" if users() else ""

    async def _fetch_merged(self, worktree: Worktree) -> list[str]:
        """Fetch what others pushed to its merged pull requests, and give the refs of their bases.

        A fetch that fails can only make the worktree stay.
        """
        git, main, targets = self.worktrees.git, Path(worktree.repository), []
        for pull in () if worktree.removed else worktree.merged:
            if not main.is_dir() or await git.commit(main, pull.head):
                continue
            if remote := remote_for(pull.base_clone_url, await remotes_of(git, main)):
                targets.append(ref := f"refs/remotes/{remote.name}/{pull.base_branch}")
                for refspec in (
                    pull.head_ref or pull.head,
                    f"+refs/heads/{pull.base_branch}:{ref}",
                ):
                    with contextlib.suppress(ZeroError):
                        await self.worktrees.fetcher.fetch(
                            git, main, limits.BASE_FETCH_SECONDS, remote.name, refspec
                        )
        return targets
