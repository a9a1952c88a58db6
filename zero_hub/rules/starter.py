"""Starts the task for an item of a rule's queue."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import msgspec

from zero_hub.api import (
    Event,
    InvalidInput,
    Item,
    Permission,
    Trouble,
    one_line,
)
from zero_hub.clock import Clock
from zero_hub.follows.events import Events, StoredEvent
from zero_hub.follows.manager import FollowManager, OpenedTopic
from zero_hub.follows.rule_definition import LoadedRule, RuleDefinition
from zero_hub.follows.rule_records import QueuedItem, RuleRecords, StartedItem, key_of, mailbox_of
from zero_hub.mailbox.mailbox import Mailbox, RoutedEvent
from zero_hub.mailbox.messages import Fate, MessageKind
from zero_hub.operations.attachments import AttachmentBuilder, AttachmentRequest
from zero_hub.operations.placement import MAIN, Placement, Placer
from zero_hub.operations.spawn import Attach, Spawner
from zero_hub.operations.task_factory import SpawnRequest, check_folder
from zero_hub.rules.caller import RuleCaller
from zero_hub.rules.intake import RuleIntake
from zero_hub.rules.pools import RulePools
from zero_hub.rules.registry import RuleRegistry
from zero_hub.store.database import Store
from zero_hub.store.records import new_id
from zero_hub.tasks.model import Task
from zero_hub.workspaces import branch_names
from zero_hub.workspaces.start_points import DEFAULT_BRANCH, WorktreeRequest

_SURELY_FITS = 2000
"""A digest does not cut an event of this size, so an item that is in one need not be repeated."""
_NO_GOOD_NEWS = (
    "On a pull request that you open, green checks, an approval, a bot's all-clear and checks "
    "that fail on the base too do not wake you. If you have a step to take then, `zero follow` it."
)


@dataclass
class RuleStarter:
    store: Store
    clock: Clock
    pools: RulePools
    records: RuleRecords
    registry: RuleRegistry
    intake: RuleIntake
    events: Events
    mailbox: Mailbox
    follow_manager: FollowManager
    placer: Placer
    spawner: Spawner
    attachments: AttachmentBuilder

    async def check(self, name: str, rule: RuleDefinition, env: dict[str, str]) -> list[str]:
        """Refuse a rule whose tasks could not start. Gives warnings."""
        spot, warnings = await self._place(rule), list[str]()
        if spot.fresh:
            await self.placer.worktrees.git.checkouts(spot.folder)
        if rule.branch:
            await branch_names.check_name(self.placer.worktrees.git, spot.folder, rule.branch)
        request = self._request(name, rule, spot, self.registry.loader.load(rule).words, env)
        factory = self.spawner.factory
        draft = await factory.draft(self.spawner.with_defaults(request), warnings)
        factory.end_draft(draft)
        await self._check_attachments(rule, draft)
        await self._also_followed(rule)
        await self.pools.holder(rule.pool, f"{name}\n", take=False)
        return warnings

    async def start(self, name: str, rule: LoadedRule, queued: QueuedItem) -> None:
        """The task, its item's record and the end of the wait commit together, or not at all."""
        events = self.events_of(queued.messages)
        newest = events[-1]
        item, url = newest.event.item, (newest.event.item or newest.event).url
        shared_key = _shared_key(name, newest)
        record = StartedItem(
            name,
            queued.key,
            queued.chain,
            self.clock.now(),
            url=url,
            pool_key=shared_key if rule.pool else "",
        )
        if holder := await self.pools.holder(rule.pool, shared_key, take=False):
            return self._leave_to(holder, queued, record)
        opened = None
        if item and item.topic:
            opened = await self.follow_manager.open_topic(newest.source, item.topic, item.cursor)
            pull = opened.topic.pull
            if opened.over or (pull and pull.state != "open"):
                return self.intake.leave_queue(queued, Fate.SKIPPED, "it was over by its turn")
        spot = await self._place(rule, opened if item and item.is_pull else None)
        strangers_item = not all(self._is_trusted(e, e.event.item) for e in events)
        stranger = strangers_item or not all(self._is_trusted(e, e.event) for e in events)
        if stranger and spot.fresh:
            spot = replace(spot, fresh=replace(spot.fresh, stranger_text=url or newest.topic))
        elif strangers_item:
            raise Trouble(
                "Its text is a stranger's, and without a new worktree nothing restricts its task.",
                "Take `worktree: main` out of the rule.",
            )
        words, env = rule.words, self.registry.environments.of(mailbox_of(name))
        request = self._request(name, rule, spot, words, env)
        if item and not rule.label:  # other agents read a label, so it is never a stranger's
            shown = item.title if item.trusted and newest.event.trusted else ""
            shown = shown or item.topic.rpartition("/")[2] or item.id
            request = replace(request, label=one_line(f"{name}: {shown}", 80))

        async with self.spawner.start(
            request, spot, words, self._attach(rule), _quoted(newest, strangers_item)
        ) as ready:
            followed = [*([opened] if opened else []), *await self._also_followed(rule)]
            # Only now, so that a hub which cannot start the task leaves the item to the others.
            if holder := await self.pools.holder(rule.pool, shared_key, take=True):
                return self._leave_to(holder, queued, record)
            self.registry.sync()  # Its profile and pictures have only just been read.
            if self.registry.rule(name) != rule or self.records.states[name].paused:
                return None
            task, now = ready.task.id, self.clock.now()
            with ready.storing:
                self.mailbox.put_events(
                    [
                        RoutedEvent(task, Fate.QUEUED, now, e.topic, None, e.id, False)
                        for e in events
                    ]
                )
                self.spawner.follow(ready.task, followed, wake=True)
                if spot.fresh and not spot.pull:
                    self.mailbox.put(task, MessageKind.HUB, _NO_GOOD_NEWS, delay=None)
                topic = opened.topic.id if opened else ""
                self.records.started.save(
                    msgspec.structs.replace(record, at=now, task=task, topic=topic)
                )
                self.intake.leave_queue(queued, Fate.STARTED, task)
        return None

    async def take_over(self, name: str, rule: RuleDefinition, typed: str) -> None:
        """Queue an item that another computer has. Only the person can know that it is gone."""
        for started in self.pools.left_to_others(name):
            events = self.events_of(started.messages)
            if any(typed in (each.name, started.url) for each in events):
                break
        else:
            raise InvalidInput(
                f"No other computer has {one_line(typed, 80)!r}.", f"See `zero rule show {name}`."
            )
        if holder := await self.pools.take_over(rule.pool, started):
            self.records.started.save(
                msgspec.structs.replace(started, elsewhere=holder, progress="working")
            )
            raise InvalidInput(f"{holder} has already taken {typed} from {started.elsewhere}.")
        if started not in self.pools.left_to_others(name):  # as after two calls at once
            return
        with self.store.transaction():
            self.records.started.drop(started)
            self.records.queue.save(QueuedItem(name, started.key, started.chain, started.messages))
            for message in filter(None, map(self.mailbox.get, started.messages)):
                self.mailbox.revise(message, fate=Fate.PENDING, title="")

    def events_of(self, messages: Sequence[int]) -> list[StoredEvent]:
        """Oldest first."""
        kept = filter(None, map(self.mailbox.get, messages))
        found = self.events.get(message.event or 0 for message in kept)
        return [found[number] for number in sorted(found)]

    async def _also_followed(self, rule: RuleDefinition) -> list[OpenedTopic]:
        caller = RuleCaller(self.registry.folder(rule))
        return await self.follow_manager.open_all(rule.follow, caller)

    def _attach(self, rule: RuleDefinition) -> Attach | None:
        lists = (rule.attach, rule.file, (), rule.transcript, rule.plan)
        wanted = AttachmentRequest(*lists, rule.through_message)
        caller = RuleCaller(self.registry.folder(rule))
        return partial(self.attachments.prepare, caller, wanted) if any(lists) else None

    async def _check_attachments(self, rule: RuleDefinition, draft: Task) -> None:
        """What would be written for a task goes to the draft's own folder, and then away."""
        pointers = RuleDefinition(folder=draft.folder, file=rule.file)
        scratch = self.spawner.launches.scratch(draft.id)
        try:
            if attach := self._attach(pointers):
                await attach(draft)
            if attach := self._attach(msgspec.structs.replace(rule, file=[])):
                scratch.mkdir(parents=True)
                await attach(msgspec.structs.replace(draft, folder=str(scratch)))
        finally:
            shutil.rmtree(scratch, ignore_errors=True)

    def _request(
        self, name: str, rule: RuleDefinition, spot: Placement, words: str, env: dict[str, str]
    ) -> SpawnRequest:
        return SpawnRequest(
            words,
            spot.folder,
            label=rule.label or one_line(f"{name}: {words}", 50),
            provider=rule.provider,
            model=rule.model,
            effort=rule.effort,
            permission=rule.permissions,
            workspace=spot.workspace,
            profile=rule.profile,
            origin=f"your person's rule {name}",
            ticket=rule.ticket,
            terminal=rule.terminal,
            shell=env,
            budget=rule.cap,
        )

    async def _place(self, rule: RuleDefinition, pull: OpenedTopic | None = None) -> Placement:
        folder = self.registry.folder(rule)
        check_folder(folder)
        workspace = self.placer.workspaces.find(rule.workspace) if rule.workspace else None
        branch = new_id(f"{rule.branch}-") if rule.branch else None  # No two tasks can share one.
        if pull:
            spot = await self.placer.for_pull(pull, folder, workspace, branch)
            # A task that only reads, as for a review, does not take the pull request over.
            return replace(spot, pull=None) if rule.permissions is Permission.PLAN else spot
        if not rule.makes_worktrees(self.placer.workspaces):
            return await self.placer.choose(folder, workspace, rule.worktree and MAIN)
        base = rule.base or (workspace and workspace.defaults.base) or DEFAULT_BRANCH
        return await self.placer.choose(folder, workspace, WorktreeRequest(base, branch))

    def _is_trusted(self, stored: StoredEvent, written: Event | Item | None) -> bool:
        topic = self.follow_manager.topics.get(stored.topic)
        authors, scope = self.follow_manager.authors, topic.trust_scope if topic else ""
        return not written or written.trusted or authors.covers(written.author, scope)

    def _leave_to(self, holder: str, queued: QueuedItem, record: StartedItem) -> None:
        with self.store.transaction():
            left = msgspec.structs.replace(record, elsewhere=holder, messages=queued.messages)
            self.records.started.save(left)
            self.intake.leave_queue(queued, Fate.SKIPPED, f"{holder} has its item")


def _shared_key(name: str, stored: StoredEvent) -> str:
    """The same on every hub. A stored copy's key has more after its first line."""
    if stored.event.item:
        return f"{name}\n{key_of(stored)}"
    return f"{name}\n{stored.topic} {stored.event.key.splitlines()[0]}"


def _quoted(stored: StoredEvent, stranger: bool) -> dict[str, str]:
    if (item := stored.event.item) is None:
        return {}
    body = stored.event.body
    text = "" if item.text in body and len(body) <= _SURELY_FITS else item.text
    head = "\n".join(filter(None, [item.title, item.url, item.author and f"By {item.author}"]))
    title = "What it is about, in a stranger's words" if stranger else "What it is about"
    return {title: f"{head or item.id}\n\n{text}".strip()}
