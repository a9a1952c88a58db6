"""What each task is doing at this moment. None of it outlives the hub."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from zero_hub.clock import Changes


class Activity:
    def __init__(self, changes: Changes) -> None:
        self.in_turn: set[str] = set()
        self.in_own_turn: set[str] = set()
        self.in_background: set[str] = set()
        self.stalled: dict[str, str] = {}
        self._parked: Counter[str] = Counter()
        self._changes = changes

    def mark(self, doing: set[str], task: str, on: bool) -> None:
        if on != (task in doing):
            doing.symmetric_difference_update([task])
            self._changes.fire()

    def stall(self, task: str, reason: str) -> None:
        if self.stalled.pop(task, "") != reason:
            self._changes.fire()
        if reason:
            self.stalled[task] = reason

    def talking(self, task: str) -> bool:
        return task in self.in_turn or task in self.in_own_turn

    def busy(self, task: str) -> bool:
        return self.talking(task) or task in self.in_background

    def anyone_busy(self) -> bool:
        return bool(self.in_turn or self.in_own_turn or self.in_background)

    def places_taken(self) -> int:
        return len((self.in_turn | self.in_own_turn).difference(self._parked))

    @contextmanager
    def parked(self, task: str | None) -> Iterator[None]:
        """While a task waits on workers or an ask, it holds no place among the running agents."""
        waiting = Counter([task] if task else [])
        self._parked += waiting
        self._changes.fire()
        try:
            yield
        finally:
            self._parked -= waiting
