"""What `ForgeSource` starts when its forge is first used."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import msgspec

from zero_hub.api.commands import Caller
from zero_hub.api.context import Context
from zero_hub.api.errors import InvalidInput, NotFound, Trouble, ZeroError
from zero_hub.api.forge_settings import ForgeSettings
from zero_hub.api.forges.attribution.events import made_by
from zero_hub.api.forges.client import ApiRefusal
from zero_hub.api.forges.driver.checkout_targets import target_in_checkout
from zero_hub.api.forges.driver.hosts import ForgeHost, ForgeHosts
from zero_hub.api.forges.driver.item_poller import ItemPoller, new_cursor
from zero_hub.api.forges.driver.list_poller import PlainListPoller
from zero_hub.api.forges.driver.merge import merge_pull
from zero_hub.api.forges.driver.own_pulls import OwnPullFinder
from zero_hub.api.forges.driver.pull_lookup import PullLookup
from zero_hub.api.forges.driver.reply import ReplyPoster, missing_comment
from zero_hub.api.forges.forge import BranchPull, Forge
from zero_hub.api.forges.snapshot import ItemSnapshot
from zero_hub.api.forges.status.cursor import ForgeCursor
from zero_hub.api.forges.targets.checkout import run_git
from zero_hub.api.forges.targets.items import ItemTarget
from zero_hub.api.forges.targets.lists import BranchTarget, SearchTarget
from zero_hub.api.sources import Batch, Event, MergeResult, Posted
from zero_hub.api.tool_calls import Doings


@dataclass
class _PlainLookup(PullLookup):
    hosts: ForgeHosts

    async def has_token(self, host: str) -> bool:
        return bool((await self.hosts.get(host)).api.token)

    async def opened_at(self, target: ItemTarget) -> float:
        found: ItemSnapshot = await (await self.hosts.get(target.host)).forge.item(target)
        return found.pull.created if found.pull else 0

    async def branch_pulls(
        self, host: str, repo: str, head_repo: str, branch: str
    ) -> Sequence[BranchPull]:
        return await (await self.hosts.get(host)).forge.branch_pulls(repo, head_repo, branch)

    async def first_cursor(self, target: ItemTarget) -> ForgeCursor:
        return new_cursor(await (await self.hosts.get(target.host)).item(target))


class ForgeDriver:
    """Answers for `ForgeSource`."""

    def __init__(self, kind: type[Forge[Any]], settings: type[ForgeSettings], ctx: Context) -> None:
        self.hosts = ForgeHosts(kind, settings, ctx)
        self._lookup = _PlainLookup(ctx, settings, kind.links, kind.dialect, self.hosts)
        self.own_pulls = OwnPullFinder(self._lookup)
        self._links = kind.links
        self._ctx = ctx
        self._items = ItemPoller(self.hosts)
        self._lists = PlainListPoller(self.hosts)
        self._replies = ReplyPoster(self.hosts)

    @property
    def interval(self) -> float:
        """The usual seconds between reads."""
        return self.hosts.settings().poll_seconds

    async def resolve(self, typed: str, caller: Caller) -> str | None:
        """The one topic for a target, asking git and the forge where its text does not say."""
        target: ItemTarget | SearchTarget | BranchTarget | None
        if re.fullmatch(r"(?:[#!]0*[1-9]\d{0,9})?", typed, re.ASCII):
            target = await target_in_checkout(typed, caller.folder, self._lookup)
        else:
            target = self.hosts.parse(typed) or self._listing(typed) or await self._pasted(typed)
        if target is None:
            return None
        if not self.hosts.knows(target.host):  # Another forge may yet know the host.
            raise NotFound(*self.hosts.unlisted(target.host), code="unknown_target")
        if isinstance(target, ItemTarget):
            return await self._item_topic(target)
        target.check(self.hosts.kind.title, self._links.qualifiers)
        if isinstance(target, SearchTarget) and target.has_operators and not self._links.operators:
            raise InvalidInput(
                f"{self.hosts.kind.title}'s search has no AND, OR, NOT or brackets.",
                "All terms must hold, and `label:a,b` takes either label.",
            )
        return target.topic

    async def prepare(self, cursors: Mapping[str, str | None]) -> None:
        """See `Source.prepare`."""
        await self._items.prepare(cursors)

    async def poll(self, topic: str, cursor: str | None) -> Batch:
        """See `Source.poll`."""
        if target := self.hosts.parse(topic):
            return await self._noting_no_token(target.host, await self._items.poll(target, cursor))
        if listing := self._listing(topic):
            return await self._lists.poll(listing, cursor)
        raise Trouble(*self.hosts.unlisted(topic.partition("/")[0]))

    async def reply(self, topic: str, event: Event, text: str, *, resolve: bool) -> Posted:
        """See `Source.reply`."""
        return await self._replies.reply(topic, event, text, resolve=resolve)

    async def find_event(self, link: str) -> tuple[str, Event] | None:
        """See `Source.find_event`."""
        return await self._replies.find_event(link)

    async def merge(self, topic: str, commit: str) -> MergeResult:
        """See `Source.merge`."""
        if not (target := self.hosts.parse(topic)):
            raise InvalidInput(f"{topic} is not a pull request.")
        return await merge_pull(await self.hosts.get(target.host), target, commit)

    async def made_by(self, event: Event, doings: Doings) -> bool | None:
        """See `Source.made_by`."""
        git = partial(run_git, self._ctx.env, doings.folder)
        return await made_by(event, doings, git, self.hosts.kind.dialect)

    async def _noting_no_token(self, host: str, batch: Batch) -> Batch:
        if host not in self.hosts.settings().hosts or (await self.hosts.get(host)).api.token:
            return batch
        gap = (
            f"The hub has no token for {host}, so it takes every author for a stranger, and "
            f"cannot reply or merge. `zero auth {self._links.name}` stores one."
        )
        return replace(batch, gap=f"{batch.gap} {gap}".strip())

    def _listing(self, typed: str) -> SearchTarget | BranchTarget | None:
        return self._links.listing(typed, self.hosts.settings())

    async def _pasted(self, typed: str) -> SearchTarget | BranchTarget | None:
        """A link to a list may name labels and people by their ids."""
        settings = self.hosts.settings()
        host, rest = self._links.split(typed.strip("<>"), settings)
        if not self.hosts.knows(host):
            return None
        link = urlsplit(f"//{host}/{self._links.below_root(host, rest, settings)}")
        forge = (await self.hosts.get(host)).forge
        words = await forge.search_of_link(unquote(link.path).strip("/"), parse_qs(link.query))
        if not words:
            return None
        return self._listing(f"{host}{' ' if ':' in words.split()[0] else '/'}{words}")

    async def _item_topic(self, target: ItemTarget) -> str:
        follows = await self._ctx.follows()
        followed = {each.topic: each.cursor for each in follows if self.hosts.parse(each.topic)}
        if target.topic in followed:
            return target.topic
        host = await self.hosts.get(target.host)
        try:
            found: ItemSnapshot = await host.forge.item(target)
        except ZeroError as error:
            if target.whole or isinstance(error, ApiRefusal):
                return target.topic  # The first read says why.
            raise  # That read might work, and follow a reply as if it began a thread.
        target = await _with_thread(
            host, replace(target, repo=found.repo, number=found.number), found
        )
        for topic, stored in followed.items():  # It may be followed under an earlier name.
            if stored and found.node in stored and (other := self.hosts.parse(topic)):
                same = msgspec.json.decode(stored, type=ForgeCursor).item.node == found.node
                if same and replace(other, repo=found.repo, number=found.number) == target:
                    return topic
        return target.topic


async def _with_thread(host: ForgeHost, target: ItemTarget, found: ItemSnapshot) -> ItemTarget:
    """A reply means its thread. A pull request's other comments have none, and mean all of it."""
    if target.whole:
        return target
    if (comment := await host.forge.comment(target)) is None:
        raise missing_comment(target)
    if comment.root:
        return replace(target, anchor=f"{comment.anchor.rstrip('0123456789')}{comment.root}")
    return target.whole_item if found.head else target
