"""Codex in its own interface, which joins the thread as a second client of our app server."""

import asyncio
import contextlib
import json
import os
import shutil
import tempfile
from asyncio.subprocess import Process
from collections.abc import AsyncIterator

from websockets.asyncio.client import ClientConnection, unix_connect
from websockets.exceptions import ConnectionClosed

from zero_codex import launch_options
from zero_codex.agent import CodexAgent
from zero_hub.api import Context, ZeroError
from zero_hub.api.agents import Child, Host, Json, Launch


class _SocketChild(Child):
    """An app server on a socket, where each message is a WebSocket frame in place of a line."""

    _connection: ClientConnection

    def __init__(self, process: Process, socket_dir: str) -> None:
        super().__init__("Codex", process)
        self._socket_dir = socket_dir
        self._outbox: asyncio.Queue[str] = asyncio.Queue()

    async def connect(self, path: str) -> None:
        while self.process.returncode is None:
            try:
                self._connection = await unix_connect(
                    path, max_size=None, compression=None, ping_interval=None, open_timeout=None
                )
            except OSError:
                await asyncio.sleep(0.02)
            else:
                self._sending = asyncio.create_task(self._send_all())
                return
        raise ZeroError(await self.ending())

    def send(self, message: Json) -> None:
        self._outbox.put_nowait(json.dumps(message))

    async def lines(self) -> AsyncIterator[bytes]:
        try:
            with contextlib.suppress(ConnectionClosed):
                while True:
                    yield await self._connection.recv(decode=False)
        finally:
            self._sending.cancel()

    async def finish(self, seconds: float) -> None:
        shutil.rmtree(self._socket_dir, ignore_errors=True)
        with contextlib.suppress(ProcessLookupError):
            self.process.terminate()
        await super().finish(seconds)

    async def _send_all(self) -> None:
        with contextlib.suppress(ConnectionClosed):
            while True:
                await self._connection.send(await self._outbox.get())


async def start(launch: Launch, host: Host, ctx: Context) -> CodexAgent:
    socket_dir = tempfile.mkdtemp(prefix="zero-")  # the task's own folder is too deep for a socket
    path, codex = os.path.join(socket_dir, "codex"), launch.program.command
    try:
        process = await host.spawn([*launch_options.app_server(launch), f"--listen=unix://{path}"])
        child = _SocketChild(process, socket_dir)
        await child.connect(path)
        agent = await CodexAgent(launch, host, ctx, child).open()
        if not agent.thread.resumed:  # no other client can join an empty thread: it is not saved
            await agent.thread.inject("Your person may also type to you in a terminal.")
        await agent.show([*codex, "resume", agent.thread.id, f"--remote=unix://{path}"])
    except BaseException:
        shutil.rmtree(socket_dir, ignore_errors=True)
        raise
    return agent
