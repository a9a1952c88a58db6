"""Whether a task caused an event.

The agent and its person often share a login, so the author is no guide. An event is the task's if
a tool call of the right kind ran at the right time, and its text or output matches the event.
"""

from zero_hub.api.forges.attribution import comments, state_changes
from zero_hub.api.forges.attribution.dialect import ForgeDialect
from zero_hub.api.forges.attribution.listed import made_it_match
from zero_hub.api.forges.attribution.pushes import made_push
from zero_hub.api.forges.attribution.reflog import RunGit, read_reflog
from zero_hub.api.forges.cursor import ref_of
from zero_hub.api.sources import Event
from zero_hub.api.tool_calls import Doings


async def made_by(event: Event, doings: Doings, git: RunGit, forge: ForgeDialect) -> bool | None:
    """Answer `Source.made_by` for any event that this toolkit made."""
    ref = ref_of(event)
    match ref.kind:
        case "words":
            return comments.posted(ref, doings, forge)
        case "thread":
            return state_changes.resolved(ref, doings.calls, forge)
        case "standing":
            return state_changes.changed_state(ref, doings.calls, forge)
        case "merge":
            named = state_changes.merge_targets(ref, doings.calls, forge)
            current = state_changes.CURRENT in named
            if current and ref.commit in (await read_reflog(git, ref.branch)).heads:
                return True
            return any(state_changes.names_pull(ref, each, forge) for each in named)
        case "listed":
            return made_it_match(ref, doings, forge)
        case "push":
            return await made_push(ref, doings, git)
    return False
