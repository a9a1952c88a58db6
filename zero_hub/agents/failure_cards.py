"""Asks the person about a failure that only they can mend, and goes on when they say so."""

from dataclasses import dataclass

from zero_hub.api.agents import AskKind, Card, Cause
from zero_hub.asks.inbox import Inbox
from zero_hub.asks.model import Ask
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.mailbox.messages import MessageKind
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks

_OF_THE_ACCOUNT = (Cause.SIGNED_OUT, Cause.NO_CREDIT)
_ALL_GO_ON = "A yes, or `zero resume --signed-in`, resumes every task that waits for this."
_WORDS = {
    Cause.SIGNED_OUT: ("{provider} is signed out. Have you signed in again?", _ALL_GO_ON),
    Cause.NO_CREDIT: ("{provider} has no credit. Have you added some?", _ALL_GO_ON),
    Cause.BLOCKED: (
        "A hook of yours blocked a message. Try it again?",
        "It is still queued: `zero queue list {task}` shows it, and `zero queue delete` drops it.",
    ),
    Cause.REFUSED: (
        "The model refused a message. Go on without it?",
        "It is set aside as a draft: `zero queue list {task}` shows it. Later messages go through.",
    ),
}


@dataclass
class FailureCards:
    tasks: Tasks
    mailbox: Mailbox
    inbox: Inbox

    def turn_ended(self, task: Task) -> None:
        """Raise a card for the task's failure, or withdraw those that its turn has outdated."""
        cause = task.failure.cause if task.failure else None
        self.inbox.withdraw_where(lambda ask: _is_outdated(ask, task), "The task has gone on.")
        if task.failure is None or cause is None:
            return
        # Ten tasks on one account share a card.
        about = (cause.value, task.provider if cause in _OF_THE_ACCOUNT else task.id)
        if all(ask.about != about for ask in self.inbox.open_asks()):
            question, then = (w.format(provider=task.provider, task=task.id) for w in _WORDS[cause])
            card = Card(AskKind.FAILURE, question, body=f"{task.failure.text}\n{then}")
            self.inbox.open(card, lasting=True, task=task.id, agent=task.label, about=about)

    def go_on(self, ask: Ask) -> None:
        """Carry out a yes."""
        cause, subject = ask.about
        if cause in _OF_THE_ACCOUNT:
            for task in self.waiting_for_account():
                if task.provider == subject:
                    self.tasks.update(task.id, failure=None)
        elif (found := self.tasks.get(subject)) and found.failure and found.failure.cause == cause:
            self.tasks.update(found.id, failure=None)
            if cause == Cause.REFUSED:
                self.mailbox.put(found.id, MessageKind.HUB, "Your person says to go on without it.")

    def waiting_for_account(self) -> list[Task]:
        """The tasks that wait for a sign-in or for credit."""
        failed = ((task, task.failure) for task in self.tasks.unarchived())
        return [task for task, failure in failed if failure and failure.cause in _OF_THE_ACCOUNT]


def _is_outdated(ask: Ask, task: Task) -> bool:
    """Word of a refusal stays until the person has been there, since its message never went."""
    if ask.card.kind is not AskKind.FAILURE or ask.task != task.id:
        return False
    if ask.about[0] == Cause.REFUSED:
        return task.person_wrote_at >= ask.created and not task.failure
    return not task.failure
