"""Requests to one GitLab server: where its token comes from, and answers that are worth keeping."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, TypeVar
from urllib.parse import quote

from zero_gitlab.models import GitLabProject
from zero_gitlab.settings import DOT_COM
from zero_hub.api import Context, TryLater, forges

T = TypeVar("T")
_GLAB_VARIABLES = ("GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "OAUTH_TOKEN", "CI_JOB_TOKEN")
_HOST_VARIABLES = ("GITLAB_HOST", "GITLAB_URI", "GL_HOST")
_ASK_GLAB_SECONDS = 60
_PROJECT_SECONDS = 3600
_MOST_KEPT = 2000


def project_path(project: str | int) -> str:
    """A project's whole path is one segment of the API's."""
    return f"/projects/{quote(str(project), safe='')}"


class GitLabClient(forges.ForgeClient):
    def __init__(self, name: str, host: str, url: str, web_url: str, ctx: Context) -> None:
        super().__init__(name, host, url, web_url, ctx)
        self._kept: dict[str, tuple[float, Any]] = {}
        self._of_glab = ""

    async def find_token(self) -> str:
        return await super().find_token() or await self.keep("glab", _ASK_GLAB_SECONDS, self._glab)

    def token_in(self, secret: str) -> str:
        """gitlab.com is listed by default, and must not get a token that is another server's."""
        token, env = super().token_in(secret), self.ctx.env
        named = next(filter(None, map(env.get, _HOST_VARIABLES)), DOT_COM)
        meant = named.rpartition("//")[2].partition("/")[0].lower()
        elsewhere = self.host == DOT_COM != meant
        return "" if elsewhere and token == env.get("GITLAB_TOKEN") else token

    async def keep(self, key: str, seconds: float, read: Callable[[], Awaitable[T]]) -> T:
        """What `read` gives, asked anew only once it is that old."""
        now = self.ctx.now()
        if key not in self._kept or abs(now - self._kept[key][0]) >= seconds:
            value = await read()
            if len(self._kept) >= _MOST_KEPT:
                self._kept.clear()
            self._kept[key] = now, value
        kept: T = self._kept[key][1]
        return kept

    async def project(self, name: str | int) -> GitLabProject:
        path = project_path(name)
        return await self.keep(path, _PROJECT_SECONDS, lambda: self.get(path, GitLabProject))

    async def graphql(self, query: str) -> dict[str, Any]:
        """Empty if the server does not take the query."""
        self.raise_if_paused()
        url = f"{self.url.removesuffix('/v4')}/graphql"
        try:
            answer = self.checked(await self.exchange("POST", url, json={"query": query}))
        except forges.ApiRefusal as refusal:
            if refusal.status == 401:
                raise
            return {}
        found = self.decode(answer, dict[str, Any])
        if found.get("errors") and found.get("data"):
            raise TryLater(f"{self.host} gave only a part of an answer.", "It is asked again.")
        return found.get("data") or {}

    async def _glab(self) -> str:
        """`glab` would hand out a token from its environment for any host.

        One from a sign-in by browser ends in two hours, which would be found out at night.
        """
        env = {name: value for name, value in self.ctx.env.items() if name not in _GLAB_VARIABLES}
        env |= {"GLAB_CHECK_UPDATE": "false", "GLAB_SEND_TELEMETRY": "false"}
        ask = partial(forges.program_output, env, "glab", "config", "get", "--host", self.host)
        self.ctx.conceal(token := await ask("token"))
        if token:  # A locked keyring gives none, and must not hide a private project.
            self._of_glab = "" if await ask("is_oauth2") == "true" else token
        return self._of_glab
