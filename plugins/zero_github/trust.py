"""Who has standing in a repository."""

from dataclasses import dataclass
from urllib.parse import quote

from zero_github.client import models
from zero_github.client.api import Api, Refused
from zero_github.settings import GitHubSettings
from zero_hub.api import Context

_STANDING = ("OWNER", "MEMBER", "COLLABORATOR")
_REMEMBER_SECONDS = 3600


@dataclass(frozen=True, slots=True)
class Voice:
    trusted: bool
    ours: bool
    """Whether it is the token's own user."""


class Trust:
    def __init__(self, api: Api, ctx: Context) -> None:
        self._api = api
        self._ctx = ctx
        self._answers: dict[str, bool] = {}
        self._since = 0.0

    async def voice(self, text: models.Authored, repo: str, private: bool | None) -> Voice:
        trusted = await self.has_standing(text, repo, private)
        return Voice(trusted, trusted and text.login.lower() == await self._api.viewer())

    async def has_standing(self, text: models.Authored, repo: str, private: bool | None) -> bool:
        """The free tests come first. `private` is None where it has to be asked."""
        listed = self._ctx.settings(GitHubSettings).trusted
        user = text.user
        if private or text.author_association in _STANDING:
            return True
        if user and (
            user.type == "Bot"
            or user.login.lower() in (login.lower().lstrip("@") for login in listed)
            or user.login.lower() == await self._api.viewer()
        ):
            return True
        if not self._api.token:
            return False
        if private is None and await self._ask(f"/repos/{repo}"):
            return True
        # A member whose membership is private is labelled CONTRIBUTOR or NONE, like anyone.
        return user is not None and await self._ask(
            f"/repos/{repo}/collaborators/{quote(user.login, safe='')}/permission", role=True
        )

    async def _ask(self, path: str, *, role: bool = False) -> bool:
        if self._ctx.now() > self._since + _REMEMBER_SECONDS:
            self._answers, self._since = {}, self._ctx.now()
        if path not in self._answers:
            try:
                if role:
                    found = await self._api.get(path, models.Role)
                    # Everyone may read a public repository, so that alone is no standing.
                    yes = found.permission in ("admin", "write") or found.role_name == "triage"
                else:
                    yes = (await self._api.get(path, models.Repository)).private
            except Refused as refusal:
                if refusal.status == 401:
                    raise
                yes = False
            self._answers[path] = yes
            return yes
        return self._answers[path]
