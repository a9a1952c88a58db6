"""Tells from a task's calls which pull requests it may have opened, and what it pushed."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from zero_hub.api.forges.attribution.reflog import Reflog
from zero_hub.api.tool_calls import Doings, ToolCall

_PUSH = re.compile(r"\bpush(?:ed)?\b", re.IGNORECASE)
_CLOCK_SKEW = 30
_MOST_LINKS = 5


@dataclass(frozen=True, slots=True)
class PrintedLink:
    """A pull request's link that a call printed. When it was created tells if the call made it."""

    link: str
    call: ToolCall
    opens: bool
    """Whether the call is of a kind that opens pull requests, so the clocks may differ a bit."""

    def was_opened(self, created: float) -> bool:
        """Whether the call opened a pull request that the forge says was created then."""
        began, ended = self.call.at, max(self.call.at, self.call.ended)
        near = began - _CLOCK_SKEW <= created <= ended + _CLOCK_SKEW
        return self.call.covers(created) or (self.opens and near)


@dataclass(frozen=True, slots=True)
class PushedBranch:
    """A branch that a task pushed, under its name on the remote, and when it first did."""

    remote: str
    name: str
    at: float

    def came_before(self, created: float) -> bool:
        """Whether a pull request that was created then is for this work, and not an older one."""
        return created >= self.at - 2  # both times are rounded down to seconds


def printed_links(doings: Doings, link: str, opens: str, reads: str) -> list[PrintedLink]:
    """The links that a task may have got by opening a pull request, and not by looking at one.

    The arguments are regular expressions: for a pull request's link, for the name and input of a
    call that opens one, and for those of a call that only reads. Any other call, such as a script,
    and the answer of an agent that reports no calls, must print the link alone on a line.
    """
    alone = re.compile(rf"^[ \t]*<?({link})>?[ \t]*$", re.MULTILINE)
    found = []
    for call in (*doings.calls, *doings.blind_turns):
        command, output = f"{call.name} {call.input}", call.output or ""
        if creates := re.search(opens, command) is not None:
            links = [each[0] for each in re.finditer(link, output)]
        elif re.search(reads, command):
            continue
        else:
            links = [each[1] for each in alone.finditer(output) if each[1] not in call.input]
        found += [
            PrintedLink(each, call, creates) for each in list(dict.fromkeys(links))[:_MOST_LINKS]
        ]
    return found


def pushed_branches(doings: Doings, reflog: Reflog, shared: Collection[str]) -> list[PushedBranch]:
    """The branches that a task pushed, except the `shared` ones, such as the default branch.

    Worktrees share the record of pushes, so a push is the task's only if it came during one of its
    calls, with a commit that has been checked out in its folder.
    """
    calls = [call for call in doings.calls if _PUSH.search(call.input)] + list(doings.blind_turns)
    found = {}
    for commit, ref, at in reflog.pushes:  # newest first, so the first push is the one kept
        remote, _, name = ref.partition("/")
        if commit in reflog.heads and any(call.covers(at) for call in calls) and name not in shared:
            found[ref] = PushedBranch(remote, name, at)
    return list(found.values())
