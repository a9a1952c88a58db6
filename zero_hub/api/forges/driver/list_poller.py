"""Reads searches and branches by a `Forge`'s plain reads."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from urllib.parse import quote

import msgspec
from msgspec import Struct

from zero_hub.api.errors import InvalidInput
from zero_hub.api.forges.client import counted_requests
from zero_hub.api.forges.comments import AuthorTrust, ForgeComment
from zero_hub.api.forges.cursor import dump
from zero_hub.api.forges.driver.hosts import ForgeHost, ForgeHosts
from zero_hub.api.forges.driver.pacing import describe_quota, paced
from zero_hub.api.forges.driver.plain_read import log_evidence
from zero_hub.api.forges.forge import SearchMatch
from zero_hub.api.forges.lists.branch import BranchHealth
from zero_hub.api.forges.lists.items import ItemAction, ListedItem, mentioned_in
from zero_hub.api.forges.lists.search import (
    SearchCursor,
    SearchResults,
    check_match_count,
    search_conditions,
)
from zero_hub.api.forges.markup import visible
from zero_hub.api.forges.snapshot import CheckSnapshot
from zero_hub.api.forges.targets.lists import BranchTarget, SearchTarget
from zero_hub.api.sources import Batch

_BRANCH_POLLS = 4
_LABELS_POLLS = 15


class _PlainBranchCursor(Struct, omit_defaults=True):
    health: BranchHealth = msgspec.field(default_factory=BranchHealth)
    commits: list[tuple[int, str]] = []
    """The place and the id of each head whose checks have not ended, oldest first, and the last."""


@dataclass
class PlainListPoller:
    hosts: ForgeHosts
    _costs: dict[str, float] = field(default_factory=dict)
    """How many requests each topic takes for each poll."""
    _gaps: dict[str, tuple[float, str]] = field(default_factory=dict)
    """When the labels of each search were last looked for, and which were missing."""

    async def poll(self, target: SearchTarget | BranchTarget, stored: str | None) -> Batch:
        host = await self.hosts.get(target.host)
        followed = {follow.topic for follow in await self.hosts.ctx.follows()}
        self._costs = {topic: cost for topic, cost in self._costs.items() if topic in followed}
        if isinstance(target, BranchTarget):
            with counted_requests() as count:
                batch, polls = await self._branch(host, target, stored), _BRANCH_POLLS
            self._costs[target.topic] = count.made / polls
        else:
            batch, polls = await self._search(host, target, stored), 1
        requests = sum(n for topic, n in self._costs.items() if topic.startswith(target.host))
        wait = paced(host, self.hosts.settings().poll_seconds, requests, polls)
        return replace(batch, wait=wait, detail=describe_quota(host))

    async def _branch(self, host: ForgeHost, target: BranchTarget, stored: str | None) -> Batch:
        forge, repo, now = host.forge, target.repo, self.hosts.ctx.now()
        cursor = msgspec.json.decode(stored or "{}", type=_PlainBranchCursor)
        for head in await forge.commits(repo, target.branch, 1):
            number, last = cursor.commits[-1] if cursor.commits else (0, "")
            cursor.commits += [(number + 1, head.sha)] if head.sha != last else []
        health, failures = cursor.health, list[tuple[str, CheckSnapshot]]()
        failed_before, unfinished = health.failing, []
        for number, sha in cursor.commits:
            checks = await forge.checks(repo, sha)
            failures += [(sha, each) for each in health.note(number, checks, now)]
            if not checks or any(each.outcome == "running" for each in checks):
                unfinished.append((number, sha))
        cursor.commits = list(dict.fromkeys(unfinished + cursor.commits[-1:]))[
            -health.MOST_COMMITS :
        ]
        new = [check for _, check in failures if check.name not in failed_before]
        url = f"{host.api.web_url}/{repo}/{forge.links.branch_paths[0]}/{quote(target.branch)}"
        evidence = await log_evidence(forge, repo, new)
        events = health.events(target.topic, url, failures, evidence, failed_before)
        commits = [sha for _, sha in cursor.commits]
        return health.batch(target, events, dump(cursor), commits, first=stored is None)

    async def _search(self, host: ForgeHost, target: SearchTarget, stored: str | None) -> Batch:
        host.api.require_token("A search")
        cursor = SearchCursor(int(self.hosts.ctx.now()))
        if stored:
            cursor = msgspec.json.decode(stored, type=SearchCursor)
        asked = _as_viewer(target, await host.api.viewer())
        with counted_requests() as count:
            matches = {each.node: each for each in await host.forge.search(asked)}
        check_match_count(len(matches))
        self._costs[target.topic] = count.made

        async def trust(item: ListedItem, action: ItemAction) -> AuthorTrust:
            return await host.trust.author(action.actor, matches[item.id].target.repo, None)

        stamps = {node: each.stamp for node, each in matches.items()}
        results = SearchResults(cursor, search_conditions(asked, ""), stamps, trust)
        items = [await _listed(host, asked, matches[node]) for node in results.to_read()]
        events = await results.arrivals(items, first=stored is None)
        events += results.departures(certain=False)
        gap = "" if matches else await self._missing_labels(host, target)
        return results.batch(target, events, gap, first=stored is None)

    async def _missing_labels(self, host: ForgeHost, target: SearchTarget) -> str:
        """A forge finds nothing for a label that is misspelt or renamed, and does not say why."""
        now, (at, gap) = self.hosts.ctx.now(), self._gaps.get(target.topic, (0, ""))
        stale = abs(now - at) >= _LABELS_POLLS * self.hosts.settings().poll_seconds
        if stale and target.repo and target.values("label"):
            gap = target.missing_labels(await host.forge.labels(target.repo))
            self._gaps[target.topic] = now, gap
        return gap


def _as_viewer(target: SearchTarget, viewer: str) -> SearchTarget:
    me = re.compile(r"(?<=[:,])@me(?![^,])")
    if not viewer and any(map(me.search, target.terms)):
        raise InvalidInput("The token may not say whose it is, so @me is nobody.", "Give a login.")
    people = ("assignee", "author", "mentions", "review-requested")
    terms = [
        re.sub(r"(?<=[:,])@", "", me.sub(viewer, t)) if t.lstrip("-").startswith(people) else t
        for t in target.terms
    ]
    return replace(target, terms=tuple(terms))


async def _listed(host: ForgeHost, search: SearchTarget, match: SearchMatch) -> ListedItem:
    """The history is read last, so that it shows any edit of the text that was read."""
    found, target = await host.forge.item(match.target), match.target
    comments: Sequence[ForgeComment] = ()
    if search.values("mentions") or search.looks_at_comments:
        comments = (await host.forge.conversation(found)).comments
    history, body = await host.forge.history(found), visible(found.body)
    opening = ItemAction("open", "open", found.author, found.created, bot=found.by_bot)
    asks = replace(opening, key=f"{found.node}/description", kind="mention")
    mentions = [replace(asks, value=login) for login in mentioned_in(body)]
    return ListedItem(
        match.node,
        f"{target.repo}{target.sign}{target.number}",
        target.topic,
        found.url,
        found.title,
        body,
        opening,
        [*history.actions, *mentions, *_comment_actions(comments)],
        history.titles,
        history.bodies,
        bool(found.head),
    )


def _comment_actions(comments: Sequence[ForgeComment]) -> Iterator[ItemAction]:
    for each in (comment for comment in comments if comment.text):
        at, said = each.created or each.at, (each.bot, each.text, each.url, each.root)
        yield ItemAction(each.anchor, "comment", each.author, at, "", *said)
        for login in mentioned_in(each.text):
            yield ItemAction(each.anchor, "mention", each.author, at, login, *said)
