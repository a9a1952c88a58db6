"""Starts agents when they are needed, records what they report, and stops idle ones."""

import asyncio
import contextlib
from dataclasses import dataclass, field, replace
from functools import partial
from weakref import WeakValueDictionary

from zero_hub.agents.folder_trust import FolderTrust
from zero_hub.agents.launches import LaunchBuilder
from zero_hub.agents.processes import ProcessGroups
from zero_hub.agents.providers import Providers
from zero_hub.agents.session import AgentSession
from zero_hub.agents.turn_outcomes import OutcomeRecorder
from zero_hub.agents.worktree_setup import WorktreeSetup
from zero_hub.api import ToolCall, ZeroError, one_line
from zero_hub.api.agents import (
    Agent,
    Asked,
    Background,
    Exited,
    Granted,
    OwnTurn,
    PermissionNote,
    Report,
    Said,
    SessionId,
    Spent,
    Stalled,
    Typed,
    Usage,
)
from zero_hub.background import BackgroundJobs
from zero_hub.budgets.caps import Budgets
from zero_hub.budgets.reserve import UsageWindows
from zero_hub.clock import Changes, Clock
from zero_hub.config.file import Config
from zero_hub.host.plugin_loop import PluginLoop
from zero_hub.mailbox.ask_answers import AskAnswers
from zero_hub.mailbox.loop_breaker import LoopBreaker
from zero_hub.mailbox.status_reset import StatusReset
from zero_hub.store.backlog import WriteBacklog
from zero_hub.store.database import Store
from zero_hub.tasks.activity import Activity
from zero_hub.tasks.repository import Tasks
from zero_hub.transcripts.transcript import EntryKind, Transcript

_START_SECONDS = 180
_CLOSE_SECONDS = 3


@dataclass
class AgentSupervisor:
    clock: Clock
    changes: Changes
    config: Config
    hub: PluginLoop
    jobs: BackgroundJobs
    tasks: Tasks
    activity: Activity
    transcript: Transcript
    answers: AskAnswers
    providers: Providers
    launches: LaunchBuilder
    trust: FolderTrust
    runs: ProcessGroups
    outcomes: OutcomeRecorder
    reset: StatusReset
    breaker: LoopBreaker
    store: Store
    backlog: WriteBacklog
    budgets: Budgets
    setup: WorktreeSetup
    live: dict[str, AgentSession] = field(default_factory=dict)
    _starting: WeakValueDictionary[str, asyncio.Lock] = field(default_factory=WeakValueDictionary)
    _closing: dict[str, asyncio.Task[None]] = field(default_factory=dict)

    async def ready(self, task_id: str) -> tuple[AgentSession, Agent]:
        """The task's agent: the one that is running if it is still right, else a new one."""
        async with self._starting.setdefault(task_id, asyncio.Lock()):
            return await self._ready(task_id)

    async def running(self, task_id: str) -> AgentSession:
        """The task's agent as it is, even in the middle of a turn, else a new one."""
        async with self._starting.setdefault(task_id, asyncio.Lock()):
            if (session := self.live.get(task_id)) and session.agent:
                return session
            try:
                return (await self._ready(task_id))[0]
            except BaseException:
                self.retire(task_id)
                raise

    async def _ready(self, task_id: str) -> tuple[AgentSession, Agent]:
        chosen = self.providers.get(self.tasks[task_id].provider)
        while True:  # while it waits for trust, the person may agree to a stranger's worktree
            await self.setup.finish(self.tasks[task_id])
            trusted = await self.trust.decide(self.launches.of(self.tasks[task_id], chosen), chosen)
            if not self.setup.is_due(self.tasks[task_id]):
                break
        launch = replace(self.launches.of(self.tasks[task_id], chosen), trusted=trusted)
        session = None if self.tasks[task_id].begins_afresh else self.live.get(task_id)
        if session and session.agent and replace(session.launch, session=launch.session) == launch:
            return session, session.agent
        if task_id in self.activity.in_background:
            self.answers.tell_of_lost_work(task_id, "Your agent was restarted with new settings")
        await self.stop(task_id)
        launch.scratch.mkdir(parents=True, exist_ok=True)
        run, ask = self.runs.begin(task_id), partial(self.answers.prompt, task_id)
        started = self.live[task_id] = AgentSession(
            launch, chosen.plugin, run, self.hub, self.runs, self._reported, ask, self.clock.now()
        )
        started.reports_each_call = chosen.reports_cost(terminal=launch.terminal) == "call"
        started.allowance = self.budgets.left(self.tasks[task_id])
        started.agent = await chosen.plugin.run(
            lambda: chosen.provider.start(launch, started, chosen.plugin.context), _START_SECONDS
        )
        if not isinstance(started.agent, Agent):
            started.agent = None
            raise chosen.plugin.record_fault("started something that is not an Agent")
        return started, started.agent

    async def stop(self, task_id: str) -> None:
        """Close a task's agent and end all of its processes."""
        self.retire(task_id)
        if closing := self._closing.get(task_id):
            await asyncio.wait([closing])

    def retire(self, task_id: str) -> None:
        """Like `stop`, without waiting."""
        if session := self.live.pop(task_id, None):
            self._closing[task_id] = self.jobs.start(self._close(session))
            self.activity.mark(self.activity.in_own_turn, task_id, False)
            self.activity.mark(self.activity.in_background, task_id, False)
            self.activity.stall(task_id, "")
            self.backlog.attempt(partial(self.answers.drop_prompts, task_id))

    async def stop_all(self) -> None:
        await asyncio.gather(*map(self.stop, {*self.live, *self._closing}))

    async def stop_idle(self) -> None:
        while True:
            limit = self.config.core.tasks.idle_minutes * 60
            for session in self.live.values():  # the clock may have been set back
                session.idle_since = min(session.idle_since, self.clock.now())
            idle = {
                t: s.idle_since + limit
                for t, s in self.live.items()
                if not (self.activity.busy(t) or s.launch.terminal)
            }
            for task_id, until in idle.items():
                if until <= self.clock.now():
                    self.retire(task_id)
            await self.changes.wait(min(idle.values(), default=None))

    async def _close(self, session: AgentSession) -> None:
        try:
            if session.agent:
                with contextlib.suppress(ZeroError):
                    await session.plugin.run(session.agent.close, _CLOSE_SECONDS)
            try:
                await self.runs.end(session.run)
            except ZeroError:  # its processes have ended, and only the record of that is missing
                self.backlog.add(partial(self.runs.remove, session.run))
            self.backlog.add(partial(self.transcript.agent_gone, session.launch.task))
            await self.backlog.catch_up()
        finally:
            self._closing.pop(session.launch.task, None)
            self.changes.fire()

    def _reported(self, session: AgentSession, report: Report) -> None:
        self.backlog.add(partial(self._record, session, report))

    def _record(self, session: AgentSession, report: Report) -> None:
        task = session.launch.task
        if task not in self.tasks:
            return
        self.activity.set_silence(task, "")
        match report:
            case SessionId(id=reported):
                self.tasks.update(task, session=reported)
            case Said():
                self.transcript.said(task, report.text, partial=report.partial)
            case Typed(text=text):
                self.transcript.add(task, EntryKind.PERSON, text)
                # What the person types in an agent's own terminal counts as a send.
                self.reset.resume(task)
                self.reset.new_orders(task, person=True)
            case ToolCall():
                self.transcript.called(task, report)
            case Granted(permission=permission):
                self.tasks.update(task, permission=permission)
                session.launch = replace(session.launch, permission=permission)
            case PermissionNote(text=text) if text != self.tasks[task].permission_note:
                self.tasks.update(task, permission_note=one_line(text))
                if text:
                    self.transcript.add(task, EntryKind.NOTICE, text)
            case Asked(card=card):
                self.answers.leave(task, card)
            case Spent():
                self.budgets.charge(task, self.tasks[task].provider, report)
                self.store.after_commit(partial(session.note_charged, report.cost))
            case Usage():
                self._record_usage(task, report)
            case _ if self.live.get(task) is session:
                self._record_activity(task, session, report)

    def _record_usage(self, task_id: str, usage: Usage) -> None:
        task = self.tasks[task_id]
        self.budgets.charge_totals(task, usage)
        if usage.limits:
            self.providers.accounts.put(task.provider, UsageWindows(self.clock.now(), usage.limits))

    def _record_activity(self, task: str, session: AgentSession, report: Report) -> None:
        activity = self.activity
        session.idle_since = self.clock.now()
        match report:
            case Stalled(reason=reason, needs_person=needs_person):
                activity.stall(task, one_line(self.transcript.clean(reason)), needs_person)
            case Background(running=running):
                activity.mark(activity.in_background, task, running)
            case OwnTurn(outcome=outcome):
                activity.mark(activity.in_own_turn, task, outcome is None)
                if outcome:
                    self.outcomes.record(task, outcome)
                elif not (session.launch.terminal or self.breaker.count_round(task)):
                    self.answers.tell_of_lost_work(task, "Zero stopped a possible loop")
                    self.store.after_commit(partial(self.retire, task))
            case Exited():
                if self.runs[session.run].unfinished:
                    self.answers.tell_of_lost_work(task, "Your agent's process ended")
                self.store.after_commit(partial(self.retire, task))
                return
        unfinished = task in activity.in_own_turn or task in activity.in_background
        self.runs.update(session.run, unfinished=unfinished)
