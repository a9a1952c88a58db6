"""How the team, its pools and their jobs stand."""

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
from zero_nats.connection import Server, connected
from zero_nats.consumer import folder_of
from zero_nats.jobs import Standing
from zero_nats.repository import Ledger
from zero_nats.settings import NatsSettings, PoolSettings

_LISTED = 50
_LOOK_SECONDS = 0.5


def shown(job: str, standing: Standing) -> dict[str, object]:
    fields = msgspec.structs.asdict(standing)
    del fields["claim"]
    fields["heardAt"] = fields.pop("heard_at")
    return {"id": job} | fields


def told(job: str, standing: Standing) -> str:
    return jobs.summary(job, standing) + (f"\n{quote(standing.text)}" if standing.text else "")


async def poll(ctx: Context, topic: str, cursor: str | None) -> Batch:
    job = jobs.check_id(topic.partition(":")[2])
    async with connected(ctx) as server:
        standing = await (server.standing(job) if cursor else _known(ctx, server, job))
    state, silent = jobs.summary(job, standing), standing.state == "silent"
    if silent and cursor != "silent":
        # After an outage of the server every job looks silent, until its hub has connected again.
        return Batch([], "silent", state)
    return Batch(
        jobs.events(job, standing),
        "silent" if silent else "sent",
        state,
        withdraw=["job"] if cursor == "silent" and not silent else [],
        done=standing.ended,
        detail=f"{standing.computer} is silent: see `zero pool show {job}`" if silent else "",
    )


async def show(caller: Caller, ctx: Context, typed: str, *, wait: bool) -> Result:
    job = jobs.check_id(typed)
    async with connected(ctx) as server:
        standing = await _known(ctx, server, job)
    if wait:
        await caller.resume_with(["pool", "show", job, "--wait"])
        standing = standing if standing.ended else await _end_of(caller, ctx, job)
    return Result(shown(job, standing), told(job, standing))


async def _end_of(caller: Caller, ctx: Context, job: str) -> Standing:
    """Waits through outages of the server."""
    last = ""
    while True:
        with contextlib.suppress(TryLater):
            async with connected(ctx) as server:
                while not (standing := await server.standing(job)).ended:
                    if standing.state == "silent" and last != "silent":
                        await caller.tell(jobs.summary(job, standing))
                    last = standing.state
                    await asyncio.sleep(_LOOK_SECONDS)
                return standing
        await asyncio.sleep(_LOOK_SECONDS * 4)


async def recent(ctx: Context) -> Result:
    sent = Ledger(ctx).recent(_LISTED)
    async with connected(ctx) as server:
        await server.jobs()
        standings = await asyncio.gather(*(server.standing(each.id) for each in sent))
    found = list(zip(sent, standings, strict=True))
    rows = [
        [one_line(cell or "-", 80) for cell in (s.id, s.pool, n.state, n.computer, n.task, s.label)]
        for s, n in found
    ]
    return Result(
        {"jobs": [shown(s.id, now) | {"pool": s.pool, "label": s.label} for s, now in found]},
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
        await folder_of(ctx, pool)
    except ZeroError as trouble:
        return f"takes nothing. {trouble}"
    return f"takes {pool.max_tasks} at a time"


async def _known(ctx: Context, server: Server, job: str) -> Standing:
    standing = await server.standing(job)
    if standing == Standing() and not Ledger(ctx).sent(job):
        raise NotFound(
            f"This hub sent no job {job}, and no machine has taken one.", "See `zero pool list`."
        )
    return standing
