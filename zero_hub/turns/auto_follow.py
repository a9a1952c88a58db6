"""Finds what a task has made, such as a pull request, and has the task follow it as its own."""

import asyncio
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from zero_hub.api import Doings, NothingYet, OwnTopic, Source, ToolCall, ZeroError, one_line
from zero_hub.background import BackgroundJobs
from zero_hub.clock import Changes, Clock
from zero_hub.follows.manager import FollowManager
from zero_hub.follows.ownership import Ownerships
from zero_hub.follows.poller import PATIENCE_SECONDS
from zero_hub.host.registry import Plugins, Registered
from zero_hub.mailbox.messages import Fate, MessageKind
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks
from zero_hub.turns.task_doings import TaskDoings

log = logging.getLogger(__name__)
_SEARCH_SECONDS = 86400
"""How long after a call what it made is still looked for."""
_FIRST_WAIT, _LONGEST_WAIT = 15, 300


@dataclass
class _Search:
    again: bool = False
    """Whether the task has done more since its calls were last read."""
    failing_since: float = 0
    trouble: str = ""
    """Set once it has failed for so long that the task was told."""
    awaited: str = ""
    """What the source has yet to find, such as a pull request for a branch."""


@dataclass
class OwnTopicFinder:
    """Nothing is stored while it looks. After a restart it reads the transcripts again."""

    clock: Clock
    changes: Changes
    jobs: BackgroundJobs
    plugins: Plugins
    tasks: Tasks
    doings: TaskDoings
    ownerships: Ownerships
    follow_manager: FollowManager
    searches: dict[tuple[str, str], _Search] = field(default_factory=dict)
    """By task and source."""

    async def recover(self) -> None:
        recent = self.clock.now() - _SEARCH_SECONDS
        for task in self.tasks.all():
            was_cut = self.follow_manager.mailbox.with_fate(task.id, Fate.FROZEN)
            active = was_cut or (task.ended_at or task.created) > recent
            if active and (doings := self._recent(task.id)):
                self._start(task.id, [*doings.calls, *doings.blind_turns])
                await asyncio.sleep(0)

    def call_ended(self, task: str, call: ToolCall) -> None:
        self._start(task, [call])

    def turn_ended(self, task: Task) -> None:
        if self.doings.is_blind(task) and (doings := self._recent(task.id)):
            self._start(task.id, doings.blind_turns[-1:])

    def _start(self, task: str, calls: Sequence[ToolCall]) -> None:
        for name, given in self.plugins.sources.items():
            if not _matching(given.value, calls):
                continue
            if search := self.searches.get((task, name)):
                search.again, search.awaited = True, ""
                self.changes.fire()
            else:
                self.searches[task, name] = search = _Search()
                self.jobs.start(self._search(task, name, search))

    async def _search(self, task: str, source: str, search: _Search) -> None:
        wait = _FIRST_WAIT
        try:
            while True:
                search.again = False
                try:
                    if not await self._look(task, source) and not search.again:
                        return
                    search.failing_since, search.trouble, search.awaited = 0, "", ""
                except ZeroError as error:
                    self._failed(task, source, search, error)
                    await self.changes.until(lambda: search.again, self.clock.now() + wait)
                    wait = _FIRST_WAIT if search.again else min(wait * 2, _LONGEST_WAIT)
        finally:
            del self.searches[task, source]
            self.changes.fire()

    def _failed(self, task: str, source: str, search: _Search, error: ZeroError) -> None:
        """The task counts on being woken, so it must hear if its work is not being followed."""
        if isinstance(error, NothingYet):
            search.failing_since, search.trouble = 0, ""
            search.awaited = "" if search.again else one_line(error.message)
            self.changes.fire()
            return
        now, manager = self.clock.now(), self.follow_manager
        search.failing_since = search.failing_since or now
        if search.trouble or now - search.failing_since < PATIENCE_SECONDS:
            return
        search.trouble = one_line(manager.secrets.redact(str(error)), 600)
        log.warning("cannot follow what %s has made: %s", task, search.trouble)
        # If it cannot read what it follows there either, it has been told of the cause.
        topics = [each.topic for each in manager.follows.of_task(task) if each.told]
        knows = any(manager.topics[topic].source == source for topic in topics)
        if task in self.tasks and self.tasks[task].archived_at is None and not knows:
            title = f"What you opened or pushed on {source} is not followed yet"
            manager.mailbox.put(task, MessageKind.NOTICE, search.trouble, title=title)

    def awaited(self) -> dict[str, str]:
        """By task, what is still looked for."""
        return {task: each.awaited for (task, _), each in self.searches.items() if each.awaited}

    def unanswered(self) -> set[str]:
        """The tasks that may have made something, of which the source has yet to say."""
        searches = self.searches.items()
        return {task for (task, _), each in searches if not (each.awaited or each.trouble)}

    def troubles(self, task: str | None) -> list[str]:
        """Why what this task made, or any task, is not followed yet."""
        return [
            f"What {owner} made on {source} is not followed yet. {search.trouble}"
            for (owner, source), search in self.searches.items()
            if search.trouble and task in (None, owner)
        ]

    async def _look(self, task: str, source: str) -> bool:
        """Follow what the source finds, and say whether there was anything."""
        given, doings = self.plugins.sources[source], self._recent(task)
        if doings is None or not _matching(given.value, [*doings.calls, *doings.blind_turns]):
            return False
        known = {each.topic for each in self.ownerships.of_task(task)}
        found = [own for own in await _ask(given, doings, known) if own.topic not in known]
        for own in found:
            await self.follow_manager.adopt(task, source, own)
        return bool(found)

    def _recent(self, task_id: str) -> Doings | None:
        """A fork's transcript begins with calls that another task made, so those are left out."""
        task = self.tasks.get(task_id)
        if task is None or task.archived_at is not None or not (doings := self.doings.of(task_id)):
            return None
        since = max(task.created, self.clock.now() - _SEARCH_SECONDS)
        return replace(
            doings,
            calls=[call for call in doings.calls if call.at >= since],
            blind_turns=[turn for turn in doings.blind_turns if turn.at >= since],
        )


async def _ask(given: Registered[Source], doings: Doings, known: set[str]) -> list[OwnTopic]:
    async def find() -> list[OwnTopic]:
        found = await given.value.find_own(doings, known, given.plugin.context)
        return [OwnTopic(str(each.topic), str(each.cursor)) for each in found]

    return await given.plugin.run(find, given.value.timeout)


def _matching(source: Source, calls: Sequence[ToolCall]) -> bool:
    """What an agent did while the hub was down has no text, and may have been anything."""
    return bool(source.own_pattern) and any(
        (call.failed and not call.name)
        or re.search(source.own_pattern, f"{call.name}\n{call.input}\n{call.output}")
        for call in calls
        if call.output is not None
    )
