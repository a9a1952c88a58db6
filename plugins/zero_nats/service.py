"""Keeps in touch with the team's server, for hints and for the pools that this hub is in."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable

from nats.aio.msg import Msg

from zero_hub.api import Context, TryLater, ZeroError
from zero_nats.connection import Server, connected
from zero_nats.consumer import Taker
from zero_nats.repository import Ledger
from zero_nats.settings import NatsSettings

_TOPIC_BYTES = 2000
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 15.0
_LOOK_SECONDS = 5

Work = Callable[[Context, Server, asyncio.TaskGroup], Awaitable[None]]


async def run(ctx: Context) -> None:
    """Each part has its own connection: a full queue, say, must not stop a hub from emptying it."""
    ledger = Ledger(ctx)
    async with asyncio.TaskGroup() as group:
        group.create_task(_keep(ctx, "hints", _hints))
        if ctx.settings(NatsSettings).pools or ledger.held():
            group.create_task(_keep(ctx, "pools", _pools))
        while True:
            if ledger.unsent():
                await _keep(ctx, "sending of jobs", _outbox)
            await asyncio.sleep(_LOOK_SECONDS)


async def _keep(ctx: Context, what: str, work: Work) -> None:
    """Everything begins again from the ledger after an outage, just as it does after a crash."""
    pause, said = _FIRST_PAUSE, ""
    while True:
        began = time.monotonic()
        try:
            async with connected(ctx) as server:
                if said:
                    ctx.log.info("connected again, for %s", what)
                return await _until_closed(ctx, server, work)
        except ZeroError as error:
            if str(error) != said:
                ctx.log.warning("no %s for now: %s", what, error)
            said = str(error)
        lasted = time.monotonic() - began > _LONGEST_PAUSE
        pause = _FIRST_PAUSE if lasted else min(pause * 1.5, _LONGEST_PAUSE)
        await asyncio.sleep(pause * random.uniform(0.5, 1))  # a team must not return all at once


async def _until_closed(ctx: Context, server: Server, work: Work) -> None:
    async def watch() -> None:
        await server.closed.wait()
        raise TryLater("The connection to the NATS server was lost.")

    try:
        async with asyncio.TaskGroup() as group:
            watching = group.create_task(watch())
            await work(ctx, server, group)
            watching.cancel()
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None


async def _hints(ctx: Context, server: Server, group: asyncio.TaskGroup) -> None:
    async def heard(message: Msg) -> None:
        if len(message.data) <= _TOPIC_BYTES:
            ctx.hint(message.data.decode(errors="replace"))

    await server.client.subscribe(server.hints, cb=heard)
    for follow in await ctx.follows():  # a job may have ended while we were away
        ctx.hint(follow.topic)
    async for topic in ctx.hints(ctx.settings(NatsSettings).share):
        if len(topic.encode(errors="replace")) <= _TOPIC_BYTES:
            await server.hint(topic)


async def _pools(ctx: Context, server: Server, group: asyncio.TaskGroup) -> None:
    taker, pools = Taker(ctx, server, group), ctx.settings(NatsSettings).pools
    taker.recover()
    for name, pool in pools.items():
        group.create_task(taker.serve(name, pool))
    while pools or Ledger(ctx).held():
        await asyncio.sleep(_LOOK_SECONDS)


async def _outbox(ctx: Context, server: Server, group: asyncio.TaskGroup) -> None:
    ledger = Ledger(ctx)
    for name, job, payload in ledger.unsent():
        await server.enqueue(name, job, payload)
        ledger.arrived(job)
