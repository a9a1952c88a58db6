"""Delivers an ask's answer to whoever asked: to the waiting call, or else as a message."""

from dataclasses import dataclass

from zero_hub.api import one_line
from zero_hub.api.agents import Answer, AskKind, AskState, Card
from zero_hub.asks import outcome_text
from zero_hub.asks.inbox import Inbox
from zero_hub.asks.model import Ask
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.mailbox.messages import Fate, MessageKind
from zero_hub.tasks.activity import Activity
from zero_hub.tasks.repository import Tasks

OUTSIDE_PREFIX = "agent:"
_WAITER_SECONDS = 1.0  # for a blocked call to take the answer before it starts a turn
_REMINDERS = 5
_REMARK = "remark"
_ANSWERED = (AskState.ANSWERED, AskState.DECLINED)
_QUESTIONS = (AskKind.QUESTION, AskKind.CHOICE, AskKind.QUESTIONS)


def outside_mailbox(agent: str) -> str:
    """The key of the mailbox of an agent that is not a task."""
    return f"{OUTSIDE_PREFIX}{agent}"


@dataclass
class AskAnswers:
    """An answer is always stored as a message, which is struck out once a call has printed it."""

    tasks: Tasks
    activity: Activity
    mailbox: Mailbox
    inbox: Inbox

    async def wait(self, ask: Ask, waiter: str | None, deadline: float | None = None) -> Ask:
        with self.activity.parked(waiter):
            return await self.inbox.wait(ask.id, deadline)

    def seen(self, ask: Ask) -> None:
        self.mailbox.replace(ask.id, ask.state, fate=Fate.SEEN)
        self.mailbox.replace(ask.id, _REMARK, fate=Fate.SEEN)

    def asked_before(self, task: str, card: Card, about: tuple[str, ...] = ()) -> Ask | None:
        """The ask that a repeated turn is making again, unless the task has had its answer."""
        ask = self.inbox.reclaim(task, card, about)
        if ask is None or not ask.settled:
            return ask
        answered = ask.state in _ANSWERED and not ask.lapsed
        # Word of a yes to a permission does not use it up. Only the call does.
        unused = card.kind is AskKind.PERMISSION or self.mailbox.from_peer(
            task, ask.id, Fate.QUEUED
        )
        return ask if answered and unused else None

    def before_repeat(self, task: str) -> str:
        """Let a repeated turn take up the asks whose answers it has not had, and list them for it.

        It may not remember them, or may word them differently.
        """
        queued = self.mailbox.with_fate(task, Fate.QUEUED)
        ended = dict.fromkeys(m.peer for m in queued if m.subject in _ANSWERED)
        found = [*self.inbox.open_asks(), *self.inbox.with_ids(ended)]
        asks = [ask for ask in found if ask.task == task and ask.replies]
        self.inbox.abandon(asks)
        return "\n".join(
            f'[zero] Your ask "{one_line(ask.card.question)}" '
            f"{'has been answered' if ask.answer else 'is still open'}. "
            + (
                "The same command waits for its answer again."
                if ask.card.kind is AskKind.PERMISSION
                else f"Do not ask again: `zero wait {ask.id}` gives its answer."
            )
            for ask in asks[-_REMINDERS:]
        )

    async def prompt(self, task: str, card: Card, *, by_hub: bool = False) -> Answer:
        """Ask for a task's agent, or for the hub. Only an agent's own prompt dies with it."""
        outlasts = by_hub or card.kind in _QUESTIONS
        ask = self.asked_before(task, card) or self.inbox.open(
            card, task=task, agent=self.tasks[task].label, replies=outlasts, fleeting=True
        )
        ask = await self.wait(ask, task)
        if not (ask.lapsed and ask.late):
            self.seen(ask)
        return _in_time(ask)

    async def prompt_for_outsider(self, agent: str, card: Card) -> Answer:
        ask = await self.wait(self.inbox.open(card, agent=agent, fleeting=True), None)
        return _in_time(ask)

    def leave(self, task: str, card: Card) -> None:
        """Ask for a task's agent, which does not wait."""
        if not self.asked_before(task, card):
            self.inbox.open(card, task=task, agent=self.tasks[task].label, replies=True)

    def drop_prompts(self, task: str | None = None) -> None:
        """Withdraw the permission prompts of an agent that has gone, or of all."""
        self.inbox.withdraw_where(
            lambda ask: ask.fleeting and not ask.replies and task in (None, ask.task),
            "The agent stopped.",
        )

    def tell_of_lost_work(self, task: str, why: str) -> None:
        text = f"{why}, which ended what you had running. Check what finished; restart the rest."
        self.mailbox.tell(task, text, "lost work", cause="task")

    def tell(self, ask: Ask) -> None:
        """Queue the end of an ask for whoever asked."""
        owner = ask.task or (ask.agent and outside_mailbox(ask.agent))
        if (ask.replies or ask.late) and owner:
            self.mailbox.replace(ask.id, AskState.EXPIRED)
            self.mailbox.put(
                owner,
                MessageKind.SCRIPT if ask.ran else MessageKind.ANSWER,
                outcome_text.outcome(ask),
                title=outcome_text.heading(ask),
                delay=_WAITER_SECONDS if ask.id in self.inbox.waiting else 0,
                peer=ask.id,
                subject=ask.state,
                cause="task" if ask.ran or ask.state is AskState.EXPIRED else "",
            )
            if remark := outcome_text.remark(ask):
                self.mailbox.put(
                    owner, MessageKind.HUB, remark, delay=None, peer=ask.id, subject=_REMARK
                )


def _in_time(ask: Ask) -> Answer:
    """A late yes can come before the waiting call has looked, and must not reach it as a yes."""
    assert ask.answer
    return Answer(AskState.EXPIRED) if ask.lapsed else ask.answer
