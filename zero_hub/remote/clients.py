"""The other computers that may call this hub. A token is kept only as its hash."""

import asyncio
import os

import msgspec

from zero_hub.api import InvalidInput, NotFound, one_line
from zero_hub.clock import Clock
from zero_hub.store.database import Store
from zero_hub.store.records import Records

_SEEN_SECONDS = 60  # so that a call does not cost a commit


class Paired(msgspec.Struct, frozen=True):
    name: str
    digest: str
    paired_at: float
    seen_at: float | None = None


class Clients(Records[Paired]):
    def __init__(self, store: Store, clock: Clock) -> None:
        super().__init__(store, "clients", Paired)
        self._clock = clock
        self.calls: dict[asyncio.Task[object], str] = {}
        """The calls in progress, and whose each is."""

    def pair(self, name: str) -> str:
        """Make a client's token. This is the only time that it is known here."""
        if name in self:
            raise InvalidInput(
                f"{name} is paired already.",
                f"Choose another name, or first run `zero hub revoke {name}`.",
            )
        token = f"zt_{os.urandom(32).hex()}"
        self.put(name, Paired(name, _digest(token), self._clock.now()))
        return token

    def holder(self, token: str) -> str | None:
        """Whose token this is. Hashes are compared, so the time taken tells nothing of a token."""
        digest, now = _digest(token), self._clock.now()
        found = next((each for each in self.all() if each.digest == digest), None)
        if found and now - (found.seen_at or 0) > _SEEN_SECONDS:
            self.update(found.name, seen_at=now)
        return found.name if found else None

    def revoke(self, name: str) -> None:
        if name not in self:
            raise NotFound(
                f"No client is named {one_line(name, 60)!r}.", "`zero hub clients` lists them."
            )
        self.remove(name)
        for call, client in self.calls.items():
            if client == name and call is not asyncio.current_task():
                call.cancel()


def _digest(token: str) -> str:
    import hashlib

    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
