"""Decides whether an author is trusted, or their text must be held."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from zero_hub.api.forge_settings import ForgeSettings
from zero_hub.api.forges.client import ApiRefusal
from zero_hub.api.forges.comments import AuthorTrust
from zero_hub.api.forges.forge import Forge

_REMEMBER_SECONDS = 3600


class TrustCache:
    """Who is trusted on one host. What the forge said is kept for an hour."""

    def __init__(self, forge: Forge[Any], settings: Callable[[], ForgeSettings]) -> None:
        self._forge = forge
        self._settings = settings
        self._answers: dict[tuple[str, ...], bool] = {}
        self._since = 0.0

    async def author(self, login: str, repo: str, private: bool | None) -> AuthorTrust:
        """Tests that need no request come first. `private` is None if it is not known yet."""
        forge, name = self._forge, login.lower()
        ours = bool(name) and name == await forge.api.viewer()
        if (
            private
            or ours
            or name in (each.lower().lstrip("@") for each in self._settings().trusted)
        ):
            return AuthorTrust(True, ours)
        if not forge.api.token:
            return AuthorTrust(False, False)
        closed = private is None and await self.ask((repo,), partial(forge.is_private, repo))
        member = partial(forge.is_member, repo, login)
        return AuthorTrust(closed or await self.ask((repo, name), member), False)

    async def ask(self, key: tuple[str, ...], question: Callable[[], Awaitable[bool]]) -> bool:
        """A remembered answer. A refusal counts as no, unless it is of the token itself."""
        if abs((now := self._forge.api.ctx.now()) - self._since) > _REMEMBER_SECONDS:
            self._answers, self._since = {}, now
        if (yes := self._answers.get(key)) is None:
            try:
                yes = await question()
            except ApiRefusal as refusal:
                if refusal.status == 401:
                    raise
                yes = False
            self._answers[key] = yes
        return yes
