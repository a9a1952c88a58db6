"""The card with which the person raises a cap that has been reached."""

from dataclasses import dataclass

from zero_hub.api import InvalidInput
from zero_hub.api.agents import Answer, AskKind, AskState, Card
from zero_hub.asks.inbox import Inbox
from zero_hub.asks.model import Ask
from zero_hub.budgets.amounts import exact_dollars, parse_dollars
from zero_hub.budgets.caps import Budgets, Cap
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks


@dataclass
class BudgetCards:
    """A card's `about` has the cap's key, its limit, and the limit that a yes gives it."""

    tasks: Tasks
    inbox: Inbox
    budgets: Budgets

    def __post_init__(self) -> None:
        self._asked_at: dict[tuple[str, ...], float] = {}

    def offer(self, cap: Cap, waiting: Task) -> None:
        """Open the cap's card. After a no, it comes again only when the person writes again."""
        about = _about(cap)
        if any(ask.about[:2] == about for ask in self.inbox.open_asks(AskKind.BUDGET)):
            return
        if about not in self._asked_at and (refused := self.inbox.last_declined(about)):
            self._asked_at[about] = refused.closed or 0
        if self._asked_at.get(about, -1) >= waiting.person_wrote_at:
            return
        owner = None if cap.daily else self.tasks[cap.key]
        raised = _next_limit(cap)
        whose = f"the budget of {owner.label}" if owner else "today's budget"
        paused = "It is paused with its workers" if owner else "All tasks are paused until midnight"
        card = Card(
            AskKind.BUDGET,
            f"Raise {whose} from {exact_dollars(cap.limit)} to {exact_dollars(raised)}?",
            title="A budget is used up",
            body=f"{exact_dollars(cap.spent)} is spent. {paused}, and every message is kept. "
            "For another limit, answer with the amount.",
        )
        task = owner.id if owner else None
        self.inbox.open(card, lasting=True, task=task, agent="zero", about=(*about, str(raised)))

    def withdraw_outdated(self) -> None:
        """Take away the cards of caps that have changed in another way, or whose day is over."""

        def outdated(ask: Ask) -> bool:
            if ask.card.kind is not AskKind.BUDGET:
                return False
            cap = self._cap_of(ask)
            return cap is None or _about(cap) != ask.about[:2]

        self.inbox.withdraw_where(outdated, "The budget has changed.")

    def settle(self, ask: Ask, answer: Answer) -> None:
        """Carry out the person's answer. A wrong amount is refused, which leaves the card open."""
        self._asked_at.pop(ask.about[:2], None)
        cap = self._cap_of(ask)
        if cap is None or answer.state is not AskState.ANSWERED:
            return
        limit = parse_dollars(answer.text) if answer.text else float(ask.about[2])
        if answer.text and limit <= cap.spent:
            raise InvalidInput(
                f"{exact_dollars(cap.spent)} is spent already, so that would allow no more.",
                "Give the new limit in all, or --no to leave it paused.",
            )
        if cap.daily:
            self.budgets.raise_day_cap(ask.about[0], limit)
        else:
            self.tasks.update(cap.key, budget=limit)

    def _cap_of(self, ask: Ask) -> Cap | None:
        if ask.task is None:
            return self.budgets.day_cap()
        return self.budgets.own_cap(self.tasks[ask.task]) if ask.task in self.tasks else None


def _about(cap: Cap) -> tuple[str, ...]:
    return cap.key, str(float(cap.limit))


def _next_limit(cap: Cap) -> float:
    """Double the limit, or if that is spent too, the first multiple of it that is not."""
    return round(cap.limit * (cap.spent // cap.limit + 1 if cap.spent >= 2 * cap.limit else 2), 9)
