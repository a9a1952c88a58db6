"""Reports on jobs and pools: `zero pool list`, `zero pool show`, `zero team` and wake-ups."""

import asyncio
import contextlib

import msgspec
from nats.js.errors import ServiceUnavailableError

from zero_hub.api import (
    Batch,
    Caller,
    Context,
    NotFound,
    Result,
    TryLater,
    ZeroError,
    columns,
    one_line,
    quote,
)
from zero_nats import jobs
from zero_nats.connection import NatsConnection, connected
from zero_nats.consumer import workspace_folder
from zero_nats.jobs import JobStatus
from zero_nats.repository import JobRepository
from zero_nats.settings import NatsSettings, PoolSettings

_LISTED = 50
_POLL_SECONDS = 0.5


def status_json(job: str, status: JobStatus) -> dict[str, object]:
    fields = msgspec.structs.asdict(status)
    del fields["claim"]
    fields["heardAt"] = fields.pop("heard_at")
    return {"id": job} | fields


def status_text(job: str, status: JobStatus) -> str:
    return jobs.summary(job, status) + (f"\n{quote(status.text)}" if status.text else "")


async def poll(ctx: Context, topic: str, cursor: str | None) -> Batch:
    job = jobs.check_id(topic.partition(":")[2])
    async with connected(ctx) as server:
        status = await (server.status(job) if cursor else _known_status(ctx, server, job))
    state, silent = jobs.summary(job, status), status.state == "silent"
    if silent and cursor != "silent":
        # After an outage of the server every job looks silent, until its hub has connected again.
        return Batch([], "silent", state)
    return Batch(
        jobs.events(job, status),
        "silent" if silent else "sent",
        state,
        withdraw=["job"] if cursor == "silent" and not silent else [],
        done=status.ended,
        detail=f"{status.computer} is silent: see `zero pool show {job}`" if silent else "",
    )


async def show(caller: Caller, ctx: Context, typed: str, *, wait: bool) -> Result:
    job = jobs.check_id(typed)
    async with connected(ctx) as server:
        status = await _known_status(ctx, server, job)
    if wait:
        await caller.resume_with(["pool", "show", job, "--wait"])
        status = status if status.ended else await _wait_for_end(caller, ctx, job)
    return Result(status_json(job, status), status_text(job, status))


async def _wait_for_end(caller: Caller, ctx: Context, job: str) -> JobStatus:
    """Waits through outages of the server."""
    last = ""
    while True:
        with contextlib.suppress(TryLater):
            async with connected(ctx) as server:
                while not (status := await server.status(job)).ended:
                    if status.state == "silent" and last != "silent":
                        await caller.tell(jobs.summary(job, status))
                    last = status.state
                    await asyncio.sleep(_POLL_SECONDS)
                return status
        await asyncio.sleep(_POLL_SECONDS * 4)


async def recent(ctx: Context) -> Result:
    sent = JobRepository(ctx).recent(_LISTED)
    async with connected(ctx) as server:
        await server.jobs()
        statuses = await asyncio.gather(*(server.status(each.id) for each in sent))
    found = list(zip(sent, statuses, strict=True))
    cells = [(s.id, s.pool, n.state, n.computer, n.task, s.label) for s, n in found]
    rows = [[one_line(cell or "-", 80) for cell in row] for row in cells]
    return Result(
        {"jobs": [status_json(s.id, now) | {"pool": s.pool, "label": s.label} for s, now in found]},
        columns([("ID", "POOL", "STATE", "COMPUTER", "TASK", "NAME"), *rows])
        if rows
        else 'No jobs. Send one with `zero spawn --pool NAME "…"`.',
        warnings=[jobs.summary(s.id, now) for s, now in found if now.state == "silent"],
    )


async def team(ctx: Context) -> Result:
    settings, notes = ctx.settings(NatsSettings), []
    async with connected(ctx) as server:
        try:
            queues = await server.pools()
        except ServiceUnavailableError:
            queues = []
            notes.append("The server has no JetStream, so it carries hints but no pools.")
    pools = [
        {
            "name": queue.name,
            "queued": queue.num_pending or 0,
            "free": queue.num_waiting or 0,
            "here": await _membership(ctx, settings.pools.get(queue.name)),
        }
        for queue in queues
    ]
    rows = [[str(cell) for cell in pool.values()] for pool in pools]
    table = columns([("POOL", "QUEUED", "FREE HUBS", "THIS HUB"), *rows]) if rows else "No pools."
    return Result(
        {"url": settings.url, "team": settings.team, "computer": server.computer, "pools": pools},
        f"In the team {settings.team} at {settings.url}, as {server.computer}.\n{table}",
        warnings=notes,
    )


async def _membership(ctx: Context, pool: PoolSettings | None) -> str:
    if pool is None:
        return "not in it"
    try:
        await workspace_folder(ctx, pool)
    except ZeroError as trouble:
        return f"takes nothing. {trouble}"
    return f"takes {pool.max_tasks} at a time"


async def _known_status(ctx: Context, server: NatsConnection, job: str) -> JobStatus:
    status = await server.status(job)
    if status == JobStatus() and not JobRepository(ctx).sent(job):
        raise NotFound(
            f"This hub sent no job {job}, and no machine has taken one.", "See `zero pool list`."
        )
    return status
