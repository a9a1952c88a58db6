"""Makes one write with PyGithub, as a program of its own, so that the hub never holds the library.

A `WriteRequest` comes on standard input, as other processes can read arguments and variables. A
`WriteResult` goes to standard output. The file is run by its path, and imports nothing of ours.
"""

import os
import sys
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

if TYPE_CHECKING:
    from github import Github


class PostComment(Struct, tag=True):
    repo: str
    number: int
    text: str
    root: int = 0
    """The first comment of the thread on the diff, or 0 for the conversation."""


class ResolveThread(Struct, tag=True):
    thread: str


class MergePull(Struct, tag=True):
    repo: str
    number: int
    commit: str
    method: str


class Enqueue(Struct, tag=True):
    pull: str
    commit: str


Write = PostComment | ResolveThread | MergePull | Enqueue


class WriteRequest(Struct):
    api_url: str
    token: str
    write: Write


class Written(Struct, tag=True):
    id: int = 0
    url: str = ""


class Declined(Struct, tag=True):
    status: int
    said: str
    retry_after: str = ""


class Unanswered(Struct, tag=True):
    why: str


WriteResult = Written | Declined | Unanswered


def perform(order: WriteRequest) -> WriteResult:
    from github import Auth, Github, GithubException

    try:
        with Github(
            auth=Auth.Token(order.token),
            base_url=order.api_url,
            # The hub's reads trust these, which PyGithub's transport would not look at.
            verify=os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR") or True,
            retry=None,  # a retry could post twice
            seconds_between_requests=None,
            seconds_between_writes=None,
            lazy=True,
        ) as github:
            return _write(github, order.write)
    except GithubException as error:
        data = error.data if isinstance(error.data, dict) else {}
        # A 422 says only "Validation Failed", and has its reasons in a list.
        reasons = [data, *(data.get("errors") or ())]
        said = (each.get("message") if isinstance(each, dict) else each for each in reasons)
        wait = (error.headers or {}).get("retry-after", "")
        return Declined(error.status, ": ".join(map(str, filter(None, said))), wait)
    except (OSError, RuntimeError) as error:  # the latter is a redirect to another host
        return Unanswered(type(error).__name__)


def _write(github: "Github", write: Write) -> WriteResult:
    if isinstance(write, MergePull):
        path = f"/repos/{write.repo}/pulls/{write.number}/merge"
        pinned = {"sha": write.commit, "merge_method": write.method}
        _, data = github.requester.requestJsonAndCheck("PUT", path, input=pinned)
        merged = isinstance(data, dict) and data.get("merged") is True
        return Written() if merged else Unanswered("what came back is not a merge")
    if isinstance(write, Enqueue):
        pinned = {"pullRequestId": write.pull, "expectedHeadOid": write.commit}
        _, data = github.requester.graphql_named_mutation(
            "enqueuePullRequest", pinned, "mergeQueueEntry { id }"
        )
        return Written() if data else Unanswered("what came back is not a queue's entry")
    if isinstance(write, ResolveThread):
        given = {"threadId": write.thread}
        _, data = github.requester.graphql_named_mutation(
            "resolveReviewThread", given, "thread { id }"
        )
        return Written() if data else Unanswered("what came back is not a thread")
    where = f"pulls/{write.number}/comments/{write.root}/replies"
    where = where if write.root else f"issues/{write.number}/comments"
    # PyGithub's own comment objects take a 307, or a proxy's page, for success.
    _, data = github.requester.requestJsonAndCheck(
        "POST", f"/repos/{write.repo}/{where}", input={"body": write.text}
    )
    if not isinstance(data, dict) or "html_url" not in data:
        return Unanswered("what came back is not a comment")
    return Written(data["id"], data["html_url"])


if __name__ == "__main__":
    import truststore

    truststore.inject_into_ssl()
    sent = msgspec.json.decode(sys.stdin.buffer.read(), type=WriteRequest)
    sys.stdout.buffer.write(msgspec.json.encode(perform(sent)))
