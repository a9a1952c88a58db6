"""A real hub on a thread of the test's process, with a clock that the test can move."""

import asyncio
import functools
import os
import tempfile
import threading
import time
from collections.abc import Callable, Coroutine, Mapping
from concurrent.futures import Future
from pathlib import Path
from typing import Any, TypeVar

from zero_hub.background import BackgroundJobs
from zero_hub.clock import Clock
from zero_hub.daemon import wiring
from zero_hub.daemon.calls.services import Services
from zero_hub.files import replace_file
from zero_hub.follows.model import Topics
from zero_hub.follows.poller import Poller
from zero_hub.host import loader
from zero_hub.host.registry import Plugins
from zero_hub.lifecycle import Lifecycle
from zero_hub.relay.home import Home
from zero_hub.store.database import Store
from zero_hub.testing.recorder import Recorder
from zero_hub.testing.scratch import Scratch

T = TypeVar("T")
_STEPS_TO_SET_A_TIMER = 10
"""Rounds of the hub's loop, enough for work that has been woken to reach its next wait."""
_installed = functools.cache(loader.installed)


@functools.cache
def _new_store() -> bytes:
    """Migrating an empty store is a third of a hub's start, so it is done once for all."""
    with tempfile.TemporaryDirectory() as folder:
        Store(path := Path(folder, "store")).close()
        return path.read_bytes()


class Hub(Scratch):
    """It has every installed plugin, those in `plugins`, and `agent` as its default provider.

    `plugins` holds modules or objects with hooks, by name. A change to it takes effect at the next
    start. `agent` is a `Recorder`. The methods that run `zero` are those of `Scratch`.
    `advance` and `stop` first give reads and sends that are under way a second to end.
    """

    def __init__(
        self,
        root: Path,
        plugins: Mapping[str, object] | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(root, {"ZERO_NO_AUTOSTART": "1", **(env or {})})
        self.configure(default_provider="recorder")
        self.agent = Recorder()
        self.plugins = {"recorder": self.agent, **(plugins or {})}
        self._clock = Clock()
        self._hung: set[asyncio.Timeout] = set()
        self._thread: threading.Thread | None = None

    def start(self) -> None:
        """Start the hub, and wait until it answers."""
        ready: Future[None] = Future()
        self._thread = threading.Thread(target=asyncio.run, args=[self._serve(ready)], daemon=True)
        self._thread.start()
        try:
            ready.result()
        except Exception:
            self._thread = None
            raise

    def stop(self) -> None:
        """Stop the hub tidily. Its home and its clock are kept."""

        async def stop() -> None:
            await self._come_to_rest()
            self._services[Lifecycle].stop()

        if self._thread:
            if self._thread.is_alive():
                self._loop.call_soon_threadsafe(
                    lambda: self._services[BackgroundJobs].start(stop())
                )
            self._thread.join(30)
            self._thread = None

    def restart(self) -> None:
        """Stop the hub, and start a new one on the same home."""
        self.stop()
        self.start()

    def now(self) -> float:
        """The hub's clock, in seconds since 1970."""
        return self._clock.now()

    def advance(self, seconds: float) -> None:
        """Move the hub's clock forward, as if the machine had slept."""

        async def move() -> None:
            await self._come_to_rest()
            self._clock.advance(seconds)

        if self._thread:
            self._await(move())
        else:
            self._clock.advance(seconds)

    def spawn(self, *argv: object, **how: Any) -> str:
        """Start a task, wait for its first turn to end, and give its id."""
        task = self.ok("spawn", *(argv or ["Wait for news"]), **how)
        self.ok("wait", task)
        return task

    def poll(self) -> None:
        """Have every topic read now, as a push would, and wait until that is stored."""

        async def read() -> None:
            await asyncio.gather(*map(self._services[Poller].read_now, self._services[Topics]))

        self._await(read())

    def news(self, task: str) -> list[str]:
        """Poll, wait until the task is idle, and return the text of each turn that this began."""
        before = len(self.agent.turns(task))
        self.poll()
        self.ok("wait", task)
        return [turn.text for turn in self.agent.turns(task)[before:]]

    def inside(self, look: Callable[[Services], T]) -> T:
        """Run a function on the hub's own loop. This reaches past the API, into the hub's parts."""

        async def looked() -> T:
            return look(self._services)

        return self._await(looked())

    async def _come_to_rest(self) -> None:
        """A test sees a read or a send before the hub has stored its result and timed the next."""
        deadline = time.monotonic() + 1
        while True:
            for _ in range(_STEPS_TO_SET_A_TIMER):
                await asyncio.sleep(0)
            calls = [plugin.timed_calls - self._hung for plugin in self._services[Plugins].all]
            if not any(calls) or time.monotonic() > deadline:
                self._hung.update(*calls)
                return
            await asyncio.sleep(0.002)

    def _await(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(60)

    async def _serve(self, ready: Future[None]) -> None:
        try:
            home = Home(str(self.home))
            home.create()
            if not os.path.lexists(home.store):
                replace_file(Path(home.store), _new_store())
            own = [
                loader.PluginCandidate(n, "test", functools.partial(self.plugins.get, n))
                for n in self.plugins
            ]
            others = [each for each in _installed() if each.name not in self.plugins]
            running, self._services = wiring.build(
                home, self.env, self._clock, [*others, *loader.single_files(home), *own]
            )
            self._loop = asyncio.get_running_loop()
            await running.start()
        except Exception as error:
            ready.set_exception(error)
            return
        ready.set_result(None)
        await running.run()
        await running.answer_last_calls()
