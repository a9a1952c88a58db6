"""Puts a job on a pool's queue, takes it back, or gives it up."""

import asyncio
import time

import msgspec

from zero_hub.api import (
    Caller,
    Context,
    InvalidInput,
    NotAllowed,
    NotFound,
    Permission,
    Result,
    ZeroError,
    one_line,
)
from zero_nats import jobs
from zero_nats.connection import Server, connected
from zero_nats.jobs import Choices, Job, Standing
from zero_nats.repository import Ledger
from zero_nats.settings import is_name
from zero_nats.status import shown, told

_TEXT_BYTES = 1_000_000
_HEADER_BYTES = 100
_TAKE_SECONDS = 3


async def spawn(
    caller: Caller,
    ctx: Context,
    pool: str,
    text: str,
    brief: str | None,
    choices: Choices,
    permission: Permission | None,
) -> Result:
    if not is_name(pool):
        raise InvalidInput(
            f"{one_line(pool, 60)!r} is not a pool's name.", "`zero team` lists the pools."
        )
    parts = [text, await caller.read_text(brief, _TEXT_BYTES) if brief else ""]
    words = ctx.redact("\n\n".join(part.strip() for part in parts if part.strip()))
    if not words:
        raise InvalidInput("The task is empty.", "Give some text.")
    choices = Choices(*(each and ctx.redact(each) for each in msgspec.structs.astuple(choices)))
    permission = _within_rights(caller, permission)
    depth = await _depth(caller, ctx)
    job = Job(jobs.new_id(caller.call_id), pool, words, choices, permission, ctx.now(), depth)
    payload, ledger = msgspec.json.encode(job), Ledger(ctx)
    standing, notes, stored = Standing(), [], False
    if earlier := ledger.sent(job.id):  # by a call that was cut off; the hub sees it to the server
        if earlier.sender:
            await ctx.follow(earlier.sender, jobs.topic_of(job.id), "sent")
        return Result({**shown(job.id, standing), "pool": pool}, job.id)
    try:
        async with connected(ctx) as server:
            if len(payload) > (most := server.client.max_payload - _HEADER_BYTES):
                raise InvalidInput(
                    f"The task has {len(payload):,} bytes, and the server takes {most:,}.",
                    "Shorten it.",
                )
            queue = await server.pool(pool)
            sender = caller.inside.id if caller.inside else None
            ledger.send(job, one_line(choices.label or words[:500], 50), sender, payload)
            stored = True
            if sender:
                await ctx.follow(sender, jobs.topic_of(job.id), "sent")
            await server.enqueue(pool, job.id, payload)
            ledger.arrived(job.id)
            if queue is None:
                notes.append(f"No hub has ever joined the pool {pool}; `zero team` lists them.")
            elif queue.num_waiting and not queue.num_pending:
                standing = await _taken(server, job.id)
    except ZeroError as error:
        if not stored:
            raise
        # The server may have the job, so an error, which invites a second try, would be wrong.
        notes.append(f"{error.message} The hub keeps the job, and sends it when it can.")
    if not caller.json:
        notes.insert(0, told(job.id, standing))
    return Result({**shown(job.id, standing), "pool": pool}, job.id, warnings=notes)


async def cancel(caller: Caller, ctx: Context, typed: str) -> Result:
    job = jobs.check_id(typed)
    sent = Ledger(ctx).sent(job)
    if sent is None:
        raise NotFound(f"This hub sent no job {job}.", "`zero pool list` has those that it did.")
    if caller.inside and caller.inside.id != sent.sender:
        raise NotAllowed(f"Job {job} is not this task's.")
    async with connected(ctx) as server:
        standing = await server.amend(job, jobs.cancelled)
    if standing.computer is not None and standing.state != "abandoned":
        raise ZeroError(
            f"It is too late to cancel. {jobs.summary(job, standing)}",
            "" if standing.ended else "Stop the task on that computer.",
            code="already_taken",
        )
    ctx.hint(jobs.topic_of(job))
    return Result(shown(job, standing), jobs.summary(job, standing))


def _within_rights(caller: Caller, asked: Permission | None) -> Permission | None:
    me = caller.inside
    if me and me.restricted:
        raise NotAllowed(
            "This task's profile restricts it, and would not hold on another machine.",
            "Start a worker here, or ask your person to send the job.",
        )
    if me and asked and asked.exceeds(me.permission):
        raise NotAllowed(
            f"The job would have `{asked}` permissions, and this task has `{me.permission}`.",
            "A task cannot give more than it has: ask your person to start it.",
        )
    return asked or (me.permission if me else None)


async def _depth(caller: Caller, ctx: Context) -> int:
    """One more than that of the job which the caller, or a lead of its, was started for."""
    if not caller.inside or not (depths := Ledger(ctx).depths()):
        return 1
    leads = {row["id"]: row.get("lead") for row in (await ctx.call("tasks"))["tasks"]}
    task: str | None = caller.inside.id
    depth = 0
    while task:
        depth = max(depth, depths.get(task, 0))
        task = leads.pop(task, None)
    if depth >= jobs.DEPTH:
        raise NotAllowed(
            f"Jobs that send jobs go {jobs.DEPTH} levels deep at most.", "Do this work yourself."
        )
    return depth + 1


async def _taken(server: Server, job: str) -> Standing:
    """A hub is free, so stay a moment to learn which."""
    deadline = time.monotonic() + _TAKE_SECONDS
    while True:
        await asyncio.sleep(0.02)
        standing = await server.standing(job)
        if standing.task or standing.ended or time.monotonic() > deadline:
            return standing
