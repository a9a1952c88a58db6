"""Follows merge requests, issues, threads, searches and branches on GitLab.

This module only declares things. The rest is imported when the first GitLab topic is read.
"""

import re
import shutil
from typing import TYPE_CHECKING

from zero_gitlab.settings import GitLabSettings
from zero_hub.api import (
    Caller,
    Context,
    ForgeSource,
    Secret,
    Service,
    Settings,
    Source,
    hookimpl,
)

if TYPE_CHECKING:
    from zero_gitlab.forge import GitLabForge

_REFERENCE = re.compile(r"[\w-]+(?:/[\w.-]+)+![0-9]+", re.ASCII)


class GitLabSource(ForgeSource):
    name = "gitlab"
    settings_type = GitLabSettings
    link_pattern = r"/-/(?:merge_requests|issues|work_items)/\d"
    own_pattern = rf"/merge_requests/\d|{ForgeSource.own_pattern}"
    example = "https://gitlab.com/GROUP/PROJECT/-/merge_requests/12"

    def forge(self) -> "type[GitLabForge]":
        from zero_gitlab.forge import GitLabForge

        return GitLabForge

    def claim(self, target: str) -> str | None:
        return super().claim(self._with_host(target))

    async def resolve(self, target: str, caller: Caller, ctx: Context) -> str | None:
        return await super().resolve(self._with_host(target), caller, ctx)

    def may_own(self, ctx: Context) -> bool:
        """gitlab.com is listed by default, so it is a token that shows GitLab to be in use."""
        return bool(ctx.secret(self.name) or shutil.which("glab", path=ctx.env.get("PATH", "")))

    def _with_host(self, target: str) -> str:
        """GitLab's own short form, `group/app!12`, is on the first host in the settings."""
        if not _REFERENCE.fullmatch(target):
            return target
        return f"{self.settings(GitLabSettings).known_hosts[0]}/{target}"


@hookimpl
def zero_sources() -> list[Source]:
    return [GitLabSource()]


@hookimpl
def zero_services() -> list[Service]:
    return [GitLabSource().serve_webhooks]


@hookimpl
def zero_settings() -> type[Settings]:
    return GitLabSettings


@hookimpl
def zero_secrets() -> list[Secret]:
    guide = (
        "Make a personal access token with the `api` scope at "
        "https://gitlab.com/-/user_settings/personal_access_tokens. For a server of your own, "
        "first list it under `gitlab.hosts` in config.yaml."
    )
    return GitLabSource().secrets(("GITLAB_TOKEN",), guide)
