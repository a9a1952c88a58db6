"""Finds where a reply belongs, and runs `writer` to post it or resolve the thread."""

import contextlib
import sys
from collections.abc import Mapping
from dataclasses import replace

import msgspec

from zero_github.client.api import GitHubApi
from zero_github.client.hosts import GitHubHosts
from zero_github.cursor import load
from zero_github.poll.topic_reader import fetch_item
from zero_github.reply import writer
from zero_github.snapshots.comments import comment_key
from zero_github.snapshots.item import location
from zero_github.targets.parse import comment_id, parse, parse_topic
from zero_hub.api import Context, Event, InvalidInput, Posted, ZeroError, format_duration, proxy_for
from zero_hub.api.agents import Program, communicate, describe_exit, run_briefly
from zero_hub.api.forges import ReviewThread, ref_of, thread_key

_LONGEST_COMMENT = 65_536


async def reply(
    topic: str, event: Event, text: str, hosts: GitHubHosts, ctx: Context, *, resolve: bool
) -> Posted:
    if not (topic := event.item.topic if event.item else topic):
        raise InvalidInput("A branch cannot be replied to.", "Open a pull request or an issue.")
    target, ref = parse_topic(topic), ref_of(event)
    host = await hosts.get(target.host)
    api = host.api
    api.require_token("Replying")
    if len(text) > _LONGEST_COMMENT:
        raise InvalidInput(f"GitHub takes {_LONGEST_COMMENT:,} characters at most.", "Shorten it.")
    if resolve and not (ref.root or text.strip()):
        raise InvalidInput("Only a thread on the diff can be resolved.", "Nothing was done.")
    # The reply shows on the whole of it and on its threads, and each may be followed.
    cursors = {
        follow.topic: follow.cursor
        for follow in await ctx.follows()
        # It may also show as a mention on a search.
        if (parse(follow.topic) or target).whole_item == target.whole_item
    }
    stored = cursors.get(topic)
    cursor = load(stored) if stored else None
    repo, number, node = target.repo, target.number, ""
    if cursor:
        repo, number, node = cursor.item.repo, cursor.item.number, cursor.item.node
    # A write does not follow a rename, and there may have been one since the last read.
    with contextlib.suppress(ZeroError) if cursor else contextlib.nullcontext():
        found, _ = await fetch_item(api, replace(target, repo=repo, number=number))
        (repo, number), node = location(found, repo, number), found.node_id

    thread: ReviewThread | None = None
    if resolve and ref.root:  # found first, so that a failure here has posted nothing
        thread = next((t for t in await host.graphql.threads(node) if t.root == ref.root), None)
        if thread is None:
            raise InvalidInput("That thread is no longer there.", "Nothing was posted.")

    keys, url = [], event.url
    if text.strip():
        if comment_id(target):
            # An issue's comments are flat: it is the link that puts this one in the thread.
            text += f"\n\nIn reply to {event.url.partition('#')[0]}#{target.anchor}"
        post = writer.PostComment(repo, number, text, ref.root)
        posted = await _write(api, ctx, post, "Look at the page before you try again.")
        keys, url = [comment_key(posted.id, inline=bool(ref.root))], posted.url
    if thread and not thread.resolved:
        so_far = f" The reply was posted: {url}" if keys else ""
        if_failed = f"The thread is not resolved.{so_far}"
        try:
            await _write(api, ctx, writer.ResolveThread(thread.id), if_failed)
        except ZeroError as error:
            if not keys:
                raise
            return Posted(keys, url, list(cursors), error)
        flips = (cursor.threads or {}).get(thread.id, 0) if cursor else 0
        keys += [thread_key(thread.id, flips + 1)] if flips % 2 == 0 else []
    note = "It is no thread on the diff, so nothing was resolved." if resolve and not thread else ""
    return Posted(keys, url, list(cursors), note=note)


async def _write(
    api: GitHubApi, ctx: Context, write: writer.PostComment | writer.ResolveThread, if_failed: str
) -> writer.Written:
    if wait := api.pause.blocked_for(ctx.now()):
        remedy = f"Try again in {format_duration(wait)}. {if_failed}"
        raise ZeroError(f"{api.host} asked for a pause (a rate limit).", remedy)
    request = writer.WriteRequest(api.url, api.token, write)
    outcome = await run_writer(request, writer_env(api, ctx), if_failed)
    if isinstance(outcome, writer.Declined):
        cause = api.failure(outcome.status, outcome.said, outcome.retry_after)
        raise ZeroError(f"GitHub did not take it. {cause.message}", if_failed)
    if isinstance(outcome, writer.Unanswered):
        raise ZeroError(f"No answer from {api.host}: {outcome.why}.", if_failed)
    return outcome


def writer_env(api: GitHubApi, ctx: Context) -> dict[str, str]:
    """All but the tokens stays, for the certificates that it may name."""
    return {k: v for k, v in ctx.env.items() if not k.endswith("_TOKEN") and api.token not in v}


async def run_writer(
    request: writer.WriteRequest, env: Mapping[str, str], if_failed: str
) -> writer.WriteResult:
    # PyGithub reads the proxy variables in a way of its own, so it is given only the verdict.
    env = {name: value for name, value in env.items() if not name.lower().endswith("_proxy")}
    if proxy := proxy_for(request.api_url):
        env["all_proxy"] = proxy.replace("socks5:", "socks5h:", 1)  # the proxy looks names up
    else:
        env["no_proxy"] = "*"
    async with run_briefly(Program((sys.executable, "-P", writer.__file__), env)) as process:
        printed, errors = await communicate(process, msgspec.json.encode(request).decode())
    if process.returncode:
        raise ZeroError(describe_exit("PyGithub", process.returncode, errors), if_failed)
    outcome: writer.WriteResult = msgspec.json.decode(printed, type=writer.WriteResult)
    return outcome
