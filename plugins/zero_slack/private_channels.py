"""Finds the topic for what someone typed, and keeps tasks out of private conversations."""

from collections.abc import Collection

from zero_hub.api import Caller, Context, NotAllowed
from zero_slack import SlackSettings
from zero_slack.links import Named, Place, mentioned
from zero_slack.poller import Workspace
from zero_slack.users_and_channels import Channel

_UNSEEN = "may be private (the token cannot see it, or lacks a scope such as channels:read)"


async def locate(target: Place | Named, workspace: Workspace) -> Place:
    if isinstance(target, Named):
        return Place(await workspace.directory.find(target.name))
    if target.maybe_reply:
        messages, _ = await workspace.pages.one(target, None, size=1)
        return Place(target.channel, messages[0].root if messages else target.root)
    return target


def covers(named: Collection[Place | Named], channel: Channel, *spellings: Place | Named) -> bool:
    """Naming a conversation names its threads. Naming a thread names nothing else."""
    return any(each in named for each in (Place(channel.id), Named(channel.name), *spellings))


async def check_right(
    target: Place | Named, place: Place, workspace: Workspace, caller: Caller, ctx: Context
) -> None:
    """The token reads all that its person can, which is more than an agent should pick from."""
    if caller.inside is None:
        return
    channel = await workspace.directory.channel(place.channel, fresh=True)
    if channel.public:
        return
    said = [*ctx.settings(SlackSettings).private, *await caller.words_from_person()]
    given = [follow.topic for follow in await ctx.follows(caller.inside.id)]
    if not covers(mentioned("\n".join([*said, *given])), channel, place, target):
        why = "is private" if channel.found else _UNSEEN
        raise NotAllowed(
            f"{place.topic} {why}, and your person has not named it.",
            "Ask them to send you its link, or to run "
            f"`zero follow {place.topic} --session {caller.inside.id}`.",
        )
