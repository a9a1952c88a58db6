"""One row for each task, as `zero tasks`, `zero board` and the window show it."""

from dataclasses import dataclass

import msgspec

from zero_hub.api import Permission
from zero_hub.api.agents import AskKind
from zero_hub.asks.inbox import Inbox
from zero_hub.clock import Clock
from zero_hub.config.file import Config
from zero_hub.follows.model import Follows
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.mailbox.messages import Fate
from zero_hub.tasks.activity import Activity
from zero_hub.tasks.model import IssueRow, Task
from zero_hub.tasks.repository import Tasks
from zero_hub.tasks.state import State, reason, state_of


class BoardRow(msgspec.Struct, frozen=True, rename="camel"):
    id: str
    label: str
    state: State
    detail: str
    """Why it is in that state, or its note."""
    lead: str | None
    provider: str
    model: str | None
    permission: Permission
    session: str | None
    folder: str
    where: str
    workspace: str | None
    ticket: str
    note: str
    needs: str
    issues: tuple[IssueRow, ...]
    attrs: dict[str, str]
    asks: list[str]
    queued: int
    archived: bool
    cost: float | None
    created: float
    ended_at: float | None
    profile: str
    worktree: str | None


@dataclass
class Board:
    clock: Clock
    config: Config
    tasks: Tasks
    activity: Activity
    mailbox: Mailbox
    inbox: Inbox
    follows: Follows

    def __post_init__(self) -> None:
        self._at_rest: dict[str, tuple[Task, BoardRow]] = self.tasks.memo()
        """The rows of tasks with nothing going on, which change only with the task's record."""

    def row(self, task_id: str) -> BoardRow:
        return self.rows([self.tasks[task_id]])[0]

    def new_row(self, task_id: str) -> BoardRow:
        """That of a task in the transaction that makes it, when no cache knows its mail yet."""
        task, waiting = self.tasks[task_id], self.mailbox.with_fate(task_id, Fate.QUEUED)
        state = state_of(task, mail=any(message.due is not None for message in waiting))
        return msgspec.structs.replace(self._row(task, [], len(waiting)), state=state)

    def rows(self, tasks: list[Task]) -> list[BoardRow]:
        asks: dict[str | None, list[str]] = {}
        for ask in self.inbox.open_asks():
            if ask.card.kind is not AskKind.HELD:
                asks.setdefault(ask.task, []).append(ask.id)
        activity = self.activity
        lively = {*asks, *self.mailbox.due, *activity.in_turn, *activity.in_own_turn}
        lively.update(activity.in_background, self.follows.work)
        rows = []
        for task in tasks:
            queued = self.mailbox.queued(task.id)
            if queued or task.id in lively:
                rows.append(self._row(task, asks.get(task.id, []), queued))
                continue
            known = self._at_rest.get(task.id)
            if known is None or known[0] is not task:
                known = self._at_rest[task.id] = (task, self._row(task, [], 0))
            rows.append(known[1])
        return rows

    def _row(self, task: Task, asks: list[str], queued: int) -> BoardRow:
        due = self.mailbox.due.get(task.id)
        state = state_of(
            task,
            busy=self.activity.busy(task.id),
            mail=due is not None and due <= self.clock.now() + self.config.core.wake.settle_seconds,
            asking=bool(asks),
            awaiting=task.id in self.follows.work,
            stuck=self._is_stuck(task.id, asks),
        )
        note = task.note
        return BoardRow(
            task.id,
            task.label,
            state,
            self._detail(task, state, asks),
            task.lead,
            task.provider,
            task.model,
            task.permission,
            task.session,
            task.folder,
            task.where or task.folder,
            task.workspace,
            task.ticket,
            note.text if note else "",
            note.needs if note else "",
            task.issues,
            task.attrs,
            asks,
            queued,
            task.archived_at is not None,
            task.cost,
            task.created,
            task.ended_at,
            task.profile.name,
            task.worktree,
        )

    def _is_stuck(self, task: str, asks: list[str]) -> bool:
        stalled = self.activity.stalled.get(task)
        blocked = any(ask in self.inbox.waiting for ask in asks)
        return self.activity.talking(task) and (blocked or bool(stalled and stalled.needs_person))

    def _detail(self, task: Task, state: State, asks: list[str]) -> str:
        if state is State.NEEDS_YOU and asks:
            return f"{asks[0]}: {self.inbox.get(asks[0]).card.question}"
        stalled = self.activity.stalled.get(task.id)
        return stalled.reason if stalled else reason(task, state)
