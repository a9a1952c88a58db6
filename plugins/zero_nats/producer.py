"""Puts a job on a pool's queue, takes it back, or gives it up."""

import asyncio
import time

import msgspec
from msgspec.structs import astuple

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
from zero_nats.connection import NatsConnection, connected
from zero_nats.jobs import JobStatus, PoolJob, SpawnOptions
from zero_nats.repository import JobRepository
from zero_nats.settings import is_name
from zero_nats.status import status_json, status_text

_TEXT_BYTES = 1_000_000
_HEADER_BYTES = 100
_TAKE_SECONDS = 3


async def spawn(
    caller: Caller,
    ctx: Context,
    pool: str,
    text: str,
    brief: str | None,
    choices: SpawnOptions,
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
    choices = SpawnOptions(*(each and ctx.redact(each) for each in astuple(choices)))
    permission = _allowed_permission(caller, permission)
    depth = await _depth(caller, ctx)
    job = PoolJob(jobs.new_id(caller.call_id), pool, words, choices, permission, ctx.now(), depth)
    payload, repository = msgspec.json.encode(job), JobRepository(ctx)
    status, notes, stored = JobStatus(), [], False
    if earlier := repository.sent(job.id):  # An interrupted call stored it; the hub will send it.
        if earlier.sender:
            await ctx.follow(earlier.sender, jobs.topic_of(job.id), "sent")
        return Result({**status_json(job.id, status), "pool": pool}, job.id)
    try:
        async with connected(ctx) as server:
            if len(payload) > (most := server.client.max_payload - _HEADER_BYTES):
                raise InvalidInput(
                    f"The task has {len(payload):,} bytes, and the server takes {most:,}.",
                    "Shorten it.",
                )
            queue = await server.pool(pool)
            sender = caller.inside.id if caller.inside else None
            repository.send(job, one_line(choices.label or words[:500], 50), sender, payload)
            stored = True
            if sender:
                await ctx.follow(sender, jobs.topic_of(job.id), "sent")
            await server.enqueue(pool, job.id, payload)
            repository.mark_delivered(job.id)
            if queue is None:
                notes.append(f"No hub has ever joined the pool {pool}; `zero team` lists them.")
            elif queue.num_waiting and not queue.num_pending:
                status = await _wait_until_taken(server, job.id)
    except ZeroError as error:
        if not stored:
            raise
        # The server may have the job, so an error, which invites a second try, would be wrong.
        notes.append(f"{error.message} The hub keeps the job, and sends it when it can.")
    if not caller.json:
        notes.insert(0, status_text(job.id, status))
    return Result({**status_json(job.id, status), "pool": pool}, job.id, warnings=notes)


async def cancel(caller: Caller, ctx: Context, typed: str) -> Result:
    job = jobs.check_id(typed)
    sent = JobRepository(ctx).sent(job)
    if sent is None:
        raise NotFound(f"This hub sent no job {job}.", "`zero pool list` has those that it did.")
    if caller.inside and caller.inside.id != sent.sender:
        raise NotAllowed(f"Job {job} is not this task's.")
    async with connected(ctx) as server:
        status = await server.update_status(job, jobs.cancelled)
    if status.computer is not None and status.state != "abandoned":
        raise ZeroError(
            f"It is too late to cancel. {jobs.summary(job, status)}",
            "" if status.ended else "Stop the task on that computer.",
            code="already_taken",
        )
    ctx.hint(jobs.topic_of(job))
    return Result(status_json(job, status), jobs.summary(job, status))


def _allowed_permission(caller: Caller, asked: Permission | None) -> Permission | None:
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
    """The new job's depth: one more than that of the job that started the caller or its lead."""
    if not caller.inside or not (depths := JobRepository(ctx).depths()):
        return 1
    leads = {row["id"]: row.get("lead") for row in (await ctx.call("tasks", "--all"))["tasks"]}
    task: str | None = caller.inside.id
    depth = 0
    while task:
        depth = max(depth, depths.get(task, 0))
        task = leads.pop(task, None)
    if depth >= jobs.MAX_DEPTH:
        raise NotAllowed(
            f"Jobs that send jobs go {jobs.MAX_DEPTH} levels deep at most.",
            "Do this work yourself.",
        )
    return depth + 1


async def _wait_until_taken(server: NatsConnection, job: str) -> JobStatus:
    """Wait briefly for a free hub to take the job, so that the caller learns which one did."""
    deadline = time.monotonic() + _TAKE_SECONDS
    while True:
        await asyncio.sleep(0.02)
        status = await server.status(job)
        if status.task or status.ended or time.monotonic() > deadline:
            return status
