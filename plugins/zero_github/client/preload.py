"""Fetches many pull requests in one GraphQL query, for the first read of each.

By REST a first read takes eight requests, so a few hundred follows would use up the hour's quota.
"""

import asyncio
import json
from dataclasses import dataclass
from typing import Any

from zero_github.client import as_rest, graphql
from zero_github.client.api import GitHubApi
from zero_github.client.rate_limits import MANY_TOPICS, BatchSize
from zero_hub.api import Context, ZeroError
from zero_hub.api.forges import AnswerTimeout

_BATCH_SIZE = 20
_GATHER_SECONDS = 0.02
_FRESH_SECONDS = 120
_AUTHORED = "author { __typename login } authorAssociation body url"
_REPOSITORY = "{ nameWithOwner isPrivate url }"
# Each thread is a connection of its own, and so most of the price: 0.27 points for a pull request.
_FRAGMENTS = f"""fragment Probe on PullRequest {{ {graphql.PROBE_FIELDS} }}
fragment Merge on PullRequest {{ {graphql.MERGE_FIELDS} }}
fragment Whole on PullRequest {{ id {_AUTHORED} title createdAt mergeable additions deletions
  headRefName baseRefOid headRepository {_REPOSITORY} baseRepository {_REPOSITORY}
  labels(first: 100) {{ nodes {{ name }} }} assignees(first: 100) {{ nodes {{ login }} }}
  reviewRequests(first: 100) {{ nodes {{ requestedReviewer {{ ... on User {{ login }} }} }} }}
  reactions(first: 100, content: THUMBS_UP) {{ nodes {{ databaseId }} }}
  comments(first: 100) {{ totalCount nodes {{ fullDatabaseId {_AUTHORED} updatedAt }} }}
  reviews(first: 100) {{ totalCount nodes {{
    fullDatabaseId {_AUTHORED} state submittedAt commit {{ oid }} }} }}
  reviewThreads(first: 10) {{ totalCount pageInfo {{ hasNextPage }} nodes {{ {graphql.THREAD_FIELDS}
    comments(first: 50) {{ totalCount nodes {{ fullDatabaseId {_AUTHORED} updatedAt diffHunk
      originalCommit {{ oid }} pullRequestReview {{ fullDatabaseId }} }} }} }} }}
  statusCheckRollup {{ contexts(first: 100) {{ totalCount nodes {{ __typename
    ... on StatusContext {{ context state description targetUrl }}
    ... on CheckRun {{ databaseId name conclusion completedAt url checkSuite {{
      databaseId app {{ slug }}
      workflowRun {{ databaseId event url workflow {{ databaseId name }} }} }} }} }} }} }} }}"""


@dataclass(frozen=True)
class Preloaded:
    """A pull request as it was at one moment."""

    at: float
    answers: dict[str, Any]
    """By REST path or GraphQL query. What is not here is asked for as usual."""
    fingerprint: str
    thumbs: list[int]


class Preloader:
    def __init__(self, api: GitHubApi, ctx: Context) -> None:
        self._api = api
        self._ctx = ctx
        self._size = BatchSize(_BATCH_SIZE)
        self._one_query = asyncio.Lock()
        self._asked: dict[tuple[str, int], float] = {}
        self._wanted: list[tuple[str, int]] = []
        self._loaded: dict[tuple[str, int], Preloaded] = {}

    async def load(self, repo: str, number: int, followed: int) -> Preloaded | None:
        """Calls that come together share a query. None for all but an open pull request.

        None too while there are few topics, as the ETags of a read by REST make later ones free.
        """
        now, key = self._ctx.now(), (repo, number)
        self._asked = {k: at for k, at in self._asked.items() if now - at < _FRESH_SECONDS}
        self._asked[key] = now
        if max(followed + 1, len(self._asked)) <= MANY_TOPICS:
            return None
        self._loaded = {k: v for k, v in self._loaded.items() if now - v.at < _FRESH_SECONDS}
        self._wanted.append(key)
        try:
            await asyncio.sleep(_GATHER_SECONDS)
            async with self._one_query:
                while key in self._wanted:
                    await self._ask(self._wanted[: self._size.at(now)])
        finally:
            self._wanted = [each for each in self._wanted if each != key]
        return self._loaded.get(key)

    def take(self, repo: str, number: int) -> Preloaded | None:
        found = self._loaded.pop((repo, number), None)
        return found if found and self._ctx.now() - found.at < _FRESH_SECONDS else None

    async def _ask(self, keys: list[tuple[str, int]]) -> None:
        fields = " ".join(f"p{n}: {_field(*key)}" for n, key in enumerate(keys))
        try:
            data, errors = await self._api.graphql(f"query Preload {{ {fields} }}\n{_FRAGMENTS}")
        except ZeroError as error:  # These are then read by REST, which reports any error.
            if isinstance(error, AnswerTimeout):
                self._size.timed_out(len(keys), self._ctx.now())
            data, errors = {}, []
        self._wanted = [each for each in self._wanted if each not in keys]
        spoilt = {(error.get("path") or [""])[0] for error in errors}
        for n, key in enumerate(keys):
            found = None if spoilt & {"", f"p{n}"} else data.get(f"p{n}")
            if found and found["whole"] and found["probe"]["state"] == "OPEN":
                self._loaded[key] = self._preloaded(*key, **found)

    def _preloaded(self, repo: str, number: int, probe: Any, merge: Any, whole: Any) -> Preloaded:
        answers = as_rest.answers(f"/repos/{repo}", number, probe, merge, whole)
        answers[graphql.MERGE] = {"node": merge}
        if not whole["reviewThreads"]["pageInfo"]["hasNextPage"]:
            answers[graphql.THREADS] = {"node": whole}
        thumbs = [each["databaseId"] for each in whole["reactions"]["nodes"]]
        return Preloaded(self._ctx.now(), answers, graphql.fingerprint(probe), thumbs)


def _field(repo: str, number: int) -> str:
    owner, name = map(json.dumps, repo.split("/"))
    pull = f"pullRequest(number: {number})"
    parts = (
        f"probe: {pull} {{ ...Probe }} merge: {pull} {{ ...Merge }} whole: {pull} {{ ...Whole }}"
    )
    return f"repository(owner: {owner}, name: {name}) {{ {parts} }}"
