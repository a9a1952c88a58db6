"""Gives a task a folder to go on in, when its own has gone.

A worktree is made again at the same path, since an agent's CLI finds its conversation by that.
"""

import asyncio
import os
import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path
from weakref import WeakValueDictionary

from zero_hub.agents.environments import TaskEnvironments
from zero_hub.agents.supervisor import AgentSupervisor
from zero_hub.api import InvalidInput, PullStatus, ZeroError
from zero_hub.follows.ownership import Ownerships
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks
from zero_hub.turns.merged_branches import at_base, short_ref, since_merged
from zero_hub.workspaces import branch_names
from zero_hub.workspaces.git import Git
from zero_hub.workspaces.named_folders import Workspaces
from zero_hub.workspaces.pull_checkout import pull_start
from zero_hub.workspaces.removal import WorktreeRemover
from zero_hub.workspaces.start_points import (
    StartFinder,
    StartPoint,
)
from zero_hub.workspaces.worktree_maker import WorktreeMaker
from zero_hub.workspaces.worktrees import Worktree, Worktrees

_ITS_BRANCH = "its branch"
_LOST = "Changes that were not committed may be lost."


@dataclass
class MissingFolders:
    tasks: Tasks
    workspaces: Workspaces
    worktrees: Worktrees
    maker: WorktreeMaker
    remover: WorktreeRemover
    ownerships: Ownerships
    environments: TaskEnvironments
    mailbox: Mailbox
    agents: AgentSupervisor
    _turns: WeakValueDictionary[str, asyncio.Lock] = field(default_factory=WeakValueDictionary)

    def problem(self, task: Task) -> InvalidInput | None:
        """What has gone that only the person can find again."""
        worktree = self.worktrees.of(task)
        needed = worktree.repository if worktree else task.folder
        if os.path.isdir(needed):
            return None
        workspace = self.workspaces.get(task.workspace or "")
        mend = f"zero set {task.id} --cwd FOLDER"
        if workspace and not os.path.isdir(workspace.path):
            mend = f"zero workspaces set {workspace.id} --folder FOLDER"
        return InvalidInput(
            f"The {'repository' if worktree else 'folder'} of {task.id}, {needed}, has gone.",
            f"`{mend}` says where it is now.",
            code="folder_gone",
        )

    async def restore(self, task: Task) -> Task:
        """Give the task as it is once it has a folder, or raise why it cannot have one."""
        if problem := self.problem(task):
            raise problem
        if (key := task.worktree) is None or key not in self.worktrees:
            return task
        async with self._turns.setdefault(key, asyncio.Lock()):
            if self.worktrees.is_leaving(key):
                async with self.worktrees.one_at_a_time:
                    pass
            was = self.worktrees[key]
            if was.removed or was.incomplete or not os.path.exists(was.path):
                try:
                    note = await self._remake(was, Git(self.environments.of(task.id)))
                except (ZeroError, OSError) as error:
                    raise ZeroError(
                        f"The worktree {was.path} has gone, and cannot be made again. {error}",
                        code="folder_gone",
                    ) from None
                for each in self.worktrees.tasks_in(was):
                    await self._move_in(each, was, note)
            elif not os.path.isdir(self.tasks[task.id].folder):
                await self._move_in(task, was, f"Your folder has gone, so you are in {was.path}.")
        return self.tasks[task.id]

    async def _move_in(self, task: Task, was: Worktree, note: str) -> None:
        root = Path(self.worktrees[was.id].path)
        folder = root / os.path.relpath(task.folder, was.path)
        self.tasks.update(task.id, folder=str(folder if folder.is_dir() else root))
        self.worktrees.join(str(root))
        self.mailbox.tell(task.id, note, "folder", delay=None)
        await self.agents.stop(task.id)  # its process is in the folder that has gone

    async def _remake(self, was: Worktree, git: Git) -> str:
        """Gives what its tasks are told."""
        worktrees, main = self.worktrees, Path(was.repository)
        pulls = self.ownerships.pulls_of(task.id for task in worktrees.tasks_in(was))
        pull = next((each for each in reversed(pulls) if each.state == "open"), None)
        self.remover.note_merged(was.id, pulls)
        if was.incomplete:  # a crash cut the last try short
            async with worktrees.one_at_a_time:
                await worktrees.erase(was)
            worktrees.update(was.id, incomplete=False, removed=was.made_branch)
        elif worktrees[was.id].merged and not pull:
            await self.remover.remove(worktrees[was.id], to_remake=True)
        was = worktrees[was.id]
        if not was.removed and await self._check_out_again(was, git):
            return f"Your worktree had gone, and has been checked out again. {_LOST}"
        finder = StartFinder(git, worktrees.fetcher, main, await git.checkouts(main))
        start, origin = await self._start(finder, was, pull)
        notes = await self.maker.remake(git, was, start, None if origin == _ITS_BRANCH else pull)
        if not start.base:
            worktrees.update(was.id, merges_moved_past=len(was.merged))
        if was.saved:
            notes.append(f"Your unsaved work is at the ref {was.saved}.")
        said = (
            f"Your worktree was made again from {origin}, on the branch {worktrees[was.id].branch}."
        )
        return " ".join([said, *([] if was.removed else [_LOST]), *notes])

    async def _start(
        self, finder: StartFinder, was: Worktree, pull: PullStatus | None
    ) -> tuple[StartPoint, str]:
        """Where it starts, and that in words."""
        git, main = finder.git, finder.main
        # A removed branch's name may have gone to another worktree since.
        spent = was.removed and (was.made_branch or (was.merged and not pull))
        if not spent and (tip := await git.commit(main, f"refs/heads/{was.branch}")):
            start = await pull_start(finder, pull, was.branch) if pull else StartPoint(tip)
            held = finder.checkout_of(was.branch) is not None
            names = await branch_names.local_branches(git, main)
            branch = branch_names.free_name(was.branch, names) if held else was.branch
            start = replace(start, commit=tip, base=was.base, base_ref=was.base_ref, notes=())
            return replace(start, branch=branch, made_branch=held), _ITS_BRANCH
        if pull:
            return await pull_start(finder, pull, None), pull.url
        start = await at_base(finder, was)
        if was.merged:
            return start, since_merged(start, was)
        return start, f"{short_ref(start.base_ref)}, without your earlier commits"

    async def _check_out_again(self, was: Worktree, git: Git) -> bool:
        """Until it prunes, git keeps a lost worktree's head, index and settings. Use those."""
        common = await git(was.repository, "rev-parse", "--git-common-dir")
        links = Path(was.repository, common).glob("worktrees/*/gitdir")
        own = next((f.parent for f in links if f.read_text().strip() == f"{was.path}/.git"), None)
        if own is None:
            return False
        draft = Path(f"{was.path}.new")  # so that it appears whole or not at all
        try:
            draft.mkdir(parents=True, exist_ok=True)
            (draft / ".git").write_text(f"gitdir: {own}\n")
            if not (head := await git.commit(draft, "HEAD")):  # its branch was deleted too
                await git(was.repository, "worktree", "remove", "--force", was.path)
                return False
            plain = replace(git, variables={"GIT_LFS_SKIP_SMUDGE": "1"})
            await plain(draft, "checkout-index", "--all", "--force", "--index")
            head = was.head if was.untrusted else head
            self.worktrees.update(was.id, head=head, copied=(), needs_files=True, needs_setup=True)
            draft.rename(was.path)
        finally:
            await asyncio.to_thread(shutil.rmtree, draft, ignore_errors=True)
        return True
