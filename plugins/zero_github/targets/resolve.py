"""Finds the one topic for a target, asking git and GitHub where its text does not say."""

import contextlib
import itertools
from dataclasses import replace
from functools import partial
from urllib.parse import urlencode

from zero_github import git_and_gh
from zero_github.client.api import ApiRefusal, GitHubApi
from zero_github.client.hosts import GitHubHosts, unlisted_host_error
from zero_github.client.models import InlineComment, ListedPull, RestComment, RestIssue, RestPull
from zero_github.cursor import load
from zero_github.poll.topic_reader import fetch_item
from zero_github.snapshots.item import location
from zero_github.targets.checkout import forge_remotes, pushed_names
from zero_github.targets.parse import Target, parse, parse_topic
from zero_hub.api import Caller, Context, NotFound, ZeroError

_GIVE_LINK = "Give its link, like https://github.com/OWNER/REPO/pull/12."


async def resolve(typed: str, caller: Caller, hosts: GitHubHosts, ctx: Context) -> str:
    target = parse(typed) or await _in_checkout(typed, caller, hosts, ctx)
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


async def _thread(api: GitHubApi, target: Target, found: RestIssue) -> Target:
    root = f"/repos/{target.repo}"
    if target.whole or (target.comment and isinstance(found, RestPull)):
        return replace(target, comment=0)
    comment: RestComment | None = None
    with contextlib.suppress(ApiRefusal):
        if target.inline:
            comment = await api.get(f"{root}/pulls/comments/{target.inline}", InlineComment)
            target = replace(target, inline=comment.root)
        else:
            comment = await api.get(f"{root}/issues/comments/{target.comment}", RestComment)
    if comment is None or comment.html_url.partition("#")[0] != found.html_url:
        raise NotFound(
            f"{found.html_url} has no comment {target.inline or target.comment}.",
            "Copy the comment's link again, or leave out the part after # to follow all of it.",
        )
    return target


async def _in_checkout(typed: str, caller: Caller, hosts: GitHubHosts, ctx: Context) -> Target:
    git = partial(git_and_gh.git, ctx.env, caller.folder)
    remotes = await forge_remotes(ctx.env, caller.folder, hosts.listed)
    if not remotes:
        raise NotFound(
            f"Say what to follow: {caller.folder} is not a checkout with a remote on GitHub.",
            _GIVE_LINK,
            code="unknown_target",
        )
    # A fork's pull requests are in the repository that it was forked from.
    order = sorted(remotes, key=lambda name: (name != "upstream", name != "origin"))
    if typed:
        return Target(*remotes[order[0]], int(typed[1:]))
    branch = await git("symbolic-ref", "--quiet", "--short", "HEAD")
    if not branch:
        raise NotFound("No branch is checked out, so it has no pull request.", _GIVE_LINK)
    tracked = await git("config", f"branch.{branch}.merge")
    if tracked.startswith("refs/pull/") and (number := tracked.split("/")[2]).isdecimal():
        return Target(*remotes[order[0]], int(number))  # as `gh pr checkout` leaves a fork's
    owners = dict.fromkeys(remotes[name][1].partition("/")[0] for name in reversed(order))
    places = dict.fromkeys(remotes[name] for name in order)
    names = await pushed_names(ctx.env, caller.folder, branch)
    closed: Target | None = None
    for name, (host, repo), owner in itertools.product(names, places, owners):
        query = urlencode({"head": f"{owner}:{name}", "state": "all"})
        api = (await hosts.get(host)).api
        pulls = await api.get(f"/repos/{repo}/pulls?{query}", list[ListedPull])
        if pulls := [pull for pull in pulls if pull.head.ref == name]:
            best = max(pulls, key=lambda pull: (pull.state == "open", pull.number))
            if best.state == "open":
                return Target(host, repo, best.number)
            closed = closed or Target(host, repo, best.number)
    if closed:
        return closed
    raise NotFound(
        f"The branch {branch} has no pull request in {remotes[order[0]][1]}.",
        "Open one with `gh pr create`, or give its link.",
    )
