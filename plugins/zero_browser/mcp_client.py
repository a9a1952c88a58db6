"""Starts a Playwright MCP server, and speaks just enough of the protocol to call its tools.

The server closes its browser and exits when its input ends, so it cannot outlive even a hub that
is killed.
"""

import asyncio
import contextlib
import os
import signal
from asyncio.subprocess import PIPE, Process
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

import msgspec

from zero_hub.api import JsonRpcClient, JsonRpcError, ZeroError, format_duration, one_line

T = TypeVar("T")
_PROTOCOL = "2025-06-18"
_LONGEST_MESSAGE = 64 << 20
_CALL_SECONDS = 180
"""Well above the server's own limits, and enough for npx to fetch it."""
_EXIT_SECONDS = 5


class SchemaProperty(msgspec.Struct, frozen=True):
    description: str = ""
    type: str | list[str] = ""
    enum: list[object] = []
    default: object = None


class InputSchema(msgspec.Struct, frozen=True):
    properties: dict[str, SchemaProperty] = {}
    required: list[str] = []


class BrowserTool(msgspec.Struct, frozen=True):
    name: str
    description: str = ""
    schema: dict[str, Any] = msgspec.field(name="inputSchema", default_factory=dict)


class ResultPart(msgspec.Struct, frozen=True):
    text: str = ""


class CallResult(msgspec.Struct, frozen=True, rename="camel"):
    content: list[ResultPart] = []
    is_error: bool = False


class _Tools(msgspec.Struct, frozen=True):
    tools: list[BrowserTool]


class McpClient:
    """It takes one call at a time. `root` is the only folder whose files it will read or write."""

    def __init__(self, process: Process, root: Path, log: Path) -> None:
        self.tools: list[BrowserTool] = []
        self._process, self.root, self._log = process, root, log
        self._rpc = JsonRpcClient("The browser's server", self._send)
        self._reader = asyncio.create_task(self._read())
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

    async def initialize(self) -> None:
        client = {"name": "zero-hub", "version": "1"}
        hello = {"protocolVersion": _PROTOCOL, "capabilities": {"roots": {}}, "clientInfo": client}
        await self._request("initialize", hello, object)
        self._rpc.notify("notifications/initialized")
        self.tools = (await self._request("tools/list", {}, _Tools)).tools

    async def call(self, tool: str, arguments: Mapping[str, object]) -> CallResult:
        return await self._request("tools/call", {"name": tool, "arguments": arguments}, CallResult)

    async def close(self) -> None:
        assert self._process.stdin
        self._closed = True
        self._process.stdin.close()
        # The browser has a process group of its own, so the server gets the chance to close it.
        for stop_signal in (signal.SIGTERM, signal.SIGKILL):
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._process.wait(), _EXIT_SECONDS)
                return
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, stop_signal)

    def _send(self, message: object) -> None:
        assert self._process.stdin
        self._process.stdin.write(msgspec.json.encode(message) + b"\n")

    async def _request(self, method: str, params: Mapping[str, object], kind: type[T]) -> T:
        try:
            async with asyncio.timeout(_CALL_SECONDS):
                result = await self._rpc.call(method, params)
        except (TimeoutError, EOFError, ValueError) as error:
            await self.close()
            raise self._explain(error) from None
        except JsonRpcError as refusal:
            why = one_line(str(refusal.error), 500)
            raise ZeroError(f"The browser's server refused: {why}") from None
        return msgspec.convert(result, kind)

    async def _read(self) -> None:
        assert self._process.stdout
        try:
            while line := await self._process.stdout.readline():
                with contextlib.suppress(msgspec.DecodeError):  # npx may print other lines
                    self._rpc.dispatch(msgspec.json.decode(line, type=dict), self._on_request)
            self._rpc.close(EOFError())
        except ValueError as too_long:
            self._rpc.close(too_long)

    def _on_request(self, key: int | str, method: str, params: object) -> None:
        roots = {"roots": [{"uri": self.root.as_uri()}]}
        self._rpc.respond(key, {"roots/list": roots, "ping": {}}.get(method))

    def _explain(self, error: Exception) -> ZeroError:
        if isinstance(error, TimeoutError):
            what = f"gave no answer in {format_duration(_CALL_SECONDS)}"
        elif isinstance(error, ValueError):
            what = f"answered with more than {_LONGEST_MESSAGE >> 20} MiB"
        else:
            said = one_line(self._log.read_text(errors="replace")[-500:], 500)
            what = f"exited, saying: {said}" if said else "exited"
        message = f"The browser's server {what.rstrip('.')}."
        return ZeroError(message, "The next call starts a new one.")
