"""Connects to the team's NATS server, and uses its job queues and bucket of statuses."""

import asyncio
import contextlib
import os
import socket
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import TypeVar

import msgspec
import nats.errors
from nats.aio.client import Client
from nats.js import errors
from nats.js.api import AckPolicy, ConsumerConfig, ConsumerInfo, DiscardPolicy, RetentionPolicy
from nats.js.client import JetStreamContext
from nats.js.kv import KeyValue

from zero_hub.api import Context, Trouble, TryLater, ZeroError, new_tls_context, one_line
from zero_nats import credentials
from zero_nats.jobs import KEPT_DAYS, JobStatus
from zero_nats.settings import NatsSettings

_CONNECT_SECONDS = 10
_ACK_SECONDS = 15  # a job that a hub took and never claimed goes to another after this long
_HUBS_IN_A_POOL = 10_000
_AMEND_TRIES = 3
_SIZE_REQUIRED = 10113  # JetStream's code for a stream that lacks `max_bytes`
_ABSENT = (10008, 10039, 10076)  # JetStream is starting, or is off for the account or the server
_STREAM_BYTES = 256 << 20
T = TypeVar("T")


class _SystemTrustClient(Client):
    """Passing a context to `connect` would make TLS compulsory, so the default one is replaced."""

    @property
    def ssl_context(self) -> ssl.SSLContext:
        given: ssl.SSLContext | None = self.options.get("tls")
        return given or new_tls_context()


class NatsConnection:
    def __init__(self, client: Client, settings: NatsSettings, now: Callable[[], float]) -> None:
        self.client = client
        self._now = now
        self.closed = asyncio.Event()
        self.computer = one_line(settings.computer or socket.gethostname(), 80)
        self.hints = f"zero.{settings.team}.hint"
        self._queues = f"zero.{settings.team}.pool"
        self._stream = f"zero_{settings.team}_pools"
        self._bucket = f"zero_{settings.team}_jobs"
        self._items_bucket = f"zero_{settings.team}_items"
        self._replicas = settings.replicas
        self._jetstream = client.jetstream()
        self._jobs: KeyValue | None = None

    async def jobs(self) -> KeyValue:
        """The bucket of job statuses. It and the queue are created if they do not exist."""
        if self._jobs is None:
            try:
                await self._jetstream.stream_info(self._stream)
            except errors.NotFoundError:
                await self._create(
                    self._jetstream.add_stream,
                    name=self._stream,
                    discard=DiscardPolicy.NEW,  # a full queue refuses a job, and drops none
                    subjects=[f"{self._queues}.*"],
                    retention=RetentionPolicy.WORK_QUEUE,
                    num_replicas=self._replicas,
                )
            self._jobs = await self._key_value(self._bucket, KEPT_DAYS * 86400)
        return self._jobs

    async def items(self) -> KeyValue:
        """The bucket of who has each item of a rule. An item has one task ever, so none expires."""
        return await self._key_value(self._items_bucket, None)

    async def _key_value(self, bucket: str, ttl: float | None) -> KeyValue:
        try:
            return await self._jetstream.key_value(bucket)
        except errors.BucketNotFoundError:
            create = self._jetstream.create_key_value
            return await self._create(create, bucket=bucket, ttl=ttl, replicas=self._replicas)

    async def _create(self, create: Callable[..., Awaitable[T]], **config: object) -> T:
        """Create a stream or a bucket, with a size if the account requires one."""
        try:
            return await create(**config)
        except errors.APIError as error:
            if error.err_code != _SIZE_REQUIRED:
                raise
        account = await self._jetstream.account_info()
        limits = (account.tiers or {}).get(f"R{self._replicas}", account).limits
        # The size is reserved from the account's storage, so leave room for the team's other uses.
        share = limits.max_storage // (4 * self._replicas)
        sizes = (_STREAM_BYTES, share, limits.storage_max_stream_bytes)
        return await create(**config, max_bytes=min(size for size in sizes if size > 0))

    async def enqueue(self, pool: str, job: str, payload: bytes) -> None:
        await self.jobs()
        subject = f"{self._queues}.{pool}"
        await self._jetstream.publish(subject, payload, headers={"Nats-Msg-Id": job})

    async def pool(self, name: str) -> ConsumerInfo | None:
        """None if no hub has ever joined it."""
        await self.jobs()
        try:
            info: ConsumerInfo = await self._jetstream.consumer_info(self._stream, name)
        except errors.NotFoundError:
            return None
        return info

    async def pools(self) -> list[ConsumerInfo]:
        await self.jobs()
        return await self._jetstream.consumers_info(self._stream)

    async def join(self, name: str) -> JetStreamContext.PullSubscription:
        if await self.pool(name) is None:
            config = ConsumerConfig(
                durable_name=name,
                filter_subject=f"{self._queues}.{name}",
                ack_policy=AckPolicy.EXPLICIT,
                ack_wait=_ACK_SECONDS,
                max_waiting=_HUBS_IN_A_POOL,
            )
            await self._jetstream.add_consumer(self._stream, config)
        return await self._jetstream.pull_subscribe_bind(name, self._stream)

    async def status(self, job: str) -> JobStatus:
        return (await self._entry(job))[0]

    async def claim(self, job: str, mine: JobStatus) -> JobStatus:
        """Store a job's first status. If another hub was first, return that hub's status."""
        try:
            await (await self.jobs()).create(job, msgspec.json.encode(mine))
        except errors.KeyWrongLastSequenceError:
            found = await self.status(job)
            if found == JobStatus():
                raise TryLater("The NATS cluster has not settled who has a job.") from None
            return found
        return mine

    async def update_status(self, job: str, decide: Callable[[JobStatus], JobStatus]) -> JobStatus:
        """Replace a job's status with what `decide` returns for it, as one atomic change."""
        for _ in range(_AMEND_TRIES):
            found, revision = await self._entry(job)
            if (new := decide(found)) == found:
                return found
            with contextlib.suppress(errors.KeyWrongLastSequenceError):
                await (await self.jobs()).update(job, msgspec.json.encode(new), revision)
                return new
        raise TryLater("The NATS cluster has not settled how a job stands.")

    async def hint(self, topic: str) -> None:
        await self.client.publish(self.hints, topic.encode(errors="replace"))

    async def _entry(self, job: str) -> tuple[JobStatus, int | None]:
        """A job's status and its revision."""
        try:
            entry = await (await self.jobs()).get(job)
        except errors.KeyNotFoundError as absent:  # it has an entry if someone deleted the key
            return JobStatus(), absent.entry.revision if absent.entry else None
        try:
            status = msgspec.json.decode(entry.value or b"", type=JobStatus)
        except msgspec.DecodeError:
            status = JobStatus("unreadable", "another version of Zero Hub")
        return status.at(self._now()), entry.revision


@contextlib.asynccontextmanager
async def connected(ctx: Context) -> AsyncIterator[NatsConnection]:
    """Connect without reconnects. Any NATS failure in the block is raised as a `ZeroError`."""
    settings = ctx.settings(NatsSettings)
    server, causes = NatsConnection(_SystemTrustClient(), settings, ctx.now), list[Exception]()
    secret, tls = ctx.secret("nats"), _tls(settings)
    keys = credentials.read(settings.credentials)
    ctx.conceal(keys.seed or "")

    async def note(error: Exception) -> None:
        causes[:] = [error]
        if "permissions violation" in str(error):  # for a hint, nothing else would ever tell
            ctx.log.warning("%s", _explain_error(settings, error))

    async def closed() -> None:
        server.closed.set()

    try:
        async with asyncio.timeout(_CONNECT_SECONDS):
            await server.client.connect(
                settings.urls,
                name=f"Zero Hub on {server.computer}",
                user=settings.user,
                password=secret if settings.user else None,
                token=None if settings.user else secret,
                user_credentials=keys.file,
                nkeys_seed_str=None if keys.jwt else keys.seed,
                tls=tls,
                connect_timeout=_CONNECT_SECONDS // 2,  # leaves time to try another server
                no_echo=True,
                allow_reconnect=False,
                max_reconnect_attempts=1,
                reconnect_time_wait=0,
                ping_interval=20,
                error_cb=note,
                closed_cb=closed,
            )
        causes.clear()
        yield server
    except (nats.errors.Error, OSError) as error:
        raise _explain_error(settings, causes[0] if causes else error) from None
    finally:
        with contextlib.suppress(nats.errors.Error, OSError):
            async with asyncio.timeout(1):
                await server.client.close()


def _tls(settings: NatsSettings) -> ssl.SSLContext | None:
    """None leaves it to the address and the server whether there is TLS."""
    given = (settings.ca, settings.certificate, settings.key)
    if not any(given):
        return None
    ca, certificate, key = (path and os.path.expanduser(path) for path in given)
    try:
        context = ssl.create_default_context(cafile=ca) if ca else new_tls_context()
        if certificate:
            context.load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise Trouble(
            f"Cannot use {' or '.join(filter(None, given))} for NATS: {error.strerror}.",
            "`nats.ca`, `nats.certificate` and `nats.key` name PEM files.",
        ) from None
    return context


def _explain_error(settings: NatsSettings, error: Exception) -> ZeroError:
    server, said = f"The NATS server at {settings.url}", one_line(str(error)).rstrip(".")
    if "authorization violation" in said.lower() or "authorization failed" in said.lower():
        return Trouble(
            f"{server} refused this hub.",
            f"Check that it knows the user in {settings.credentials}."
            if settings.credentials
            else "Store its token, or the password of `nats.user`, with `zero auth nats`.",
        )
    if "permissions violation" in said.lower():
        return Trouble(f"{server} does not allow this: {said}.", "Ask whoever runs it.")
    if isinstance(error, ssl.SSLCertVerificationError):
        return Trouble(
            f"{server} has a certificate that is not trusted: {error.verify_message}.",
            "Name its authority in `nats.ca`.",
        )
    if isinstance(error, errors.APIError) and error.description and error.err_code not in _ABSENT:
        return TryLater(f"{server} refused: {one_line(error.description)}.", "Ask whoever runs it.")
    if isinstance(error, errors.ServiceUnavailableError):
        return TryLater(f"{server} has no JetStream just now.", "Pools need `nats-server -js`.")
    if isinstance(error, OSError) and error.errno and error.errno > 0:
        said = said if isinstance(error, ssl.SSLError) else os.strerror(error.errno)
    return TryLater(f"{server} cannot be used: {said or 'no answer came'}.", "Check that it runs.")
