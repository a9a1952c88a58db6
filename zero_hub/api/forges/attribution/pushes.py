"""Whether a task pushed a commit."""

import re
from collections.abc import Iterable, Sequence

from zero_hub.api.forges.attribution.commands import recent_calls, texts_sent
from zero_hub.api.forges.attribution.reflog import Reflog, RunGit, read_reflog
from zero_hub.api.forges.cursor import EventRef, digest
from zero_hub.api.forges.markup import printable
from zero_hub.api.tool_calls import Doings, ToolCall

_COMMIT_WITHIN = 120
_PUSH = re.compile(r"\bgit\b[^\n;|&]{0,300}\spush\b")
_PUSHED = re.compile(r"\.\.([0-9a-f]{7,64})\s+\S+ -> ")
_COMMIT = re.compile(r"\bgit\b[^\n;|&]{0,300}\scommit\b")
_COMMITTED = re.compile(r"^\[[^\]\n]* ([0-9a-f]{7,})\] ", re.MULTILINE)
_NOT_PUSHED = re.compile(r"rejected\]|^error: failed to push|^fatal: ", re.MULTILINE)


async def made_push(ref: EventRef, doings: Doings, git: RunGit) -> bool:
    """Answer `Source.made_by` for an event whose `EventRef` is of the kind `push`."""
    if _shown_in_calls(ref, doings.calls):
        return True
    able = _late_enough(ref, [*_pushing(doings.calls), *doings.blind_turns])
    return bool(able) and _shown_in_reflog(ref, able, await read_reflog(git, ref.branch))


def _shown_in_calls(ref: EventRef, calls: Sequence[ToolCall]) -> bool:
    """Whether the calls' input and output show the push, in whatever folder they ran."""
    pushes = _late_enough(ref, _pushing(calls))
    if any(ref.commit.startswith(sha) for p in pushes for sha in _PUSHED.findall(_printed(p))):
        return True
    # A quiet push prints nothing, but the commit was made here before it.
    quiet = [
        push.at
        for push in recent_calls(ref, pushes)
        if not push.failed and not _NOT_PUSHED.search(push.output or "")
    ]
    return bool(quiet) and any(_committed(ref, call) for call in calls if call.at <= max(quiet))


def _shown_in_reflog(ref: EventRef, calls: Sequence[ToolCall], reflog: Reflog) -> bool:
    """Whether the task's checkout pushed it during one of these calls.

    All of a clone's worktrees note their pushes in one log, and each has its own of its heads.
    """
    times = [at for commit, _, at in reflog.pushes if commit == ref.commit]
    return ref.commit in reflog.heads and any(call.covers(at) for call in calls for at in times)


def _pushing(calls: Iterable[ToolCall]) -> list[ToolCall]:
    return [call for call in calls if _PUSH.search(call.input)]


def _late_enough(ref: EventRef, calls: Iterable[ToolCall]) -> list[ToolCall]:
    """Someone may put the branch back to a commit that the task pushed before."""
    return [call for call in calls if max(call.at, call.ended) >= ref.since]


def _committed(ref: EventRef, call: ToolCall) -> bool:
    if any(map(ref.commit.startswith, _COMMITTED.findall(call.output or ""))):
        return True
    # A quiet commit prints nothing either. It is known by its subject, and by when it was made.
    during = -1 <= ref.made - call.at <= _COMMIT_WITHIN  # one clock, cut to whole seconds
    if not (ref.words and during and _COMMIT.search(call.input)):
        return False
    subjects = (printable(text).strip().partition("\n")[0] for text in texts_sent(call))
    return any(subject and digest(subject) == ref.words for subject in subjects)


def _printed(push: ToolCall) -> str:
    """What a push printed. A fetch prints the same kind of line, for other people's commits."""
    if not re.search(r"\s(?:fetch|pull)\b", push.input):
        return push.output or ""
    parts = re.split(r"(?m)^To ", push.output or "")[1:]
    return "\n".join(part.partition("\nFrom ")[0] for part in parts)
