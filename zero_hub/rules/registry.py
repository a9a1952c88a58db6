"""Which rules there are. Keeps each one's follow in step with its file."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from zero_hub import limits
from zero_hub.agents.environments import TaskEnvironments
from zero_hub.api import Caller, Event, InvalidInput, NotFound, ZeroError, one_line
from zero_hub.clock import Changes, Clock
from zero_hub.follows.manager import FollowManager, OpenedTopic
from zero_hub.follows.model import Follow
from zero_hub.follows.rule_definition import LoadedRule, RuleDefinition
from zero_hub.follows.rule_records import RuleRecords, RuleState, mailbox_of
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.mailbox.messages import Fate
from zero_hub.rules.caller import RuleCaller
from zero_hub.rules.files import RuleFiles, check_name
from zero_hub.rules.loader import RuleLoader
from zero_hub.store.database import Store
from zero_hub.tasks.activity import Activity
from zero_hub.tasks.repository import Tasks
from zero_hub.workspaces.named_folders import Workspaces

_RETRY_SECONDS = 60


@dataclass(frozen=True)
class RuleTarget:
    """A rule's topic, read up to now."""

    opened: OpenedTopic
    matching: Sequence[Event]


@dataclass
class RuleRegistry:
    store: Store
    clock: Clock
    changes: Changes
    files: RuleFiles
    loader: RuleLoader
    records: RuleRecords
    mailbox: Mailbox
    follow_manager: FollowManager
    environments: TaskEnvironments
    workspaces: Workspaces
    tasks: Tasks
    activity: Activity
    _read: dict[str, LoadedRule | ZeroError] = field(default_factory=dict)
    _unopened: dict[str, tuple[str, float]] = field(default_factory=dict)
    """Why a rule's target could not be opened, and when to try again."""
    _synced_at: float = math.inf

    def sync(self) -> None:
        """Take in what has changed in the files."""
        before = self._read
        self._read = {name: self._load(rule) for name, rule in self.files.read_all().items()}
        for name, rule in self._read.items():
            if name not in self.records.states:
                self.records.states.put(name, RuleState(name))
            if isinstance(rule, RuleDefinition):
                self._take_in(self.records.states[name], rule)
        self._synced_at = self.clock.now()
        if _comparable(before) != _comparable(self._read):
            self.changes.fire()

    def agree(self, name: str, rule: LoadedRule) -> None:
        with self.store.transaction():
            self.records.states.update(name, agreed=rule, proposed=None)
            self.retry(name)

    def proposal(self, name: str) -> LoadedRule | None:
        """What its file says, if the person has yet to agree to that."""
        proposed = self.records.states[name].proposed
        return proposed if proposed == self._read.get(name) else None

    def find(self, name: str) -> RuleState:
        self.sync()
        if name not in self.records.states:
            raise NotFound(f"There is no rule {one_line(name, 60)!r}.", "See `zero rule list`.")
        return self.records.states[name]

    def rule(self, name: str) -> LoadedRule | None:
        """None if its file is wrong, gone or not agreed to. Its events are then kept for later."""
        state = self.records.states.get(name)
        return state.agreed if state and state.agreed == self._read.get(name) else None

    def follow(self, name: str) -> Follow | None:
        return next(iter(self.follow_manager.follows.of_task(mailbox_of(name))), None)

    def follows_old_target(self, name: str, rule: RuleDefinition) -> bool:
        """Its new prompt is not for that target's events, so nothing starts meanwhile."""
        return bool(self.follow(name)) and self.records.states[name].target != rule.target

    def problem(self, name: str) -> str:
        """What is wrong with its file or its target."""
        found, follow = self._read.get(name), self.follow(name)
        if found is None:
            path = self.files.path(name)
            return f"Its file {path} is gone. Put it back, or run `zero rule remove {name}`."
        if isinstance(found, ZeroError):
            return str(found)
        if self.proposal(name):
            return (
                f"{self.files.path(name)}, or a file that it uses, was written while a task was at "
                "work, so it waits for your yes on a card. "
                f"After a no, `zero rule resume {name}` asks again."
            )
        if name in self._unopened:
            return self._unopened[name][0]
        if follow is None and self.records.states[name].target == found.target:
            return f"{found.target} is over, so nothing more will come of it."
        if follow and follow.told:
            trouble = self.follow_manager.poller.health(follow.topic).trouble or follow.told
            return f"Cannot read {follow.topic}: {trouble}"
        return ""

    def folder(self, rule: RuleDefinition) -> Path:
        return rule.start_folder(self.workspaces)

    def check_free(self, name: str) -> None:
        check_name(name)
        self.sync()
        if name in self.records.states:
            raise InvalidInput(
                f"There is already a rule {name!r}.",
                f"Edit {self.files.path(name)}, or choose another name.",
            )
        if len(self.records.states) >= limits.RULES:
            raise InvalidInput(f"There are {limits.RULES} rules, the limit.", "Remove one.")

    async def open(self, rule: RuleDefinition, caller: Caller) -> RuleTarget:
        opened = await self.follow_manager.open(rule.target, caller)
        topic = opened.topic
        first = opened.first or await self.follow_manager.poller.fetch(topic.source, topic.id, None)
        if first.done:
            raise InvalidInput(f"{topic.id} is over, so nothing more will come of it.")
        return RuleTarget(replace(opened, past=()), first.matching or first.open_events)

    def add(
        self, name: str, rule: RuleDefinition, target: RuleTarget, env: Mapping[str, str]
    ) -> None:
        """Call this in a transaction. The file goes again if that fails."""
        self.check_free(name)
        self.environments.save(mailbox_of(name), env)
        written = self.files.write(name, rule)
        self.store.on_rollback(lambda: self.files.remove(name))
        self.records.states.put(name, RuleState(name, agreed=self.loader.load(written)))
        self.sync()
        self._follow(name, rule, target)

    def give_backlog(self, name: str, target: RuleTarget) -> None:
        if follow := self.follow(name):
            self.follow_manager.router.give_past(follow, target.matching, wake=True)

    async def connect(self, name: str, rule: RuleDefinition) -> None:
        """Follow what the rule's file says, if it does not yet."""
        state, follow = self.records.states[name], self.follow(name)
        if state.target == rule.target:
            self._unopened.pop(name, None)
            if follow and follow.filters != rule.filters:
                changed = msgspec.structs.replace(follow, filters=rule.filters)
                self.follow_manager.follows.save(changed)
            return
        if name in self._unopened and self._unopened[name][1] > self.clock.now():
            return
        try:
            target = await self.open(rule, RuleCaller(self.folder(rule)))
            if not state.target:
                self.environments.save(mailbox_of(name), await self.environments.choose(None))
            if self.rule(name) == rule:
                self._follow(name, rule, target)
        except ZeroError as error:
            self._unopened[name] = str(error), self.clock.now() + _RETRY_SECONDS

    def retry(self, name: str) -> None:
        """Have whatever failed tried again now, in its first order."""
        self._unopened.pop(name, None)
        with self.store.transaction():
            self.records.states.update(name, rounds=0)
            if not self.follow(name):
                self.records.states.update(name, target="")
            for item in self.records.queue.of_rule(name):
                self.records.queue.save(
                    msgspec.structs.replace(item, failure="", tries=0, failed_at=0)
                )
        self.changes.fire()

    def pause_all(self, paused: bool) -> list[str]:
        """Gives the rules that changed. One that was paused by name stays so."""
        self.sync()
        old, new = ("", "all") if paused else ("all", "")
        names = [state.name for state in self.records.states.all() if state.paused == old]
        with self.store.transaction():
            for name in names:
                self.records.states.update(name, paused=new)
        return names

    def remove(self, name: str) -> None:
        """Its tasks stay, and so does the record of which items have had one."""
        key = mailbox_of(name)
        self.files.remove(name)
        self._read.pop(name, None)
        self._unopened.pop(name, None)
        with self.store.transaction():
            self.follow_manager.forget(key)
            self.mailbox.forget(key)
            for item in self.records.queue.of_rule(name):
                self.records.queue.drop(item)
            self.records.states.remove(name)
        self.environments.forget(key)

    def _load(self, rule: RuleDefinition | ZeroError) -> LoadedRule | ZeroError:
        try:
            return self.loader.load(rule) if isinstance(rule, RuleDefinition) else rule
        except ZeroError as error:
            return error

    def _take_in(self, state: RuleState, rule: LoadedRule) -> None:
        """Only the person changes a rule, and a file does not say who wrote it."""
        if rule == state.agreed:
            if state.proposed:
                self.records.states.update(state.name, proposed=None)
        elif not (state.proposed or self._task_may_have_written(state.name, rule)):
            self.agree(state.name, rule)
        elif rule != state.proposed:
            self.records.states.update(state.name, proposed=rule)

    def _task_may_have_written(self, name: str, rule: LoadedRule) -> bool:
        """A turn that the hub's end cut short has no end, but its messages are still there."""
        since = min(self.files.changed_at(name, rule.uses), self._synced_at)
        return self.activity.anyone_busy() or any(
            (task.ended_at or 0) >= since
            or self.mailbox.with_fate(task.id, Fate.FROZEN)
            or (self._synced_at == math.inf and task.id in self.mailbox.due)
            for task in self.tasks.all()
        )

    def _follow(self, name: str, rule: RuleDefinition, target: RuleTarget) -> None:
        old = self.follow(name)
        with self.store.transaction():
            self.follow_manager.add(mailbox_of(name), target.opened, rule.filters)
            if old and old.topic != target.opened.topic.id:
                self.follow_manager.end([old])
            self.records.states.update(name, target=rule.target)
        self._unopened.pop(name, None)


def _comparable(read: dict[str, LoadedRule | ZeroError]) -> dict[str, LoadedRule | str]:
    return {
        name: each if isinstance(each, RuleDefinition) else str(each) for name, each in read.items()
    }
