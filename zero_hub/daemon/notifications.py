"""Tells the notifiers of a new ask, and of a task that needs the person."""

import contextlib
from dataclasses import dataclass

from zero_hub.api import Notice, Notifier, ZeroError, one_line
from zero_hub.asks.model import Ask
from zero_hub.background import BackgroundJobs
from zero_hub.host.plugin import Plugin
from zero_hub.host.registry import Plugins
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks
from zero_hub.tasks.state import State, reason, state_of

_NOTIFY_SECONDS = 30
_HEADLINES = {
    State.NEEDS_YOU: "needs you",
    State.OVER_TO_YOU: "is over to you",
    State.BLOCKED: "is blocked",
    State.FAILED: "failed",
}


@dataclass
class Notifications:
    jobs: BackgroundJobs
    plugins: Plugins
    tasks: Tasks

    def __post_init__(self) -> None:
        self._told: dict[str, State] = self.tasks.memo()

    def ask_opened(self, ask: Ask) -> None:
        self._send(Notice(ask.id, f"{ask.agent or 'An agent'} asks", ask.card.question))

    def turn_ended(self, task: Task) -> None:
        state = state_of(task)
        if task.retrying:
            return
        # A worker's trouble goes to its lead.
        news = self._told.get(task.id) != state and (task.lead is None or state is State.NEEDS_YOU)
        self._told[task.id] = state
        if news and state in _HEADLINES:
            title = f"{task.label} {_HEADLINES[state]}"
            self._send(Notice(task.id, title, one_line(reason(task, state))))

    def needs_person(self, task: str, why: str) -> None:
        self._send(Notice(task, f"{self.tasks[task].label} {_HEADLINES[State.NEEDS_YOU]}", why))

    def _send(self, notice: Notice) -> None:
        for plugin in self.plugins.all:
            for notifier in plugin.notifiers:
                self.jobs.start(_notify(plugin, notifier, notice))


async def _notify(plugin: Plugin, notifier: Notifier, notice: Notice) -> None:
    with contextlib.suppress(ZeroError):  # the plugin's fault has been recorded
        await plugin.run(lambda: notifier.notify(notice, plugin.context), _NOTIFY_SECONDS)
