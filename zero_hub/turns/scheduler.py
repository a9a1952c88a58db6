"""Starts a turn when a mailbox is due, and sees it through."""

import asyncio
import contextlib
import logging
import math
from dataclasses import dataclass, field, replace
from functools import partial

from zero_hub.agents.providers import Providers
from zero_hub.agents.supervisor import AgentSupervisor
from zero_hub.agents.turn_outcomes import OutcomeRecorder
from zero_hub.api import InvalidInput, ZeroError
from zero_hub.api.agents import Ending, Outcome, Prompt
from zero_hub.background import BackgroundJobs
from zero_hub.budgets.caps import Budgets
from zero_hub.clock import Changes, Clock
from zero_hub.config.file import Config
from zero_hub.follows.rule_records import RuleRecords
from zero_hub.lifecycle import Lifecycle
from zero_hub.mailbox.loop_breaker import LoopBreaker
from zero_hub.mailbox.mailbox import Delivery, Mailbox
from zero_hub.store.backlog import WriteBacklog, is_unwritable
from zero_hub.store.database import Store
from zero_hub.tasks.activity import Activity
from zero_hub.tasks.repository import Tasks
from zero_hub.transcripts.transcript import EntryKind, Transcript
from zero_hub.turns.fork_history import ForkHistory
from zero_hub.turns.later_pushes import LaterPushes
from zero_hub.turns.merged_branches import MergedBranches
from zero_hub.turns.missing_folders import MissingFolders
from zero_hub.turns.own_events import OwnEventFilter
from zero_hub.turns.prompt_builder import PromptBuilder
from zero_hub.turns.prompt_size import long_text_as_file
from zero_hub.turns.quiet_news import QuietNews
from zero_hub.turns.recap import with_recap
from zero_hub.turns.task_changes import TaskChanges

log = logging.getLogger(__name__)
_INTERRUPT_SECONDS = 5
_STORE_RETRY_SECONDS = 2


@dataclass
class _Turn:
    handed_over: bool = False
    interrupted: bool = False
    conversation: asyncio.Task[Outcome] | None = None
    delivery: Delivery | None = None


@dataclass
class TurnScheduler:
    store: Store
    clock: Clock
    changes: Changes
    config: Config
    jobs: BackgroundJobs
    tasks: Tasks
    activity: Activity
    mailbox: Mailbox
    breaker: LoopBreaker
    transcript: Transcript
    providers: Providers
    agents: AgentSupervisor
    outcomes: OutcomeRecorder
    own_events: OwnEventFilter
    quiet_news: QuietNews
    prompts: PromptBuilder
    forks: ForkHistory
    task_changes: TaskChanges
    folders: MissingFolders
    pushes: LaterPushes
    merged_branches: MergedBranches
    lifecycle: Lifecycle
    backlog: WriteBacklog
    budgets: Budgets
    rules: RuleRecords
    _turns: dict[str, _Turn] = field(default_factory=dict)

    async def run(self) -> None:
        while True:
            later = None
            for start, task in sorted(self.upcoming()):
                if start > self.clock.now():
                    later = start
                    break
                if len(self.activity.running()) >= self.config.core.tasks.max_running:
                    break
                if self.lifecycle.draining and not self._is_awaited(task):
                    continue
                if not self._rule_has_room(task):
                    continue
                self._turns[task] = _Turn()
                self.activity.mark(self.activity.in_turn, task, True)
                self.jobs.start(self._take(task))
            await self.changes.wait(later)

    async def stop_at_strangers_pushes(self) -> None:
        """An agent that is at work could pull the new commit with the rights that it began with."""
        while True:
            seen = self.changes.count
            for task in filter(None, map(self.tasks.get, list(self.agents.live))):
                with contextlib.suppress(ZeroError):  # The disk is full, so it is tried again.
                    await self.pushes.review(task)
                session, now = self.agents.live.get(task.id), self.tasks.get(task.id)
                if session and now and self.pushes.outranks(session.launch.permission, now):
                    await self.cut(task.id)
                    if self.agents.live.get(task.id) is session:
                        await self.agents.stop(task.id)
            if self.changes.count == seen:
                await self.changes.wait(None)

    def upcoming(self) -> list[tuple[float, str]]:
        """When each task that is free to start a turn will do so."""
        starts = []
        for task_id, due in self.mailbox.due.items():
            task = self.tasks.get(task_id)
            if task is None or task.held or self.activity.talking(task_id):
                continue
            retry_at = task.failure.retry_at if task.failure and task.failure_holds_mail else due
            hold = self.budgets.hold(task)
            free_at = hold.until if hold else due
            if retry_at is not None and free_at is not None:
                starts.append((max(due, retry_at, free_at), task_id))
        return starts

    async def cut(self, task: str) -> None:
        """End what a task is doing, by force if its agent does not stop when asked."""
        turn = self._turns.get(task)
        if turn:
            turn.interrupted = True
        session = self.agents.live.get(task)

        def quiet() -> bool:
            began_since = self._turns.get(task, turn) is not turn  # and so is not ours to cut
            over = not turn or not turn.conversation or turn.conversation.done()
            unrecorded = over and self.backlog.stuck
            return began_since or unrecorded or not self.activity.busy(task)

        if session and session.agent and (turn is None or turn.handed_over) and not quiet():
            deadline = self.clock.now() + _INTERRUPT_SECONDS
            with contextlib.suppress(ZeroError):
                await session.plugin.run(session.agent.interrupt, _INTERRUPT_SECONDS)
                await self.changes.until(quiet, deadline)
        if not quiet() or self.backlog.stuck:  # what the agent says it is doing is not read then
            if turn and turn.conversation:
                turn.conversation.cancel()
            await self.agents.stop(task)
            await self.changes.until(quiet)

    def _rule_has_room(self, task: str) -> bool:
        """Holds a rule's `max` when news wakes many of its tasks. The person's words go through."""
        started = self.rules.started.by_task
        state = self.rules.states.get(started[task].rule) if task in started else None
        if not (state and (rule := state.agreed)):
            return True
        running = self.tasks.whole_teams(self.activity.running()) & started.keys()
        others = [each for each in running - {task} if started[each].rule == started[task].rule]
        return len(others) < rule.max or self.mailbox.person_is_asking(task)

    def _is_awaited(self, task: str) -> bool:
        return task in self.activity.awaited_by(self.activity.all_talking())

    async def _take(self, task: str) -> None:
        turn = self._turns[task]
        try:
            await self._deliver(task, turn)
        except Exception as error:
            if is_unwritable(error):  # nothing has begun, and its messages stay queued
                await asyncio.sleep(_STORE_RETRY_SECONDS)
            else:
                log.exception("cannot run a turn of %s", task)
                await self.backlog.write(partial(self.outcomes.crashed, task, error, turn.delivery))
        finally:
            del self._turns[task]
            if session := self.agents.live.get(task):
                session.idle_since = self.clock.now()
            self.activity.stall(task, "")
            self.activity.mark(self.activity.in_turn, task, False)

    async def _deliver(self, task: str, turn: _Turn) -> None:
        await self.own_events.screen(task)
        await self.quiet_news.screen(task)
        # Done first, so that its note is in this prompt. A failure comes again in the turn.
        with contextlib.suppress(ZeroError):
            if self.mailbox.due.get(task, math.inf) <= self.clock.now():
                await self.merged_branches.leave(await self.folders.restore(self.tasks[task]))
        await self.pushes.review(self.tasks[task])
        if turn.interrupted or self.tasks[task].held or self.budgets.hold(self.tasks[task]):
            return None
        with self.store.transaction():
            self.breaker.count(task)
            delivery = self.mailbox.freeze(task)
            if delivery is None:
                return None
            prompt = self.prompts.compose(delivery)
            if delivery.resumed and (reminder := self.agents.answers.before_repeat(task)):
                prompt = replace(prompt, text=f"{prompt.text}\n\n{reminder}")
            kind = EntryKind.PERSON if prompt.typed else EntryKind.WAKE_UP
            self.transcript.add(task, kind, prompt.text, {"delivery": delivery.id})
        turn.delivery = delivery
        turn.conversation = asyncio.create_task(self._run_agent(task, prompt, turn))
        try:
            outcome = await turn.conversation
        except asyncio.CancelledError:
            current = asyncio.current_task()
            if current is None or current.cancelling():
                raise  # the hub is stopping: the batch stays frozen, and goes again
            outcome = Outcome(Ending.INTERRUPTED)
        if turn.interrupted and outcome.ending is Ending.FAILED:
            outcome = Outcome(Ending.INTERRUPTED, taken=outcome.taken)
        self.changes.fire()  # for `cut`, which does not wait for room on the disk
        taken = turn.handed_over and outcome.taken
        return await self.backlog.write(
            partial(self.outcomes.record, task, outcome, delivery, handed_over=taken)
        )

    async def _run_agent(self, task: str, prompt: Prompt, turn: _Turn) -> Outcome:
        try:
            await self.folders.restore(self.tasks[task])
            if not self.providers.get(self.tasks[task].provider).provider.takes_long_text:
                prompt = await long_text_as_file(self.tasks[task], prompt)
            prompt = await self.forks.preface(task, prompt)
            await self.task_changes.turn_begins(self.tasks[task])
            before = self.tasks[task]  # an agent may report its new session as it starts
            session, agent = await self.agents.ready(task)
            prompt = with_recap(before, agent, prompt, self.transcript, self.mailbox)
            turn.handed_over = True
            outcome = await session.plugin.run(lambda: agent.turn(prompt))
            if not isinstance(outcome, Outcome):
                raise session.plugin.record_fault(
                    "ended a turn with something that is not an Outcome"
                )
            outcome = session.plugin.checked(outcome, Outcome, "an Outcome")
        except (ZeroError, OSError) as error:
            await self.agents.stop(task)
            outcome = Outcome(Ending.FAILED, str(error), retry=not isinstance(error, InvalidInput))
        if outcome.ending is Ending.FAILED:
            self.providers.invalidate_check(self.tasks[task].provider)
            await self.backlog.catch_up()
            if task not in self.activity.in_background:
                self.agents.retire(task)
        return outcome
