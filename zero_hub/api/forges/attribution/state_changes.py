"""Whether a task merged, closed, labelled or resolved something. Everything here is pure."""

import itertools
import re
from collections.abc import Iterator, Sequence

from zero_hub.api.forges.attribution.commands import command_words, recent_calls
from zero_hub.api.forges.attribution.dialect import ForgeDialect, split_name
from zero_hub.api.forges.cursor import EventRef
from zero_hub.api.forges.markup import printable
from zero_hub.api.tool_calls import ToolCall

CURRENT = ""
"""As a merge's target: the pull request of the branch that was checked out."""


def resolved(ref: EventRef, calls: Sequence[ToolCall], forge: ForgeDialect) -> bool:
    return any(
        ref.id.startswith(named) or named == str(ref.root) if named else ref.id in call.input
        for call in recent_calls(ref, calls)
        if not call.failed
        for found in re.finditer(forge.resolves, call.input)
        for named in found.groups() or [""]
    )


def changed_state(ref: EventRef, calls: Sequence[ToolCall], forge: ForgeDialect) -> bool:
    # An earlier call was the cause of an earlier change, which someone has undone since.
    later = [call for call in recent_calls(ref, calls) if call.at >= ref.since]
    return all(any(_made(ref, move, call, forge) for call in later) for move in ref.moves)


def merge_targets(ref: EventRef, calls: Sequence[ToolCall], forge: ForgeDialect) -> set[str]:
    """What the task was merging at the moment of the merge, as it named each.

    Without a terminal `gh pr merge` prints nothing, so the time has to do.
    """
    return {
        target
        for call in calls
        if call.covers(ref.at) and not call.failed
        if not re.search(forge.not_merged, call.output or "")
        for target in _merging(call, forge)
    }


def names_pull(ref: EventRef, target: str, forge: ForgeDialect) -> bool:
    _, sign, number = split_name(ref.id)
    linked = forge.links_to(ref.id, target.partition("#")[0])
    return linked or target in (number, sign + number, ref.branch)


def _merging(call: ToolCall, forge: ForgeDialect) -> Iterator[str]:
    yield from re.findall(forge.merge_tool, f"{call.name} {call.input}")
    for request in forge.requests(call):
        yield from re.findall(forge.merge_request, request)
        given = command_words(request) if re.match(rf"{forge.item_command}merge\b", request) else []
        # With --auto it cannot know whether the merge has happened, and may be waiting to hear.
        if "merge" in given and not any(re.fullmatch(forge.merge_later, word) for word in given):
            pairs = itertools.pairwise(given[given.index("merge") :])
            free = (word for before, word in pairs if not re.fullmatch(forge.merge_values, before))
            yield next((word for word in free if not re.match(r"-|\d?>", word)), CURRENT)


def _made(ref: EventRef, move: str, call: ToolCall, forge: ForgeDialect) -> bool:
    repo, sign, number = split_name(ref.id)
    output = printable(call.output or "")
    verb, printed = forge.moves.get(move, (forge.edit_verb, ""))
    commands = [each for each in forge.requests(call) if re.match(forge.item_command + verb, each)]
    if printed:  # An older CLI may leave the repository out.
        printed = printed.format(
            f"(?:{re.escape(repo)})?{sign}{number}", link=forge.link_of(ref.id)
        )
        return bool(commands and re.search(printed, output, re.IGNORECASE))
    if not forge.links_to(ref.id, output):
        return False
    # With several in one call, the link does not tell which options went with it.
    alone = len(commands) == 1 and not call.failed
    return alone and move.lower() in _options(commands[0], ref, forge)


def _options(command: str, ref: EventRef, forge: ForgeDialect) -> Iterator[str]:
    """Each long option with each of its values, in lower case."""
    for option, values in itertools.pairwise(command_words(command.lower())):
        for value in values.split(","):
            named = ref.viewer if value == "@me" else value.removeprefix("+")
            yield f"{forge.options.get(option, option)} {named}"
