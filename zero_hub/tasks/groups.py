"""Where a task belongs on the board, and why, from facts alone.

An unfinished task is either in a group that the person is shown first, or has something that will
wake it, or has been seen by the person after it stopped.
"""

import re
from typing import NamedTuple

from zero_hub.api import PullStatus, counted, format_duration, one_line
from zero_hub.board.row_text import PRESSING, Group
from zero_hub.tasks.model import Task
from zero_hub.tasks.state import State

LONG_WAIT_SECONDS = 86400
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[^a-z])")
_ARCHIVED = (Group.IDLE, "Archived.")
_WAITS_FOR = {
    "author": "its author",
    "checks": "its checks",
    "reviewers": "a review",
    "maintainer": "a maintainer",
    "queue": "the merge queue",
}


class Surroundings(NamedTuple):
    """What is known of a task beyond its own record."""

    state: State
    detail: str
    """Why it is in that state, or its note."""
    card: str = ""
    """Its first open card, in a line."""
    held_text: str = ""
    """The card for a stranger's text that is kept from it."""
    silence: str = ""
    """That its turn shows no sign of life."""
    missed: str = ""
    """The card that expired since the person last wrote to it."""
    trouble: str = ""
    """Why something that it follows cannot be read."""
    delay: str = ""
    """Why a turn that is due does not start."""
    waker: str = ""
    """What will wake it, apart from its own pull request."""
    pull: PullStatus | None = None
    hears_pull: bool = False
    """Whether it follows that pull request."""
    pull_stale: bool = False
    """Whether that was last read before the turn ended, and so may lack a push."""
    pull_wait: str = ""
    """How long that has waited, once it is too long."""
    no_pull: str = ""
    """That a branch which it pushed has no pull request."""
    item_closed: bool = False
    """Whether what its rule started it for no longer matches."""
    led: bool = False
    """Whether it has a lead that is still at work, and so will deal with it."""


def group_of(task: Task, around: Surroundings) -> tuple[Group, str]:
    """The task's group, and the reason in one line."""
    group, why = _pressing(task, around) or _at_rest(task, around)
    # A stranger's comment must not hide what the task itself needs.
    if around.held_text and task.archived_at is None and group is not Group.DONE:
        group, why = Group.NEEDS_YOU, f"{why if group in PRESSING else ''} {around.held_text}"
    return group, one_line(why)


def long_wait(pull: PullStatus | None, now: float) -> str:
    """How long an open pull request has waited, in whole hours, if that is a day or more."""
    waited = now - pull.waiting_since if pull and pull.waits_for and pull.waiting_since else 0
    return format_duration(waited // 3600 * 3600) if waited >= LONG_WAIT_SECONDS else ""


def last_sentence(text: str) -> str:
    lines = [line for line in text[-2000:].split("\n") if any(map(str.isalnum, line))]
    return one_line(_SENTENCE_END.split(lines[-1].strip())[-1]) if lines else ""


def _pressing(task: Task, around: Surroundings) -> tuple[Group, str] | None:
    """What holds whatever its last turn ended with."""
    state, detail = around.state, around.detail
    if task.archived_at is not None:
        return (Group.DONE, _said(task, around)) if _is_finished(task, around) else _ARCHIVED
    if around.card:
        return Group.NEEDS_YOU, around.card
    if state is State.NEEDS_YOU:
        return Group.NEEDS_YOU, detail
    if around.delay and not task.held:
        return Group.WAITING, around.delay
    if state is State.WORKING:
        return (Group.STALLED, around.silence) if around.silence else (Group.WORKING, detail)
    if task.retrying and not task.held:
        return Group.WAITING, detail
    if state in (State.FAILED, State.BLOCKED) and around.led:
        return Group.WAITING, f"Its lead has been told: {detail}"
    if state in (State.FAILED, State.BLOCKED, State.OVER_TO_YOU):
        return Group.NEEDS_YOU, detail
    if _is_finished(task, around):
        return None
    if around.missed:
        return Group.NEEDS_YOU, around.missed
    return (Group.NEEDS_YOU, around.trouble) if around.trouble else None


def _at_rest(task: Task, around: Surroundings) -> tuple[Group, str]:
    said = _said(task, around)
    pull = around.pull if around.pull and around.pull.state == "open" else None
    if pull and around.hears_pull:
        if pull.ready:
            age = f", and has waited {around.pull_wait}" if around.pull_wait else ""
            return Group.READY, f"#{pull.number} is ready to merge{age}."
        if around.pull_wait:
            return Group.STALLED, f"#{pull.number} has waited {around.pull_wait} for {_whom(pull)}."
    if _is_finished(task, around) and not (pull and around.hears_pull):
        return Group.DONE, said
    if task.held:
        paused = task.paused_at is not None
        why = f"Paused. `zero unpause {task.id}` lets it go on." if paused else around.detail
        if task.held_by_person:
            return Group.IDLE, why
        return (Group.WAITING, why) if around.led else _stopped(task, why)
    if task.rounds.stopped:
        rounds = counted(task.rounds.count, "round")
        return _stopped(task, f"Stopped as a loop after {rounds}. A message lets it go on.")
    if task.ending == "working" and not around.led and task.continued:
        return _stopped(task, f"Not finished after {task.continued + 1} turns in a row. {said}")
    if around.waker:
        return Group.WAITING, said or f"Waits for {around.waker}."
    if pull and around.hears_pull and (_waits_for_others(pull) or around.pull_stale):
        return Group.WAITING, said or f"#{pull.number} waits for {_whom(pull)}."
    if around.led:
        return Group.WAITING, said or "Waits for its lead."
    if pull and around.hears_pull and pull.blockers:
        return _stopped(task, f"#{pull.number} is blocked: {pull.blockers[0].text}. {said}")
    if task.ended_at is None:
        return Group.IDLE, around.detail
    if around.no_pull and task.ending == "waiting":
        return _stopped(task, f"{around.no_pull} {said}")
    return _stopped(task, said or "Its turn ended, and nothing is left to wake it.")


def _waits_for_others(pull: PullStatus) -> bool:
    """A change request stands after its fix is pushed, while the checks have yet to answer."""
    return pull.waits_for != "author" or any(each.waits_for == "checks" for each in pull.blockers)


def _stopped(task: Task, why: str) -> tuple[Group, str]:
    return Group.IDLE if task.seen_as == Group.STALLED else Group.STALLED, why


def _is_finished(task: Task, around: Surroundings) -> bool:
    """An ending line alone is enough from a worker, or once its pull request is merged.

    A rule's task needs none, once that merge has closed its item.
    """
    if task.marked == "done":
        return True
    merged = around.pull is not None and around.pull.state == "merged"
    if merged and around.item_closed and task.left_nothing_open and not around.waker:
        return True
    read = task.lead is not None and (around.led or task.report_read_at is not None)
    return task.ending == "done" and not task.failure and (merged or read)


def _said(task: Task, around: Surroundings) -> str:
    return (around.detail if around.state is State.DONE else task.last_sentence) or around.detail


def _whom(pull: PullStatus) -> str:
    if pull.waits_for == "reviewers" and pull.reviews.requested:
        return f"a review by {', '.join(pull.reviews.requested)}"
    return _WAITS_FOR.get(pull.waits_for, "someone")
