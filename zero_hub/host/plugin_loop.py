"""Event loops on their own threads, so that a plugin that blocks stalls only itself."""

import asyncio
import inspect
import logging
import threading
from collections.abc import Awaitable, Callable
from typing import TypeVar, overload

T = TypeVar("T")
log = logging.getLogger(__name__)


class PluginLoop:
    """An event loop that any other loop can hand work to."""

    def __init__(self, name: str, loop: asyncio.AbstractEventLoop | None = None) -> None:
        """Wrap `loop`, or start a thread with a new one when work first comes."""
        self._name = name
        self._loop = loop
        self._starting = threading.Lock()
        self._closed = False

    @overload
    async def run(self, work: Callable[[], Awaitable[T]]) -> T: ...
    @overload
    async def run(self, work: Callable[[], T]) -> T: ...
    async def run(self, work: Callable[[], object]) -> object:
        """Call `work` on this loop and await what it returns. Cancelling never has to wait."""
        loop = self._started()
        if loop is asyncio.get_running_loop():
            return await _finish(work)
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(_finish(work), loop))

    def soon(self, work: Callable[[], object]) -> None:
        loop = self._started()
        if not loop.is_closed():
            loop.call_soon_threadsafe(work)

    def close(self) -> None:
        self._closed = True
        if self._loop:
            self._loop.call_soon_threadsafe(self._loop.stop)

    def _started(self) -> asyncio.AbstractEventLoop:
        with self._starting:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                threading.Thread(
                    target=self._serve, args=[self._loop], name=self._name, daemon=True
                ).start()
        return self._loop

    def _serve(self, loop: asyncio.AbstractEventLoop) -> None:
        while not self._closed:
            try:
                loop.run_forever()
            except BaseException:
                log.exception("plugin %s tried to exit", self._name)
        if leftovers := asyncio.all_tasks(loop):
            for task in leftovers:
                task.cancel()
            loop.run_until_complete(asyncio.wait(leftovers, timeout=1))
        loop.close()


async def _finish(work: Callable[[], object]) -> object:
    try:
        result = work()
        return await result if inspect.isawaitable(result) else result
    except (SystemExit, KeyboardInterrupt) as error:
        raise RuntimeError(f"it tried to exit the process ({error!r})") from error
