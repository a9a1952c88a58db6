"""What each task is doing at this moment. None of it outlives the hub."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from zero_hub.api.agents import Stalled
from zero_hub.clock import Changes
from zero_hub.listeners import Listeners


class Activity:
    def __init__(self, changes: Changes) -> None:
        self.in_turn: set[str] = set()
        self.in_own_turn: set[str] = set()
        self.in_background: set[str] = set()
        self.stalled: dict[str, Stalled] = {}
        self.silent: dict[str, str] = {}
        """Turns that show no sign of life, each with a line that says so. They hold no place."""
        self.needs_person: Listeners[[str, str]] = Listeners()
        """Called with a task and the reason, when it stalls on what only the person can end."""
        self.watched: Counter[str] = Counter()
        """How many windows have each task's conversation open."""
        self._parked: Counter[str] = Counter()
        self._waits: list[tuple[str | None, Collection[str]]] = []
        self._changes = changes

    def mark(self, doing: set[str], task: str, on: bool) -> None:
        if on != (task in doing):
            doing.symmetric_difference_update([task])
            self._changes.fire()
        if not self.talking(task):
            self.set_silence(task, "")

    def set_silence(self, task: str, reason: str) -> None:
        if self.silent.pop(task, "") != reason:
            self._changes.fire()
        if reason:
            self.silent[task] = reason

    def stall(self, task: str, reason: str, needs_person: bool = False) -> None:
        stalled = Stalled(reason, needs_person) if reason else None
        if self.stalled.pop(task, None) != stalled:
            self._changes.fire()
            if needs_person:
                self.needs_person.announce(task, reason)
        if stalled:
            self.stalled[task] = stalled

    def talking(self, task: str) -> bool:
        return task in self.in_turn or task in self.in_own_turn

    def busy(self, task: str) -> bool:
        return self.talking(task) or task in self.in_background

    def all_talking(self) -> set[str]:
        return self.in_turn | self.in_own_turn

    def anyone_busy(self) -> bool:
        return bool(self.in_turn or self.in_own_turn or self.in_background)

    def awaited_by(self, tasks: Collection[str]) -> set[str]:
        """The tasks that these are waiting for, and those that they wait for in turn."""
        found: set[str] = set()
        while tasks := {t for who, on in self._waits if who in tasks for t in on} - found:
            found |= tasks
        return found

    def running(self) -> set[str]:
        return self.all_talking().difference(self._parked, self.silent)

    @contextmanager
    def parked(self, task: str | None, on: Collection[str] = ()) -> Iterator[None]:
        """While a task waits on workers or an ask, it holds no place among the running agents."""
        waiting = Counter([task] if task else [])
        self._parked += waiting
        self._waits.append((task, on))
        self._changes.fire()
        try:
            yield
        finally:
            self._parked -= waiting
            self._waits.remove((task, on))
