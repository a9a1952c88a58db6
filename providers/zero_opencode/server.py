"""One `opencode serve` process, on loopback and behind a password of its own."""

import contextlib
import re
import secrets
import socket
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

import httpx

from zero_hub.api import NotFound, ZeroError
from zero_hub.api.agents import Child, Host, Json, Launch, json_object
from zero_opencode import launch_options
from zero_opencode.profile_rules import ProfileGuard

_LISTENING = re.compile(rb"listening on (http://127\.0\.0\.1:\d+)")


def _free_port() -> int:
    """Left to choose, OpenCode takes 4096, which the person's own server needs."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def _client(password: str) -> httpx.AsyncClient:
    return httpx.AsyncClient(
        auth=("opencode", password),
        timeout=None,
        trust_env=False,
        verify=False,  # only to skip loading certificates: there is no TLS here
        # It may close an idle connection as we use it again. And so there is nothing to close.
        limits=httpx.Limits(max_keepalive_connections=0),
    )


@dataclass(repr=False)  # it has the password
class OpenCodeServer:
    child: Child
    url: str
    sign_in: dict[str, str]
    guard: ProfileGuard
    _http: httpx.AsyncClient

    @classmethod
    async def start(cls, launch: Launch, host: Host) -> "OpenCodeServer":
        password = secrets.token_urlsafe()
        sign_in = {"OPENCODE_SERVER_USERNAME": "opencode", "OPENCODE_SERVER_PASSWORD": password}
        argv = [*launch.program.command, *launch_options.SERVE, "--port", str(_free_port())]
        process = await host.spawn(argv, launch_options.environment(launch) | sign_in)
        child, http = Child("OpenCode", process), _client(password)  # made while it starts
        async for line in child.lines():
            if listening := _LISTENING.search(line):
                http.base_url = url = listening[1].decode()
                return cls(child, url, sign_in, ProfileGuard(child, launch, host), http)
        raise ZeroError(await child.ending())

    async def call(self, method: str, path: str, body: Json | None = None) -> Any:
        try:
            response = await self._http.request(method, path, json=body)
        except httpx.HTTPError:
            raise ZeroError(await self.child.ending()) from None
        if response.is_error:
            kind = NotFound if response.status_code == 404 else ZeroError
            raise kind(f"OpenCode answered {path} with {response.status_code}: {response.text}")
        return response.json() if response.content else None

    async def events(self) -> AsyncIterator[Json]:
        """Yield the server's events until it exits. The first confirms that the stream is open."""
        with contextlib.suppress(httpx.HTTPError):
            async with self._http.stream("GET", "/event") as response:
                # Not `aiter_lines`, which also splits at the U+2028 that JSON leaves unescaped.
                unread = bytearray()
                async for chunk in response.aiter_bytes():
                    unread += chunk
                    if b"\n" in chunk:
                        *lines, unread = unread.split(b"\n")
                        for line in lines:
                            if event := json_object(bytes(line).removeprefix(b"data:")):
                                yield event
