"""Finds the token for a host, in the order that `gh` does."""

import asyncio

from zero_github.settings import run_by_github
from zero_hub.api import Context
from zero_hub.api.forges import program_output

_ASK_GH_EVERY = 600
_ASK_AGAIN = 30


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
                self._from_gh = await program_output(self._ctx.env, *argv) or self._from_gh
                self._ctx.conceal(self._from_gh)
                lasts = _ASK_GH_EVERY if self._from_gh else _ASK_AGAIN
                self._good_until = self._ctx.now() + lasts
        return self._from_gh

    @property
    def from_gh(self) -> bool:
        return not self._ctx.secret(self.secret)

    def refused(self) -> None:
        self._good_until = 0
