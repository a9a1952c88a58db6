"""Bytes sent to models, for the night's agents and for the same agents if they polled.

Each model call sends the whole conversation so far. The CLI's own prompt is left out of both.
The poller does the same work at the same times, and learns what to do from the same short texts.
It has neither Zero's instructions nor the wake-ups with nothing to act on. In their place it makes
one call every five minutes, for one line of status, from opening its pull request until that is
approved and it has no more to do. If its agent has given up, it stops there.
"""

from benchmarks.night.agent import Memory
from benchmarks.night.project import Job

_POLL_SECONDS = 300
_POLL = (
    "sleep 300; gh pr view --json state,mergeable,reviewDecision,updatedAt; gh pr checks | cut -f-2"
    '{"mergeable":"MERGEABLE","reviewDecision":"REVIEW_REQUIRED","state":"OPEN",'
    '"updatedAt":"2027-01-01T09:00:04Z"}\nlint\tpass\ntests\tpending\n'
)


def woken(memory: Memory) -> tuple[int, int]:
    return _sent(memory.instructions, _calls(memory.calls))


def polling(memory: Memory, job: Job, morning: float) -> tuple[int, int]:
    calls = _calls([call for call in memory.calls if call[0].had_work])
    if job.pull:
        pushed = max(at for at, *_ in calls if at < (job.pull.merged_at or morning + 1))
        end = pushed if memory.stopped_by else max(job.approved_at or morning, pushed)
        times = range(int(job.pull.created) + _POLL_SECONDS, int(end), _POLL_SECONDS)
        calls += [(at, 0, len(_POLL)) for at in times]
    return _sent(0, sorted(calls, key=lambda call: call[0]))


def _calls(made):
    """Each call's time, and the bytes that join the conversation before it and after it."""
    calls, last = [], None
    for turn, at, size in made:
        calls.append((at, 0 if turn is last else len(turn.text.encode()), size))
        last = turn
    return calls


def _sent(size, calls):
    """All bytes, and those that no earlier call had, which is what a perfect cache would leave."""
    total = 0
    for _, before, after in calls:
        total += size + before
        size += before + after
    return total, size
