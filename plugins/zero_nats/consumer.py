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
from zero_nats.connection import NatsConnection
from zero_nats.jobs import JobStatus, PoolJob, WaitResult
from zero_nats.repository import JobRepository, TakenJob
from zero_nats.settings import PoolSettings

_FETCH_SECONDS = 30
_POLL_SECONDS = 2
_MAX_BACKOFF_SECONDS = 300
_ANSWER_CHARACTERS = 8000


async def workspace_folder(ctx: Context, pool: PoolSettings) -> Path:
    """Raises unless the pool's workspace can be worked in."""
    for each in (await ctx.call("workspaces"))["workspaces"]:
        if pool.workspace in (each["id"], each["name"], each["path"]):
            if os.path.isdir(each["path"]):
                return Path(each["path"])
            raise Trouble(f"The workspace's folder {each['path']} is gone.", "Bring it back.")
    raise Trouble(f"There is no workspace {pool.workspace!r}.", "See `zero workspaces add`.")


class PoolConsumer:
    def __init__(self, ctx: Context, server: NatsConnection, group: asyncio.TaskGroup) -> None:
        self._ctx = ctx
        self._server = server
        self._group = group
        self._repository = JobRepository(ctx)
        self._busy: defaultdict[str, set[str]] = defaultdict(set)
        """The jobs that count towards `max_tasks`, by pool."""
        self._freed: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)

    def recover(self) -> None:
        """Resume the jobs that were taken earlier, even from a pool that this hub has left."""
        for taken in self._repository.taken():
            self._busy[taken.pool].add(taken.job)
            self._group.create_task(self._resume(taken))

    async def serve(self, name: str, pool: PoolSettings) -> None:
        queue = await self._server.join(name)
        backoff, last_warning = 0.0, ""
        while True:
            while len(self._busy[name]) >= pool.max_tasks:
                self._freed[name].clear()
                await self._freed[name].wait()
            try:
                folder = await workspace_folder(self._ctx, pool)
            except ZeroError as trouble:
                if str(trouble) != last_warning:
                    self._ctx.log.warning("taking no jobs from the pool %s: %s", name, trouble)
                last_warning = str(trouble)
                await asyncio.sleep(_POLL_SECONDS)
                continue
            try:
                [message] = await queue.fetch(1, timeout=_FETCH_SECONDS)
            except TimeoutError:
                continue
            # A hub that cannot start tasks must not empty the queue ahead of those that can.
            succeeded = await self._take(message, name, pool, folder)
            backoff = 0 if succeeded else min(max(backoff * 2, 1), _MAX_BACKOFF_SECONDS)
            await asyncio.sleep(backoff)

    async def _take(self, message: Msg, name: str, pool: PoolSettings, folder: Path) -> bool:
        try:
            job = msgspec.json.decode(message.data, type=PoolJob)
        except (msgspec.DecodeError, RecursionError) as error:
            self._ctx.log.warning("dropped a message in the pool %s: %s", name, error)
            await self._fail_unreadable((message.headers or {}).get("Nats-Msg-Id", ""), error)
            await message.ack()
            return True
        if self._repository.has_taken(job.id):
            await message.ack()
            return True
        if job.sent_at and self._ctx.now() - job.sent_at > jobs.STALE_SECONDS:
            await self._server.claim(job.id, JobStatus("expired", ended=True))
            await message.ack()
            return True
        argv = jobs.spawn_arguments(job, name, pool, folder)
        permission = jobs.granted_permission(job, pool)
        taken = TakenJob(job.id, name, os.urandom(8).hex(), argv, permission, self._ctx.now())
        taken = replace(taken, depth=min(job.depth, jobs.MAX_DEPTH))
        self._busy[name].add(self._repository.save_taken(taken).job)
        mine = await self._claim(taken)
        await message.ack()
        started = await self._start(taken) if mine else None
        if started:
            self._group.create_task(self._watch(started))
        return bool(started) or not mine

    async def _fail_unreadable(self, job: str, error: Exception) -> None:
        """Ends a job that cannot be read, so that its sender does not wait for ever."""
        if jobs.is_id(job):
            text = (
                f"That hub cannot read the job: {shorten(str(error), 300)}. "
                "Run the same version of Zero Hub on both computers, and send it again."
            )
            failed = JobStatus("failed", self._server.computer, ended=True, text=text)
            await self._server.claim(job, failed)
            await self._hint(job)

    async def _resume(self, taken: TakenJob) -> None:
        if taken.task:
            await self._watch(taken)
        elif self._ctx.now() - taken.at > jobs.STALE_SECONDS:
            self._ctx.log.warning("gave up the job %s, taken too long ago", taken.job)
            self._release(taken)
        elif await self._claim(taken) and (started := await self._start(taken)):
            await self._watch(started)

    async def _claim(self, taken: TakenJob) -> bool:
        owner = await self._server.claim(taken.job, self._status(taken, "taken"))
        mine = owner.claim == taken.claim and not owner.ended
        if not mine:
            self._release(taken)
        return mine

    async def _start(self, taken: TakenJob) -> TakenJob | None:
        try:
            await self._forget_deleted_tasks()
            task = (await self._ctx.call(*taken.argv))["id"]
        except ZeroError as error:
            self._ctx.log.warning("cannot start the job %s: %s", taken.job, error)
            await self._end(taken, "failed", f"It could not be started. {error}")
            return None
        return self._repository.save_taken(replace(taken, task=task, argv=[]))

    async def _forget_deleted_tasks(self) -> None:
        if known := set(self._repository.depths()):
            rows = (await self._ctx.call("tasks", "--all"))["tasks"]
            self._repository.forget_depths(known - {row["id"] for row in rows})

    async def _watch(self, taken: TakenJob) -> None:
        task, reported, reported_at = WaitResult("working"), "", 0.0
        while not task.over:
            # A task may wait days for a review, and the machine is free meanwhile.
            self._set_busy(taken, busy=task.state != "waiting")
            recent = 0 <= self._ctx.now() - reported_at < jobs.HEARTBEAT_SECONDS
            if task.state != reported or not recent:
                if not await self._record(taken, task.state, task.detail):
                    return await self._archive_task(taken)
                if task.state != reported:
                    await self._hint(taken.job)
                reported, reported_at = task.state, self._ctx.now()
            task = await self._wait_for_task(taken, since=reported)
        parts = [task.detail, "" if task.state == "failed" else task.text]
        return await self._end(taken, task.outcome, "\n\n".join(dict.fromkeys(filter(None, parts))))

    async def _archive_task(self, taken: TakenJob) -> None:
        """Its sender may have sent it again, and two machines must not do the same work."""
        self._ctx.log.warning("the job %s was given up, so its task is archived", taken.job)
        with contextlib.suppress(NotFound):
            await self._ctx.call("archive", taken.task or "")
        self._release(taken)

    async def _wait_for_task(self, taken: TakenJob, since: str) -> WaitResult:
        if since != "working":  # `wait` would return at once
            await asyncio.sleep(_POLL_SECONDS)
        try:
            found = await self._ctx.call("wait", taken.task or "", f"--timeout={_POLL_SECONDS}s")
        except NotFound:
            return WaitResult("deleted", archived=True)
        return msgspec.convert(found["tasks"][0], WaitResult)

    async def _end(self, taken: TakenJob, state: str, text: str) -> None:
        await self._record(taken, state, shorten(text, _ANSWER_CHARACTERS), ended=True)
        await self._hint(taken.job)
        self._release(taken)

    async def _record(self, taken: TakenJob, state: str, text: str, *, ended: bool = False) -> bool:
        """Store the job's status. Return False, and store nothing, if its sender gave it up."""
        mine = replace(self._status(taken, state), text=text, ended=ended)
        stored = await self._server.update_status(
            taken.job, lambda found: found if found.state == "abandoned" else mine
        )
        return stored.state != "abandoned"

    async def _hint(self, job: str) -> None:
        await self._server.hint(jobs.topic_of(job))
        self._ctx.hint(jobs.topic_of(job))

    def _status(self, taken: TakenJob, state: str) -> JobStatus:
        status = JobStatus(state, self._server.computer, taken.task, taken.permission)
        return replace(status, claim=taken.claim, heard_at=self._ctx.now())

    def _release(self, taken: TakenJob) -> None:
        self._repository.release(taken.job)
        self._set_busy(taken, busy=False)

    def _set_busy(self, taken: TakenJob, *, busy: bool) -> None:
        (self._busy[taken.pool].add if busy else self._busy[taken.pool].discard)(taken.job)
        self._freed[taken.pool].set()
