"""`zero mcp`: the Model Context Protocol, on standard input and output.

One runs beside every agent, so it stays small: the hub describes the tools and runs them. It
speaks the revisions that begin with `initialize`, to which newer clients fall back.
"""

import contextlib
import json
import threading
import time
from typing import Any, BinaryIO

from zero_hub import __version__
from zero_hub.client.mcp_tools import Cancelled, Toolbox, ToolTerminal, UnknownTool
from zero_hub.relay import wire
from zero_hub.relay.connection import RelayError
from zero_hub.relay.terminal import Terminal

REVISIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
PROGRESS_SECONDS = 10.0
_LAST_ANSWERS_SECONDS = 2.0
_LONGEST_LINE = wire.MAX_CALL_BYTES // 2
_PARSE, _REQUEST, _METHOD, _PARAMS, _INTERNAL = -32700, -32600, -32601, -32602, -32603
_INSTRUCTIONS = (
    "Each zero_ tool does what the `zero` command of that name does, and works in a sandbox. "
    "Asks wait for the person's answer, which can take an hour; that is normal."
)

Id = str | int


class McpServer:
    def __init__(self, terminal: Terminal, for_task: bool = False) -> None:
        self._terminal = terminal
        self._toolbox = Toolbox(terminal.env, terminal.folder(), for_task)
        # A task has Zero's own instructions, which say as much.
        self._instructions = {} if for_task else {"instructions": _INSTRUCTIONS}
        if for_task and (path := terminal.env.get("ZERO_MCP_INSTRUCTIONS")):
            with open(path, encoding="utf-8") as file:  # its CLI has no other place for them
                self._instructions = {"instructions": file.read()}
        self._calls: dict[Id, tuple[ToolTerminal, threading.Thread]] = {}
        self._writing = threading.Lock()

    def serve(self, lines: BinaryIO) -> int:
        while line := lines.readline(_LONGEST_LINE + 1):
            if len(line) > _LONGEST_LINE:
                while line and not line.endswith(b"\n"):
                    line = lines.readline(_LONGEST_LINE)
                self._send_error(None, _REQUEST, f"A message has {_LONGEST_LINE:,} bytes at most.")
            elif line.strip():
                self._handle(line)
        deadline = time.monotonic() + _LAST_ANSWERS_SECONDS
        for _, thread in list(self._calls.values()):
            thread.join(max(0, deadline - time.monotonic()))
        return 0

    def _handle(self, line: bytes) -> None:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            return self._send_error(None, _PARSE, "Each line must be one JSON object.")
        if not isinstance(message, dict) or not isinstance(message.get("id"), Id | None):
            return self._send_error(None, _REQUEST, "That is not a JSON-RPC request.")
        key, method, params = message.get("id"), message.get("method"), _object(message, "params")
        if key is None:
            if method == "notifications/cancelled":
                self._cancel(params.get("requestId"))
        elif method == "initialize":
            self._send(id=key, result=self._initialize(params))
        elif method == "ping":
            self._send(id=key, result={})
        elif method in ("tools/list", "tools/call"):
            caller = self._toolbox.caller()
            work = (key, method, params, caller)
            thread = threading.Thread(target=self._answer, args=work, daemon=True)
            self._calls[key] = caller, thread
            thread.start()
        elif "result" not in message and "error" not in message:
            self._send_error(key, _METHOD, "Zero's server has only tools.")
        return None

    def _initialize(self, params: dict[str, Any]) -> dict[str, Any]:
        self._toolbox.introduce(str(_object(params, "clientInfo").get("name", "agent")))
        asked = params.get("protocolVersion")
        return {
            "protocolVersion": asked if asked in REVISIONS else REVISIONS[0],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "zero", "title": "Zero Hub", "version": __version__},
            **self._instructions,
        }

    def _cancel(self, key: object) -> None:
        # OpenCode also cancels calls that have ended.
        if isinstance(key, Id) and (call := self._calls.get(key)):
            call[0].cancel()

    def _answer(self, key: Id, method: str, params: dict[str, Any], caller: ToolTerminal) -> None:
        ended = threading.Event()
        if (token := _object(params, "_meta").get("progressToken")) is not None:
            threading.Thread(target=self._send_progress, args=(token, ended), daemon=True).start()
        try:
            if method == "tools/list":
                result = {"tools": self._toolbox.describe(caller)}
            else:
                result = self._toolbox.call(params.get("name"), params.get("arguments"), caller)
            if not caller.cancelled:
                self._send(id=key, result=result)
        except Cancelled:
            pass
        except UnknownTool as error:
            self._send_error(key, _PARAMS, str(error))
        except (RelayError, OSError) as error:
            self._send_error(key, _INTERNAL, str(error))
        finally:
            ended.set()
            self._calls.pop(key, None)

    def _send_progress(self, token: object, ended: threading.Event) -> None:
        """Some clients give up on a call that is silent for a minute."""
        beats = 0
        while not ended.wait(PROGRESS_SECONDS):
            beats += 1
            params = {"progressToken": token, "progress": beats}
            self._send(method="notifications/progress", params=params)

    def _send_error(self, key: Id | None, code: int, why: str) -> None:
        self._send(id=key, error={"code": code, "message": why})

    def _send(self, **fields: object) -> None:
        line = json.dumps({"jsonrpc": "2.0", **fields}, separators=(",", ":")).encode() + b"\n"
        with self._writing, contextlib.suppress(BrokenPipeError):  # its input ends next
            self._terminal.write(1, line)


def _object(parent: dict[str, Any], name: str) -> dict[str, Any]:
    found = parent.get(name)
    return found if isinstance(found, dict) else {}


def serve(terminal: Terminal, for_task: bool) -> int:
    with open(0, "rb", closefd=False) as lines:
        return McpServer(terminal, for_task).serve(lines)
