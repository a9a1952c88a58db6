"""Moves a task off its merged branch, so that new work starts from the fetched base."""

from dataclasses import dataclass
from pathlib import Path

from zero_hub.agents.environments import TaskEnvironments
from zero_hub.api import NotFound
from zero_hub.follows.ownership import Ownerships
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.tasks.activity import Activity
from zero_hub.tasks.model import Task
from zero_hub.workspaces import branch_names, unsaved_work
from zero_hub.workspaces.git import Git
from zero_hub.workspaces.remotes import remote_for, remotes_of
from zero_hub.workspaces.removal import WorktreeRemover
from zero_hub.workspaces.start_points import (
    DEFAULT_BRANCH,
    StartFinder,
    StartPoint,
    WorktreeRequest,
)
from zero_hub.workspaces.worktrees import Worktree, Worktrees


@dataclass
class MergedBranches:
    worktrees: Worktrees
    remover: WorktreeRemover
    ownerships: Ownerships
    environments: TaskEnvironments
    mailbox: Mailbox
    activity: Activity

    async def leave(self, task: Task) -> None:
        """Before its first turn after the one that told of its merge, move to the fetched base."""
        worktree = self.worktrees.of(task)
        if worktree is None or worktree.untrusted:
            return
        sharing = self.worktrees.tasks_in(worktree)
        pulls = self.ownerships.pulls_of(each.id for each in sharing)
        merged = {pull.url for pull in pulls if pull.state == "merged"}
        if len(merged) <= worktree.merges_moved_past or any(pull.state == "open" for pull in pulls):
            return
        ended = max((each.ended for each in self.ownerships.of_task(task.id)), default=0)
        others_busy = any(self.activity.busy(each.id) for each in sharing if each.id != task.id)
        if others_busy or not 0 < ended < (task.ended_at or 0):
            return
        self.remover.note_merged(worktree.id, pulls)
        note = await self._switch_to_base(self.worktrees[worktree.id], task)
        self.worktrees.update(worktree.id, merges_moved_past=len(merged))
        for each in sharing:
            self.mailbox.tell(each.id, note, "folder", delay=None)

    async def _switch_to_base(self, was: Worktree, task: Task) -> str:
        git, main = Git(self.environments.of(task.id)), Path(was.repository)
        finder = StartFinder(git, self.worktrees.fetcher, main, await git.checkouts(main))
        start = await at_base(finder, was)
        work = await unsaved_work.find(git, was, [start.commit])
        if reasons := work.reasons(ignored_too=True):
            return (
                f"Start any new work from {since_merged(start, was)}. "
                f"Your folder is as it was: {'; '.join(reasons)}."
            )
        async with self.worktrees.one_at_a_time:
            taken = await branch_names.local_branches(git, main)
            branch = branch_names.free_name(f"zero/{was.id}", taken)
            switch = ("switch", "--quiet", "--no-track", "--no-overwrite-ignore", "--create")
            await git(was.path, *switch, branch, start.commit)
            self.worktrees.update(
                was.id,
                branch=branch,
                made_branch=True,
                base=start.commit,
                base_ref=start.base_ref,
                head=start.commit,
                pull=None,
                needs_files=True,
                needs_setup=True,
            )
            if was.made_branch:
                await git.raw(main, "branch", "--quiet", "-D", was.branch, allow=1)
        moved = f"Your folder is now on the new branch {branch}, from {since_merged(start, was)}."
        return self.remover.secrets.redact(" ".join([moved, *start.notes]))


async def at_base(finder: StartFinder, worktree: Worktree) -> StartPoint:
    """Where its last pull request was merged into, or else its own base, fetched."""
    base = worktree.base_ref
    if worktree.merged:
        last = worktree.merged[-1]
        remote = remote_for(last.base_clone_url, await remotes_of(finder.git, finder.main))
        base = f"{remote.name}/{last.base_branch}" if remote else last.base_branch
    try:
        return await finder.find(WorktreeRequest(base or DEFAULT_BRANCH))
    except NotFound:
        return await finder.find(WorktreeRequest(DEFAULT_BRANCH))


def since_merged(start: StartPoint, worktree: Worktree) -> str:
    return f"the latest {short_ref(start.base_ref)}, since {worktree.merged[-1].url} is merged"


def short_ref(ref: str) -> str:
    return ref.removeprefix("refs/remotes/").removeprefix("refs/heads/")
