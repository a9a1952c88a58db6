"""The client for each host that a forge's settings know."""

from dataclasses import dataclass
from typing import Any

from msgspec import structs

from zero_hub.api.context import Context
from zero_hub.api.errors import InvalidInput, Trouble, ZeroError
from zero_hub.api.forge_settings import ForgeSettings
from zero_hub.api.forges.client import ApiRefusal, ForgeClient, TokenDoubted
from zero_hub.api.forges.comment_texts import CommentTexts
from zero_hub.api.forges.comments import ForgeComment
from zero_hub.api.forges.driver.trust import TrustCache
from zero_hub.api.forges.forge import Forge
from zero_hub.api.forges.markup import visible
from zero_hub.api.forges.snapshot import ItemSnapshot
from zero_hub.api.forges.targets.items import ItemTarget


@dataclass(frozen=True)
class ForgeHost:
    """One host, signed in."""

    forge: Forge[Any]
    trust: TrustCache
    texts: CommentTexts

    @property
    def api(self) -> ForgeClient:
        """Its client."""
        return self.forge.api

    async def item(self, target: ItemTarget) -> ItemSnapshot:
        """An item with its author's trust. Its description is kept, so that an edit can be told."""
        found: ItemSnapshot = await self.forge.item(target)
        author = await self.trust.author(found.author, found.repo, found.private)
        self.texts.keep(found.node, [description_of(found)])
        return structs.replace(found, trusted=author.trusted, ours=author.ours)


@dataclass
class ForgeHosts:
    """Every request starts at `get`, so that no token goes to a host that is not listed."""

    kind: type[Forge[Any]]
    settings_type: type[ForgeSettings]
    ctx: Context

    def __post_init__(self) -> None:
        self._hosts: dict[str, ForgeHost] = {}

    def settings(self) -> ForgeSettings:
        """The plugin's settings as they are now."""
        return self.ctx.settings(self.settings_type)

    def knows(self, name: str) -> bool:
        """Whether a host may be read."""
        return name in self.settings().known_hosts

    def parse(self, typed: str) -> ItemTarget | None:
        """The item that a link or a topic names."""
        return self.kind.links.item(typed, self.settings())

    async def get(self, name: str) -> ForgeHost:
        """A host with its present token."""
        settings = self.settings()
        if (url := settings.api_url(name)) is None:
            raise Trouble(*self.unlisted(name))
        if name not in self._hosts or self._hosts[name].api.url != url:
            forge = self.kind(self._client(name))
            trust = TrustCache(forge, self.settings)
            self._hosts[name] = ForgeHost(forge, trust, CommentTexts(self.ctx))
        api = self._hosts[name].api
        api.use_token(await api.find_token() if name in settings.listed_hosts else "")
        return self._hosts[name]

    def unlisted(self, name: str) -> tuple[str, str]:
        """The message and the remedy for a host that the settings lack."""
        title, section = self.kind.title, self.kind.links.name
        return (
            f"{name} is not one of the {title} hosts in the settings.",
            f'If it is your {title} server, add `"{name}": {{}}` under `{section}.hosts` in '
            "config.yaml.",
        )

    async def check_token(self, secret: str) -> str:
        """Say whose a token is on each listed host, or raise if none takes it."""
        lines, failure = list[str](), None
        for api in map(self._client, self.settings().listed_hosts):
            api.use_token(api.token_in(secret))
            try:
                if api.token:
                    login = await api.viewer()
                    unknown = f"On {api.host} it may not read its own user, which Zero needs."
                    lines.append(f"It is {login}'s on {api.host}." if login else unknown)
            except (ApiRefusal, TokenDoubted) as refusal:
                failure = Trouble(refusal.message, "Check that it is whole and has not expired.")
        if not lines:
            raise failure or self._no_host()
        return " ".join([*lines, failure.message if failure else ""]).strip()

    def _no_host(self) -> ZeroError:
        section = self.kind.links.name
        return InvalidInput(
            f"A token goes only to the hosts under `{section}.hosts`, and none is there for it.",
            f"List yours first: zero config set '{section}.hosts.\"git.example.com\"' '{{}}'",
        )

    def _client(self, name: str) -> ForgeClient:
        settings = self.settings()
        url, web_url = settings.api_url(name) or "", settings.web_url(name)
        return self.kind.client(self.kind.links.name, name, url, web_url, self.ctx)


def description_of(found: ItemSnapshot) -> ForgeComment:
    """It has no author, since a forge seldom says who wrote to it last."""
    text = visible(found.body)
    return ForgeComment("description", 0, "description", found.url, "", text, found.updated)
