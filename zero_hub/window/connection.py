"""The window's only way to a hub. Calls block, so each has a thread."""

import asyncio
import contextlib
import contextvars
import json
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

from zero_hub.relay import calls
from zero_hub.window.sanitize import sanitize, sanitize_json

_RETRY_SECONDS = (0.1, 0.2, 0.5, 0.5, 1, 1, 2)
_ABSENT = ("hub_not_running", "hub_stopped", "connection_lost")


class HubError(Exception):
    """A call that failed. The message is for the person."""

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code

    @property
    def absent(self) -> bool:
        return self.code in _ABSENT


@dataclass(frozen=True)
class HubConnection:
    env: Mapping[str, str] = field(repr=False)  # a crash report shows locals
    computer: str = ""
    """The name of the other machine whose hub this is. Then no folder of this one is sent."""

    async def call(self, *argv: str, folder: str = "") -> Any:
        """The data of `zero ARGV... --json`, with its text sanitized. This starts no hub."""
        ended: Future[Any] = Future()

        def work() -> None:
            if ended.set_running_or_notify_cancel():
                try:
                    ended.set_result(self.run(argv, _Caller(self.env, folder)))
                except Exception as error:
                    ended.set_exception(error)

        threading.Thread(target=work, daemon=True).start()  # quitting does not wait for it
        return await asyncio.wrap_future(ended)

    def run(self, argv: Sequence[str], caller: calls.CapturedTerminal) -> Any:
        reply = calls.call(["--json", *argv], caller)
        if not reply.stdout:
            raise HubError(sanitize(reply.stderr).strip().removeprefix("zero: "))
        return _data(reply.stdout)


class HubFeed:
    """A streaming command, which is run again whenever it ends, until `close`.

    `got` is called with each item and whether it is a run's first, `lost` with why a run ended.
    Only the first run may `start` a hub.
    """

    def __init__(
        self,
        connection: HubConnection,
        argv: Sequence[str],
        got: Callable[[Any, bool], None],
        lost: Callable[[HubError], None] = lambda error: None,
        *,
        start: bool = False,
    ) -> None:
        self._connection = connection
        self._argv = argv
        self._got = got
        self._lost = lost
        self._loop = asyncio.get_running_loop()
        self._context = contextvars.copy_context()  # Textual finds its app there
        self._closed = threading.Event()
        self._misses = 0
        self._hang_up: Callable[[], None] = lambda: None
        threading.Thread(target=self._keep_up, args=[start], daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        self._hang_up()

    def attach(self, hang_up: Callable[[], None]) -> None:
        self._hang_up = hang_up
        if self._closed.is_set():
            raise HubError("The feed was closed.")

    def deliver(self, line: bytes, first: bool) -> None:
        self._misses = 0
        self._on_loop(self._got, _data(line), first)

    def _keep_up(self, start: bool) -> None:
        while not self._closed.is_set():
            try:
                self._connection.run(self._argv, _Reader(self._connection.env, self, start))
            except HubError as error:
                self._on_loop(self._lost, error)
            start = False
            self._closed.wait(_RETRY_SECONDS[min(self._misses, len(_RETRY_SECONDS) - 1)])
            self._misses += 1

    def _on_loop(self, listener: Callable[..., None], *given: object) -> None:
        def notify() -> None:
            if not self._closed.is_set():
                listener(*given)

        with contextlib.suppress(RuntimeError):  # the window has gone
            self._loop.call_soon_threadsafe(notify, context=self._context)


class _Caller(calls.CapturedTerminal):
    def __init__(self, env: Mapping[str, str], folder: str = "", start: bool = False) -> None:
        super().__init__(env if start else {**env, "ZERO_NO_AUTOSTART": "1"}, folder)
        self.env.pop("ZERO_AGENT", None)  # or the window would take that agent's messages


class _Reader(_Caller):
    def __init__(self, env: Mapping[str, str], feed: HubFeed, start: bool) -> None:
        super().__init__(env, start=start)
        self._feed = feed
        self._first = True
        self._rest = b""

    def connected(self, hang_up: Callable[[], None]) -> None:
        self._feed.attach(hang_up)

    def write(self, stream: int, data: bytes) -> None:
        if stream != 1:
            super().write(stream, data)
            return
        *lines, self._rest = (self._rest + data).split(b"\n")
        for line in lines:
            self._feed.deliver(line, self._first)
            self._first = False


def _data(line: str | bytes) -> Any:
    envelope = sanitize_json(json.loads(line))
    if not envelope["ok"]:
        raise HubError(envelope["error"]["message"], envelope["error"]["code"])
    return envelope["data"]
