"""The source's work: resolves a target, polls an issue and posts replies."""

import re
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
from zero_linear.graphql import COMMENT, LAST_MOVES, RESOLVE, execute
from zero_linear.issues import EPOCH, LinearIssue, fetch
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
    events = [await _traced(e, issue, ctx) if e.subject == "state" else e for e in events]
    return Batch(
        events,
        msgspec.json.encode(cursor).decode(),
        summary(issue),
        names=[issue.identifier],
        done=bool(issue.ending),
        detail=issue.state.name,
    )


async def _traced(event: Event, issue: LinearIssue, ctx: Context) -> Event:
    """Mark a change of state that the key's own user made, since that may have been a task."""
    data = await execute(LAST_MOVES, {"id": issue.id}, ctx)
    moves = [each for each in data["issue"]["history"]["nodes"] if each["toState"]]
    last = max(moves, key=lambda each: each["createdAt"], default=None)
    if not (last and last["toState"]["name"] == issue.state.name and last["actor"]):
        return event
    at = datetime.fromisoformat(last["createdAt"]).timestamp()
    ref = LinearRef(issue.id, moved=at, identifier=issue.identifier)
    return replace(event, maybe_own=last["actor"]["isMe"], ref=ref.dump())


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
        from zero_hub.api.forges import ref_of

        listed = ref_of(event)
        return _changed_it(doings, listed.at, listed.id)
    ref = msgspec.json.decode(event.ref, type=LinearRef)
    if ref.moved:
        return _changed_it(doings, ref.moved, ref.identifier, ref.issue)
    return bool(ref.posted) and doings.posted(event.body, ref.posted, event.key)


def _changed_it(doings: Doings, at: float, *names: str) -> bool | None:
    """Whether a tool call that was running at that moment named the issue."""
    calls = [call for call in doings.calls if call.covers(at) and not call.failed]
    named = re.compile(rf"\b({'|'.join(map(re.escape, names))})\b")
    used = [
        call for call in calls if re.search("linear|issue", f"{call.name} {call.input}".lower())
    ]
    if any(named.search(f"{call.input} {call.output}") for call in used):
        return True
    unsure = used or any(named.search(call.output or "") for call in calls)
    return None if unsure or doings.unseen_at(at) else False
