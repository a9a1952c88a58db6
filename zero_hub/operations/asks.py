"""Opening an agent's ask, and carrying out what the end of any ask means."""

from dataclasses import dataclass

from zero_hub import limits
from zero_hub.agents.failure_cards import FailureCards
from zero_hub.agents.folder_trust import FolderAnswers
from zero_hub.agents.worktree_trust import WorktreeTrust
from zero_hub.api import InvalidInput, one_line
from zero_hub.api.agents import Answer, AskKind, AskState, Card
from zero_hub.asks import cards
from zero_hub.asks.inbox import Inbox
from zero_hub.asks.model import Ask
from zero_hub.asks.outcome_text import ALLOWED_EARLIER
from zero_hub.budgets.cards import BudgetCards
from zero_hub.clock import Changes, Clock
from zero_hub.follows.held_release import HeldText
from zero_hub.follows.unarchive import Unarchiver
from zero_hub.mailbox.ask_answers import AskAnswers
from zero_hub.mailbox.loop_breaker import LoopBreaker
from zero_hub.operations.approved_commands import ApprovedCommands
from zero_hub.operations.merge import Merger
from zero_hub.store.database import Store
from zero_hub.tasks.repository import Tasks
from zero_hub.tasks.status_updates import StatusUpdates


@dataclass
class AskOperations:
    store: Store
    clock: Clock
    changes: Changes
    tasks: Tasks
    inbox: Inbox
    answers: AskAnswers
    breaker: LoopBreaker
    unarchiver: Unarchiver
    status: StatusUpdates
    held: HeldText
    folders: FolderAnswers
    approved: ApprovedCommands
    budget_cards: BudgetCards
    failures: FailureCards
    worktree_trust: WorktreeTrust
    merger: Merger

    def open(
        self,
        card: Card,
        task: str | None,
        agent: str,
        ticket: str = "",
        seconds: float | None = None,
        about: tuple[str, ...] = (),
    ) -> Ask:
        """Check a card that an agent wrote, and put it in the inbox."""
        card = cards.checked(card)
        if task and (earlier := self.answers.asked_before(task, card, about)):
            return earlier
        if sum(a.replies and a.task == task for a in self.inbox.open_asks()) >= limits.OPEN_ASKS:
            raise InvalidInput(
                f"You have {limits.OPEN_ASKS:,} open asks, which is the limit.",
                "Wait for answers, or withdraw some.",
            )
        ticket = one_line(ticket, limits.LABEL_CHARACTERS)
        return self.inbox.open(
            card, ttl=seconds, task=task, agent=agent, ticket=ticket, replies=True, about=about
        )

    def close(self, ask_id: str, answer: Answer) -> Ask:
        """Answer, decline or withdraw an ask. The answer and its effects commit together."""
        self.expire_due()
        with self.store.transaction():
            ask = self.inbox.close(ask_id, answer)
            dismissed = ask.lapsed and answer == Answer(AskState.DECLINED)  # it was a no already
            if dismissed or ask.state is AskState.WITHDRAWN:
                return ask
            if ask.settled:
                self.answers.tell(ask)
            if ask.task and ask.card.kind is not AskKind.BREAKER and answer.text != ALLOWED_EARLIER:
                self.breaker.heard_human(ask.task)
            if ask.late and ask.task:  # a late answer counts as a message from the person
                self.unarchiver.unarchive(self.tasks[ask.task])
            if ask.lapsed:
                return ask
            match ask.card.kind, ask.state:
                case AskKind.TRUST, _ if ask.task:
                    self.worktree_trust.settle(ask)
                case AskKind.TRUST, _:
                    self.folders.settle(ask)
                case AskKind.HELD, _:
                    self.held.settle(ask)
                case AskKind.BUDGET, _:
                    self.budget_cards.settle(ask, answer)
                case AskKind.MERGE, _:
                    self.merger.settle(ask, answer)
                case AskKind.RUN, AskState.ANSWERED:
                    self.approved.start(ask)
                case AskKind.BREAKER, AskState.ANSWERED:
                    self.breaker.agree(ask)
                case AskKind.FAILURE, AskState.ANSWERED:
                    self.failures.go_on(ask)
                case AskKind.DONE, AskState.ANSWERED if ask.task:
                    self.status.mark(ask.task, "done", ask.card.body)
            return ask

    async def expire(self) -> None:
        while True:
            self.expire_due()
            await self.changes.wait(self.inbox.next_expiry())

    def expire_due(self) -> None:
        first = self.inbox.next_expiry()
        if first is not None and first <= self.clock.now():
            with self.store.transaction():
                for ask in self.inbox.expire_due():
                    self.answers.tell(ask)
