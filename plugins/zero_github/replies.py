"""`zero reply`, through PyGithub. It is large, so it is imported by the first reply."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from github import Auth, Github, GithubException

from zero_github.api import Api
from zero_github.cursor import load, ref_of
from zero_github.gate import Thread
from zero_github.hosts import Hosts
from zero_github.remarks import comment_key, thread_key
from zero_github.targets import of_topic
from zero_hub.api import Context, Event, InvalidInput, Posted, ZeroError

T = TypeVar("T")
_LONGEST_COMMENT = 65_536


async def reply(
    topic: str, event: Event, text: str, hosts: Hosts, ctx: Context, *, resolve: bool
) -> Posted:
    target, ref = of_topic(topic), ref_of(event)
    host = await hosts.get(target.host)
    api = host.api
    if not api.token:
        raise ZeroError("Replying needs a token.", f"Give one with {api.how_to_sign_in}.")
    if len(text) > _LONGEST_COMMENT:
        raise InvalidInput(f"GitHub takes {_LONGEST_COMMENT:,} characters at most.", "Shorten it.")
    if resolve and not ref.root:
        raise InvalidInput("Only a thread on the diff can be resolved.", "Leave out --resolve.")
    stored = next((f.cursor for f in await ctx.follows() if f.topic == topic), None)
    cursor = load(stored) if stored else None
    repo, number = (
        (cursor.item.repo, cursor.item.number) if cursor else (target.repo, target.number)
    )

    thread: Thread | None = None
    if resolve:  # found first, so that a failure here has posted nothing
        node = cursor.item.node if cursor else await _node(api, repo, number)
        thread = next((t for t in await host.gate.threads(node) if t.root == ref.root), None)
        if thread is None:
            raise InvalidInput("That thread is no longer there.", "Nothing was posted.")

    def post(github: Github) -> tuple[int, str]:
        repository = github.get_repo(repo)
        if ref.root:
            inline = repository.get_pull(number).create_review_comment_reply(ref.root, text)
            return inline.id, inline.html_url
        # An issue's comments are flat: it is the link that puts this one in the thread.
        link = f"{event.url.partition('#')[0]}#{comment_key(target.comment, inline=False)}"
        comment = repository.get_issue(number).create_comment(
            f"{text}\n\nIn reply to {link}" if target.comment else text
        )
        return comment.id, comment.html_url

    keys, url = [], event.url
    if text.strip():
        comment, url = await _write(api, post, "Look at the page before you try again.")
        keys.append(comment_key(comment, inline=bool(ref.root)))
    if thread and not thread.resolved:
        given = {"threadId": thread.id}
        await _write(
            api,
            lambda github: github.requester.graphql_named_mutation(
                "resolveReviewThread", given, "thread { id }"
            ),
            "The thread is not resolved." + f" The reply was posted: {url}" * bool(keys),
        )
        flips = (cursor.threads or {}).get(thread.id, 0) if cursor else 0
        keys += [thread_key(thread.id, flips + 1)] if flips % 2 == 0 else []
    return Posted(keys, url)


async def _node(api: Api, repo: str, number: int) -> str:
    return str((await api.rest(f"/repos/{repo}/pulls/{number}")).json()["node_id"])


async def _write(api: Api, work: Callable[[Github], T], if_failed: str) -> T:
    def run() -> T:
        # A new client, as one is not safe to share between threads. A retry could post twice.
        with Github(
            auth=Auth.Token(api.token),
            base_url=api.url,
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=None,
            lazy=True,
        ) as github:
            return work(github)

    try:
        return await asyncio.to_thread(run)
    except GithubException as error:
        data = error.data if isinstance(error.data, dict) else {}
        said = str(data.get("message") or data.get("errors") or "")
        cause = api.failure(error.status, said, (error.headers or {}).get("retry-after", ""))
        raise ZeroError(f"GitHub did not take it. {cause.message}", if_failed) from None
    except (OSError, RuntimeError) as error:  # the latter is a redirect to another host
        raise ZeroError(f"No answer from {api.host}: {type(error).__name__}.", if_failed) from None
