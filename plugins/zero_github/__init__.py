"""Follows pull requests, issues, comment threads, searches and branches on GitHub.

This module only declares things. The rest is imported when the first GitHub topic is read.
"""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

from zero_github.settings import GitHubSettings
from zero_github.targets import QUALIFIERS, may_claim
from zero_github.webhook.serve import serve, serve_if_set
from zero_hub.api import (
    Batch,
    Caller,
    Command,
    Context,
    Doings,
    Event,
    ForgeSource,
    MergeResult,
    NotFound,
    OwnTopic,
    Posted,
    Secret,
    Service,
    Settings,
    Source,
    hookimpl,
)

if TYPE_CHECKING:
    from zero_github.lists.poller import ListPoller
    from zero_github.poll.scheduler import PollScheduler
    from zero_hub.api.forges import BranchTarget, OwnPullFinder, SearchTarget


class GitHub(Source):
    name = "github"
    interval: float = 10
    timeout = 240
    concurrency = 32  # most polls make no request, and `Polling` queues those that do
    lists_open_events = True
    own_pattern = rf"/pull/\d|{ForgeSource.own_pattern}"
    example = "https://github.com/OWNER/REPO/pull/12"

    def __init__(self) -> None:
        self._started: PollScheduler | None = None
        self._finder: OwnPullFinder | None = None
        self._lists: ListPoller | None = None

    def claim(self, target: str) -> str | None:
        if not may_claim(target):
            return None
        from zero_github.targets.parse import parse

        if found := parse(target):
            return found.topic
        # Other forges are searched in the same words.
        listing = _parse_list(target)
        return (
            listing.topic
            if listing and self.settings(GitHubSettings).api_url(listing.host)
            else None
        )

    async def resolve(self, target: str, caller: Caller, ctx: Context) -> str | None:
        if not may_claim(target):
            return None
        from zero_github.targets.parse import needs_checkout

        if listing := _parse_list(target):
            from zero_github.client.hosts import unlisted_host_error
            from zero_github.targets.resolve import check_short_name

            if not self.claim(target):  # Another forge may yet know the host.
                raise NotFound(*unlisted_host_error(listing.host), code="unknown_target")
            listing.check("GitHub", QUALIFIERS)
            await check_short_name(target, listing.repo, caller, ctx)
            return listing.topic
        if not (self.claim(target) or needs_checkout(target)):
            return None
        from zero_github.targets.resolve import resolve

        return await resolve(target, caller, self._scheduler(ctx).hosts, ctx)

    async def prepare(self, cursors: Mapping[str, str | None], ctx: Context) -> None:
        from zero_github.targets.parse import parse

        items = {topic: cursor for topic, cursor in cursors.items() if parse(topic)}
        await self._scheduler(ctx).prepare(items)

    async def poll(self, topic: str, cursor: str | None, ctx: Context) -> Batch:
        if listing := _parse_list(topic):
            from zero_github.lists.poller import ListPoller

            self._lists = self._lists or ListPoller(self._scheduler(ctx).hosts, ctx)
            return await self._lists.poll(listing, cursor)
        return await self._scheduler(ctx).poll(topic, cursor)

    async def reply(
        self, topic: str, event: Event, text: str, ctx: Context, *, resolve: bool = False
    ) -> Posted:
        from zero_github.reply.post import reply

        return await reply(topic, event, text, self._scheduler(ctx).hosts, ctx, resolve=resolve)

    async def merge(self, topic: str, commit: str, ctx: Context) -> MergeResult:
        from zero_github.merge import merge

        return await merge(topic, commit, self._scheduler(ctx).hosts, ctx)

    async def find_event(self, link: str, ctx: Context) -> tuple[str, Event] | None:
        from zero_github.reply.link import find_event

        return await find_event(link, self._scheduler(ctx).hosts)

    async def made_by(self, event: Event, doings: Doings, ctx: Context) -> bool | None:
        from zero_github.attribution import made_by

        return await made_by(event, doings, ctx)

    async def find_own(
        self, doings: Doings, known: Collection[str], ctx: Context
    ) -> list[OwnTopic]:
        from zero_github.targets.lookup import GitHubLookup
        from zero_hub.api.forges import OwnPullFinder

        self._finder = self._finder or OwnPullFinder(GitHubLookup(self._scheduler(ctx).hosts, ctx))
        return await self._finder.find(doings, known)

    def _scheduler(self, ctx: Context) -> "PollScheduler":
        if self._started is None:
            from zero_github.poll.scheduler import PollScheduler

            self._started = PollScheduler(ctx)
        # The hub paces its retries by this.
        self.interval = ctx.settings(GitHubSettings).usual_seconds
        return self._started


def _parse_list(target: str) -> "SearchTarget | BranchTarget | None":
    from zero_github.targets.lists import parse_list

    return parse_list(target)


async def _check_token(token: str, ctx: Context) -> str:
    from zero_github.client.api import check_token

    return await check_token(token, ctx)


@hookimpl
def zero_sources() -> list[Source]:
    return [GitHub()]


@hookimpl
def zero_commands() -> list[Command]:
    return [serve]


@hookimpl
def zero_services() -> list[Service]:
    return [serve_if_set]


@hookimpl
def zero_settings() -> type[Settings]:
    return GitHubSettings


@hookimpl
def zero_secrets() -> list[Secret]:
    return [
        Secret(
            "github",
            ("GH_TOKEN", "GITHUB_TOKEN"),
            "Make a classic token with the `repo` scope at https://github.com/settings/tokens. "
            "If `gh auth login` has been run, none is needed.",
            _check_token,
            agents_need_it=True,
        ),
        Secret(
            "github-enterprise",
            ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"),
            "Make a classic token with the `repo` scope on your GitHub Enterprise Server, and "
            "list that server under `github.hosts` in config.yaml.",
            agents_need_it=True,
        ),
        Secret(
            "github-webhook",
            ("GITHUB_WEBHOOK_SECRET",),
            "Make one up, such as with `openssl rand -hex 20`, and give GitHub's webhook the same.",
        ),
    ]
