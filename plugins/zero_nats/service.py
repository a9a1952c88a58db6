"""The background service: relays hints, consumes pools, resends jobs and reconnects."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable

from nats.aio.msg import Msg

from zero_hub.api import Context, TryLater, ZeroError
from zero_nats.connection import NatsConnection, connected
from zero_nats.consumer import PoolConsumer
from zero_nats.repository import JobRepository
from zero_nats.settings import NatsSettings

_TOPIC_BYTES = 2000
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 15.0
_POLL_SECONDS = 5

ConnectionWork = Callable[[Context, NatsConnection, asyncio.TaskGroup], Awaitable[None]]


async def run(ctx: Context) -> None:
    """Each part has its own connection: a full queue, say, must not stop a hub from emptying it."""
    repository = JobRepository(ctx)
    async with asyncio.TaskGroup() as group:
        group.create_task(_run_with_reconnect(ctx, "hints", _relay_hints))
        if ctx.settings(NatsSettings).pools or repository.taken():
            group.create_task(_run_with_reconnect(ctx, "pools", _consume_pools))
        while True:
            if repository.unsent():
                await _run_with_reconnect(ctx, "sending of jobs", _send_unsent)
            await asyncio.sleep(_POLL_SECONDS)


async def _run_with_reconnect(ctx: Context, what: str, work: ConnectionWork) -> None:
    """After an outage, `work` starts again from what is stored, as it does after a crash."""
    pause, last_warning = _FIRST_PAUSE, ""
    while True:
        began = time.monotonic()
        try:
            async with connected(ctx) as server:
                if last_warning:
                    ctx.log.info("connected again, for %s", what)
                return await _until_closed(ctx, server, work)
        except ZeroError as error:
            if str(error) != last_warning:
                ctx.log.warning("no %s for now: %s", what, error)
            last_warning = str(error)
        lasted = time.monotonic() - began > _LONGEST_PAUSE
        pause = _FIRST_PAUSE if lasted else min(pause * 1.5, _LONGEST_PAUSE)
        await asyncio.sleep(pause * random.uniform(0.5, 1))  # a team must not return all at once


async def _until_closed(ctx: Context, server: NatsConnection, work: ConnectionWork) -> None:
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


async def _relay_hints(ctx: Context, server: NatsConnection, group: asyncio.TaskGroup) -> None:
    async def heard(message: Msg) -> None:
        if len(message.data) <= _TOPIC_BYTES:
            ctx.hint(message.data.decode(errors="replace"))

    await server.client.subscribe(server.hints, cb=heard)
    for follow in await ctx.follows():  # a job may have ended while we were away
        ctx.hint(follow.topic)
    async for topic in ctx.hints(ctx.settings(NatsSettings).share):
        if len(topic.encode(errors="replace")) <= _TOPIC_BYTES:
            await server.hint(topic)


async def _consume_pools(ctx: Context, server: NatsConnection, group: asyncio.TaskGroup) -> None:
    consumer, pools = PoolConsumer(ctx, server, group), ctx.settings(NatsSettings).pools
    consumer.recover()
    for name, pool in pools.items():
        group.create_task(consumer.serve(name, pool))
    while pools or JobRepository(ctx).taken():
        await asyncio.sleep(_POLL_SECONDS)


async def _send_unsent(ctx: Context, server: NatsConnection, group: asyncio.TaskGroup) -> None:
    repository = JobRepository(ctx)
    for name, job, payload in repository.unsent():
        await server.enqueue(name, job, payload)
        repository.mark_delivered(job)
