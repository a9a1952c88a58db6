"""Records how a turn ended, and what follows from that."""

import time
from dataclasses import dataclass, field

import msgspec

from zero_hub.agents.continuation import Continuation
from zero_hub.agents.failure_cards import FailureCards
from zero_hub.agents.titles import TitleGenerator
from zero_hub.agents.worker_reports import WorkerReports
from zero_hub.api import one_line
from zero_hub.api.agents import Cause, Ending, Outcome, split_ending
from zero_hub.budgets.caps import Budgets
from zero_hub.clock import Clock
from zero_hub.config.file import Config
from zero_hub.listeners import Listeners
from zero_hub.mailbox.mailbox import Delivery, Mailbox
from zero_hub.mailbox.messages import Fate, Message
from zero_hub.store.database import Store
from zero_hub.tasks.groups import last_sentence
from zero_hub.tasks.model import Task, TurnFailure
from zero_hub.tasks.repository import Tasks
from zero_hub.transcripts.transcript import EntryKind, Transcript

RETRY_SECONDS = (30, 120, 600, 1800, 3600)
_AFTER_RESET_SECONDS = 5
_BULKY_CHARACTERS = 10_000
_CUT_BY_BUDGET = "A budget ran out in your last turn, and there is room again. Go on from there."
_OWN_TURN_FAILED = "Your last turn failed before its end. Check what you have done, then go on."
_REFUSED = (
    "[zero] The model refused the input of your last turn, so that turn is gone from this "
    "conversation and its messages are set aside, except any that follow. What it did to files "
    "stands. Do not read that input, or any long output, whole. {why}"
)


@dataclass
class OutcomeRecorder:
    store: Store
    clock: Clock
    config: Config
    tasks: Tasks
    mailbox: Mailbox
    transcript: Transcript
    reports: WorkerReports
    titles: TitleGenerator
    budgets: Budgets
    continuation: Continuation
    cards: FailureCards
    turn_ended: Listeners[[Task]] = field(default_factory=Listeners)

    def record(
        self,
        task_id: str,
        outcome: Outcome,
        delivery: Delivery | None = None,
        *,
        handed_over: bool = True,
    ) -> None:
        """With no `delivery`, the agent began the turn by itself."""
        with self.store.transaction():
            failed = outcome.ending is Ending.FAILED
            if delivery:
                fate = Fate.QUEUED if failed or not handed_over else Fate.DELIVERED
                refused = failed and outcome.cause is Cause.REFUSED
                batch = self.mailbox.with_fate(task_id, Fate.FROZEN) if refused else []
                self.mailbox.finish(delivery, fate, handed_over=handed_over)
                if batch:  # with nothing bulky to blame, it may have been any of them
                    self.mailbox.settle(list(filter(_is_bulky, batch)) or batch, Fate.DRAFT)
            elif failed:  # with nothing in the mailbox, no retry would start a turn
                self.mailbox.tell(task_id, _OWN_TURN_FAILED, "failed")
            else:  # it has gone on by itself
                self.mailbox.take_back(task_id, "failed")
            self.transcript.turn_ended(task_id)
            task = self.tasks[task_id]
            task = self._failed(task, outcome) if failed else self._answered(task, outcome)
            task = msgspec.structs.replace(task, seen_as="", stall_untold=True)
            cut = outcome.ending is Ending.INTERRUPTED and handed_over and not task.held
            if cut and self.budgets.left(task) <= 0:
                self.transcript.add(task_id, EntryKind.NOTICE, "A budget is used up.")
                self.mailbox.tell(task_id, _CUT_BY_BUDGET, "budget")
            self.tasks.put(task_id, task)
            going_on = self.continuation.turn_ended(task, outcome.ending, delivery)
            self.reports.turn_ended(task, outcome.ending, delivery, going_on=going_on)
            self.cards.turn_ended(task)
            if outcome.ending is Ending.COMPLETED:
                self.titles.turn_completed(task)
                if task.fork:
                    self.tasks.update(task_id, fork=msgspec.structs.replace(task.fork, told=True))
            self.store.after_commit(lambda: self.turn_ended.announce(task))

    def crashed(self, task_id: str, error: Exception, delivery: Delivery | None) -> None:
        """Record a turn that the hub itself could not run or record, with as little as may fail."""
        if task_id not in self.tasks:
            return
        text = f"The hub failed with {type(error).__name__}: {error}. See `zero hub logs`."
        with self.store.transaction():
            if delivery:
                self.mailbox.finish(delivery, Fate.QUEUED)
            task = self._failed(self.tasks[task_id], Outcome(Ending.FAILED, text))
            self.tasks.put(task_id, task)
            self.store.after_commit(lambda: self.turn_ended.announce(task))

    def _failed(self, task: Task, outcome: Outcome) -> Task:
        now = self.clock.now()
        text = one_line(self.transcript.clean(outcome.text), 600) or "The turn failed."
        if outcome.resets_at is not None and outcome.resets_at > now:
            resets = time.localtime(outcome.resets_at)
            text += time.strftime(" It resets at %H:%M on %a %d %b.", resets)
        self.transcript.add(task.id, EntryKind.NOTICE, f"The turn failed. {text}")
        tries = task.failure.tries + 1 if task.failure else 1
        failure = TurnFailure(text, tries, self._retry_at(outcome, tries, now), outcome.cause)
        if outcome.cause is Cause.REFUSED:
            # After two refusals in a row, it is the conversation itself that the model refuses.
            session = None if outcome.taken or task.refusal else task.session
            task = msgspec.structs.replace(task, session=session, refusal=_REFUSED.format(why=text))
        return msgspec.structs.replace(task, failure=failure, ended_at=now)

    def _retry_at(self, outcome: Outcome, tries: int, now: float) -> float | None:
        if outcome.cause:
            return None
        if outcome.resets_at is not None:
            if not self.config.core.tasks.resume_after_limit:
                return None
            if outcome.resets_at > now:
                return outcome.resets_at + _AFTER_RESET_SECONDS
        if not outcome.retry or (tries > len(RETRY_SECONDS) and not outcome.outage):
            return None
        return now + RETRY_SECONDS[min(tries, len(RETRY_SECONDS)) - 1]

    def _answered(self, task: Task, outcome: Outcome) -> Task:
        body, ending = split_ending(outcome.text)
        if outcome.ending is Ending.INTERRUPTED:
            self.transcript.add(task.id, EntryKind.NOTICE, "Interrupted.")
        before = self.transcript.result(task.id) or ""
        if task.sent_back and before:  # that turn only added the line to this answer
            whole = before if body == before else f"{before}\n\n{body}".strip()
            self.transcript.set_result(task.id, whole)
        elif body or not before:
            self.transcript.set_result(task.id, body)
        mark, note = task.mark, task.note
        if mark and ending not in ("", mark.kind) and mark.at < (task.ended_at or 0):
            mark = None
        if note and note.waiting and ending in ("working", "done"):
            note = msgspec.structs.replace(note, waiting=False)
        return msgspec.structs.replace(
            task,
            failure=None,
            refusal="",
            ending=ending,
            mark=mark,
            note=note,
            ended_at=self.clock.now(),
            last_sentence=last_sentence(self.transcript.result(task.id) or ""),
        )


def _is_bulky(message: Message) -> bool:
    """Whether it has an image or a long text, which is what a model most often refuses."""
    enclosed = message.enclosed
    quoted = sum(len(each.text) for each in enclosed.quotes) if enclosed else 0
    return bool(enclosed and enclosed.images) or len(message.text) + quoted > _BULKY_CHARACTERS
