"""Archiving tasks: on request, and by itself some time after they are done."""

import asyncio
import logging
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from zero_hub.agents.processes import ProcessGroups
from zero_hub.agents.supervisor import AgentSupervisor
from zero_hub.api import one_line
from zero_hub.asks.inbox import Inbox
from zero_hub.background import BackgroundJobs
from zero_hub.clock import Clock
from zero_hub.config.file import Config
from zero_hub.follows.archived_follows import ArchivedFollows
from zero_hub.follows.manager import FollowManager
from zero_hub.follows.model import Follows
from zero_hub.follows.ownership import Ownerships
from zero_hub.follows.poller import Poller
from zero_hub.follows.rule_records import RuleRecords
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.operations.pause import Pauser
from zero_hub.store.database import Store
from zero_hub.tasks.activity import Activity
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks
from zero_hub.tasks.state import State, state_of
from zero_hub.workspaces.removal import Removal, WorktreeRemover
from zero_hub.workspaces.worktrees import Worktree, Worktrees

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class EndedByArchive:
    task: str
    kind: Literal["turn", "follow", "ask"]
    id: str
    text: str


@dataclass
class Archiver:
    store: Store
    clock: Clock
    config: Config
    jobs: BackgroundJobs
    tasks: Tasks
    activity: Activity
    mailbox: Mailbox
    inbox: Inbox
    agents: AgentSupervisor
    runs: ProcessGroups
    follows: Follows
    follow_manager: FollowManager
    archived_follows: ArchivedFollows
    poller: Poller
    pauser: Pauser
    ownerships: Ownerships
    worktrees: Worktrees
    remover: WorktreeRemover
    rules: RuleRecords

    def would_end(self, chosen: Iterable[Task]) -> list[EndedByArchive]:
        found = []
        asks = self.inbox.open_asks()
        for task in (each.id for each in self.tasks.unarchived_teams(chosen)):
            if self.activity.busy(task):
                found.append(EndedByArchive(task, "turn", "", ""))
            for follow in self.follows.of_task(task):
                detail = self.poller.health(follow.topic).detail
                found.append(EndedByArchive(task, "follow", follow.topic, one_line(detail, 100)))
            for ask in (each for each in asks if each.task == task):
                found.append(EndedByArchive(task, "ask", ask.id, one_line(ask.card.question, 100)))
        return found

    async def archive(self, chosen: Iterable[Task]) -> list[Task]:
        """Archive tasks with their workers. Their asks end; their follows and mail wait."""
        team = self.tasks.unarchived_teams(chosen)
        with self.store.transaction():
            for task in team:
                # A card of trust goes now, and is raised again if the task is to take a turn.
                self.tasks.update(task.id, archived_at=self.clock.now(), awaits_trust=False)
                self.remover.note_merged(task.worktree, self.ownerships.pulls_of([task.id]))
                self.archived_follows.keep(task.id)
                self.follow_manager.end_all(task.id)
            ids = {task.id for task in team}
            self.inbox.withdraw_where(lambda ask: ask.task in ids, "Its task was archived.")
        await asyncio.shield(
            asyncio.gather(*(self.jobs.start(self._end_processes(t.id)) for t in team))
        )
        return team

    async def remove_merged_worktrees(self, tasks: Iterable[Task] | None = None) -> list[Removal]:
        """Those of the tasks. By default all, as a crash may have come after an archiving."""
        keys = list(self.worktrees) if tasks is None else [task.worktree or "" for task in tasks]
        removals = []
        for key in dict.fromkeys(keys):
            if (worktree := self.worktrees.get(key)) and self._is_spent(worktree):
                removals.append(await asyncio.shield(self.remover.remove(worktree)))
        return removals

    def _is_spent(self, worktree: Worktree) -> bool:
        if worktree.removed or not worktree.merged:
            return False
        tasks = self.worktrees.tasks_in(worktree)
        pulls = self.ownerships.pulls_of(task.id for task in tasks)
        archived = all(task.archived_at is not None for task in tasks)
        return archived and all(pull.state != "open" for pull in pulls)

    async def archive_finished(self) -> None:
        now = self.clock.now()
        for task in self.tasks.unarchived():
            if task.report_read_at is None and task.lead is None and self._ended_by_merge(task):
                self.tasks.update(task.id, report_read_at=now)  # the merge is its report
        if finished := [t for t in self.tasks.all() if t.report_read_at and self._is_due(t, now)]:
            self.jobs.start(self.clear_up(await self.archive(finished)))

    async def clear_up(self, tasks: Iterable[Task] | None = None) -> None:
        for removal in await self.remove_merged_worktrees(tasks):
            log.info("%s", removal)

    def _ended_by_merge(self, task: Task) -> bool:
        """Whether its work is over, and the person has not written since its merge."""
        closed = self.rules.started.has_lost_item(task.id) and task.left_nothing_open
        if not (task.mark or task.ending == "done" or closed):
            return False
        state = state_of(task)
        said_so = state is State.DONE or (state is State.REPLIED and task.ending == "done")
        if not (said_so or (closed and state in (State.REPLIED, State.WAITING))):
            return False
        owned = self.ownerships.with_pulls(task.id)
        merges = [each.ended for each, pull in owned if pull.state == "merged"]
        return bool(merges) and task.person_wrote_at <= max(merges)

    def _is_due(self, task: Task, now: float) -> bool:
        minutes = self.config.core.tasks.archive_done_minutes
        if minutes == "never" or task.archived_at is not None:
            return False
        if task.lead is None:
            finished = state_of(task) is State.DONE or self._ended_by_merge(task)
        else:
            finished = "done" in (task.marked, task.ending) and not task.failure
        if not finished or (task.report_read_at or now) + minutes * 60 > now:
            return False
        asking, merged = {ask.task for ask in self.inbox.open_asks()}, self._ended_by_merge(task)
        is_over = self.rules.started.is_over
        return not any(
            self.activity.busy(each.id)
            or each.id in self.mailbox.due
            or each.id in asking
            or not all(is_over(follow, merged) for follow in self.follows.of_task(each.id))
            for each in self.tasks.team(task)
        )

    async def _end_processes(self, task: str) -> None:
        """End its agent, and whatever else the hub runs for it, such as a `zero run`."""
        session = self.agents.live.get(task)
        others = [run for run in self.runs.of_task(task) if not (session and session.run == run)]
        await self.pauser.stop(task)
        await self.runs.end(*others)
