"""The hub's Unix socket."""

import asyncio
import contextlib
import os
import socket

from zero_hub.daemon.calls.channel import BadFrame, serve_call
from zero_hub.daemon.calls.dispatch import Dispatcher
from zero_hub.daemon.calls.identity import peer_pid
from zero_hub.files import inode
from zero_hub.lifecycle import Lifecycle
from zero_hub.relay import wire
from zero_hub.relay.home import Home, SocketAddress


class _Stream:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer

    async def receive(self, kinds: bytes, limit: int) -> tuple[bytes, bytes] | None:
        try:
            kind = await self._reader.readexactly(1)
            if kind not in kinds:
                raise BadFrame
            length = int.from_bytes(await self._reader.readexactly(wire.HEADER_BYTES - 1))
            if length > limit:
                raise BadFrame(f"A frame has {limit:,} bytes at most.")
            return kind, await self._reader.readexactly(length)
        except (asyncio.IncompleteReadError, ConnectionError):
            return None

    async def send(self, *frames: tuple[bytes, bytes]) -> None:
        self._writer.write(b"".join(wire.frame(kind, payload) for kind, payload in frames))
        await self._writer.drain()


class SocketServer:
    def __init__(self, home: Home, dispatcher: Dispatcher, lifecycle: Lifecycle) -> None:
        self._home = home
        self._dispatcher = dispatcher
        self._lifecycle = lifecycle
        self._server: asyncio.Server | None = None
        self._inode: tuple[int, int] | None = None
        self._connections: set[asyncio.Task[object]] = set()

    def reachable(self) -> bool:
        """Whether the socket in the home is still the one that this hub listens on."""
        return inode(self._home.socket) == self._inode

    async def open(self) -> None:
        if self._server:
            self._server.close()
        self._unlink()
        listening = socket.socket(socket.AF_UNIX)
        with SocketAddress(self._home) as address:
            listening.bind(address)
        os.chmod(self._home.socket, 0o600)
        self._inode = inode(self._home.socket)
        self._server = await asyncio.start_unix_server(
            self._connected, sock=listening, backlog=1024
        )

    async def close(self) -> None:
        """Take no more calls, and cancel those in progress."""
        if self._server:
            if self.reachable():  # else the path may be another hub's by now
                self._unlink()
            self._server.close()
        if calls := set(self._lifecycle.calls):
            for call in calls:
                call.cancel()
            await asyncio.wait(calls)

    async def drain(self) -> None:
        if self._connections:
            await asyncio.wait(self._connections, timeout=1)

    async def _connected(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.current_task()
        assert task
        self._connections.add(task)
        try:
            with contextlib.suppress(OSError, asyncio.CancelledError):
                pid = peer_pid(writer.get_extra_info("socket"))
                await serve_call(_Stream(reader, writer), self._dispatcher.answer, pid)
        finally:
            writer.close()
            self._connections.discard(task)

    def _unlink(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(self._home.socket)
