"""Decides whether a topic needs reading, how deeply, and when to look again."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass

from zero_github.client.graphql import PROBE_SIZE, THREADS, merge_part, omits_a_check
from zero_github.client.hosts import GitHubHost, GitHubHosts
from zero_github.client.rate_limits import CROWD, LOW, SHARE, Urgency, poll_interval
from zero_github.cursor import GitHubCursor, load
from zero_github.poll.topic_reader import Depth, TopicReader, first_cursor
from zero_github.settings import GitHubSettings
from zero_github.targets.parse import LINKS, comment_id, parse, parse_topic
from zero_hub.api import Batch, Context, forges
from zero_hub.api.forges import ItemTarget, RateLimited

_ACTIVE_SECONDS = 900
_SWEEP_SECONDS = 780
"""A silent edit must arrive within 15 minutes, and a sweep may have to queue for two."""
_SLOW_EVERY = 5
_SETTLE_POLLS = 0.75
"""How long ended checks settle. Under one poll, since reads may come slightly early."""
_FEW_TOPICS = 10
_MOST_RECHECKS = 16
"""Reads that expect no change: about as many as finish before the next poll."""
_RECHECK_SECONDS = 1.5
_CHARGED_SWEEPS = 4
_MOST_FAST_TOPICS = 100
"""With more, the quiet ones take the GraphQL points that speed would cost."""


@dataclass(slots=True)
class _Watch:
    """A topic's scheduling state, which is kept in memory only."""

    target: ItemTarget
    scheduled: bool = False
    """False for a read that a push or a person asked for."""
    probe: str = ""
    read_at_probe: str = ""
    merge_read_at: str = ""
    """The merge part of the probe at the last whole read."""
    quiet: bool = False
    swept: float = 0
    asked_slowly: float = 0
    wait: float = 0
    failing_since: float = 0
    gap_since: float = 0
    retry_gaps: float = 0


class PollScheduler:
    def __init__(self, ctx: Context) -> None:
        self.hosts = GitHubHosts(ctx)
        self._ctx = ctx
        self._watches: dict[str, _Watch] = {}
        self._topics: Counter[str] = Counter()
        self._active: Counter[str] = Counter()
        self._slow: dict[str, asyncio.Task[None]] = {}
        self._read_slots = asyncio.Semaphore(4)
        self._recheck_slot = asyncio.Semaphore(1)
        self._rechecks = 0

    async def prepare(self, cursors: Mapping[str, str | None]) -> None:
        followed = {follow.topic for follow in await self._ctx.follows() if parse(follow.topic)}
        self._watches = {topic: self._watch(topic) for topic in followed | cursors.keys()}
        self._topics = Counter(watch.target.host for watch in self._watches.values())
        self._active = Counter(w.target.host for w in self._watches.values() if not w.quiet)
        by_host: dict[str, dict[str, GitHubCursor]] = {}
        for topic, cursor in cursors.items():
            watch = self._watches[topic]
            watch.scheduled, watch.probe = True, ""
            if cursor and self.hosts.listed(watch.target.host):
                by_host.setdefault(watch.target.host, {})[topic] = load(cursor)
        await asyncio.gather(*(self._probe(name, due) for name, due in by_host.items()))

    async def poll(self, topic: str, stored: str | None) -> Batch:
        watch = self._watch(topic)
        scheduled, probe = watch.scheduled, watch.probe
        watch.scheduled, watch.probe = False, ""
        host = await self.hosts.get(watch.target.host)
        cursor = load(stored) if stored else None
        depth = self._depth(host, watch, cursor, probe) if cursor and scheduled else Depth.FULL
        if cursor and depth is None:
            wait = self._pace(host, watch, cursor, probed=True)
            return Batch(
                wait=wait, gap=forges.describe_gaps(cursor), detail=self._detail(host, cursor)
            )
        recheck = bool(cursor and probe and probe in (cursor.probe, watch.read_at_probe))
        async with self._read_slot(recheck=recheck):
            first, depth = cursor is None, depth or Depth.FULL
            await self._throttle(host, Urgency.SCHEDULED if scheduled else Urgency.ASKED, first)
            target, preloaded = watch.target, None
            if first and target.whole:
                preloaded = host.preloader.take(target.repo, target.number)
            host = host.answering_from(preloaded)
            cursor = cursor or await first_cursor(host, target)
            now, settle = self._ctx.now(), _SETTLE_POLLS * self._poll_seconds
            reader = TopicReader(
                host=host,
                target=target,
                cursor=cursor,
                depth=depth,
                now=now,
                settle=settle,
                first=first,
            )
            reader.merge_moved = merge_part(probe) != watch.merge_read_at if probe else None
            await reader.run(asked=depth is Depth.FULL)
        cursor.preloaded = bool(preloaded) or (cursor.preloaded and depth is Depth.CHECKS)
        if preloaded:  # It came in one answer with all the rest, so it needs no second read.
            probe = cursor.probe = preloaded.fingerprint
            cursor.thumbs, watch.asked_slowly = preloaded.thumbs, now
        return self._to_batch(reader, watch, probe, scheduled=scheduled)

    @contextlib.asynccontextmanager
    async def _read_slot(self, *, recheck: bool) -> AsyncIterator[None]:
        """Reads that expect no change have their own queue, so that they never delay the others."""
        self._rechecks += recheck
        try:
            async with self._recheck_slot if recheck else self._read_slots:
                yield
        finally:
            self._rechecks -= recheck

    async def _throttle(self, host: GitHubHost, urgency: Urgency, wait: bool) -> None:
        while not self._has_room(host, urgency):
            if not wait:
                raise RateLimited(
                    f"Reads from {host.api.host} are being spread out to keep to its rate limit.",
                    "Its turn comes within a minute or two, and nothing is lost.",
                    after=self._poll_seconds,
                )
            await asyncio.sleep(0.2)  # a long list of new follows takes its time, and succeeds

    def _to_batch(
        self, reader: TopicReader, watch: _Watch, probe: str, *, scheduled: bool
    ) -> Batch:
        host, cursor, news, now = reader.host, reader.cursor, reader.news, reader.now
        if reader.failures:
            watch.swept, watch.read_at_probe = 0, ""
            watch.failing_since = watch.failing_since or now
            reader.raise_failure(watch.failing_since)
        else:
            watch.failing_since = 0
            watch.swept = watch.swept if reader.depth in (Depth.LIGHT, Depth.CHECKS) else now
        if not cursor.gaps:
            watch.gap_since = 0
        elif not watch.gap_since or reader.depth in (Depth.SWEEP, Depth.FULL):
            # Each refusal is charged, so the tries grow further apart.
            watch.gap_since = watch.gap_since or now
            watch.retry_gaps = now + min(max(now - watch.gap_since, 30), _SWEEP_SECONDS)
        complete = not reader.failures and not cursor.unmatched
        if news.events and not reader.first:
            cursor.probe = ""
        watch.merge_read_at = merge_part(probe) if complete and not reader.merge_unread else ""
        if probe:
            # REST may lag behind GraphQL, so a fingerprint is believed after a second read.
            sure = complete and probe in (watch.read_at_probe, cursor.probe)
            cursor.probe, watch.read_at_probe = probe if sure else "", probe if complete else ""
        elif not complete:
            cursor.probe = ""
        probed = bool(probe) or (not scheduled and host.graphql.is_available())
        wait, detail = self._pace(host, watch, cursor, probed=probed), self._detail(host, cursor)
        return reader.batch(LINKS, wait, detail, watch.failing_since, whole=complete)

    @property
    def _poll_seconds(self) -> float:
        return self._ctx.settings(GitHubSettings).usual_seconds

    def _watch(self, topic: str) -> _Watch:
        if topic not in self._watches:
            self._watches[topic] = _Watch(target := parse_topic(topic))
            self._topics[target.host] += 1
        return self._watches[topic]

    async def _probe(self, name: str, due: dict[str, GitHubCursor]) -> None:
        host, now = await self.hosts.get(name), self._ctx.now()
        slow, quiet = {}, {}
        idle = name not in self._slow or self._slow[name].done()
        for topic, cursor in due.items():
            watch = self._watch(topic)
            period = _SLOW_EVERY * max(watch.wait, self._poll_seconds)
            period *= 2 if watch.quiet and self._topics[name] > CROWD else 1
            wanted = (
                cursor.item.head and not comment_id(watch.target) and cursor.item.state != "merged"
            )
            if idle and wanted and watch.asked_slowly // period != now // period:
                slow[topic], watch.asked_slowly = cursor, now
            elif watch.quiet and cursor.probe:  # A slow round also finds what a glance misses.
                quiet[cursor.item.node] = cursor.probe
        found = await host.graphql.fingerprints([c.item.node for c in due.values()], quiet)
        for topic, cursor in due.items():
            self._watch(topic).probe = found.get(cursor.item.node, "")
        if slow:
            # GitHub may take seconds over this, and the other news does not wait for it.
            self._slow[name] = asyncio.create_task(self._ask_slowly(host, slow))

    async def _ask_slowly(self, host: GitHubHost, cursors: dict[str, GitHubCursor]) -> None:
        for topic in await host.graphql.out_of_date(cursors):
            self._ctx.hint(topic)

    def _depth(
        self, host: GitHubHost, watch: _Watch, cursor: GitHubCursor, probe: str
    ) -> Depth | None:
        """How much a scheduled read must fetch, or None if it can be skipped."""
        api, now = host.api, self._ctx.now()
        spare = self._has_room(host, Urgency.SWEEP) and not api.quota.rest.under(LOW, now)
        stale = abs(now - watch.swept) >= _SWEEP_SECONDS * (1 if api.token else 4)
        retry = bool(cursor.gaps) and not 0 < watch.retry_gaps - now <= _SWEEP_SECONDS
        idle = spare and self._rechecks < min(
            max(watch.wait // _RECHECK_SECONDS, 2), _MOST_RECHECKS
        )
        if cursor.preloaded:  # Its first sweep is charged, so a few go at a time, on spare quota.
            stale &= self._rechecks < _CHARGED_SWEEPS and api.quota.rest.has_spare(
                SHARE / 2, 600, now
            )
        due = forges.is_due(watch.target, cursor, now) or (
            spare and probe and omits_a_check(probe, cursor)
        )
        if probe and probe == cursor.probe:
            if (stale or retry) and idle:
                return Depth.SWEEP
            return Depth.CHECKS if due else None
        if probe and probe == watch.read_at_probe:
            return Depth.USUAL if idle or due else None
        if retry and spare:
            return Depth.FULL
        few = api.token and self._topics[api.host] <= _FEW_TOPICS
        return Depth.USUAL if probe or ((stale or few) and spare) else Depth.LIGHT

    def _has_room(self, host: GitHubHost, urgency: Urgency) -> bool:
        return host.api.quota.has_room(urgency, self._ctx.now(), self._poll_seconds)

    def _pace(
        self, host: GitHubHost, watch: _Watch, cursor: GitHubCursor, *, probed: bool
    ) -> float:
        api, now = host.api, self._ctx.now()
        watch.quiet = forges.checks_ended(cursor) and now > cursor.changed + _ACTIVE_SECONDS
        watch.wait = poll_interval(
            self._poll_seconds,
            max(self._topics[api.host], 1),
            api.quota.rest,
            now,
            quiet=watch.quiet,
            probed=probed,
            token=bool(api.token),
        )
        if probed and watch.wait == self._poll_seconds and self._can_hurry(host):
            watch.wait = self._ctx.settings(GitHubSettings).poll_seconds
        return watch.wait

    def _can_hurry(self, host: GitHubHost) -> bool:
        """Spare quota buys speed, where one query covers all the active topics."""
        name, quota, now = host.api.host, host.api.quota.graphql, self._ctx.now()
        few = self._active[name] <= PROBE_SIZE and self._topics[name] <= _MOST_FAST_TOPICS
        return few and quota.has_spare(SHARE * 0.98, 3600, now) and not quota.under(0.5, now)

    def _detail(self, host: GitHubHost, cursor: GitHubCursor) -> str:
        api, now = host.api, self._ctx.now()
        facts = [
            api.quota.summary(now),
            "slowed to spare it" if api.quota.rest.under(LOW, now) else "",
            f"a query timed out, so {size} are asked at once"
            if (size := host.graphql.cut_size())
            else "",
            "no token" if not api.token else "",
            "REST only" if not host.graphql.is_available() else "",
            "resolved threads are not seen"
            if cursor.inline and not host.graphql.is_available(THREADS)
            else "",
        ]
        return "; ".join(filter(None, facts))
