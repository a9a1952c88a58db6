"""The plan that a task last proposed."""

from dataclasses import dataclass

from zero_hub.api import AskKind, Permission, ZeroError
from zero_hub.asks.inbox import Inbox
from zero_hub.tasks.model import Task
from zero_hub.tasks.transcript import Transcript


@dataclass(frozen=True)
class Plan:
    task: str
    text: str
    ask: str | None = None
    """The card on which it was put up for review, if it was."""
    state: str | None = None


def latest_plan(task: Task, inbox: Inbox, transcript: Transcript) -> Plan:
    """The last one put up for review. An agent that may only plan has its last answer as one."""
    if ask := inbox.latest(task.id, AskKind.PLAN):
        return Plan(task.id, ask.card.body or ask.card.code, ask.id, ask.state)
    if task.permission is Permission.PLAN and (text := transcript.result(task.id)):
        return Plan(task.id, text)
    raise ZeroError(
        f"Task {task.id} has proposed no plan.",
        "Tasks with `plan` permissions or the planner profile make them.",
        code="no_plan",
    )
