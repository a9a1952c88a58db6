"""Reads each followed topic when it is due, however many tasks follow it."""

import asyncio
import contextlib
import logging
import math
from dataclasses import dataclass, field

from zero_hub.api import Batch, Source, Trouble, TryLater, ZeroError, one_line
from zero_hub.background import BackgroundJobs
from zero_hub.clock import Clock, Signal
from zero_hub.follows import batch_checks
from zero_hub.follows.model import Topic, Topics
from zero_hub.follows.router import EventRouter
from zero_hub.host.registry import Plugins, Registered
from zero_hub.host.secrets import Secrets

log = logging.getLogger(__name__)
PATIENCE_SECONDS = 300
"""How long a failure that should pass by itself may last before tasks are told of it."""
_LONGEST_BACKOFF = 300
_SHORTEST_WAIT = 0.01
_SECONDS_FOR_A_TOPIC = 0.00005


@dataclass
class TopicHealth:
    next_read: float = 0
    last_read: float | None = None
    """When it was last read without failing."""
    trouble: str = ""
    detail: str = ""
    failures: int = 0
    failing_since: float = 0
    not_before: float = 0
    """A wait that the service asked for, which a hint does not cut short."""
    hinted: bool = False
    reading: bool = False
    reads: int = 0


@dataclass
class Poller:
    clock: Clock
    jobs: BackgroundJobs
    plugins: Plugins
    secrets: Secrets
    topics: Topics
    router: EventRouter
    observed: set[str] = field(default_factory=set)
    """The plugins whose hints are passed on, so that they listen even with nothing followed."""
    _health: dict[str, TopicHealth] = field(default_factory=dict)
    """By the topic's epoch."""
    _limits: dict[str, asyncio.Semaphore] = field(default_factory=dict)
    _listeners: dict[str, asyncio.Task[None]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._alarm = Signal(self.clock)
        self._waking: asyncio.TimerHandle | None = None

    def health(self, topic: str) -> TopicHealth:
        epoch = self.topics[topic].epoch
        return self._health.get(epoch) or self._health.setdefault(epoch, TopicHealth())

    def source(self, name: str) -> Registered[Source]:
        if given := self.plugins.sources.get(name):
            return given
        raise Trouble(
            f"The plugin for {name} is not loaded.",
            "See `zero plugin list`. The follow goes on when the plugin is back.",
        )

    def wake(self) -> None:
        """Look again at which topics there are."""
        self._waking = None
        self._alarm.fire()

    def hint(self, topic: str) -> None:
        if topic in self.topics:
            self.health(topic).hinted = True
            self.wake()

    async def read_now(self, topic: str) -> None:
        """Have a topic read, and wait until a read that began after this call has ended."""
        if topic not in self.topics:
            return
        health = self.health(topic)
        wanted = health.reads + health.reading + 1
        if health.not_before <= self.clock.now():
            self.hint(topic)
            await self._alarm.until(
                lambda: (
                    health.reads >= wanted
                    or topic not in self.topics
                    or health is not self.health(topic)
                    or health.not_before > self.clock.now()
                )
            )

    async def fetch(self, source: str, topic: str, cursor: str | None) -> Batch:
        given = self.source(source)
        limit = self._limits.setdefault(source, asyncio.Semaphore(given.value.concurrency))
        async with limit:
            return await given.plugin.run(
                lambda: batch_checks.read(
                    given.value, topic, cursor, given.plugin.context, self.secrets.redact
                ),
                given.value.timeout,
                job=self.topics[topic].epoch if topic in self.topics else "",
            )

    def succeeded(self, topic: str, batch: Batch) -> None:
        health, now = self.health(topic), self.clock.now()
        if health.failures:
            log.info("%s can be read again", topic)
        source = self.source(self.topics[topic].source).value
        wait = max(source.interval if batch.wait is None else batch.wait, _SHORTEST_WAIT)
        # On a grid, so that one `prepare` call covers many topics.
        health.next_read = (math.floor(now / wait) + 1) * wait if _prepares(source) else now + wait
        if batch.next_read is not None:
            health.next_read = max(batch.next_read, now + _SHORTEST_WAIT)
        health.last_read, health.failures = now, 0
        health.trouble, health.detail = batch.gap, batch.detail
        self.router.tell(topic, batch.gap, batch.gap)

    async def run(self) -> None:
        set_back = self.clock.set_back
        while True:
            now = self.clock.steady() - self.clock.set_back
            if (step := self.clock.set_back - set_back) >= 1:
                set_back += step
                self._rewind(step)
            due: dict[str, list[str]] = {}
            later = math.inf
            topics = self.topics.all()
            known, self._health = self._health, {t.epoch: self.health(t.id) for t in topics}
            for ended in known.keys() - self._health.keys():
                for plugin in self.plugins.all:
                    plugin.faults.pop(ended, None)
            for topic in topics:
                health = self._health[topic.epoch]
                at = health.not_before if health.hinted else health.next_read
                if health.reading:
                    continue
                if at > now:
                    later = min(later, at)
                elif health.hinted:
                    health.reading, health.hinted = True, False
                    self.jobs.start(self._read(topic.id, health))
                else:
                    health.reading = True
                    due.setdefault(topic.source, []).append(topic.id)
            for source, ids in due.items():
                self.jobs.start(self._read_together(source, {t: self.health(t) for t in ids}))
            self._listen({topic.source for topic in topics})
            await self._alarm.wait(None if later == math.inf else later)

    def _rewind(self, step: float) -> None:
        """The clock was set back. Each source is asked again, as only it knows what is due."""
        for health in self._health.values():
            health.not_before -= step
            health.failing_since -= step
            health.next_read = health.not_before

    async def _read_together(self, source: str, due: dict[str, TopicHealth]) -> None:
        given = self.plugins.sources.get(source)
        if given and _prepares(given.value):
            cursors = {t: self.topics[t].cursor for t in due if t in self.topics}
            with contextlib.suppress(ZeroError):  # each poll then finds out for itself
                await given.plugin.run(
                    lambda: given.value.prepare(cursors, given.plugin.context), given.value.timeout
                )
        for topic, health in due.items():
            # A hint that came since `prepare` began stays, as what that learnt may be out of date.
            self.jobs.start(self._read(topic, health))

    async def _read(self, topic_id: str, health: TopicHealth) -> None:
        topic = self.topics.get(topic_id)
        try:
            if topic is None or self.health(topic_id) is not health:
                return
            try:
                batch = await self.fetch(topic.source, topic.id, topic.cursor)
                await self.router.route(topic, batch)
                if topic_id in self.topics and self.health(topic_id) is health:
                    self.succeeded(topic_id, batch)
            except ZeroError as error:
                self._failed(topic, health, error)
            except Exception as error:
                log.exception("cannot store what was read from %s", topic_id)
                self._failed(topic, health, ZeroError(f"Cannot store it: {error}."))
        finally:
            health.reading = False
            health.reads += 1
            self._wake_soon()

    def _wake_soon(self) -> None:
        """Each waking looks at every topic, so with many, reads that end together share one."""
        if self._waking is None:
            self._waking = asyncio.get_running_loop().call_later(
                len(self.topics) * _SECONDS_FOR_A_TOPIC, self.wake
            )

    def _failed(self, topic: Topic, health: TopicHealth, error: ZeroError) -> None:
        now = self.clock.now()
        health.trouble = one_line(self.secrets.redact(str(error)), 600)
        if not health.failures:
            health.failing_since = now
            log.warning("%s cannot be read: %s", topic.id, health.trouble)
        health.failures += 1
        given = self.plugins.sources.get(topic.source)
        interval = min(max(given.value.interval if given else 60, 1), _LONGEST_BACKOFF)
        longest = min(max(interval * 6, 60), _LONGEST_BACKOFF)
        health.next_read = now + min(interval * 2 ** min(health.failures - 1, 10), longest)
        if isinstance(error, TryLater) and error.after is not None:
            health.next_read = health.not_before = now + max(error.after, 1)
        if isinstance(error, Trouble):
            cause = one_line(self.secrets.redact(error.message))
            self.router.tell(topic.id, cause, health.trouble)
        elif now - health.failing_since >= PATIENCE_SECONDS:
            self.router.tell(topic.id, error.code, health.trouble)

    def _listen(self, sources: set[str]) -> None:
        sources |= {n for n, it in self.plugins.sources.items() if it.plugin.name in self.observed}
        for name in self._listeners.keys() - sources:
            self._listeners.pop(name).cancel()
        for name in sources.intersection(self.plugins.sources) - self._listeners.keys():
            self._listeners[name] = self._keep_listening(self.plugins.sources[name])

    def _keep_listening(self, given: Registered[Source]) -> asyncio.Task[None]:
        return self.jobs.keep(
            lambda: given.plugin.run(lambda: given.value.listen(given.plugin.context))
        )


def _prepares(source: Source) -> bool:
    return type(source).prepare is not Source.prepare
