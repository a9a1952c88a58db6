"""What the source does, with the state that lasts as long as the hub runs."""

from dataclasses import replace

from zero_hub.api import Batch, Caller, Context, Event, InvalidInput, Posted, Trouble
from zero_slack import mentions, private_channels, reply
from zero_slack.client.socket_mode import shared_socket
from zero_slack.client.tokens import refuse_if_rotating
from zero_slack.links import MENTIONS, ChatRef, TypedTarget
from zero_slack.poller import SlackPoller
from zero_slack.pushes import hint_at_pushes
from zero_slack.settings import SlackSettings


def stored_token(ctx: Context) -> str:
    if not (token := ctx.secret("slack")):
        raise Trouble("There is no Slack token.", "Run `zero auth slack`, or set SLACK_TOKEN.")
    refuse_if_rotating(token)
    return token


class SlackService:
    def __init__(self) -> None:
        self._current: tuple[object, SlackPoller] | None = None
        self._mentions: mentions.MentionReader | None = None
        self._pushed: dict[str, dict[str, str]] = {}
        """By followed channel's topic: the threads that pushes named, and the time of the first."""

    async def resolve(self, target: TypedTarget, caller: Caller, ctx: Context) -> str:
        # With no request, so that a topic that Slack refuses can still be unfollowed by its link.
        follows = await ctx.follows(caller.inside.id if caller.inside else None)
        if isinstance(target, ChatRef) and any(each.topic == target.topic for each in follows):
            return target.topic
        if isinstance(target, ChatRef) and not (caller.inside or target.maybe_reply):
            return target.topic
        poller = self._poller(ctx)
        place = await private_channels.locate(target, poller)
        await private_channels.check_access(target, place, poller, caller, ctx)
        return place.topic

    async def resolve_mentions(self, caller: Caller, ctx: Context) -> str:
        await mentions.check_access(caller, ctx)
        return MENTIONS

    async def poll(self, topic: str, cursor: str | None, ctx: Context) -> Batch:
        if topic == MENTIONS:
            if self._mentions is None or self._mentions.poller is not self._poller(ctx):
                self._mentions = mentions.MentionReader(self._poller(ctx), ctx)
            return await self._mentions.poll(cursor)
        poller, place = self._poller(ctx), ChatRef.of(topic)
        followed = {follow.topic for follow in await ctx.follows()}
        self._pushed = {each: self._pushed.get(each, {}) for each in {*followed, topic}}
        pushed, self._pushed[topic] = self._pushed[topic], {}
        try:
            batch = await poller.poll(place, cursor, followed, pushed)
        except BaseException:
            self._pushed.setdefault(topic, {}).update(pushed)
            raise
        details = [batch.detail, shared_socket(ctx).status]
        return replace(batch, detail="; ".join(filter(None, details)))

    async def listen(self, ctx: Context) -> None:
        await hint_at_pushes(ctx, self._note_reply)

    async def reply(self, event: Event, text: str, ctx: Context, *, resolve: bool) -> Posted:
        if resolve:
            raise InvalidInput("A Slack thread cannot be resolved.", "Leave out --resolve.")
        return await reply.reply(self._poller(ctx), event, text)

    def _note_reply(self, thread: ChatRef, ts: str) -> None:
        threads = self._pushed.get(ChatRef(thread.channel).topic)
        if threads is not None:
            threads[thread.root] = min(ts, threads.get(thread.root, ts))

    def _poller(self, ctx: Context) -> SlackPoller:
        token, settings = stored_token(ctx), ctx.settings(SlackSettings)
        key = token, settings.api_url, settings.requests_per_minute
        if self._current is None or self._current[0] != key:
            self._current = key, SlackPoller(token, ctx)
        return self._current[1]
