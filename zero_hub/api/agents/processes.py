"""An agent CLI's processes: brief runs, and long ones that speak JSON lines."""

import asyncio
import contextlib
import json  # unlike msgspec it takes lone surrogates, which JavaScript leaves in cut text
import os
import signal
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Any

from zero_hub.api.agents.launch import Program
from zero_hub.api.agents.process_output import communicate
from zero_hub.api.errors import ZeroError
from zero_hub.api.json_rpc import JsonRpcClient
from zero_hub.api.text import one_line

Json = dict[str, Any]
"""An object in a CLI's own protocol."""

_LONGEST_LINE = 64 << 20
_ERROR_BYTES = 400


@contextlib.asynccontextmanager
async def run_briefly(program: Program, *arguments: str) -> AsyncIterator[Process]:
    """Run a CLI in an empty folder, with three pipes. It and its children end with the block."""
    import tempfile

    with tempfile.TemporaryDirectory(prefix="zero-") as folder:
        try:
            process = await asyncio.create_subprocess_exec(
                *program.command,
                *arguments,
                cwd=folder,
                env=dict(program.env),
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE,
                limit=_LONGEST_LINE,
                start_new_session=True,
            )
        except OSError as error:
            raise ZeroError(f"Cannot start {program.command[0]}: {error.strerror}.") from None
        closed = asyncio.create_task(process.wait())  # begun now, it waits for the pipes too
        try:
            yield process
        finally:
            _kill(process)
            await asyncio.wait([closed], timeout=1)


async def output_of(program: Program, *arguments: str, check: bool = True) -> str:
    """Run a CLI and return its output. With `check`, a failing exit raises a `ZeroError`."""
    async with run_briefly(program, *arguments) as process:
        output, errors = await communicate(process, limit=_LONGEST_LINE)
    if check and process.returncode:
        name = " ".join([*program.command, *arguments])
        raise ZeroError(describe_exit(f"`{name}`", process.returncode, errors or output))
    return output.strip()


def describe_exit(name: str, code: int, errors: str) -> str:
    """Say how a program ended, with the last of what it wrote to standard error."""
    how = f"exited with code {code}" if code >= 0 else f"was ended by signal {-code}"
    return f"{name} {how}: {one_line(errors[-_ERROR_BYTES:], _ERROR_BYTES) or 'it wrote no error.'}"


class Child:
    """A running CLI that speaks JSON lines. The end of its standard error is kept for `ending`."""

    def __init__(self, name: str, process: Process) -> None:
        assert process.stdin
        assert process.stdout
        self.name = name
        self.process = process
        self._input = process.stdin
        self._output = process.stdout
        self._errors = b""
        self._draining = asyncio.create_task(self._drain())

    def send(self, message: Json) -> None:
        """Write one line of JSON. If the CLI has exited, this does nothing and `messages` ends."""
        if not self._input.is_closing():
            self._input.write(f"{json.dumps(message)}\n".encode())

    async def lines(self) -> AsyncIterator[bytes]:
        """Its standard output, to the end. A line that is too long to read is left out."""
        while not self._output.at_eof():
            with contextlib.suppress(ValueError):
                yield await self._output.readline()

    async def messages(self) -> AsyncIterator[Json]:
        """The JSON objects among its `lines`."""
        async for line in self.lines():
            if (message := json_object(line)) is not None:
                yield message

    @contextlib.contextmanager
    def json_rpc(self) -> Iterator[JsonRpcClient]:
        """A client that reads its `messages` during the block, for calls outside a task."""
        rpc = JsonRpcClient(self.name, self.send)

        async def read() -> None:
            async for message in self.messages():
                rpc.dispatch(message)
            rpc.close(ZeroError(await self.ending()))

        reading = asyncio.create_task(read())
        try:
            yield rpc
        finally:
            reading.cancel()

    async def ending(self) -> str:
        """Describe how the CLI exited, in a sentence. Call it once the output has ended."""
        await _wait_for_exit(self.process, 2)
        await asyncio.wait([self._draining], timeout=0.25)
        if self.process.returncode is None:
            return f"{self.name} stopped answering."
        errors = self._errors.decode(errors="replace")
        return describe_exit(self.name, self.process.returncode, errors)

    async def finish(self, seconds: float) -> None:
        """Close its input, give it that long to save its state and exit, and then kill it."""
        self._input.close()
        await _wait_for_exit(self.process, seconds)
        if self.process.returncode is None:
            _kill(self.process)
            await _wait_for_exit(self.process, 1)

    async def _drain(self) -> None:
        while self.process.stderr and (chunk := await self.process.stderr.read(1 << 16)):
            self._errors = (self._errors + chunk)[-_ERROR_BYTES:]


def json_object(text: bytes) -> Json | None:
    """Parse a JSON object. Return None for invalid JSON and for any other kind of value."""
    try:
        found = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) else None


def encoded_image(path: Path) -> tuple[str, str]:
    """An image's media type, and its content in base64."""
    import base64
    import mimetypes

    kind = mimetypes.guess_type(path)[0] or "image/png"
    return kind, base64.b64encode(path.read_bytes()).decode()


def _kill(process: Process) -> None:
    """Kill the whole process group, since children may outlive the process."""
    with contextlib.suppress(OSError):
        os.killpg(process.pid, signal.SIGKILL)


async def _wait_for_exit(process: Process, seconds: float) -> None:
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(process.wait(), seconds)
