"""Follows pull requests, issues, threads, searches and branches on Gitea, Forgejo and Codeberg.

This module only declares things. The rest is imported when the first such topic is read.
"""

from typing import TYPE_CHECKING, ClassVar

from zero_hub.api import ForgeSettings, ForgeSource, Secret, Service, Settings, Source, hookimpl

if TYPE_CHECKING:
    from zero_gitea.forge import GiteaForge


class GiteaSettings(ForgeSettings, frozen=True):
    api_path: ClassVar[str] = "/api/v1"
    public_hosts: ClassVar[tuple[str, ...]] = ("codeberg.org", "gitea.com")


class GiteaSource(ForgeSource):
    name = "gitea"
    settings_type = GiteaSettings
    link_pattern = r"\A(?!.*github).*/pulls/\d"
    own_pattern = rf"/pulls/\d|{ForgeSource.own_pattern}"
    example = "https://codeberg.org/OWNER/REPO/pulls/12"

    def forge(self) -> "type[GiteaForge]":
        from zero_gitea.forge import GiteaForge

        return GiteaForge


@hookimpl
def zero_sources() -> list[Source]:
    return [GiteaSource()]


@hookimpl
def zero_services() -> list[Service]:
    return [GiteaSource().serve_webhooks]


@hookimpl
def zero_settings() -> type[Settings]:
    return GiteaSettings


@hookimpl
def zero_secrets() -> list[Secret]:
    guide = (
        "Your server must be under `gitea.hosts` in config.yaml. Make a token there, under "
        "Settings > Applications, that can write `repository` and `issue`, and read `user` and "
        "`organization`. Agents do not get a stored token: for them to open pull requests, export "
        "`GITEA_TOKEN` or sign `tea` in."
    )
    return GiteaSource().secrets(("GITEA_TOKEN", "FORGEJO_TOKEN"), guide)
