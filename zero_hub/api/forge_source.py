"""The source of a forge's plugin. It only declares things, so an unused forge costs nothing."""

import re
from abc import abstractmethod
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

from zero_hub.api.commands import Caller
from zero_hub.api.context import Context, Secret
from zero_hub.api.forge_settings import ForgeSettings
from zero_hub.api.sources import Batch, Event, MergeResult, OwnTopic, Posted, Source
from zero_hub.api.tool_calls import Doings

if TYPE_CHECKING:
    from zero_hub.api.forges import Forge, ForgeDriver


class ForgeSource(Source):
    """Does all that a `Source` can, for any forge. A plugin gives it a `zero_hub.api.forges.Forge`.

    A subclass sets `name`, `example`, `own_pattern` and the two below, and writes `forge`.
    """

    settings_type: type[ForgeSettings] = ForgeSettings
    """What the plugin's `zero_settings` returns."""
    link_pattern: str = ""
    """A regular expression for a part of a link that marks it as this forge's, such as `/-/`.
    If its host is not listed, the error then says how to list it."""
    own_pattern = r"\bgit\b.{0,200}\spush\b|\b[Pp]ushed\b"
    """It matches a push. A subclass adds its pull requests' links."""
    interval: float = 4
    timeout: float = 240
    concurrency = 32  # Most polls make no request, and the driver queues those that do.
    lists_open_events = True
    _driver: "ForgeDriver | None" = None

    @abstractmethod
    def forge(self) -> "type[Forge[Any]]":
        """Import the plugin's `Forge` here, and return the class."""

    def may_claim(self, target: str) -> bool:
        """A quick look that imports nothing, since every target is offered to every source."""
        text = target.lower()
        return bool(
            re.fullmatch(rf"(?:[#!]\d+)?|{self.name}:@me", text)
            or any(host in text for host in self.settings(self.settings_type).known_hosts)
            or (self.link_pattern and re.search(self.link_pattern, text))
        )

    def secrets(self, variables: tuple[str, ...], guide: str) -> list[Secret]:
        """For `zero_secrets`: the token, with where to get one, and the webhooks' secret."""

        async def check(token: str, ctx: Context) -> str:
            return await self._started(ctx).hosts.check_token(token)

        return [
            Secret(self.name, variables, guide, check, agents_need_it=True),
            Secret(
                f"{self.name}-webhook",
                (f"{self.name.upper()}_WEBHOOK_SECRET",),
                "Make one up, such as with `openssl rand -hex 20`, and give the webhook the same.",
            ),
        ]

    async def serve_webhooks(self, ctx: Context) -> None:
        """For `zero_services`: take webhooks, if the settings give a port for them."""
        if (settings := ctx.settings(self.settings_type).webhook).port is not None:
            from zero_hub.api.forges import serve_forever

            await serve_forever(self.forge(), ctx, settings)

    def claim(self, target: str) -> str | None:
        """Takes links, topics, searches and branches on the hosts that the settings know."""
        if not self.may_claim(target):
            return None
        return self.forge().links.topic(target, self.settings(self.settings_type))

    async def resolve(self, target: str, caller: Caller, ctx: Context) -> str | None:
        """Also takes `#12`, nothing for the branch's own pull request, and links to lists."""
        return await self._started(ctx).resolve(target, caller) if self.may_claim(target) else None

    async def prepare(self, cursors: Mapping[str, str | None], ctx: Context) -> None:
        """Asks what has changed in each repository."""
        await self._started(ctx).prepare(cursors)

    async def poll(self, topic: str, cursor: str | None, ctx: Context) -> Batch:
        """Reads a pull request, an issue, a thread, a search or a branch."""
        return await self._started(ctx).poll(topic, cursor)

    async def reply(
        self, topic: str, event: Event, text: str, ctx: Context, *, resolve: bool = False
    ) -> Posted:
        """Answers in the comment's thread, or else in the conversation."""
        return await self._started(ctx).reply(topic, event, text, resolve=resolve)

    async def merge(self, topic: str, commit: str, ctx: Context) -> MergeResult:
        """Reads the rules afresh, and merges only if they are met."""
        return await self._started(ctx).merge(topic, commit)

    async def find_event(self, link: str, ctx: Context) -> tuple[str, Event] | None:
        """Finds the comment that a link names."""
        return await self._started(ctx).find_event(link)

    async def made_by(self, event: Event, doings: Doings, ctx: Context) -> bool | None:
        """Judges by the forge's `dialect`."""
        return await self._started(ctx).made_by(event, doings)

    async def find_own(
        self, doings: Doings, known: Collection[str], ctx: Context
    ) -> list[OwnTopic]:
        """Finds the pull requests that a task opened, or that were opened for its pushes."""
        if not self.may_own(ctx):
            return []
        return await self._started(ctx).own_pulls.find(doings, known)

    def may_own(self, ctx: Context) -> bool:
        """Whether any host is set up, so that a task's pull request could be on it."""
        return bool(ctx.settings(self.settings_type).hosts)

    def _started(self, ctx: Context) -> "ForgeDriver":
        from zero_hub.api.forges import ForgeDriver

        self._driver = self._driver or ForgeDriver(self.forge(), self.settings_type, ctx)
        self.interval = self._driver.interval  # The hub paces its retries by this.
        return self._driver
