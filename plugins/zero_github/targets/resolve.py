"""Finds the one topic for a target, asking git and GitHub where its text does not say."""

import contextlib
from dataclasses import replace
from functools import partial

from zero_github.client.api import GitHubApi
from zero_github.client.hosts import GitHubHosts, unlisted_host_error
from zero_github.client.models import InlineComment, RestComment, RestIssue, RestPull
from zero_github.cursor import load
from zero_github.poll.topic_reader import fetch_item
from zero_github.settings import DOT_COM, GitHubSettings
from zero_github.snapshots.comments import comment_key
from zero_github.snapshots.item import location
from zero_github.targets.lookup import GitHubLookup
from zero_github.targets.parse import LINKS, comment_id, inline_id, parse, parse_topic
from zero_hub.api import Caller, Context, InvalidInput, NotFound, ZeroError
from zero_hub.api.forges import (
    ApiRefusal,
    ItemTarget,
    any_remote,
    forge_remotes,
    target_in_checkout,
)


async def resolve(typed: str, caller: Caller, hosts: GitHubHosts, ctx: Context) -> str:
    target = parse(typed) or await target_in_checkout(
        typed, caller.folder, GitHubLookup(hosts, ctx)
    )
    if not hosts.listed(target.host):
        raise NotFound(*unlisted_host_error(target.host), code="unknown_target")
    followed = {each.topic: each.cursor for each in await ctx.follows() if parse(each.topic)}
    if target.topic in followed:
        return target.topic
    host = await hosts.get(target.host)
    api = host.api
    if not api.token and target.whole and not followed:
        return target.topic  # with 60 requests an hour, none is spent on a possible rename
    try:
        if target.whole and host.graphql.is_available():
            preloaded = await host.preloader.load(target.repo, target.number, len(followed))
            host = host.answering_from(preloaded)
        found, _ = await fetch_item(host.api, target)
    except ZeroError as error:
        if target.whole or isinstance(error, ApiRefusal):
            return target.topic  # the first read says why
        raise  # that read might work, and follow a reply as if it began a thread
    repo, number = location(found, target.repo, target.number)
    target = await _thread(api, replace(target, repo=repo, number=number), found)
    for topic, cursor in followed.items():  # it may be followed under an earlier name
        same = cursor and found.node_id in cursor and load(cursor).item.node == found.node_id
        if same and replace(parse_topic(topic), repo=repo, number=number) == target:
            return topic
    return target.topic


async def _thread(api: GitHubApi, target: ItemTarget, found: RestIssue) -> ItemTarget:
    root = f"/repos/{target.repo}"
    if target.whole or (comment_id(target) and isinstance(found, RestPull)):
        return target.whole_item
    comment: RestComment | None = None
    with contextlib.suppress(ApiRefusal):
        if inline_id(target):
            comment = await api.get(f"{root}/pulls/comments/{inline_id(target)}", InlineComment)
            target = replace(target, anchor=comment_key(comment.root, inline=True))
        else:
            comment = await api.get(f"{root}/issues/comments/{comment_id(target)}", RestComment)
    if comment is None or comment.html_url.partition("#")[0] != found.html_url:
        raise NotFound(
            f"{found.html_url} has no comment {inline_id(target) or comment_id(target)}.",
            "Copy the comment's link again, or leave out the part after # to follow all of it.",
        )
    return target


async def check_short_name(typed: str, repo: str, caller: Caller, ctx: Context) -> None:
    """With no host it means github.com, where a stranger may own a repository of that name."""
    if not repo or not typed.lower().lstrip("<").startswith(repo):
        return
    remotes = await forge_remotes(ctx.env, caller.folder, any_remote)
    if not (hosts := [host for host, path in remotes.values() if path == repo]) or DOT_COM in hosts:
        return
    on_github = await forge_remotes(
        ctx.env, caller.folder, partial(LINKS.remote, settings=GitHubSettings())
    )
    if (DOT_COM, repo) not in on_github.values():  # It may be there under an SSH alias.
        raise InvalidInput(
            f"{repo} alone means {DOT_COM}, and this checkout has it on {hosts[0]}.",
            f"Put the host first, as in `{hosts[0]}/{typed}`.",
        )
