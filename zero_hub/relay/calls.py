"""Calling the hub from Python, with the output captured."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from zero_hub.relay import connection, routing
from zero_hub.relay.terminal import Terminal


@dataclass(frozen=True)
class Reply:
    code: int
    stdout: str
    stderr: str

    @property
    def envelope(self) -> Any:
        return json.loads(self.stdout)


class CapturedTerminal(Terminal):
    """A caller with the given folder, environment and input."""

    def __init__(self, env: Mapping[str, str], folder: str, stdin: bytes = b"") -> None:
        self.env = dict(env)
        self.streams = {1: bytearray(), 2: bytearray()}
        self._folder = folder
        self._stdin = stdin

    def folder(self) -> str:
        return self._folder

    def flags(self) -> str:
        return ""

    def write(self, stream: int, data: bytes) -> None:
        self.streams[stream] += data

    def read(self, path: str, count: int) -> bytes:
        if path != "-":
            return super().read(path, count)
        taken, self._stdin = self._stdin[:count], self._stdin[count:]
        return taken

    def prompt(self, question: str, secret: bool) -> str:
        if not self._stdin:
            raise OSError("the input ended")
        line, _, self._stdin = self._stdin.partition(b"\n")
        return line.decode().rstrip("\r")


def call(
    argv: Sequence[str],
    caller: CapturedTerminal,
    run: Callable[[list[str], Terminal], int] = routing.run,
) -> Reply:
    """Run `zero ARGV...` and wait for its end. By default only a hub runs it."""
    try:
        code = run(list(argv), caller)
    except connection.RelayError as failure:
        code = failure.report(list(argv), caller)
    return Reply(code, caller.streams[1].decode(), caller.streams[2].decode())
