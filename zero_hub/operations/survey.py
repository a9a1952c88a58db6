"""Gathers what surrounds each task at one moment: its cards, follows, pull request and team."""

from dataclasses import dataclass

from zero_hub.api.agents import AskKind
from zero_hub.asks.inbox import Inbox
from zero_hub.asks.view import headline
from zero_hub.board.row_text import Group
from zero_hub.budgets.caps import BudgetHold, Budgets
from zero_hub.clock import Clock
from zero_hub.config.file import Config
from zero_hub.follows.model import Follows
from zero_hub.follows.ownership import Ownerships
from zero_hub.follows.poller import Poller
from zero_hub.follows.rule_records import RuleRecords
from zero_hub.mailbox.loop_breaker import LoopBreaker
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.tasks.activity import Activity
from zero_hub.tasks.groups import Surroundings, group_of, long_wait
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks
from zero_hub.tasks.state import State, reason, state_of
from zero_hub.turns.auto_follow import OwnTopicFinder

_WILL_REPORT = (Group.NEEDS_YOU, Group.READY, Group.WORKING, Group.WAITING)


@dataclass
class BoardSources:
    clock: Clock
    config: Config
    tasks: Tasks
    activity: Activity
    mailbox: Mailbox
    inbox: Inbox
    follows: Follows
    ownerships: Ownerships
    poller: Poller
    budgets: Budgets
    breaker: LoopBreaker
    rules: RuleRecords
    own_topics: OwnTopicFinder


class Survey:
    def __init__(self, sources: BoardSources) -> None:
        self._of, self.now = sources, sources.clock.now()
        self.asks: dict[str, list[str]] = {}
        self._held: dict[str, str] = {}
        self._alone: dict[str, Surroundings] = {}
        self._budget_cards: dict[str, str] = {}
        self._no_pull = self._of.own_topics.awaited()
        self._may_have_pull = self._of.own_topics.unanswered()
        held_topics = {}
        for ask in self._of.inbox.open_asks():
            if ask.card.kind is AskKind.BUDGET:
                self._budget_cards[ask.about[0]] = f"{ask.id}: {headline(ask.card)}"
            if ask.card.kind is AskKind.HELD:
                held_topics[ask.about[0]] = ask.id
            elif ask.task and ask.card.kind is not AskKind.MERGE:  # its group is `ready`
                self.asks.setdefault(ask.task, []).append(ask.id)
        for topic, card in held_topics.items():
            # Agents read the board too, so the line leaves out the stranger's name.
            line = f"{card}: A stranger's text on {topic} waits for you."
            self._held.update(dict.fromkeys(self._of.mailbox.holders(topic), line))
        self._missed = {ask.task: ask for ask in self._of.inbox.missed() if ask.task}

    def lively(self) -> set[str]:
        """The tasks whose rows depend on more than their team's records."""
        activity = self._of.activity
        found = {*self.asks, *self._held, *self._missed, *self._of.mailbox.due, *activity.stalled}
        found.update(activity.in_turn, activity.in_own_turn, activity.in_background)
        found.update(self._of.follows.by_task, self._of.ownerships.by_task, self._no_pull)
        return self._of.tasks.whole_teams(found | self._may_have_pull)

    def around(self, task: Task) -> Surroundings:
        around = self._without_lead(task)
        return around._replace(led=True) if self._is_led(task) else around

    def _is_led(self, task: Task) -> bool:
        """A lead that has stalled counts until it is seen, so that the team shows once."""
        if task.lead is None:
            return False
        lead = self._of.tasks[task.lead]
        return group_of(lead, self.around(lead))[0] not in (Group.IDLE, Group.DONE)

    def _without_lead(self, task: Task) -> Surroundings:
        """A lead waits for workers by these facts, so the two never seem to wait for each other."""
        if task.id not in self._alone:
            self._alone[task.id] = self._gather(task)
        return self._alone[task.id]

    def _gather(self, task: Task) -> Surroundings:
        asks = self.asks.get(task.id, [])
        state = self._state(task, asks)
        ask = self._of.inbox.get(asks[0]) if asks else None
        stalled = self._of.activity.stalled.get(task.id)
        detail = stalled.reason if stalled else reason(task, state)
        missed = self._missed.get(task.id)
        if missed and (missed.closed or 0) <= task.person_wrote_at:
            missed = None
        pull_topic, pull = self._of.ownerships.main_pull(task.id)
        follows = [
            follow
            for follow in self._of.follows.of_task(task.id)
            if not self._of.breaker.tripped(task.id, follow.topic)
        ]
        troubles = (
            f"Cannot read {follow.topic}: {health.trouble}"
            for follow in follows
            if follow.told and (health := self._of.poller.health(follow.topic)).failures
        )
        others = [follow.topic for follow in follows if follow.topic != pull_topic]
        hears_pull = len(others) < len(follows)
        # Nobody is about to write on the issue that a rule gave it, unless it has asked there.
        item = self._of.rules.started.by_task.get(task.id)
        if item and (pull or not self._of.breaker.awaits_answer(task.id, item.topic)):
            others = [topic for topic in others if topic != item.topic]
        around = Surroundings(
            state,
            f"{ask.id}: {ask.card.question}" if ask and state is State.NEEDS_YOU else detail,
            card=f"{ask.id}: {headline(ask.card)}" if ask else "",
            held_text=self._held.get(task.id, ""),
            silence=self._of.activity.silent.get(task.id, ""),
            missed=f"{missed.id} was missed: {headline(missed.card)}" if missed else "",
            trouble=next(troubles, ""),
            waker=others[0] if others else self._waker(task),
            pull=pull,
            hears_pull=hears_pull,
            pull_stale=hears_pull
            and (self._of.poller.health(pull_topic).last_read or 0) < (task.ended_at or 0),
            pull_wait=long_wait(pull, self.now),
            no_pull=self._no_pull.get(task.id, ""),
            item_closed=self._of.rules.started.has_lost_item(task.id),
        )
        waits = task.id in self._of.mailbox.due and not (
            task.held or self._of.activity.talking(task.id)
        )
        hold = self._of.budgets.hold(task) if waits else None
        # A failure, such as a usage limit, says more than the reserve does.
        return (
            self._on_hold(task, around, hold) if hold and (hold.cap or not task.failure) else around
        )

    def _on_hold(self, task: Task, around: Surroundings, hold: BudgetHold) -> Surroundings:
        """Only the person can lift a task's cap, and a team shows that once, on its lead."""
        around = around._replace(detail=hold.reason, delay=hold.reason)
        if hold.cap is None:
            return around._replace(state=State.NEEDS_YOU if task.id in self.asks else State.WAITING)
        card = self._budget_cards.get(hold.cap.key)
        if card and hold.cap.daily:
            around = around._replace(card=around.card or card)
        elif not (card or hold.cap.daily):
            around = around._replace(card=around.card or hold.reason)
        return around._replace(state=State.PAUSED)

    def _state(self, task: Task, asks: list[str]) -> State:
        due = self._of.mailbox.due.get(task.id)
        stalled = self._of.activity.stalled.get(task.id)
        blocked = any(ask in self._of.inbox.waiting for ask in asks)
        stuck = blocked or bool(stalled and stalled.needs_person)
        return state_of(
            task,
            busy=self._of.activity.busy(task.id),
            mail=due is not None and due <= self.now + self._of.config.core.wake.settle_seconds,
            asking=bool(asks),
            awaiting=task.id in self._of.follows.work,
            stuck=stuck and self._of.activity.talking(task.id),
        )

    def _waker(self, task: Task) -> str:
        if task.id in self._of.mailbox.due:
            return "a message that is due later"
        for worker in self._of.tasks.workers(task.id):
            if worker.archived_at is None and self._will_report(worker):
                return f"its worker {worker.label}"
        return "news of what it opened or pushed" if task.id in self._may_have_pull else ""

    def _will_report(self, worker: Task) -> bool:
        """A worker that has failed or is blocked has made its report, and now needs its lead."""
        around = self._without_lead(worker)
        needs_lead = around.state in (State.FAILED, State.BLOCKED) and not worker.retrying
        return not needs_lead and group_of(worker, around)[0] in _WILL_REPORT
