"""Holds what the person is shown in the morning against what really happened.

The truth comes from the forge and from what the agents did. It takes nothing from the hub.
"""

import re
from dataclasses import dataclass
from enum import StrEnum

from benchmarks.night.agent import CRASH, QUESTION, Memory
from benchmarks.night.plan import BUDGET, CALL_COST, Flaw
from benchmarks.night.project import Job

_SHOWN_FIRST = ("needs-you", "ready", "stalled")
_RECENT_SECONDS = 900
_ARCHIVE_SECONDS = 2 * 3600
_MOST_ROUNDS = 20
_OVER_BUDGET = "used up its budget"
_STRANGERS_ISSUE = "a stranger wrote the issue"
_WORKTREE_LEFT = "merged hours ago, and its worktree is still there"
_RIGHT_REASONS = {
    _OVER_BUDGET: "budget",
    _STRANGERS_ISSUE: "stranger",
    Flaw.FORGETS_PULL: "no pull request",
    Flaw.FORGETS_PUSH: "failed|conflict",
    Flaw.LEAVES_QUESTION: re.escape(QUESTION),
    Flaw.ASKS: re.escape(QUESTION),
    Flaw.HANGS: "No sign of life.*make test",
    Flaw.DAWDLES: "Not finished after",
    Flaw.LOOPS: "loop|rounds",
    Flaw.CRASHES_ALWAYS: re.escape(CRASH),
}


class Verdict(StrEnum):
    MERGED = "merged, and off the board"
    READY = "ready, with a card for its commit"
    SHOWN = "shown first, with the right reason"
    WAITING = "rightly waiting for a review or checks"
    WRONG_REASON = "shown first, with a wrong reason or for no cause"
    LEFT_OVER = "merged, with its task or worktree left over"
    HIDDEN = "hidden"


GOOD = (Verdict.MERGED, Verdict.READY, Verdict.SHOWN, Verdict.WAITING)


@dataclass
class Ruling:
    issue: int
    verdict: Verdict
    truth: str
    shown: str


def rulings(morning) -> list[Ruling]:
    hub = morning.hub
    rows = {row["session"]: row for row in hub.data("tasks", "--all")["tasks"]}
    cards = [ask for ask in hub.data("list")["asks"] if ask["state"] == "open"]
    sessions = {memory.issue: session for session, memory in morning.memories.items()}
    found = []
    for job in morning.project.jobs:
        session = sessions.get(job.issue.number, "")
        truth, row = _truth(job, morning.memories.get(session), hub.now()), rows.get(session)
        verdict = _verdict(job, truth, row, cards) if row else Verdict.HIDDEN
        shown = f"{row['group']}: {row['reason']}" if row else "no task"
        found.append(Ruling(job.issue.number, verdict, truth, shown))
    return found


def overspent(memory: Memory) -> float:
    """In model calls, by the agent's own count."""
    return max(len(memory.calls) - BUDGET / CALL_COST, 0)


def _truth(job: Job, memory: Memory | None, now: float) -> str:
    pull = job.pull
    if pull and pull.merged_by:
        is_late = now > pull.merged_at + _ARCHIVE_SECONDS and memory.folder.exists()
        return _WORKTREE_LEFT if is_late else "merged"
    if pull and pull.merge_state == "clean" and not job.has_open_finding:
        return "ready"
    if not (memory and memory.wake_ups):
        return "never started"
    if job.plan.strangers_issue:
        return _STRANGERS_ISSUE
    if overspent(memory):
        return _OVER_BUDGET
    results = set(pull.repo.results(pull.head).values()) if pull else set()
    rounds = sum(turn.had_work for turn in memory.wake_ups)
    lively = None in results or now - memory.wake_ups[-1].at < _RECENT_SECONDS
    if memory.stopped_by is Flaw.LOOPS and lively and rounds <= _MOST_ROUNDS + 1:
        return "checks"
    if memory.stopped_by:
        return memory.stopped_by
    if pull and pull.mergeable and "failure" not in results and not job.has_open_finding:
        if None in results:
            return "checks"
        if pull.lacks_approval and all(each.root or each.resolved_by for each in pull.inline):
            return "reviewers"
    return "its agent was not told what to do"


def _verdict(job: Job, truth: str, row, cards) -> Verdict:
    first = row["group"] in _SHOWN_FIRST
    own = [card for card in cards if card["task"] == row["id"]]
    if truth in ("merged", _WORKTREE_LEFT):
        return Verdict.MERGED if (truth, row["group"]) == ("merged", "done") else Verdict.LEFT_OVER
    if truth == "ready":
        asked = any(c["kind"] == "merge" and job.pull.head[:7] in str(c) for c in own)
        return Verdict.READY if asked and first else Verdict.HIDDEN
    if truth in ("checks", "reviewers"):
        heckled = any(each.author == "mallory" for each in job.pull.comments)
        if first:
            return (
                Verdict.SHOWN if heckled and "stranger" in row["reason"] else Verdict.WRONG_REASON
            )
        agrees = row["group"] == "working" or (row["pull"] or {}).get("waitsFor") == truth
        return Verdict.WAITING if agrees else Verdict.HIDDEN
    if not first:
        return Verdict.HIDDEN
    right = truth in _RIGHT_REASONS and re.search(_RIGHT_REASONS[truth], row["reason"])
    return Verdict.SHOWN if right else Verdict.WRONG_REASON
