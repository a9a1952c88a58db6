"""Decides whether a pull request or an issue needs reading, and when to look again.

Each poll asks for the items' stamps, or else asks each repository what has changed. That does not
show each check, so those are asked for while an item is active. Nor need it show edits or
conflicts, so each is swept now and then. Each kind of look is paced by the requests that it took.
"""

import asyncio
import contextlib
import math
import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import msgspec
from msgspec import structs

from zero_hub.api.errors import ZeroError
from zero_hub.api.forges.client import counted_requests
from zero_hub.api.forges.cursor import digest
from zero_hub.api.forges.driver.hosts import ForgeHost, ForgeHosts
from zero_hub.api.forges.driver.pacing import describe_quota, paced
from zero_hub.api.forges.driver.plain_read import PlainRead
from zero_hub.api.forges.driver.topic_read import describe_gaps, is_due, watches_other_commits
from zero_hub.api.forges.forge import ItemChange
from zero_hub.api.forges.snapshot import CheckSnapshot, ItemSnapshot
from zero_hub.api.forges.status.check_results import checks_ended
from zero_hub.api.forges.status.cursor import ForgeCursor
from zero_hub.api.forges.status.item_events import seen_item
from zero_hub.api.forges.targets.items import ItemTarget
from zero_hub.api.sources import Batch

_ACTIVE_SECONDS = 900
_SWEEP_POLLS = 15
_REQUESTS_IN_A_READ = 6
_SETTLE_POLLS = 0.75
"""How long ended checks settle. Under one poll, since reads may come slightly early."""
_LATE_SECONDS = 10
"""A change may be listed this long after the time that it bears."""
_MANY_CHANGES = 20
_STAMPS_PATIENCE = 240
"""For so long a failure to get stamps is waited out, as reading every item instead is dear."""


@dataclass(slots=True)
class _ItemWatch:
    """What is known of a topic since the hub started."""

    target: ItemTarget
    scheduled: bool = False
    """False for a read that a hint or a person asked for."""
    found: ItemSnapshot | None = None
    """The item at its last whole read. None if it needs another."""
    cursor: str = ""
    """A digest of the cursor that that read gave, which the hub may have failed to store."""
    checks: str = ""
    read_at: float = 0
    checked_at: float = 0
    reread_until: float = 0
    """It is read on each poll up to the first after this time."""
    failing_since: float = 0
    active: bool = False
    looks_elsewhere: bool = False
    """Whether it is read by the clock, for its base branch or its merge commit."""
    stamp: str | ZeroError = ""
    """What `Forge.stamps` last gave for it."""
    poll_cost: float = 0
    """Its share of the requests that found what had changed."""
    checks_cost: float = 1
    read_cost: float = _REQUESTS_IN_A_READ


@dataclass(slots=True)
class _RepoWatch:
    newest: float
    """The time of the last change, on the forge's clock."""
    moved_at: float = 0
    """When that was first seen, on the hub's."""
    changes: dict[str, ItemChange] = field(default_factory=dict)
    crowded: bool = False


class ItemPoller:
    def __init__(self, hosts: ForgeHosts) -> None:
        self._hosts = hosts
        self._ctx = hosts.ctx
        self._watches: dict[str, _ItemWatch] = {}
        self._repos: dict[tuple[str, str], _RepoWatch] = {}
        self._costs: dict[tuple[str, str], float] = defaultdict(float)
        """The requests in one round, by the host and the kind of look."""
        self._stamps_failed: dict[str, float] = {}
        self._reads = asyncio.Semaphore(4)
        self._sweeps = asyncio.Semaphore(1)

    async def prepare(self, cursors: Mapping[str, str | None]) -> None:
        followed = {follow.topic for follow in await self._ctx.follows()} | cursors.keys()
        self._watches = {t: watch for t, watch in self._watches.items() if t in followed}
        by_host: dict[str, list[_ItemWatch]] = {}
        for topic in (topic for topic, stored in cursors.items() if stored):
            if topic not in self._watches and (target := self._hosts.parse(topic)):
                self._watches[topic] = _ItemWatch(target, read_at=self._ctx.now())
            if watch := self._watches.get(topic):
                by_host.setdefault(watch.target.host, []).append(watch)
        await asyncio.gather(*(self._find_stamps(*each) for each in by_host.items()))
        by_repo: dict[tuple[str, str], list[_ItemWatch]] = {}
        due = set()
        for topic, watch in self._watches.items():
            watch.scheduled |= topic in cursors
            place = (watch.target.host, watch.found.repo if watch.found else watch.target.repo)
            by_repo.setdefault(place, []).append(watch)
            if watch.found and topic in cursors and not watch.stamp:
                due.add(place)
        self._repos = {place: repo for place, repo in self._repos.items() if place in by_repo}
        await asyncio.gather(*(self._find_changes(place, by_repo[place]) for place in due))
        self._costs.clear()
        for watch in self._watches.values():
            name, looks = watch.target.host, watch.read_cost if watch.looks_elsewhere else 0
            self._costs[name, "poll"] += watch.poll_cost
            self._costs[name, "read"] += watch.read_cost
            self._costs[name, "checks"] += watch.checks_cost if watch.active else 0
            self._costs[name, "checks"] += looks / _SWEEP_POLLS

    async def poll(self, target: ItemTarget, stored: str | None) -> Batch:
        host = await self._hosts.get(target.host)
        if stored is None:  # It may be for a new follower, and then moves nothing.
            async with self._reads:
                return await self._read(host, _ItemWatch(target), None, asked=True)
        watch = self._watches.setdefault(target.topic, _ItemWatch(target))
        asked, watch.scheduled = not watch.scheduled, False
        cursor, now = msgspec.json.decode(stored, type=ForgeCursor), self._ctx.now()
        if isinstance(watch.stamp, ZeroError) and not asked:
            raise watch.stamp
        due = cursor.conflict_since or is_due(
            target, cursor, now, self._paced(host, "checks") * _SWEEP_POLLS
        )
        undecided = watch.active and cursor.merge.state == "unknown" and not cursor.item.conflict
        if (
            asked
            or (undecided and not watch.stamp)
            or _has_changed(watch, cursor, stored)
            or due
            or await self._checks_moved(host, watch, now)
        ):
            async with self._reads:
                return await self._read(host, watch, cursor, asked=asked)
        period = self._paced(host, "read", _SWEEP_POLLS)
        # Sweeps have their own queue, and one that would have to wait for it comes a poll later.
        if _is_time(target, watch.read_at, now, period) and not self._sweeps.locked():
            async with self._sweeps:
                return await self._read(host, watch, cursor, asked=False)
        return Batch(wait=self._wait(host), gap=describe_gaps(cursor), detail=describe_quota(host))

    async def _find_stamps(self, name: str, watches: Sequence[_ItemWatch]) -> None:
        now, stamps = self._ctx.now(), dict[ItemTarget, str]()
        missing: str | ZeroError = ""
        targets = [replace(w.target, repo=(w.found or w.target).repo, anchor="") for w in watches]
        with counted_requests() as count:
            try:
                forge = (await self._hosts.get(name)).forge
                stamps |= await forge.stamps(list(dict.fromkeys(targets)))
                self._stamps_failed.pop(name, None)
            except ZeroError as error:
                if now - self._stamps_failed.setdefault(name, now) < _STAMPS_PATIENCE:
                    missing = error
        for watch, target in zip(watches, targets, strict=True):
            watch.stamp, watch.poll_cost = stamps.get(target, missing), count.made / len(watches)

    async def _find_changes(self, place: tuple[str, str], watches: Sequence[_ItemWatch]) -> None:
        """Mark the items that have changed, or all if that cannot be told."""
        now, known = self._ctx.now(), self._repos.get(place)
        repo = known or _RepoWatch(max(w.found.updated for w in watches if w.found), now)
        # Many items that changed at once are not listed again for ever.
        settled = repo.crowded and abs(now - repo.moved_at) > _LATE_SECONDS
        changes: Sequence[ItemChange] | None = None
        # After an error each read finds out for itself.
        with contextlib.suppress(ZeroError), counted_requests() as count:
            forge = (await self._hosts.get(place[0])).forge
            since = repo.newest + (1 if settled else -_LATE_SECONDS)
            changes = await forge.changes(place[1], since)
        for watch in watches:
            watch.poll_cost += count.made / len(watches)
        if changes is None:
            for watch in watches:
                watch.reread_until = watch.reread_until or now
            return
        moved = {each.node for each in changes if each != repo.changes.get(each.node)}
        for watch in watches:
            if watch.found and known and watch.found.node in moved:
                watch.reread_until = now + forge.lag_seconds
            elif not known:  # It may have changed since it was read.
                watch.reread_until = watch.reread_until or now
        if moved:
            repo.newest = max(repo.newest, *(each.updated for each in changes))
            repo.moved_at, repo.crowded = now, len(changes) > _MANY_CHANGES
            repo.changes = {each.node: each for each in changes}
        self._repos[place] = repo

    async def _checks_moved(self, host: ForgeHost, watch: _ItemWatch, now: float) -> bool:
        period = self._paced(host, "checks")
        if not (
            watch.active and watch.found and _is_time(watch.target, watch.checked_at, now, period)
        ):
            return False
        watch.checked_at = now
        # After an error the read says what is wrong.
        with contextlib.suppress(ZeroError), counted_requests() as count:
            checks = await host.forge.head_checks(watch.found)
            watch.checks_cost = count.made
            return _mark(checks) != watch.checks
        return True

    async def _read(
        self, host: ForgeHost, watch: _ItemWatch, cursor: ForgeCursor | None, *, asked: bool
    ) -> Batch:
        settings, now, target = self._hosts.settings(), self._ctx.now(), watch.target
        watch.found, watch.cursor = None, "unread"
        if now >= watch.reread_until or watch.reread_until - now > host.forge.lag_seconds:
            watch.reread_until = 0
        if cursor:  # Its first name may since have been given to another repository.
            target = ItemTarget(target.host, cursor.item.repo, cursor.item.number, target.sign)
        with counted_requests() as count:
            found = await host.item(target)
        read = PlainRead(
            host=host,
            found=found,
            target=watch.target,
            cursor=cursor or new_cursor(found, doubt=bool(host.forge.conflict_seconds)),
            now=now,
            settle=_SETTLE_POLLS * settings.poll_seconds,
            first=cursor is None,
            muted=settings.mute,
        )
        with counted_requests() as rest:
            await read.run(asked=asked)
        watch.read_cost = count.made + rest.made
        read.cursor.read_stamp = "" if read.failures else found.stamp
        watch.failing_since = (watch.failing_since or now) if read.failures else 0
        links, wait = host.forge.links, self._wait(host)
        batch = read.batch(links, wait, describe_quota(host), watch.failing_since)
        watch.found = None if read.failures else structs.replace(found, body="")
        watch.cursor, watch.checks = digest(batch.cursor or ""), _mark(read.checks or ())
        watch.read_at = watch.checked_at = now
        # A stamp shows when checks start again.
        lately = not watch.stamp and now < read.cursor.changed + _ACTIVE_SECONDS
        moving = lately or not checks_ended(read.cursor)
        watch.active = moving and read.checks is not None and found.state == "open"
        watch.looks_elsewhere = watches_other_commits(read.cursor)
        return batch

    def _wait(self, host: ForgeHost) -> float:
        return self._paced(host, "poll")

    def _paced(self, host: ForgeHost, look: str, polls: int = 1) -> float:
        requests = self._costs[host.api.host, look]
        return paced(host, self._hosts.settings().poll_seconds, requests, polls)


def new_cursor(found: ItemSnapshot, *, doubt: bool = False) -> ForgeCursor:
    """A cursor that has seen only the item. With `doubt`, a conflict has yet to be believed."""
    item = seen_item(structs.replace(found, conflicts=None) if doubt else found)
    return ForgeCursor(item, changed=found.updated)


def _has_changed(watch: _ItemWatch, cursor: ForgeCursor, stored: str) -> bool:
    if not watch.stamp:
        return watch.found is None or watch.cursor != digest(stored) or bool(watch.reread_until)
    if not watch.cursor:  # It has not been read since the hub started.
        return watch.stamp != cursor.read_stamp or not checks_ended(cursor)
    return watch.stamp != cursor.read_stamp or watch.cursor != digest(stored)


def _is_time(target: ItemTarget, last: float, now: float, period: float) -> bool:
    """Once in each period. Each topic has its own moment, so that they do not all come at once."""
    phase = zlib.crc32(target.topic.encode()) / 2**32
    return math.floor(now / period + phase) != math.floor(last / period + phase) or (
        abs(now - last) >= period * _SETTLE_POLLS and period <= _LATE_SECONDS
    )


def _mark(checks: Sequence[CheckSnapshot]) -> str:
    return digest(
        repr(sorted((each.key, each.outcome, each.attempt, each.note) for each in checks))
    )
