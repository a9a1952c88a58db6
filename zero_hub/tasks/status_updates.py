"""What a task says about where it stands."""

from dataclasses import dataclass
from typing import Literal, TypeVar

from zero_hub import limits
from zero_hub.api import InvalidInput, ZeroError
from zero_hub.clock import Clock
from zero_hub.store.records import new_id
from zero_hub.tasks.model import IssueRow, IssueState, Mark
from zero_hub.tasks.repository import Tasks

T = TypeVar("T")
TOKEN_SECONDS = 300
_MEANING = {
    "done": "Done means that everything you were asked for is finished and checked, and that "
    "nothing is left for you or your person. If a step is left for them, use `zero note --needs`; "
    "if you wait on someone else, `zero note --waiting`.",
    "blocked": "Blocked means that you cannot go on until something outside you and your person "
    "changes, such as an outage or another team's access, or that a worker needs its lead's "
    "decision. If your person can help, use `zero ask`.",
}


@dataclass
class StatusUpdates:
    clock: Clock
    tasks: Tasks

    def mark(self, task: str, kind: Literal["done", "blocked"], text: str) -> None:
        self.tasks.update(task, mark=Mark(kind, text, self.clock.now()))

    def confirm(
        self, task: str, kind: Literal["done", "blocked"], text: str, token: str | None
    ) -> None:
        """The two steps: with no token this refuses and gives one, and with that one it marks."""
        now, pending = self.clock.now(), self.tasks[task].mark
        if token is None:
            token = new_id("")
            self.tasks.update(task, mark=Mark(kind, text, now, token))
            raise ZeroError(
                f"Not marked yet. {_MEANING[kind]}",
                f"If it is {kind}, run the command again within 5 minutes with --confirm {token}",
                code="confirm_needed",
                details={"token": token},
            )
        given = pending and pending.token and (pending.kind, pending.token)
        if not pending or given != (kind, token.strip()):
            problem = "is not the one that this task was given"
        elif now - pending.at > TOKEN_SECONDS:
            problem = "is more than 5 minutes old"
        else:
            return self.mark(task, kind, text)
        raise InvalidInput(
            f"That token {problem}.",
            f"Run `zero {kind}` without --confirm for a new one.",
            code="stale_token",
        )

    def set_issue(self, task: str, ticket: str, state: IssueState, text: str) -> IssueRow:
        row = IssueRow(ticket, state, text, self.clock.now())
        rows = {each.ticket: each for each in self.tasks[task].issues} | {ticket: row}
        self.tasks.update(task, issues=tuple(_bounded(rows, "issue rows").values()))
        return row

    def set_attr(self, task: str, name: str, value: str | None) -> None:
        attrs = {**self.tasks[task].attrs, name: value}
        kept = {key: each for key, each in attrs.items() if each}
        self.tasks.update(task, attrs=_bounded(kept, "attributes"))


def _bounded(rows: dict[str, T], what: str) -> dict[str, T]:
    if len(rows) > limits.ROWS_ON_A_TASK:
        raise InvalidInput(f"A task has {limits.ROWS_ON_A_TASK} {what} at most.")
    return rows
