"""Takes back the rights in a stranger's worktree when they push again, until the person agrees."""

import contextlib
import re
from dataclasses import dataclass

from zero_hub.agents.worktree_trust import WorktreeTrust
from zero_hub.api import Permission, ZeroError
from zero_hub.follows.model import Topics
from zero_hub.tasks.model import Task
from zero_hub.workspaces.worktrees import Worktree, Worktrees

# What git's reflog says of a commit that was made here, and did not come from elsewhere.
_MADE_HERE = re.compile(
    r"(commit|revert|am)\b|cherry-pick: (?!fast-forward)|.*: Merge made by "
    r"|[^:]*\((pick|continue|reword|squash|fixup|merge)\): (?!fast-forward)"
)


@dataclass
class LaterPushes:
    topics: Topics
    worktrees: Worktrees
    trust: WorktreeTrust

    def unagreed(self, task: Task) -> str:
        """The head of the stranger's pull request that it has rights in, if that is a new one."""
        worktree = self.worktrees.of(task)
        topic = self.topics.get(worktree.pull or "") if worktree else None
        if not (worktree and topic and topic.pull) or worktree.untrusted or topic.pull.trusted:
            return ""
        known = topic.pull.head in (worktree.head, *worktree.agreed)
        return "" if known or topic.pull.state != "open" else topic.pull.head

    def outranks(self, level: Permission, task: Task) -> bool:
        """Whether an agent that was started at this level must stop."""
        worktree = self.worktrees.of(task)
        return bool(worktree and worktree.pushed) and (
            task.awaits_trust or level is not Permission.PLAN
        )

    async def review(self, task: Task) -> None:
        """Restrict the tasks of its worktree if need be."""
        while head := self.unagreed(task):
            key = task.worktree or ""
            own = await self._is_own(self.worktrees[key], head)
            if head != self.unagreed(task):
                continue
            if not own:
                self.trust.ask_again(key, head)
                return
            self.worktrees.update(key, agreed=(*self.worktrees[key].agreed, head))

    async def _is_own(self, worktree: Worktree, head: str) -> bool:
        """Whether a task made the commit, or it is older than the one that the person agreed to."""
        git = self.worktrees.git
        with contextlib.suppress(ZeroError):
            log = await git(worktree.path, "log", "--walk-reflogs", "--format=%H %gs", "HEAD", "--")
            entries = (line.partition(" ") for line in log.splitlines())
            if any(commit == head and _MADE_HERE.match(how) for commit, _, how in entries):
                return True
            await git(worktree.path, "merge-base", "--is-ancestor", head, worktree.head)
            return True
        return False
