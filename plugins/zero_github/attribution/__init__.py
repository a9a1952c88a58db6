"""Whether a task caused an event.

The agent and its person often share a login, so the author is no guide. An event is the task's if
a tool call of the right kind ran at the right time, and its text or output matches the event.
"""

from zero_github.attribution import comments, pushes, reflog, state_changes
from zero_hub.api import Context, Doings, Event
from zero_hub.api.forges import ref_of


async def made_by(event: Event, doings: Doings, ctx: Context) -> bool | None:
    ref = ref_of(event)

    async def read_reflog() -> reflog.Reflog:
        return await reflog.read(doings.folder, ref.branch, ctx.env)

    match ref.kind:
        case "words":
            return comments.posted(ref, doings)
        case "thread":
            return state_changes.resolved(ref, doings.calls)
        case "standing":
            return state_changes.changed_state(ref, doings.calls)
        case "merge":
            named = state_changes.merge_targets(ref, doings.calls)
            if state_changes.CURRENT in named and ref.commit in (await read_reflog()).heads:
                return True
            return any(state_changes.names_pull(ref, each) for each in named)
        case "push":
            if pushes.shown_in_calls(ref, doings.calls):
                return True
            able = pushes.candidate_calls(ref, doings)
            return bool(able) and pushes.shown_in_reflog(ref, able, await read_reflog())
    return False
