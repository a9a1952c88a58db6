"""Work that runs beside the commands."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

log = logging.getLogger(__name__)
_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 60.0
_CANCEL_AGAIN_SECONDS = 3.0


class BackgroundJobs:
    """Holds running coroutines, logs their failures and ends them when the hub stops."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[None]] = set()

    def start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        job = asyncio.create_task(work)
        self._running.add(job)
        job.add_done_callback(self._ended)
        return job

    def keep(self, work: Callable[[], Awaitable[None]]) -> asyncio.Task[None]:
        """Run `work` until it returns, again after each failure, such as a full disk."""

        async def persist() -> None:
            pause = _FIRST_PAUSE
            while True:
                began = time.monotonic()
                try:
                    return await work()
                except Exception as error:
                    if time.monotonic() - began > _LONGEST_PAUSE:  # it had recovered
                        pause = _FIRST_PAUSE
                    _log_failure(f"background work failed; trying again in {pause:g} s", error)
                await asyncio.sleep(pause)
                pause = min(pause * 2, _LONGEST_PAUSE)

        return self.start(persist())

    async def stop(self) -> None:
        while self._running:
            for job in self._running:
                job.cancel()
            # A job may swallow its cancellation, as when its clean-up raises another error.
            await asyncio.wait(self._running, timeout=_CANCEL_AGAIN_SECONDS)

    def _ended(self, job: asyncio.Task[None]) -> None:
        self._running.discard(job)
        if not job.cancelled() and (error := job.exception()):
            _log_failure("background work failed", error)


def _log_failure(what: str, error: BaseException) -> None:
    """A full disk needs no traceback."""
    if getattr(error, "code", None) == "store_unwritable":
        log.error("%s: %s", what, error)
    else:
        log.error("%s", what, exc_info=error)
