"""One row for each task, as `zero tasks`, `zero board` and the window show it."""

import contextlib
from dataclasses import dataclass
from functools import partial

import msgspec

from zero_hub.api import Permission, PullStatus, ZeroError
from zero_hub.board.pull_view import PullView
from zero_hub.board.row_text import Group
from zero_hub.cli.caller import BaseCaller
from zero_hub.mailbox.messages import Fate
from zero_hub.operations.survey import BoardSources, Survey
from zero_hub.tasks.groups import Surroundings, group_of
from zero_hub.tasks.model import Budget, IssueRow, LineCounts, Task
from zero_hub.tasks.state import State, state_of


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
    group: Group
    reason: str
    """Why it is in that group, in one line."""
    pull: PullView | None
    """Its own pull request. Of several, the newest that is open."""
    unread: bool
    """Whether a turn has ended since the person last saw it."""
    lines: LineCounts | None
    """The lines that it has added and deleted, as of its last turn's end."""
    cost_estimated: bool
    """Whether any of its cost was worked out from tokens."""
    budget: Budget | None
    """The cap that was put on it, apart from the default one and its leads'."""
    permission_note: str
    """How its agent falls short of `permission`."""


@dataclass
class Board(BoardSources):
    def __post_init__(self) -> None:
        self._at_rest: dict[str, BoardRow] = self.tasks.team_memo()
        """The rows of teams with nothing going on, which change only with their records."""
        self._lively: dict[str, tuple[tuple[object, ...], BoardRow]] = self.tasks.memo()
        """Each other task's last row, with what that was made from."""

    def row(self, task_id: str) -> BoardRow:
        return self.rows([self.tasks[task_id]])[0]

    def new_row(self, task_id: str) -> BoardRow:
        """That of a task in the transaction that makes it, when no cache knows its mail yet."""
        task, waiting = self.tasks[task_id], self.mailbox.with_fate(task_id, Fate.QUEUED)
        state = state_of(task, mail=any(message.due is not None for message in waiting))
        around = Survey(self).around(task)._replace(state=state)
        return _row(task, around, [], len(waiting))

    def rows(self, tasks: list[Task]) -> list[BoardRow]:
        survey, rows = Survey(self), []
        lively = survey.lively()
        for task in tasks:
            queued = self.mailbox.queued(task.id)
            if task.id in lively:
                facts = (task, survey.around(task), survey.asks.get(task.id, []), queued)
                known = self._lively.get(task.id)
                if known is None or known[0] != facts:
                    known = self._lively[task.id] = (facts, _row(*facts))
                rows.append(known[1])
                continue
            row = self._at_rest.get(task.id)
            if row is None or row.queued != queued:
                row = self._at_rest[task.id] = _row(task, survey.around(task), [], queued)
            rows.append(row)
        return rows

    def mark_seen(self, task: Task) -> None:
        """The person has been shown the task as it was in `task`."""
        now = self.tasks.get(task.id)
        if now and now.ended_at == task.ended_at and now.seen_as != Group.STALLED:
            with contextlib.suppress(ZeroError):  # with a full disk it stays unread
                self.tasks.update(task.id, seen_as=self.row(task.id).group.value)

    def mark_seen_when_printed(self, caller: BaseCaller, shown: list[Task]) -> None:
        """What an agent reads, the person has not seen."""
        if not caller.name:
            caller.on_printed += [partial(self.mark_seen, task) for task in shown]


def by_group(rows: list[BoardRow]) -> dict[Group, list[BoardRow]]:
    """Every group, the most pressing first, each with its newest task first."""
    groups: dict[Group, list[BoardRow]] = {group: [] for group in Group}
    for row in reversed(rows):
        groups[row.group].append(row)
    return groups


def _row(task: Task, around: Surroundings, asks: list[str], queued: int) -> BoardRow:
    note = task.note
    return BoardRow(
        task.id,
        task.label,
        around.state,
        around.detail,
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
        *group_of(task, around),
        pull_view(around.pull) if around.pull else None,
        task.ended_at is not None and not task.seen_as,
        task.lines,
        task.cost_estimated,
        task.budget,
        task.permission_note,
    )


def pull_view(pull: PullStatus) -> PullView:
    """Agents read the board too, so it leaves out a branch name that a stranger chose."""
    view = msgspec.convert(pull, PullView, from_attributes=True)
    return msgspec.structs.replace(view, head_branch="") if pull.fork and not pull.trusted else view
