"""Whether a task caused an event.

The agent and its person often share a login, so the author is no guide. An event is the task's if
a tool call of the right kind ran at the right time, and its text or output matches the event.
"""

from functools import partial

from zero_github import git_and_gh
from zero_github.attribution import comments, state_changes
from zero_hub.api import Context, Doings, Event
from zero_hub.api.forges import made_push, read_reflog, ref_of


async def made_by(event: Event, doings: Doings, ctx: Context) -> bool | None:
    ref = ref_of(event)
    git = partial(git_and_gh.git, ctx.env, doings.folder)
    match ref.kind:
        case "words":
            return comments.posted(ref, doings)
        case "thread":
            return state_changes.resolved(ref, doings.calls)
        case "standing":
            return state_changes.changed_state(ref, doings.calls)
        case "merge":
            named = state_changes.merge_targets(ref, doings.calls)
            if (
                state_changes.CURRENT in named
                and ref.commit in (await read_reflog(git, ref.branch)).heads
            ):
                return True
            return any(state_changes.names_pull(ref, each) for each in named)
        case "push":
            return await made_push(ref, doings, git)
    return False
