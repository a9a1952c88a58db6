"""Finds the token for a host, in the order that `gh` does, and tracks its refusals."""

import asyncio
from dataclasses import dataclass

from zero_github.git_and_gh import output
from zero_github.settings import run_by_github
from zero_hub.api import Context

_ASK_GH_EVERY = 600
_ASK_AGAIN = 30
_DOUBT_SECONDS = 60
_DOUBTED_REFUSALS = 3
_RETRY_SECONDS = 10


@dataclass
class TokenRefusals:
    """The 401s since a token last worked. GitHub gives one now and then for a good token."""

    count: int = 0
    first: float = 0
    last: float = 0

    def note(self, now: float) -> None:
        self.count, self.first, self.last = self.count + 1, self.first or now, now

    @property
    def lasting(self) -> bool:
        return self.count >= _DOUBTED_REFUSALS and self.last - self.first >= _DOUBT_SECONDS

    def too_soon(self, now: float) -> bool:
        """GitHub locks a user out after many bad tries, so a dead token is seldom sent."""
        return self.lasting and abs(now - self.last) < _RETRY_SECONDS


class TokenFinder:
    def __init__(self, host: str, ctx: Context) -> None:
        self.secret = "github" if run_by_github(host) else "github-enterprise"
        self._host = host
        self._ctx = ctx
        self._from_gh = ""
        self._good_until = 0.0
        self._asking = asyncio.Lock()

    async def get(self) -> str:
        if token := self._ctx.secret(self.secret):
            return token
        async with self._asking:
            if not 0 < self._good_until - self._ctx.now() <= _ASK_GH_EVERY:
                argv = ["gh", "auth", "token", "--hostname", self._host]
                # A locked keyring must not turn a private repository into a missing one.
                self._from_gh = await output(self._ctx.env, *argv) or self._from_gh
                self._ctx.conceal(self._from_gh)
                lasts = _ASK_GH_EVERY if self._from_gh else _ASK_AGAIN
                self._good_until = self._ctx.now() + lasts
        return self._from_gh

    @property
    def from_gh(self) -> bool:
        return not self._ctx.secret(self.secret)

    def refused(self) -> None:
        self._good_until = 0
