"""One call, from its first frame to its last, over any transport."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Protocol

from zero_hub.relay import wire

_CALL_SECONDS = 10
_CHUNK_BYTES = 1 << 20


class BadFrame(Exception):
    """The other side does not speak our protocol."""


class Transport(Protocol):
    async def receive(self, kinds: bytes, limit: int) -> tuple[bytes, bytes] | None:
        """The next frame, or None at the end. Another kind or a larger one is a `BadFrame`."""

    async def send(self, *frames: tuple[bytes, bytes]) -> None: ...


@dataclass(frozen=True)
class Call:
    argv: list[str]
    env: dict[str, str]
    folder: str = ""
    flags: str = ""
    version: str = ""
    python: str = ""
    pid: int | None = None
    client: str = ""
    """The paired computer that it came from, if it came from one."""


def parse_call(payload: bytes, pid: int | None) -> Call:
    fields = wire.unpack(payload)
    if fields[0] != wire.PROTOCOL:
        if fields[0].startswith("zero/"):
            raise BadFrame("This `zero` and the hub are too far apart in version. Restart the hub.")
        raise BadFrame
    if len(fields) < 6 or not fields[5].isdecimal() or len(fields[5]) > 9:
        raise BadFrame
    _, version, python, flags, folder, count, *rest = fields
    argv = [
        word.encode(errors="surrogateescape").decode(errors="replace")
        for word in rest[: int(count)]
    ]
    env = dict(pair.split("=", 1) for pair in rest[int(count) :] if "=" in pair)
    return Call(argv, env, folder, flags, version, python, pid)


class CallChannel:
    """The hub's end of a call in progress."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._asking = asyncio.Lock()
        self._answer: asyncio.Future[tuple[bytes, bytes]] | None = None

    async def send(self, kind: bytes, payload: bytes) -> None:
        await self._transport.send((kind, payload))

    async def request(self, kind: bytes, fields: list[str]) -> bytes:
        async with self._asking:
            self._answer = asyncio.get_running_loop().create_future()
            await self.send(kind, wire.pack(fields))
            kind, payload = await self._answer
        if kind == wire.FAILED:
            raise OSError(payload.decode(errors="replace"))
        return payload

    async def finish(self, stdout: bytes, stderr: bytes, code: int) -> None:
        chunks = [stdout[at : at + _CHUNK_BYTES] for at in range(0, len(stdout), _CHUNK_BYTES)]
        frames = [(wire.STDERR, stderr)] if stderr else []
        frames += [(wire.STDOUT, each) for each in chunks]
        await self._transport.send(*frames, (wire.EXIT, str(code).encode()))

    async def listen(self, call: asyncio.Task[object]) -> None:
        """Pass answers on. When the caller goes, so does its call."""
        with contextlib.suppress(BadFrame):
            while frame := await self._transport.receive(
                wire.DATA + wire.FAILED, wire.MAX_FRAME_BYTES
            ):
                if self._answer and not self._answer.done():
                    self._answer.set_result(frame)
        call.cancel()


CallHandler = Callable[[Call, CallChannel], Awaitable[None]]


async def serve_call(
    transport: Transport, answer: CallHandler, pid: int | None, client: str = ""
) -> None:
    channel = CallChannel(transport)
    try:
        async with asyncio.timeout(_CALL_SECONDS):
            first = await transport.receive(wire.CALL, wire.MAX_CALL_BYTES)
        if first is None:
            return None
        call = parse_call(first[1], pid)
        if client:  # its folder and its variables mean nothing here, but for an agent's name
            env = {name: value for name, value in call.env.items() if name == "ZERO_AGENT"}
            call = Call(call.argv, env, flags=call.flags, client=client)
    except BadFrame as error:
        why = str(error) or "This is Zero Hub's socket, and that was not a call. Use `zero`."
        return await channel.finish(b"", f"zero: {why}\n".encode(), 1)
    await channel.send(wire.TAKEN, b"")
    current = asyncio.current_task()
    assert current
    listening = asyncio.create_task(channel.listen(current))
    try:
        await answer(call, channel)
    finally:
        listening.cancel()
