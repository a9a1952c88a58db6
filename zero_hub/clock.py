"""Time, and waiting for it."""

import asyncio
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

# Timers stand still while a laptop sleeps, so a long wait looks at the wall clock this often.
_LONGEST_NAP = 2.0


class Clock:
    """The wall clock. Tests move it, and a person or NTP may set it back."""

    def __init__(self) -> None:
        self._offset = 0.0
        self._sleepers: set[asyncio.Future[None]] = set()
        self._last_seen = 0.0
        self.set_back = 0.0
        """By how many seconds it has been seen to go back, in all."""
        self.stepped_back = Signal(self)

    def now(self) -> float:
        return time.time() + self._offset

    def steady(self) -> float:
        """A time for measuring waits, on the hub's loop. It counts sleep, and never goes back."""
        now, last = self.now(), self._last_seen
        self._last_seen = now
        if now < last:
            self.set_back += last - now
            self.stepped_back.fire()
        return now + self.set_back

    def left_until(self, when: float) -> Callable[[], float]:
        """A countdown to `when`, which setting the clock back does not make longer."""
        self.steady()
        end = when + self.set_back
        return lambda: end - self.steady()

    def advance(self, seconds: float) -> None:
        self.steady()
        self._offset += seconds
        self.steady()
        for sleeper in self._sleepers:
            _wake(sleeper)

    async def sleep_until(self, when: float) -> None:
        left = self.left_until(when)
        while (seconds := left()) > 0:
            await self.nap(asyncio.get_running_loop().create_future(), self.now() + seconds)

    async def nap(self, alarm: asyncio.Future[None], until: float | None) -> None:
        """Return when `alarm` is set or the time comes, and sometimes sooner."""
        timer = None
        if until is not None:
            delay = min(until - self.now(), _LONGEST_NAP)
            timer = asyncio.get_running_loop().call_later(delay, _wake, alarm)
        self._sleepers.add(alarm)
        try:
            await alarm
        finally:
            self._sleepers.discard(alarm)
            if timer:
                timer.cancel()


class Signal:
    """Wakes whoever waits for something to change. Waiters look for themselves at what did."""

    def __init__(self, clock: Clock) -> None:
        self.count = 0
        self._clock = clock
        self._waiters: set[asyncio.Future[None]] = set()

    def fire(self) -> None:
        self.count += 1
        for waiter in self._waiters:
            _wake(waiter)

    async def wait(self, until: float | None = None) -> None:
        """Wait for the next change or the time `until`. It may return early."""
        waiter = asyncio.get_running_loop().create_future()
        self._waiters.add(waiter)
        try:
            await self._clock.nap(waiter, until)
        finally:
            self._waiters.discard(waiter)

    async def until(self, found: Callable[[], T], deadline: float | None = None) -> T:
        """Wait until `found` gives something true or the deadline passes, and return its value."""
        left = None if deadline is None else self._clock.left_until(deadline)
        while not (value := found()) and (left is None or left() > 0):
            await self.wait(None if left is None else self._clock.now() + left())
        return value


class Changes(Signal):
    """Fires when a task, a mailbox, an ask or a follow changes."""


def _wake(waiter: asyncio.Future[None]) -> None:
    if not waiter.done():
        waiter.set_result(None)
