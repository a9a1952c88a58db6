"""The source's work: resolves a target, polls an issue and posts replies."""

from dataclasses import replace
from datetime import UTC, datetime

import msgspec

from zero_hub.api import (
    Batch,
    Context,
    Doings,
    Event,
    InvalidInput,
    Posted,
    Trouble,
    TryLater,
    ZeroError,
    format_duration,
)
from zero_linear.events import LinearCursor, LinearRef, advance
from zero_linear.graphql import COMMENT, RESOLVE, execute
from zero_linear.issues import EPOCH, fetch
from zero_linear.settings import LinearSettings
from zero_linear.show_issue import summary
from zero_linear.team_targets import parse_team


async def resolve(key: str, workspace: str, ctx: Context) -> str:
    follows = await ctx.follows()
    try:
        issue = await fetch(key, ctx, datetime.fromtimestamp(ctx.now(), UTC), workspace)
    except (Trouble, TryLater):
        # One that cannot be read can still be unfollowed.
        if any(follow.topic == f"linear:{key}" for follow in follows):
            return f"linear:{key}"
        raise
    # It may be followed under the identifier that it had before a move.
    issues = (follow for follow in follows if not parse_team(follow.topic))
    same = (follow.topic for follow in issues if issue.id in (follow.cursor or ""))
    return next(same, f"linear:{issue.identifier}")


async def poll(topic: str, stored: str | None, ctx: Context) -> Batch:
    if team := parse_team(topic):
        from zero_linear.team_issues import read_team  # It brings in the forge toolkit.

        batch = await read_team(team, stored, ctx)
    else:
        batch = await _read_issue(topic, stored, ctx)
    settings = ctx.settings(LinearSettings)
    topics = {topic, *(follow.topic for follow in await ctx.follows())}
    shared = 3600 * len(topics) / settings.requests_per_hour
    slowed = f"read every {format_duration(shared)} to share Linear's rate limit"
    facts = [batch.detail, slowed if shared > settings.poll_seconds else ""]
    wait = max(settings.poll_seconds, shared)
    return replace(batch, wait=wait, detail="; ".join(filter(None, facts)))


async def _read_issue(topic: str, stored: str | None, ctx: Context) -> Batch:
    before = msgspec.json.decode(stored, type=LinearCursor) if stored else None
    key, since = (before.id, before.since) if before else (topic.removeprefix("linear:"), EPOCH)
    issue = await fetch(key, ctx, since)
    events, cursor = advance(before, issue)
    return Batch(
        events,
        msgspec.json.encode(cursor).decode(),
        summary(issue),
        names=[issue.identifier],
        done=bool(issue.ending),
        detail=issue.state.name,
    )


async def reply(event: Event, text: str, ctx: Context, *, resolve: bool) -> Posted:
    ref = LinearRef(event.item.id) if event.item else msgspec.json.decode(event.ref, type=LinearRef)
    variables = {"issue": ref.issue, "thread": ref.thread or None, "body": text}
    if resolve and not ref.thread:
        raise InvalidInput("Only a comment's thread can be resolved.", "Leave out --resolve.")
    posted = Posted([])
    # Resolving goes first: it can be done twice, so any failure leaves nothing to repeat.
    if resolve:
        resolved = await execute(RESOLVE, {"thread": ref.thread}, ctx)
        posted = Posted([], resolved["commentResolve"]["comment"]["url"])
    if text.strip():
        try:
            made = await execute(COMMENT, variables, ctx)
        except TryLater as error:
            if error.after is not None:  # a rate limit, which posts nothing
                raise
            unsure = "The reply may have been posted; look before you send it again."
            raise ZeroError(error.message, unsure) from None
        comment = made["commentCreate"]["comment"]
        posted = Posted([comment["id"]], comment["url"], [event.item.topic] if event.item else [])
    return posted


def made_by(event: Event, doings: Doings) -> bool | None:
    if event.item:
        from zero_linear.team_issues import made_it_match

        return made_it_match(event, doings)
    at = msgspec.json.decode(event.ref, type=LinearRef).posted
    return bool(at) and doings.posted(event.body, at, event.key)
