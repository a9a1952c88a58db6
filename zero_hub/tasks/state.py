"""A task's state, from facts alone."""

from enum import StrEnum

from zero_hub.tasks.model import IssueState, Task


class State(StrEnum):
    WORKING = "working"
    REPLIED = "replied"
    NEEDS_YOU = "needs-you"
    OVER_TO_YOU = "over-to-you"
    WAITING = "waiting"
    BLOCKED = "blocked"
    DONE = "done"
    PAUSED = "paused"
    FAILED = "failed"


def state_of(
    task: Task,
    *,
    busy: bool = False,
    mail: bool = False,
    asking: bool = False,
    stuck: bool = False,
    awaiting: bool = False,
) -> State:
    """The first rule that holds decides.

    `busy`: a turn or a background command is running. `mail`: a message is about to start a turn.
    `asking`: it has an open ask. `stuck`: a call of its is blocked on that ask.
    `awaiting`: it follows work of its own. That may never end, so what it has said comes first.
    """
    if task.paused_at is not None:
        return State.PAUSED
    if stuck:
        return State.NEEDS_YOU
    if busy or (mail and not task.held and not task.failure_holds_mail):
        return State.WORKING
    if task.failure:
        return State.FAILED
    rows = task.issues and {row.state for row in task.issues if row.at > task.person_wrote_at}
    if asking or IssueState.YOU in rows:
        return State.NEEDS_YOU
    note = task.note
    if task.marked == "blocked":
        return State.BLOCKED
    if (note and note.needs) or IssueState.OVER in rows:
        return State.OVER_TO_YOU
    if task.marked == "done":
        return State.DONE
    if awaiting and not task.held and task.ending not in ("done", "blocked"):
        return State.WORKING
    if task.ending in ("waiting", "blocked") or (note and note.waiting) or _is_new(task):
        return State.WAITING
    return State.WAITING if task.mark and task.mark.kind == "blocked" else State.REPLIED


def reason(task: Task, state: State) -> str:
    """Why the task is in that state, or else its note."""
    if state is State.FAILED and task.failure:
        then = (
            "It will be tried again." if task.retrying else f"`zero resume {task.id}` tries again."
        )
        if not task.failure_holds_mail:
            then = f"It is set aside in `zero queue list {task.id}`, and later messages go through."
        return f"{task.failure.text} {then}"
    if state in (State.DONE, State.BLOCKED) and task.mark:
        return task.mark.text
    cause = {State.NEEDS_YOU: IssueState.YOU, State.OVER_TO_YOU: IssueState.OVER}.get(state)
    for row in task.issues:
        if row.state is cause and row.at > task.person_wrote_at:
            return f"{row.ticket} {row.text}".strip()
    if task.interrupted:
        return "Interrupted. Its queue waits for the next send or resume."
    if task.note:
        return task.note.needs or task.note.text
    is_new = state is State.WAITING and _is_new(task)
    return "It has had no message yet." if is_new else task.permission_note


def _is_new(task: Task) -> bool:
    """One that was brought in from outside has a session, and has replied there."""
    return task.ended_at is None and task.session is None
