"""Keeps the port for other computers open or closed, as the settings say."""

import asyncio
import logging
import os
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import msgspec

from zero_hub.api import InvalidInput, ZeroError
from zero_hub.clock import Changes, Clock
from zero_hub.config.file import Config
from zero_hub.config.schema import RemoteSettings
from zero_hub.relay.home import Home

if TYPE_CHECKING:
    from ssl import SSLContext

log = logging.getLogger(__name__)
_RETRY_SECONDS = 10  # after a reboot, a VPN's address may come up later than the hub


class Port(Protocol):
    number: int

    def close(self) -> None: ...


@dataclass
class RemotePort:
    home: Home
    clock: Clock
    changes: Changes
    config: Config
    open_port: Callable[[str, int, "SSLContext | None"], Awaitable[Port]]
    port: Port | None = None
    fingerprint: str = ""
    problem: ZeroError | None = None
    """Why the port is not open, though the settings ask for it."""
    _applied: RemoteSettings = field(default_factory=RemoteSettings)
    _lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def run(self) -> None:
        try:
            while True:
                retry_at = self.clock.now() + _RETRY_SECONDS if self.problem else None
                await self.changes.until(self._outdated, retry_at)
                await self.follow_settings()
        finally:
            self.close()

    async def follow_settings(self) -> None:
        async with self._lock:
            if self._outdated() or self.problem:
                await self._try(self.config.core.remote)

    async def change(self, wanted: RemoteSettings) -> None:
        """Listen so, and store that. What cannot be done raises, and changes nothing."""
        async with self._lock:
            try:
                await self._apply(wanted)
                if self.port:
                    wanted = msgspec.structs.replace(wanted, port=self.port.number)
                for name, value in msgspec.structs.asdict(wanted).items():
                    if value != getattr(self.config.core.remote, name):
                        self.config.change(["remote", name], value)
            except ZeroError:
                await self._try(self.config.core.remote)
                raise
            self._applied, self.problem = _without_roots(wanted), None

    def close(self) -> None:
        if self.port:
            self.port.close()
        self.port, self.fingerprint = None, ""

    def _outdated(self) -> bool:
        return _without_roots(self.config.core.remote) != self._applied

    async def _try(self, wanted: RemoteSettings) -> None:
        try:
            await self._apply(wanted)
            self.problem = None
        except ZeroError as problem:
            self.close()
            if str(problem) != str(self.problem):
                log.error("not listening for other computers: %s", problem)
            self.problem = problem
        self._applied = _without_roots(wanted)

    async def _apply(self, wanted: RemoteSettings) -> None:
        if not wanted.listen:
            return self.close()
        tls, fingerprint = await asyncio.to_thread(self._tls, wanted)
        self.close()
        try:
            self.port = await self.open_port(wanted.host, wanted.port, tls)
        except (OSError, ValueError) as error:
            number = getattr(error, "errno", None) or 0
            cause = os.strerror(number) if number > 0 else "there is no such address"
            raise ZeroError(
                f"Cannot listen on {wanted.host}, port {wanted.port}: {cause}.",
                "Give `zero hub listen` another --host or --port.",
                code="cannot_listen",
            ) from None
        self.fingerprint = fingerprint
        return log.info("listening on %s, port %d", wanted.host, self.port.number)

    def _tls(self, wanted: RemoteSettings) -> tuple["SSLContext | None", str]:
        from zero_hub.relay.computers import is_loopback
        from zero_hub.remote import certificate

        if wanted.plain and (wanted.certificate or not is_loopback(wanted.host)):
            raise InvalidInput(
                "Plain ws:// is only for a loopback address, and takes no certificate.",
                "Leave out --plain, so that tokens and messages are encrypted.",
            )
        if wanted.key and not wanted.certificate:
            raise InvalidInput("A key needs its certificate.", "Give --certificate too.")
        if wanted.plain:
            return None, ""
        if wanted.certificate:
            return certificate.load(Path(wanted.certificate).expanduser(), wanted.key)
        return certificate.load(certificate.own(Path(self.home.data)), None)


def _without_roots(settings: RemoteSettings) -> RemoteSettings:
    """Roots are read at each call, so a change to them need cut no connection."""
    return msgspec.structs.replace(settings, roots=())
