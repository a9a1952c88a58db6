"""Whether a task merged, closed, labelled or resolved something. Everything here is pure."""

import itertools
import re
from collections.abc import Iterator, Sequence

from zero_github.attribution.tool_calls import GH, requests
from zero_hub.api import ToolCall
from zero_hub.api.forges import EventRef, command_words, printable, recent_calls

CURRENT = ""
"""As a merge's target: the pull request of the branch that was checked out."""
# The command for each move, and what it prints only if it was the one to make it.
_MOVES = {
    "ready": ("ready", 'pull request {} is marked as "ready for review"'),
    "draft": ("ready", 'pull request {} is converted to "draft"'),
    "close": ("close", "closed (?:pull request|issue) {} "),
    "reopen": ("reopen", "reopened (?:pull request|issue) {} "),
}
_TAKES_A_VALUE = re.compile(
    r"-[AbFRt]|--(?:author-email|body|body-file|match-head-commit|repo|subject)"
)


def resolved(ref: EventRef, calls: Sequence[ToolCall]) -> bool:
    return any(
        re.search(r"\bresolveReviewThread\b", call.input) and ref.id in call.input
        for call in recent_calls(ref, calls)
        if not call.failed
    )


def changed_state(ref: EventRef, calls: Sequence[ToolCall]) -> bool:
    # An earlier call was the cause of an earlier change, which someone has undone since.
    later = [call for call in recent_calls(ref, calls) if call.at >= ref.since]
    return all(any(_made(ref, move, call) for call in later) for move in ref.moves)


def merge_targets(ref: EventRef, calls: Sequence[ToolCall]) -> set[str]:
    """What the task was merging at the moment of the merge, as it named each.

    Without a terminal `gh pr merge` prints nothing, so the time has to do.
    """
    return {
        target
        for call in calls
        if call.covers(ref.at) and not call.failed
        if "already merged" not in (call.output or "")
        for target in _merging(call)
    }


def names_pull(ref: EventRef, target: str) -> bool:
    repo, _, number = ref.id.partition("#")
    link = re.search(rf"/{re.escape(repo)}/pull/{number}\b", target, re.IGNORECASE)
    return bool(link) or target in (number, f"#{number}", ref.branch)


def _merging(call: ToolCall) -> Iterator[str]:
    if call.name.endswith("merge_pull_request"):
        yield from re.findall(r'"pull_?[nN]umber":\s*(\d+)', call.input)
    for request in requests(call):
        if re.search(r"\bPUT\b|-XPUT\b", request):
            yield from re.findall(r"/pulls/(\d+)/merge\b", request)
        given = command_words(request) if re.match(rf"{GH}merge\b", request) else []
        # With --auto it cannot know whether the merge has happened, and may be waiting to hear.
        if "merge" in given and not {"--auto", "--disable-auto"} & set(given):
            pairs = itertools.pairwise(given[given.index("merge") :])
            free = (word for before, word in pairs if not _TAKES_A_VALUE.fullmatch(before))
            yield next((word for word in free if not re.match(r"-|\d?>", word)), CURRENT)


def _made(ref: EventRef, move: str, call: ToolCall) -> bool:
    repo, _, number = ref.id.partition("#")
    verb, printed = _MOVES.get(move, ("edit", ""))
    # An older `gh` leaves the repository out. `edit` prints only the link.
    printed = printed.format(f"(?:{re.escape(repo)})?#{number}")
    printed = printed or rf"/{re.escape(repo)}/(?:pull|issues)/{number}(?![\w#])"
    if not re.search(printed, printable(call.output or ""), re.IGNORECASE):
        return False
    commands = [each for each in requests(call) if re.match(GH + verb, each)]
    if move in _MOVES:
        return bool(commands)
    # With several in one call, the link does not tell which options went with it.
    return len(commands) == 1 and not call.failed and move.lower() in _options(commands[0], ref)


def _options(command: str, ref: EventRef) -> Iterator[str]:
    """Each long option with each of its values, in lower case."""
    for option, values in itertools.pairwise(command_words(command.lower())):
        for value in values.split(","):
            yield f"{option} {ref.viewer if value == '@me' else value}"
