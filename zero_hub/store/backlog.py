"""Writes about what has already happened, which cannot be refused as a command can."""

import asyncio
import contextlib
import logging
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

from zero_hub.api import ZeroError
from zero_hub.clock import Changes, Clock, Signal
from zero_hub.store.database import Store

log = logging.getLogger(__name__)
RETRY_SECONDS = 1.0
_WRITES_IN_A_COMMIT = 200
_MOST_WAITING = 1000
_BREATH_SECONDS = 0.004  # about what a command needs from start to end
_LONGEST_HOLD_SECONDS = 1.0


def is_unwritable(error: BaseException) -> bool:
    return isinstance(error, ZeroError) and error.code == "store_unwritable"


@dataclass(slots=True)
class _Write:
    work: Callable[[], object]
    awaited: bool = False
    done: bool = False
    error: Exception | None = None


class WriteBacklog:
    """Commits writes in order, many at a time, and keeps them while the disk is full.

    A write may be rolled back and run again, so it must leave memory as a rollback expects.
    """

    def __init__(self, store: Store, clock: Clock, changes: Changes) -> None:
        self.stuck = False
        """Whether the store has no room for the oldest write."""
        self._store = store
        self._changes = changes
        self._progress = Signal(clock)
        self._loop = asyncio.get_running_loop()
        self._own_thread = threading.current_thread()
        self._writes: deque[_Write] = deque()
        self._room = threading.Condition()

    def add(self, work: Callable[[], object]) -> None:
        """Have it written soon. Another thread that is far ahead of the store is held up here."""
        if threading.current_thread() is not self._own_thread:
            with self._room:
                # With a full disk the provider's loop must stay free, to take an interrupt.
                self._room.wait_for(
                    lambda: self.stuck or len(self._writes) < _MOST_WAITING, _LONGEST_HOLD_SECONDS
                )
        self._append(_Write(work))

    def attempt(self, work: Callable[[], object]) -> bool:
        """Write it now, or else when there is room. Says whether it is written."""
        try:
            with self._store.transaction():
                work()
        except ZeroError as error:
            if not is_unwritable(error):
                raise
            self.add(work)
            return False
        return True

    async def write(self, work: Callable[[], object]) -> None:
        """Wait until it is written, after all that came before, and raise any error of its own."""
        write = self._append(_Write(work, awaited=True))
        await self._progress.until(lambda: write.done)
        if write.error:
            raise write.error

    async def catch_up(self) -> None:
        """Wait until all that came before is written, or the disk turns out to be full."""
        marker, tries = self._append(_Write(lambda: None)), self._progress.count
        await self._progress.until(
            lambda: marker.done or (self.stuck and self._progress.count > tries)
        )

    def _append(self, write: _Write) -> _Write:
        with self._room:
            self._writes.append(write)
            if len(self._writes) == 1:
                with contextlib.suppress(RuntimeError):  # the hub's loop has closed
                    self._loop.call_soon_threadsafe(self._drain)
        return write

    def _drain(self) -> None:
        with self._room:
            batch = list(islice(self._writes, _WRITES_IN_A_COMMIT))
        written = self._commit(batch)
        if self.stuck != (written < len(batch)):
            self.stuck = not self.stuck
            log.warning("the store is full; writes wait" if self.stuck else "the store has room")
            self._changes.fire()
        with self._room:
            for _ in range(written):
                self._writes.popleft().done = True
            if self._writes:
                self._loop.call_later(RETRY_SECONDS if self.stuck else self._pause(), self._drain)
            self._room.notify_all()
        self._progress.fire()

    def _pause(self) -> float:
        return _BREATH_SECONDS if len(self._writes) >= _WRITES_IN_A_COMMIT else 0

    def _commit(self, batch: list[_Write]) -> int:
        """Give how many are done with. One that fails by its own fault costs no other."""
        try:
            with self._store.transaction():
                for write in batch:
                    write.work()
        except Exception as error:
            if len(batch) > 1:
                return next(
                    (n for n, one in enumerate(batch) if not self._commit([one])), len(batch)
                )
            if is_unwritable(error):
                return 0
            batch[0].error = error
            if not batch[0].awaited:
                log.exception("cannot record what an agent reported")
        return len(batch)
