"""The hub's commands as tools, called for an agent that may be in a sandbox while we are not."""

import json
import os
from collections.abc import Callable, Mapping
from typing import Any

from zero_hub.relay import connection, routing, wire
from zero_hub.relay.terminal import Terminal


class Cancelled(Exception):
    """The agent no longer wants the answer."""


class UnknownTool(Exception):
    pass


class ToolTerminal(Terminal):
    """The caller's side of one tool call. It starts no program and reads no standard input."""

    def __init__(self, env: Mapping[str, str], folder: str) -> None:
        self.env = dict(env)
        self.cancelled = False
        self._folder = folder
        self._streams = {1: bytearray(), 2: bytearray()}
        self._hang_up: Callable[[], None] = lambda: None

    def run(self, argv: list[str]) -> tuple[int, str, str]:
        """The exit code, output and errors of `zero ARGV...`."""
        self._streams = {1: bytearray(), 2: bytearray()}
        code = routing.run(argv, self)
        return code, self._streams[1].decode().strip(), self._streams[2].decode().strip()

    def cancel(self) -> None:
        """Hang up, which has the hub cancel the command. Any thread may call this."""
        self.cancelled = True
        self._hang_up()

    def connected(self, hang_up: Callable[[], None]) -> None:
        self._hang_up = hang_up
        if self.cancelled:
            raise Cancelled

    def folder(self) -> str:
        return self._folder

    def flags(self) -> str:
        return wire.CONFINED

    def write(self, stream: int, data: bytes) -> None:
        self._streams[stream] += data

    def read(self, path: str, count: int) -> bytes:
        # By what it is, since /dev/stdin and /dev/fd/0 are other names for the protocol's pipe.
        if path == "-" or (os.path.exists(path) and not os.path.isfile(path)):
            raise OSError("a tool reads only ordinary files; give the text itself")
        return super().read(path, count)

    def answer(self, kind: bytes, fields: list[str]) -> bytes:
        if kind not in (wire.READ, wire.READABLE):
            raise OSError("a tool cannot do that, so use the `zero` command in your shell")
        return super().answer(kind, fields)


class Toolbox:
    def __init__(self, env: Mapping[str, str], folder: str, for_task: bool) -> None:
        self._env = {**env, "ZERO_MCP": "task" if for_task else "1"}
        self._for_task = for_task
        self._folder = folder
        self._tools: dict[str, Any] = {}

    def introduce(self, client: str) -> None:
        """An agent outside Zero needs a name, for its cards and to be given late answers."""
        if not (self._env.get("ZERO_TASK") or self._env.get("ZERO_AGENT")):
            self._env["ZERO_AGENT"] = f"{client[:40].removesuffix('-mcp-client')}-{os.getpid()}"

    def caller(self) -> ToolTerminal:
        return ToolTerminal(self._env, self._folder)

    def describe(self, caller: ToolTerminal) -> list[Any]:
        listed = _ask_hub(caller, task=self._for_task)["tools"]
        self._tools = {each["tool"]["name"]: each for each in listed}
        return [each["tool"] for each in self._tools.values()]

    def call(self, name: object, arguments: object, caller: ToolTerminal) -> dict[str, Any]:
        try:
            if str(name) not in self._tools:
                self.describe(caller)
            code, output, errors = caller.run(self._argv(str(name), arguments, caller))
        except connection.RelayError as failure:
            code, output, errors = 1, "", str(failure)
        # Exit codes tell a refusal or an expiry from a yes, so they must not be lost.
        status = f"[exit code {code}]" if code and output else ""
        text = "\n".join(filter(None, [errors, output, status])) or "Done."
        return {"content": [{"type": "text", "text": text}], "isError": code != 0}

    def _argv(self, name: str, arguments: object, caller: ToolTerminal) -> list[str]:
        found = self._tools.get(name)
        if found is None:
            raise UnknownTool(f"There is no tool {name[:60]!r}.")
        arguments = {} if arguments is None else arguments
        known = found["tool"]["inputSchema"]["properties"]
        if not isinstance(arguments, dict):
            raise connection.RelayError("usage", "The arguments must be a JSON object.")
        for unknown in arguments.keys() - known.keys():
            raise connection.RelayError(
                "usage", f"{name} has no `{unknown[:60]}`. It takes: {', '.join(known)}."
            )
        if found["command"]:
            return [*found["command"].split(), f"--input-json={json.dumps(arguments)}"]
        if not isinstance(words := arguments.get("args"), list):
            raise connection.RelayError("usage", '`args` is a list of words, like ["pad", "list"].')
        return list(_ask_hub(caller, call=words or ["help"])["argv"])


def _ask_hub(caller: ToolTerminal, **options: object) -> Any:
    """The data of `zero tools`, which knows what the tools are and what each may be given."""
    envelope = json.loads(caller.run(["tools", "--json", f"--input-json={json.dumps(options)}"])[1])
    if not envelope["ok"]:
        raise connection.RelayError(envelope["error"]["code"], envelope["error"]["message"])
    return envelope["data"]
