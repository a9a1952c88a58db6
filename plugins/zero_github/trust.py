"""Decides whether an author is trusted, or their text must be held."""

from dataclasses import dataclass
from urllib.parse import quote

from zero_github.client.api import ApiRefusal, GitHubApi
from zero_github.client.models import AuthoredText, RestRepository, RestRole
from zero_github.settings import GitHubSettings
from zero_hub.api import Context

_TRUSTED_ASSOCIATIONS = ("OWNER", "MEMBER", "COLLABORATOR")
_REMEMBER_SECONDS = 3600


@dataclass(frozen=True, slots=True)
class AuthorTrust:
    trusted: bool
    ours: bool
    """Whether it is the token's own user."""


class TrustRules:
    def __init__(self, api: GitHubApi, ctx: Context) -> None:
        self._api = api
        self._ctx = ctx
        self._answers: dict[str, bool] = {}
        self._since = 0.0

    async def author(self, text: AuthoredText, repo: str, private: bool | None) -> AuthorTrust:
        trusted = await self.is_trusted(text, repo, private)
        return AuthorTrust(trusted, trusted and text.login.lower() == await self._api.viewer())

    async def is_trusted(self, text: AuthoredText, repo: str, private: bool | None) -> bool:
        """Tests that need no request come first. `private` is None if it is not known yet."""
        listed = self._ctx.settings(GitHubSettings).trusted
        user = text.user
        if private or text.author_association in _TRUSTED_ASSOCIATIONS:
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
        if (yes := self._answers.get(path)) is None:
            try:
                if role:
                    found = await self._api.get(path, RestRole)
                    # Everyone may read a public repository, so that alone earns no trust.
                    yes = found.permission in ("admin", "write") or found.role_name == "triage"
                else:
                    yes = (await self._api.get(path, RestRepository)).private
            except ApiRefusal as refusal:
                if refusal.status == 401:
                    raise
                yes = False
            self._answers[path] = yes
        return yes
