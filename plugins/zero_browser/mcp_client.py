"""One MCP server on the other end of a pair of pipes: just enough of the protocol to call tools.

The server closes its browser and exits when its input ends, so it cannot outlive even a hub that
is killed.
"""

import asyncio
import contextlib
import itertools
import os
import signal
from asyncio.subprocess import PIPE, Process
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

import msgspec

from zero_hub.api import ZeroError, format_duration, one_line

T = TypeVar("T")
_PROTOCOL = "2025-06-18"
_LONGEST_MESSAGE = 64 << 20
_CALL_SECONDS = 180
"""Well above the server's own limits, and enough for npx to fetch it."""
_EXIT_SECONDS = 5


class Property(msgspec.Struct, frozen=True):
    description: str = ""
    type: str | list[str] = ""
    enum: list[object] = []
    default: object = None


class Schema(msgspec.Struct, frozen=True):
    properties: dict[str, Property] = {}
    required: list[str] = []


class Tool(msgspec.Struct, frozen=True):
    name: str
    description: str = ""
    schema: dict[str, Any] = msgspec.field(name="inputSchema", default_factory=dict)


class Content(msgspec.Struct, frozen=True):
    text: str = ""


class Outcome(msgspec.Struct, frozen=True, rename="camel"):
    content: list[Content] = []
    is_error: bool = False


class _Tools(msgspec.Struct, frozen=True):
    tools: list[Tool]


class _Message(msgspec.Struct, frozen=True):
    id: int | str | None = None
    method: str | None = None
    result: object = None
    error: dict[str, object] | None = None


class Server:
    """It takes one call at a time. `root` is the only folder whose files it will read or write."""

    def __init__(self, process: Process, root: Path, log: Path) -> None:
        self.tools: list[Tool] = []
        self._process, self.root, self._log = process, root, log
        self._numbers = itertools.count(1)
        self._closed = False

    @classmethod
    async def start(
        cls, argv: Sequence[str], env: Mapping[str, str], folder: Path, root: Path
    ) -> Self:
        log = folder / "server.log"
        try:
            with log.open("wb") as errors:
                process = await asyncio.create_subprocess_exec(
                    *argv,
                    cwd=folder,
                    env=env,
                    stdin=PIPE,
                    stdout=PIPE,
                    stderr=errors,
                    limit=_LONGEST_MESSAGE,
                    start_new_session=True,
                )
        except OSError as error:
            raise ZeroError(
                f"Cannot start the browser's server, {argv[0]}: {error.strerror}.",
                "Install Node.js 20 or later, or set `browser.command`.",
            ) from None
        return cls(process, root, log)

    @property
    def alive(self) -> bool:
        return not self._closed and self._process.returncode is None

    async def greet(self) -> None:
        client = {"name": "zero-hub", "version": "1"}
        hello = {"protocolVersion": _PROTOCOL, "capabilities": {"roots": {}}, "clientInfo": client}
        await self._request("initialize", hello, object)
        self._send(method="notifications/initialized")
        self.tools = (await self._request("tools/list", {}, _Tools)).tools

    async def call(self, tool: str, arguments: Mapping[str, object]) -> Outcome:
        return await self._request("tools/call", {"name": tool, "arguments": arguments}, Outcome)

    async def close(self) -> None:
        assert self._process.stdin
        self._closed = True
        self._process.stdin.close()
        # The browser has a process group of its own, so the server gets the chance to close it.
        for insisting in (signal.SIGTERM, signal.SIGKILL):
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._process.wait(), _EXIT_SECONDS)
                return
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, insisting)

    def _send(self, **message: object) -> None:
        assert self._process.stdin
        self._process.stdin.write(msgspec.json.encode({"jsonrpc": "2.0", **message}) + b"\n")

    async def _request(self, method: str, params: Mapping[str, object], kind: type[T]) -> T:
        number = next(self._numbers)
        self._send(id=number, method=method, params=params)
        try:
            async with asyncio.timeout(_CALL_SECONDS):
                answer = await self._answer(number)
        except (TimeoutError, EOFError, ValueError) as error:
            await self.close()
            raise self._gone(error) from None
        if answer.error:
            raise ZeroError(f"The browser's server refused: {one_line(str(answer.error), 500)}")
        return msgspec.convert(answer.result, kind)

    async def _answer(self, number: int) -> _Message:
        """Passes over answers to calls that were interrupted, and whatever is not a message."""
        assert self._process.stdout
        while line := await self._process.stdout.readline():
            with contextlib.suppress(msgspec.DecodeError):
                message = msgspec.json.decode(line, type=_Message)
                if message.method is None and message.id == number:
                    return message
                if message.method == "roots/list":
                    self._send(id=message.id, result={"roots": [{"uri": self.root.as_uri()}]})
                elif message.method == "ping":
                    self._send(id=message.id, result={})
                elif message.method and message.id is not None:
                    self._send(id=message.id, error={"code": -32601, "message": "Not supported"})
        raise EOFError

    def _gone(self, error: Exception) -> ZeroError:
        if isinstance(error, TimeoutError):
            what = f"gave no answer in {format_duration(_CALL_SECONDS)}"
        elif isinstance(error, ValueError):
            what = f"answered with more than {_LONGEST_MESSAGE >> 20} MiB"
        else:
            said = one_line(self._log.read_text(errors="replace")[-500:], 500)
            what = f"exited, saying: {said}" if said else "exited"
        return ZeroError(
            f"The browser's server {what.rstrip('.')}.", "The next call starts a new one."
        )
