"""The window's copy of the hub's tasks, asks and follows, and the order that they are shown in."""

import time
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

import msgspec

from zero_hub.board.row_text import Group
from zero_hub.window.model import AskData, CostData, FollowData, PageData, Preferences, TaskData

T = TypeVar("T")
_RANKS = {group: rank for rank, group in enumerate(Group)}


class BoardState:
    def __init__(self) -> None:
        self.tasks: dict[str, TaskData] = {}
        self.asks: dict[str, AskData] = {}
        """Oldest first, so that a new one moves none of the others."""
        self.follows: dict[str, FollowData] = {}
        self.turns: dict[str, str] = {}
        """The tasks whose turns are `running`, or were `interrupted`."""
        self.today = CostData()
        self.preferences = Preferences()
        self.pages: list[PageData] = []
        self.problem = ""
        """What is wrong with the settings file."""
        self.connected = False
        self.trouble = ""
        """Why it is not connected. Empty until the first try has ended."""
        self._skew = 0.0

    def now(self) -> float:
        """The time on the hub's clock."""
        return time.time() + self._skew

    def apply(self, update: Mapping[str, Any], first: bool) -> None:
        self.connected, self.trouble = True, ""
        self._skew = update["now"] - time.time()
        if first:
            self.tasks, self.asks, self.follows, self.turns = {}, {}, {}, {}
        _merge(self.tasks, update.get("tasks", {}), TaskData)
        _merge(self.asks, update.get("asks", {}), AskData)
        _merge(self.follows, update.get("follows", {}), FollowData)
        _merge(self.turns, update.get("turns", {}), str)
        if "cost" in update:
            self.today = msgspec.convert(update["cost"]["today"], CostData)
        settings = update.get("settings", {})
        self.problem = settings.get("problem", self.problem)
        if "pages" in settings:
            self.pages = msgspec.convert(settings["pages"], list[PageData])
        if "window" in settings:
            self.preferences = msgspec.convert(settings["window"], Preferences)

    def name(self, task: str | None) -> str:
        return self.tasks[task].label if task in self.tasks else outside_name(task or "")

    def asker(self, ask: AskData) -> str:
        return self.name(ask.task) or ask.agent or "a terminal"

    def in_turn(self, key: str) -> bool:
        working = key in self.tasks and self.tasks[key].state == "working"
        return working or self.turns.get(key) == "running"

    def team(self, key: str) -> set[str]:
        """A task, its workers and theirs."""
        return {key}.union(*(self.team(t.id) for t in self.tasks.values() if t.lead == key))

    def outside_agents(self) -> list[str]:
        asks = (ask for ask in self.asks.values() if ask.from_outside and not ask.missed)
        return list(dict.fromkeys(map(self.asker, asks)))

    def by_urgency(self) -> list[TaskData]:
        return sorted(self.tasks.values(), key=lambda task: (_RANKS[task.group], -task.created))

    def groups(self) -> dict[Group, list[tuple[int, TaskData]]]:
        """The tasks of each group, newest first, with their depths.

        A worker stands under its lead if both are in the same group.
        """
        workers: dict[str | None, list[TaskData]] = {}
        for task in self.tasks.values():
            lead = self.tasks.get(task.lead or "")
            under = lead.id if lead and lead.group is task.group else None
            workers.setdefault(under, []).append(task)

        def team(task: TaskData, depth: int) -> Iterator[tuple[int, TaskData]]:
            yield depth, task
            for worker in workers.get(task.id, ()):
                yield from team(worker, depth + 1)

        groups: dict[Group, list[tuple[int, TaskData]]] = {group: [] for group in Group}
        for lead in sorted(workers.get(None, ()), key=lambda task: -task.created):
            groups[lead.group] += team(lead, 0)
        return {group: rows for group, rows in groups.items() if rows}


def outside_name(follower: str) -> str:
    """The name of an agent that is no task, from the key that its follows have."""
    return follower.removeprefix("agent:")


def _merge(held: dict[str, T], changes: Mapping[str, Any], kind: type[T]) -> None:
    for key, value in changes.items():
        if value is None:
            held.pop(key, None)
        else:
            held[key] = msgspec.convert(value, kind)
