"""Finds the topic for what someone typed, and keeps tasks out of private conversations."""

from collections.abc import Collection

from zero_hub.api import Caller, Context, NotAllowed
from zero_slack.links import ChannelName, ChatRef, TypedTarget, mentioned
from zero_slack.poller import SlackPoller
from zero_slack.settings import SlackSettings
from zero_slack.users_and_channels import SlackChannel

_UNSEEN = "may be private (the token cannot see it, or lacks a scope such as channels:read)"


async def locate(target: TypedTarget, poller: SlackPoller) -> ChatRef:
    if isinstance(target, ChannelName):
        return ChatRef(await poller.directory.find(target.name))
    if target.maybe_reply:
        return ChatRef(target.channel, await poller.history.root_of(target))
    return target


def covers(named: Collection[TypedTarget], channel: SlackChannel, *spellings: TypedTarget) -> bool:
    """Whether `named` allows it. A conversation covers its threads; a thread only itself."""
    names = (ChatRef(channel.id), ChannelName(channel.name), *spellings)
    return any(each in named for each in names)


async def check_access(
    target: TypedTarget, place: ChatRef, poller: SlackPoller, caller: Caller, ctx: Context
) -> None:
    """Refuse a task any private conversation that its person has not named."""
    if caller.inside is None:
        return
    channel = await poller.directory.channel(place.channel, fresh=True)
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
