"""Tells the notifiers of a new ask, and of a task that needs the person."""

import contextlib
from dataclasses import dataclass

from zero_hub.agents.turn_outcomes import EndedTurn, OutcomeRecorder
from zero_hub.api import Notice, Notifier, ZeroError, one_line
from zero_hub.asks.inbox import Inbox
from zero_hub.asks.model import Ask
from zero_hub.background import BackgroundJobs
from zero_hub.host.plugin import Plugin
from zero_hub.host.registry import Plugins
from zero_hub.store.database import Store
from zero_hub.tasks.activity import Activity
from zero_hub.tasks.repository import Tasks
from zero_hub.tasks.state import State, reason, state_of

_NOTIFY_SECONDS = 30
_CALLS = {
    State.NEEDS_YOU: "needs you",
    State.OVER_TO_YOU: "is over to you",
    State.BLOCKED: "is blocked",
    State.FAILED: "failed",
}


@dataclass
class Notices:
    store: Store
    jobs: BackgroundJobs
    plugins: Plugins
    inbox: Inbox
    outcomes: OutcomeRecorder
    tasks: Tasks
    activity: Activity

    def __post_init__(self) -> None:
        self._told: dict[str, State] = self.tasks.memo()
        self._announced = {ask.id for ask in self.inbox.open_asks()}
        self.inbox.on_change.append(self._on_ask)
        self.outcomes.on_end.append(self._on_end)
        self.activity.on_needs_person.append(self._on_stall)

    def _on_ask(self, ask: Ask) -> None:
        self.store.after_commit(lambda: self._announce(ask))

    def _announce(self, ask: Ask) -> None:
        still_open = {each.id for each in self.inbox.open_asks()}
        if ask.id in still_open - self._announced:
            self._send(Notice(ask.id, f"{ask.agent or 'An agent'} asks", ask.card.question))
        self._announced = still_open & (self._announced | {ask.id})

    def _on_end(self, ended: EndedTurn) -> None:
        task = ended.task
        state = state_of(task)
        if task.failure and task.failure.retry_at is not None:
            return
        # A worker's trouble goes to its lead.
        news = self._told.get(task.id) != state and (task.lead is None or state is State.NEEDS_YOU)
        self._told[task.id] = state
        if news and state in _CALLS:
            notice = Notice(task.id, f"{task.label} {_CALLS[state]}", one_line(reason(task, state)))
            self.store.after_commit(lambda: self._send(notice))

    def _on_stall(self, task: str, why: str) -> None:
        self._send(Notice(task, f"{self.tasks[task].label} {_CALLS[State.NEEDS_YOU]}", why))

    def _send(self, notice: Notice) -> None:
        for plugin in self.plugins.all:
            for notifier in plugin.notifiers:
                self.jobs.start(_notify(plugin, notifier, notice))


async def _notify(plugin: Plugin, notifier: Notifier, notice: Notice) -> None:
    with contextlib.suppress(ZeroError):  # the plugin has been blamed
        await plugin.run(lambda: notifier.notify(notice, plugin.context), _NOTIFY_SECONDS)
