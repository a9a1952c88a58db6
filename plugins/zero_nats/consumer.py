"""Takes jobs from pools, and sees each to its end.

A job starts once because of this order, any step of which may be the last before a crash:

1. It is stored here, so that a claim is never for a job that this hub has forgotten.
2. It is claimed on the server, which lets only one hub do so.
3. It is acknowledged. Until then NATS offers it to others, whose claims fail if ours did not.
4. It is started under an idempotency key, so that doing that again changes nothing.

So a job is never given to another hub. Its hub keeps saying that it has it, and if that stops, the
sender may give it up.
"""

import asyncio
import contextlib
import os
from collections import defaultdict
from pathlib import Path

import msgspec
from msgspec.structs import replace
from nats.aio.msg import Msg

from zero_hub.api import Context, NotFound, Trouble, ZeroError, shorten
from zero_nats import jobs
from zero_nats.connection import Server
from zero_nats.jobs import Job, Standing, Waited
from zero_nats.repository import Held, Ledger
from zero_nats.settings import PoolSettings

_FETCH_SECONDS = 30
_LOOK_SECONDS = 2
_LONGEST_REST = 300
_ANSWER_CHARACTERS = 8000


async def folder_of(ctx: Context, pool: PoolSettings) -> Path:
    """Raises unless the pool's workspace can be worked in."""
    for each in (await ctx.call("workspaces"))["workspaces"]:
        if pool.workspace in (each["id"], each["name"], each["path"]):
            if os.path.isdir(each["path"]):
                return Path(each["path"])
            raise Trouble(f"The workspace's folder {each['path']} is gone.", "Bring it back.")
    raise Trouble(f"There is no workspace {pool.workspace!r}.", "See `zero workspaces add`.")


class Taker:
    def __init__(self, ctx: Context, server: Server, group: asyncio.TaskGroup) -> None:
        self._ctx = ctx
        self._server = server
        self._group = group
        self._ledger = Ledger(ctx)
        self._busy: defaultdict[str, set[str]] = defaultdict(set)
        """By pool, the jobs that take up room."""
        self._freed: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)

    def recover(self) -> None:
        """Go on with what was in hand, even for a pool that this hub has since left."""
        for held in self._ledger.held():
            self._busy[held.pool].add(held.job)
            self._group.create_task(self._resume(held))

    async def serve(self, name: str, pool: PoolSettings) -> None:
        queue = await self._server.join(name)
        rest, said = 0.0, ""
        while True:
            while len(self._busy[name]) >= pool.max_tasks:
                self._freed[name].clear()
                await self._freed[name].wait()
            try:
                folder = await folder_of(self._ctx, pool)
            except ZeroError as trouble:
                if str(trouble) != said:
                    self._ctx.log.warning("taking no jobs from the pool %s: %s", name, trouble)
                said = str(trouble)
                await asyncio.sleep(_LOOK_SECONDS)
                continue
            try:
                [message] = await queue.fetch(1, timeout=_FETCH_SECONDS)
            except TimeoutError:
                continue
            # A hub that cannot start tasks must not empty the queue ahead of those that can.
            well = await self._take(message, name, pool, folder)
            rest = 0 if well else min(max(rest * 2, 1), _LONGEST_REST)
            await asyncio.sleep(rest)

    async def _take(self, message: Msg, name: str, pool: PoolSettings, folder: Path) -> bool:
        try:
            job = msgspec.json.decode(message.data, type=Job)
        except (msgspec.DecodeError, RecursionError) as error:
            self._ctx.log.warning("dropped a message in the pool %s: %s", name, error)
            await self._refuse((message.headers or {}).get("Nats-Msg-Id", ""), error)
            await message.ack()
            return True
        if self._ledger.holds(job.id):
            await message.ack()
            return True
        if job.sent_at and self._ctx.now() - job.sent_at > jobs.STALE_SECONDS:
            await self._server.claim(job.id, Standing("expired", ended=True))
            await message.ack()
            return True
        argv, permission = jobs.spawn_arguments(job, name, pool, folder), jobs.granted(job, pool)
        held = Held(job.id, name, os.urandom(8).hex(), argv, permission, self._ctx.now())
        held = replace(held, depth=min(job.depth, jobs.DEPTH))
        self._busy[name].add(self._ledger.hold(held).job)
        mine = await self._claim(held)
        await message.ack()
        started = await self._start(held) if mine else None
        if started:
            self._group.create_task(self._watch(started))
        return bool(started) or not mine

    async def _refuse(self, job: str, error: Exception) -> None:
        """Ends a job that cannot be read, so that its sender does not wait for ever."""
        if jobs.is_id(job):
            text = (
                f"That hub cannot read the job: {shorten(str(error), 300)}. "
                "Run the same version of Zero Hub on both computers, and send it again."
            )
            failed = Standing("failed", self._server.computer, ended=True, text=text)
            await self._server.claim(job, failed)
            await self._hint(job)

    async def _resume(self, held: Held) -> None:
        if held.task:
            await self._watch(held)
        elif self._ctx.now() - held.at > jobs.STALE_SECONDS:
            self._ctx.log.warning("gave up the job %s, taken too long ago", held.job)
            self._release(held)
        elif await self._claim(held) and (started := await self._start(held)):
            await self._watch(started)

    async def _claim(self, held: Held) -> bool:
        owner = await self._server.claim(held.job, self._standing(held, "taken"))
        mine = owner.claim == held.claim and not owner.ended
        if not mine:
            self._release(held)
        return mine

    async def _start(self, held: Held) -> Held | None:
        try:
            task = (await self._ctx.call(*held.argv))["id"]
        except ZeroError as error:
            self._ctx.log.warning("cannot start the job %s: %s", held.job, error)
            await self._end(held, "failed", f"It could not be started. {error}")
            return None
        return self._ledger.hold(replace(held, task=task, argv=[]))

    async def _watch(self, held: Held) -> None:
        task, told, told_at = Waited("working"), "", 0.0
        while not task.over:
            # A task may wait days for a review, and the machine is free meanwhile.
            self._occupy(held, busy=task.state != "waiting")
            if task.state != told or not 0 <= self._ctx.now() - told_at < jobs.BEAT_SECONDS:
                if not await self._record(held, task.state, task.detail):
                    return await self._put_away(held)
                if task.state != told:
                    await self._hint(held.job)
                told, told_at = task.state, self._ctx.now()
            task = await self._stopped(held, since=told)
        parts = [task.detail, "" if task.state == "failed" else task.text]
        return await self._end(held, task.outcome, "\n\n".join(dict.fromkeys(filter(None, parts))))

    async def _put_away(self, held: Held) -> None:
        """Its sender may have sent it again, and two machines must not do the same work."""
        self._ctx.log.warning("the job %s was given up, so its task is archived", held.job)
        with contextlib.suppress(NotFound):
            await self._ctx.call("archive", held.task or "")
        self._release(held)

    async def _stopped(self, held: Held, since: str) -> Waited:
        if since != "working":  # `wait` would return at once
            await asyncio.sleep(_LOOK_SECONDS)
        try:
            found = await self._ctx.call("wait", held.task or "", f"--timeout={_LOOK_SECONDS}s")
        except NotFound:
            return Waited("deleted", archived=True)
        return msgspec.convert(found["tasks"][0], Waited)

    async def _end(self, held: Held, state: str, text: str) -> None:
        await self._record(held, state, shorten(text, _ANSWER_CHARACTERS), ended=True)
        await self._hint(held.job)
        self._release(held)

    async def _record(self, held: Held, state: str, text: str, *, ended: bool = False) -> bool:
        """False if its sender has given the job up, which stands."""
        mine = replace(self._standing(held, state), text=text, ended=ended)
        stored = await self._server.amend(
            held.job, lambda found: found if found.state == "abandoned" else mine
        )
        return stored.state != "abandoned"

    async def _hint(self, job: str) -> None:
        await self._server.hint(jobs.topic_of(job))
        self._ctx.hint(jobs.topic_of(job))

    def _standing(self, held: Held, state: str) -> Standing:
        computer, now = self._server.computer, self._ctx.now()
        return Standing(state, computer, held.task, held.permission, claim=held.claim, heard_at=now)

    def _release(self, held: Held) -> None:
        self._ledger.release(held.job)
        self._occupy(held, busy=False)

    def _occupy(self, held: Held, *, busy: bool) -> None:
        (self._busy[held.pool].add if busy else self._busy[held.pool].discard)(held.job)
        self._freed[held.pool].set()
