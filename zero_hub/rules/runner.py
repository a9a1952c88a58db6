"""Keeps each rule going: takes in its events, starts what may start, and raises its card."""

import asyncio
import contextlib
import difflib
import hashlib
import logging
import math
import re
from dataclasses import dataclass, field
from functools import partial

import msgspec

from zero_hub.api import TryLater, ZeroError, one_line
from zero_hub.api.agents import AskKind, AskState, Card
from zero_hub.asks.inbox import Inbox
from zero_hub.background import BackgroundJobs
from zero_hub.clock import Changes, Clock
from zero_hub.config.file import Config
from zero_hub.follows.poller import Poller
from zero_hub.follows.rule_definition import LoadedRule
from zero_hub.follows.rule_records import QueuedItem, RuleRecords, RuleState, mailbox_of
from zero_hub.host.secrets import Secrets
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.rules.capacity import RuleCapacity
from zero_hub.rules.intake import RuleIntake
from zero_hub.rules.registry import RuleRegistry
from zero_hub.rules.starter import RuleStarter
from zero_hub.store.database import Store

log = logging.getLogger(__name__)
_LOOK_SECONDS = 5
_BREATH_SECONDS = 0.02
"""Changes come in bursts, which then share one look."""
_RETRY_SECONDS = 30
_STEP_ASIDE_SECONDS = 600
_TRIES = 3
"""After this many failures that should have passed, an item has a card and lets others by."""
_STALE_SECONDS = 300
_REPORT_SECONDS = 60


@dataclass
class RuleRunner:
    store: Store
    clock: Clock
    changes: Changes
    config: Config
    jobs: BackgroundJobs
    secrets: Secrets
    inbox: Inbox
    mailbox: Mailbox
    poller: Poller
    records: RuleRecords
    registry: RuleRegistry
    intake: RuleIntake
    capacity: RuleCapacity
    starter: RuleStarter
    _running: dict[str, asyncio.Task[None]] = field(default_factory=dict)
    _reported: dict[str, float] = field(default_factory=dict)

    async def run(self) -> None:
        while True:
            self.refresh()
            await self.clock.sleep_until(self.clock.now() + _LOOK_SECONDS)

    def refresh(self) -> None:
        """Read the files, and give each rule a job, so that a slow one holds up no other."""
        self.registry.sync()
        for name in self.records.states.keys() - self._running.keys():
            self._running[name] = self.jobs.keep(partial(self._serve, name))

    def remove(self, name: str) -> None:
        with self.store.transaction():
            self._withdraw_card(name)
            self.registry.remove(name)
        if job := self._running.pop(name, None):
            job.cancel()

    def problem(self, name: str) -> str:
        failures = (i.failure for i in self.records.queue.of_rule(name) if i.tries >= _TRIES)
        found = self.registry.problem(name) or self.capacity.possible_circle(name)
        return self.secrets.redact(found or next(failures, "") or self.starter.pools.problem(name))

    async def _serve(self, name: str) -> None:
        while name in self.records.states:
            seen = self.changes.count
            await self._step(name)
            if self.changes.count == seen:
                now, due = self.clock.now(), self.mailbox.due.get(mailbox_of(name), 0)
                await self.changes.wait(min(due if due > now else math.inf, now + _LOOK_SECONDS))
            await asyncio.sleep(_BREATH_SECONDS)

    async def _step(self, name: str) -> None:
        await self._retry_if_agreed(name)
        if rule := self.registry.rule(name):
            await self.registry.connect(name, rule)
        if rule and not self.registry.follows_old_target(name, rule):
            key = mailbox_of(name)
            if self.mailbox.queued(key) and self.mailbox.due.get(key, 0) <= self.clock.now():
                await self.intake.take(name, rule)
            while await self._start_next(name, rule):
                await asyncio.sleep(0)
        await self._report_to_pool(name)
        self._review_card(name)

    async def _report_to_pool(self, name: str) -> None:
        rule, now = self.records.states[name].agreed, self.clock.now()
        if rule and rule.pool and abs(now - self._reported.get(name, 0)) >= _REPORT_SECONDS:
            self._reported[name] = now
            with contextlib.suppress(ZeroError):  # With the server down, nothing can be told.
                await self.starter.pools.exchange_reports(name, rule.pool)

    async def _start_next(self, name: str, rule: LoadedRule) -> bool:
        """Says whether the queue has moved."""
        item = self._next(name)
        if (
            item is None
            or self.registry.rule(name) != rule
            or self.capacity.wait_reason(name, rule)
        ):
            return False
        # What has stopped matching, as while the machine slept, must first leave the queue.
        if follow := self.registry.follow(name):
            health = self.poller.health(follow.topic)
            if not health.failures and (health.last_read or 0) < self.clock.now() - _STALE_SECONDS:
                await self.poller.read_now(follow.topic)
        soon = self.clock.now() + self.config.core.wake.settle_seconds
        if self.mailbox.due.get(mailbox_of(name), math.inf) <= soon:
            return False
        try:
            await self.starter.start(name, rule, item)
        except ZeroError as error:
            self._failed(item, error)
        except Exception as error:
            log.exception("the rule %s cannot start a task", name)
            self._failed(item, ZeroError(f"{error!r}."))
        return self.records.queue.one(name, item.key) is None

    def _next(self, name: str) -> QueuedItem | None:
        """After a failure the whole queue rests for a moment, since the next may fail too."""
        queue, now = self.records.queue.of_rule(name), self.clock.now()
        if any(0 <= now - item.failed_at < _RETRY_SECONDS for item in queue):
            return None
        aside = (i for i in queue if i.tries >= _TRIES and now - i.failed_at < _STEP_ASIDE_SECONDS)
        keys = {item.key for item in aside}
        return next((item for item in queue if item.key not in keys), None)

    def _failed(self, item: QueuedItem, error: ZeroError) -> None:
        first = self.mailbox.get(item.messages[0])
        failure = f"Cannot start a task for {first.name if first else 'an event'}: {error}"
        self.records.queue.save(
            msgspec.structs.replace(
                item,
                failure=one_line(self.secrets.redact(failure), 600),
                tries=item.tries + 1 if isinstance(error, TryLater) else _TRIES,
                failed_at=self.clock.now(),
            )
        )

    async def _retry_if_agreed(self, name: str) -> None:
        card = self.records.states[name].card
        if card and (state := self.inbox.get(card).state) is not AskState.OPEN:
            shown, proposal = self.records.states[name].problem, self.registry.proposal(name)
            if state is AskState.ANSWERED and proposal and shown == _fingerprint(proposal):
                self.registry.agree(name, proposal)
            if state is AskState.ANSWERED:
                if follow := self.registry.follow(name):
                    await self.poller.read_now(follow.topic)
                self.registry.retry(name)
                self.records.states.update(name, problem="")
            self.records.states.update(name, card="")

    def _review_card(self, name: str) -> None:
        """A problem in which only figures have changed, such as a time, keeps its card."""
        problem, state = self.problem(name), self.records.states[name]
        proposal = self.registry.proposal(name)
        kind = _fingerprint(proposal) if proposal else re.sub(r"\d+", "", problem)
        if kind == state.problem:
            return
        with self.store.transaction():
            self._withdraw_card(name)
            card = ""
            if problem:
                words = self._change_card(state, proposal) if proposal else _card(name, problem)
                card = self.inbox.open(words, lasting=True, agent="zero", about=("rule", name)).id
            self.records.states.update(name, card=card, problem=kind)

    def _change_card(self, state: RuleState, proposal: LoadedRule) -> Card:
        """It has every line that is new, since a yes is to what the person read."""
        old = state.agreed.lines() if state.agreed else []
        changes = [*difflib.unified_diff(old, proposal.lines(), lineterm="")][2:]
        lines = (line for line in changes if not line.startswith("@@"))
        return Card(
            AskKind.FAILURE,
            f"Did you {'change' if old else 'write'} the rule {state.name}?",
            body=f"{self.registry.files.path(state.name)}, or a file that it uses, was written "
            "while a task was at work, so it may be an agent's doing. The rule starts nothing "
            "until you agree.",
            code=self.secrets.redact("\n".join(lines)),
        )

    def _withdraw_card(self, name: str) -> None:
        self.inbox.withdraw_where(lambda ask: ask.about == ("rule", name), "That has passed.")


def _card(name: str, problem: str) -> Card:
    return Card(
        AskKind.FAILURE,
        f"The rule {name} has a problem. Try again now?",
        body=f"{problem}\nNothing is dropped, and this card goes when the problem does.",
    )


def _fingerprint(rule: LoadedRule) -> str:
    return hashlib.sha256(msgspec.json.encode(rule)).hexdigest()
