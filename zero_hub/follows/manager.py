"""Starting and ending follows."""

import asyncio
import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from zero_hub import limits
from zero_hub.api import (
    Batch,
    Caller,
    Event,
    InvalidInput,
    NotFound,
    OwnTopic,
    Source,
    ZeroError,
    one_line,
)
from zero_hub.background import BackgroundJobs
from zero_hub.clock import Changes, Clock
from zero_hub.follows.events import Events
from zero_hub.follows.held_cards import HeldCards
from zero_hub.follows.model import Filters, Follow, Follows, Topic, Topics
from zero_hub.follows.ownership import Ownership, Ownerships
from zero_hub.follows.poller import Poller
from zero_hub.follows.router import EventRouter, advanced
from zero_hub.follows.trusted_authors import TrustedAuthors
from zero_hub.host.plugin import PluginFault
from zero_hub.host.registry import Plugins
from zero_hub.host.secrets import Secrets
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.mailbox.messages import MessageKind
from zero_hub.relay.home import Home
from zero_hub.store.database import Store
from zero_hub.store.records import new_id
from zero_hub.tasks.repository import Tasks

_CLAIM_SECONDS = 5
_OPENED_AT_ONCE = 100


@dataclass(frozen=True)
class OpenedTopic:
    """A topic that is ready to be followed, with its first read if nobody followed it yet."""

    topic: Topic
    first: Batch | None = None
    newest_event: int | None = None
    """The hub's newest event when it was opened. Later ones are news to the follower."""
    past: Sequence[Event] = ()
    """What a new follower is given from before it followed."""

    @property
    def over(self) -> bool:
        return bool(self.first and self.first.done)


@dataclass
class FollowManager:
    home: Home
    store: Store
    clock: Clock
    jobs: BackgroundJobs
    plugins: Plugins
    secrets: Secrets
    tasks: Tasks
    topics: Topics
    follows: Follows
    events: Events
    router: EventRouter
    poller: Poller
    changes: Changes
    mailbox: Mailbox
    held: HeldCards
    authors: TrustedAuthors
    ownerships: Ownerships

    async def resolve(self, target: str, caller: Caller) -> tuple[str, str]:
        """The source and topic for what someone typed."""
        target = target.strip()
        if len(target) > limits.TARGET_CHARACTERS:
            raise InvalidInput(f"A target has {limits.TARGET_CHARACTERS:,} characters at most.")
        sources, faults = self.plugins.sources, ""
        missing: NotFound | None = None
        for name in sources:
            try:
                topic = await self._ask(name, target, caller)
            except PluginFault as fault:
                faults += f" {fault}"
                continue
            except NotFound as error:  # a later source may know it
                # One that knows the target and finds nothing there has the better reason.
                if not missing or missing.code == "unknown_target" != error.code:
                    missing = error
                continue
            if topic:
                for rival in list(sources)[list(sources).index(name) + 1 :]:
                    if not sources[rival].plugin.built_in:  # asking would start its loop
                        self.jobs.start(self._check_rival(rival, target, name))
                return name, topic
        if missing:
            raise missing
        examples = [given.value.example for given in sources.values() if given.value.example]
        raise NotFound(
            f"No source can follow {one_line(target, 100)!r}." if target else "Say what to follow.",
            (f"Try one like {', or '.join(examples)}. " if examples else "")
            + f"`zero plugin list` shows the sources.{faults}",
            code="unknown_target",
        )

    async def open_all(self, targets: Sequence[str], caller: Caller) -> list[OpenedTopic]:
        """One opening for each topic. The first failure ends the other reads, which cost quota."""
        targets = list(dict.fromkeys(targets))
        _check_count(len(targets))
        slots = asyncio.Semaphore(_OPENED_AT_ONCE)

        async def open_one(target: str) -> OpenedTopic:
            async with slots:  # A source's time limit must not run while a target only queues.
                return await self.open(target, caller)

        reads = [asyncio.create_task(open_one(target)) for target in targets]
        try:
            return list({each.topic.id: each for each in await asyncio.gather(*reads)}.values())
        finally:
            for read in reads:
                read.cancel()

    async def open(self, target: str, caller: Caller) -> OpenedTopic:
        """Read a topic up to now, so that a new follow starts from now. Nothing is stored."""
        source, topic_id = await self.resolve(target, caller)
        try:
            return await self.open_topic(source, topic_id)
        except ZeroError as error:
            lacking = self.secrets.lacking(caller.env, self.plugins.sources[source].plugin.secrets)
            raise ZeroError(
                f"Cannot follow {topic_id}. {error.message}",
                " ".join([error.remedy, *lacking]),
                code=error.code,
            ) from None

    async def open_topic(self, source: str, topic_id: str, start: str | None = None) -> OpenedTopic:
        """Like `open`, for the hub itself, which knows the topic.

        With the cursor `start`, the past is all since then, and not only what is open.
        """
        await self.poller.read_now(topic_id)
        newest = self.events.newest()
        known = self.topics.get(topic_id)
        lists = self.poller.source(source).value.lists_open_events
        if known and not (start or lists or self.ownerships.lingering(topic_id)):
            return OpenedTopic(known, None, newest)
        first = await self.poller.fetch(source, topic_id, start)
        present = "\n".join(event.text for event in first.events[-5:] if event.trusted)
        topic = Topic(topic_id, source, new_id("", length=10), state=present)
        past = first.open_events if start is None else first.events
        return OpenedTopic(advanced(topic, first), first, newest, past)

    async def adopt(self, task: str, source: str, own: OwnTopic) -> None:
        """Have a task follow what it made as its own, with all that has happened there since."""
        opening = await self.open_topic(source, own.topic, own.cursor)
        first, before = opening.first or Batch(), self.follows.one(task, own.topic)
        if task not in self.tasks:
            return
        with self.store.transaction():
            if not before:
                title = "You now follow this, as your own work"
                self.mailbox.put(
                    task,
                    MessageKind.NOTICE,
                    opening.topic.state,
                    title=title,
                    peer=own.topic,
                    delay=None,
                )
            others = self.follows.of_topic(own.topic)
            ongoing = replace(opening, first=replace(first, done=False))
            self.add(task, ongoing, before.filters if before else Filters(), own=True)
            if before:
                self.router.give_past(before, opening.past, wake=True)
            elif follow := self.follows.one(task, own.topic):
                self.follows.save(msgspec.structs.replace(follow, adopted=True))
            if first.done and not others:  # otherwise the next read ends it for them all
                self.router.finish(own.topic, first.linger)

    def seeded(self, source: str, topic: str, cursor: str) -> OpenedTopic:
        return OpenedTopic(Topic(topic, source, new_id("", length=10), cursor))

    def add(
        self,
        task: str,
        opening: OpenedTopic,
        filters: Filters,
        *,
        work: bool = False,
        own: bool = False,
        wake: bool = True,
    ) -> None:
        """What was once the task's `own` stays so. Without `wake`, its past starts no turn."""
        topic, now = opening.topic, self.clock.now()
        if opening.over:
            return
        if task in self.tasks and self.tasks[task].archived_at is not None:
            raise InvalidInput(
                f"Task {task} is archived, so nothing would wake it.",
                f"Run `zero unarchive {task}`.",
            )
        before = self.follows.one(task, topic.id)
        if not before:
            _check_count(len(self.follows.of_task(task)) + 1)
        with self.store.transaction():
            new = topic.id not in self.topics
            if new and not opening.first:
                # It was dropped since it was opened, so what was read meanwhile must come again.
                topic = msgspec.structs.replace(topic, epoch=new_id("", length=10))
            if new:
                self.topics.put(topic.id, topic)
            if new and opening.first:
                for event in (*opening.first.events, *opening.past):
                    self.events.add(topic, self.authors.vetted(topic, event), now)
                self.poller.succeeded(topic.id, opening.first)
            # The command's own output shows any trouble that there is now.
            told = before.told if before else opening.first.gap if opening.first else ""
            if own := own or self.ownerships.one(task, topic.id) is not None:
                self.ownerships.save(Ownership(task, topic.id))
            since = before.since if before else now
            follow = Follow(task, topic.id, since, filters, told, work, own)
            self.follows.save(follow)
            if not (new or before) and opening.newest_event is not None:
                self.router.catch_up(follow, opening.newest_event)
            if opening.past and not before:
                self.router.give_past(follow, opening.past, wake=wake)
            if new:
                self.held.reopen(task, topic.id)
            self.store.after_commit(self.poller.wake)

    def end(self, follows: Sequence[Follow]) -> None:
        with self.store.transaction():
            self.router.end(follows)
            self.store.after_commit(self.poller.wake)

    def end_all(self, task: str) -> None:
        self.end(self.follows.of_task(task))
        self.held.review_task(task)

    def stop_lingering(self, ownerships: Sequence[Ownership]) -> None:
        with self.store.transaction():
            self.router.stop_lingering(ownerships)
            self.store.after_commit(self.poller.wake)

    def forget(self, task: str) -> None:
        """Remove all that is kept for a task that is being deleted."""
        self.end_all(task)
        self.stop_lingering(self.ownerships.of_task(task))
        self.ownerships.forget(task)
        self.held.discard(task)

    async def end_lingering(self) -> None:
        """Stop reading each lingering topic when its time is up, after one last read."""
        while True:
            first = min(self.ownerships.lingering(), key=lambda o: o.lingers_until, default=None)
            if first is None or first.lingers_until > self.clock.now():
                await self.changes.wait(first.lingers_until if first else None)
                continue
            await self.poller.read_now(first.topic)
            if self.ownerships.one(first.task, first.topic) == first:
                self.stop_lingering([first])

    def advice(
        self, caller: Caller, openings: Sequence[OpenedTopic], *, lasting: bool = True
    ) -> list[str]:
        """What whoever has just followed these should know. `--print` follows are not `lasting`."""
        sources = {self.plugins.sources[each.topic.source].plugin for each in openings}
        troubles = [
            f"{each.topic.id}: {trouble}"
            for each in openings
            if each.topic.id in self.topics
            and (trouble := self.poller.health(each.topic.id).trouble)
        ]
        suggested = Path(self.home.install_suggested)
        if lasting and openings and not caller.inside and not suggested.exists():
            suggested.touch()
            troubles.append("`zero hub install` keeps follows going after a reboot.")
        needed = [secret for plugin in sources for secret in plugin.secrets]
        return [*troubles, *self.secrets.lacking(caller.env, needed)]

    async def _check_rival(self, name: str, target: str, holder: str) -> None:
        given = self.plugins.sources[name]
        with contextlib.suppress(ZeroError):
            claims = await given.plugin.run(
                lambda: bool(target and given.value.claim(target)), _CLAIM_SECONDS
            )
            if claims:
                given.plugin.record_fault(f"claims {target}, which {holder} reads")

    async def _ask(self, name: str, target: str, caller: Caller) -> str | None:
        given = self.plugins.sources[name]
        looks_up = type(given.value).resolve is not Source.resolve
        topic = await given.plugin.run(
            lambda: given.value.resolve(target, caller, given.plugin.context),
            given.value.timeout if looks_up else _CLAIM_SECONDS,
        )
        if not isinstance(topic, str | None):
            raise given.plugin.record_fault("claimed a target with something that is not text")
        return topic or None


def _check_count(follows: int) -> None:
    if follows > limits.FOLLOWS_FOR_A_TASK:
        raise InvalidInput(
            f"A task follows {limits.FOLLOWS_FOR_A_TASK:,} things at most.", "Follow fewer."
        )
