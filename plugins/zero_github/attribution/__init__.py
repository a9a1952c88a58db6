"""Whether a task caused an event.

The agent and its person often share a login, so the author tells nothing. It takes a call that
makes such a change, made at the right time, and a sign that it made this very one.
"""

from zero_github.attribution import comments, pushes, reflog, state_changes
from zero_github.cursor import ref_of
from zero_hub.api import Context, Doings, Event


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
            return state_changes.moved(ref, doings.calls)
        case "merge":
            named = state_changes.merge_targets(ref, doings.calls)
            if state_changes.CURRENT in named and ref.commit in (await read_reflog()).heads:
                return True
            return any(state_changes.names_it(ref, each) for each in named)
        case "push":
            if pushes.shown(ref, doings.calls):
                return True
            able = pushes.able(ref, doings)
            return bool(able) and pushes.logged(ref, able, await read_reflog())
    return False
